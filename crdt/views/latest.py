"""The rule for a subject that holds one value, which each write replaces."""

from collections.abc import Sequence
from typing import TypeVar

from hivenode.crdt.governance.seen import NOTHING, resolve_saw
from hivenode.crdt.log.body import Body
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.views.fold import Fold, FoldInput

B = TypeVar("B", bound=Body)


def latest(inputs: FoldInput, decoded: Sequence[tuple[Entry, B]], fold: Fold) -> B:
    """The body that no other writer had seen. Of several, that with the greatest (seq, id).

    It adds the entries that can still matter to `fold.kept`.
    """
    authority = inputs.authority
    newest = list({pair[0].log: pair for pair in sorted(decoded, key=lambda pair: pair[0].position)}.values())
    seen, _ = resolve_saw(inputs.entries, authority, inputs.subject, [i for _, b in newest for i in b.saw])

    def rank(pair: tuple[Entry, B]) -> tuple[bool, int, bytes]:
        seat = authority.seat(pair[0].author)
        is_unseen_by_the_others = seat.position(pair[0]) > seen.get(seat.device, NOTHING)
        return is_unseen_by_the_others, *seat.position(pair[0])

    fold.kept += [entry.id for entry, _ in newest]
    return max(newest, key=rank)[1]
