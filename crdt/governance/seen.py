"""How far a writer had seen each other device's log.

Every body carries `saw`: the newest entry that its writer held from each other device under that subject.
That is how a fold tells "written after" from "written concurrently" without trusting any clock.
"""

from collections.abc import Iterable

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.log.entry import Position
from hivenode.crdt.log.entryset import EntrySet

# A position before every entry of a device.
NOTHING: Position = (0, b"")


def resolve_saw(
    entries: EntrySet, authority: Authority, subject: bytes, saw: Iterable[bytes]
) -> tuple[dict[bytes, Position], frozenset[bytes]]:
    """The positions that `saw` names under this subject, and the ids that are not held yet."""
    seen: dict[bytes, Position] = {}
    unknown = []
    for entry_id in saw:
        entry = entries.get(entry_id)
        if entry is None:
            unknown.append(entry_id)
        elif entry.subject == subject and not entry.is_act:
            seat = authority.seat(entry.author)
            seen[seat.device] = max(seat.position(entry), seen.get(seat.device, NOTHING))
    return seen, frozenset(unknown)
