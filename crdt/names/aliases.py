"""Other names for entities and projects. Names that lead to one another, by any path, mean one thing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import msgspec

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.keys import digest
from hivenode.crdt.names.bodies import Alias
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.latest import latest
from hivenode.crdt.views.stored import StoredViews

Space = Literal["entity", "project"]
SPACES: tuple[str, ...] = get_args(Space)


class AliasView(msgspec.Struct, frozen=True, array_like=True):
    space: str
    name: str
    target: str


def alias_subject(hive: bytes, space: str, name: str) -> bytes:
    return digest("alias subject", hive + msgspec.msgpack.encode((space, name)))[:16]


def fold_alias(inputs: FoldInput, decoded: Sequence[tuple[Entry, Alias]], fold: Fold) -> Fold:
    """Find what one name is an alias for."""
    alias = latest(inputs, decoded, fold)
    if alias.target:
        fold.side_views[alias.space] = msgspec.msgpack.encode(
            AliasView(alias.space, alias.name, alias.target)
        )
    return fold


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
        """The name that the others in its group lead to.

        Concurrent aliases can make a loop, which leads nowhere. The name that sorts first is then used.
        """
        group = self.group(name)
        return min(group - self._targets.keys() or group)


_decode_view = msgspec.msgpack.Decoder(AliasView).decode


def aliases_in(views: StoredViews, space: Space) -> Aliases:
    return Aliases(map(_decode_view, views.side_views(space)))
