"""Other names for entities and projects. Names that lead to one another, by any path, mean one thing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from hivenode.crdt.bodies import Alias
from hivenode.crdt.entry import Entry
from hivenode.crdt.entryset import EntrySet
from hivenode.crdt.governance import Authority
from hivenode.crdt.keys import digest
from hivenode.crdt.memory.statement import NOTHING, resolve_saw

Space = Literal["entity", "project"]


class AliasView(msgspec.Struct, frozen=True, array_like=True):
    space: str
    name: str
    target: str


def alias_subject(hive: bytes, space: str, name: str) -> bytes:
    return digest("alias subject", hive + msgspec.msgpack.encode((space, name)))[:16]


def fold_alias(
    entries: EntrySet, authority: Authority, said: Sequence[tuple[Entry, Alias]]
) -> tuple[AliasView | None, list[bytes]]:
    """The word that no other follows, or the greatest (seq, id) of several; and the entries to keep."""
    sound = [
        pair for pair in said if alias_subject(entries.hive, pair[1].space, pair[1].name) == pair[0].subject
    ]
    newest = list({pair[0].log: pair for pair in sorted(sound, key=lambda pair: pair[0].position)}.values())
    if not newest:
        return None, []
    seen, _ = resolve_saw(entries, authority, newest[0][0].subject, [i for _, a in newest for i in a.saw])

    def rank(pair: tuple[Entry, Alias]) -> tuple[bool, int, bytes]:
        seat = authority.seat(pair[0].author)
        return seat.position(pair[0]) > seen.get(seat.device, NOTHING), *seat.position(pair[0])

    _, alias = max(newest, key=rank)
    view = AliasView(alias.space, alias.name, alias.target) if alias.target else None
    return view, [entry.id for entry, _ in newest]


class Aliases:
    def __init__(self, views: Iterable[AliasView]) -> None:
        self._targets = {view.name: view.target for view in views}
        self._linked: dict[str, set[str]] = defaultdict(set)
        for name, target in self._targets.items():
            self._linked[name].add(target)
            self._linked[target].add(name)

    def names(self) -> Iterable[str]:
        return self._linked.keys()

    def group(self, name: str) -> set[str]:
        """The name, and all others for the same thing."""
        found, pending = {name}, [name]
        while pending:
            fresh = self._linked.get(pending.pop(), set()) - found
            found |= fresh
            pending += fresh
        return found

    def main_name(self, name: str) -> str:
        """The name that the others lead to. Concurrent aliases can make a loop, which has none."""
        group = self.group(name)
        return min(group - self._targets.keys() or group)
