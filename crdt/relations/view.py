"""The relation that stands between two memories, and what it can be looked up by."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.log.keys import digest
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.stored import StoredViews

GROUP = "relation"


class RelationView(msgspec.Struct, frozen=True, array_like=True):
    """It reads "memory RELATION other", as in "memory extends other"."""

    memory: bytes
    other: bytes
    relation: str
    # Whether an agent or a person said so, and not only a node.
    is_confirmed: bool
    # The devices whose last word on the pair was `same`. Each may have supported one memory for the other.
    matched_on: tuple[bytes, ...]

    @property
    def is_link(self) -> bool:
        return self.relation not in ("distinct", "replaces")

    def end_opposite(self, memory: bytes) -> bytes:
        return self.other if memory == self.memory else self.memory


class RelationLookup(IntEnum):
    # By the id of either memory, in hexadecimal. Pairs that are distinct, or a correction, are left out.
    LINKED = 16
    # By a device's id, in hexadecimal: the pairs that it matched, and that someone has since told apart.
    UNDONE = 17


decode_relation = msgspec.msgpack.Decoder(RelationView).decode


def relation_subject(hive: bytes, one: bytes, other: bytes) -> bytes:
    """The subject of a pair, which is the same in either order."""
    return digest("relation subject", hive + min(one, other) + max(one, other))[:16]


def lookup_keys(stored: bytes) -> Iterator[LookupKey]:
    view = decode_relation(stored)
    if view.is_link:
        yield from ((RelationLookup.LINKED, end.hex()) for end in (view.memory, view.other))
    if view.relation != "same":
        yield from ((RelationLookup.UNDONE, device.hex()) for device in view.matched_on)


def confirmed_ends(stored: bytes) -> tuple[bytes, ...]:
    """The two memories, if an agent or a person has linked them."""
    view = decode_relation(stored)
    return (view.memory, view.other) if view.is_confirmed and view.is_link else ()


def relation_between(views: StoredViews, hive: bytes, one: bytes, other: bytes) -> RelationView | None:
    stored = views.side_view(GROUP, relation_subject(hive, one, other))
    return decode_relation(stored) if stored else None


def relations_under(views: StoredViews, lookup: RelationLookup, name: bytes) -> Iterator[RelationView]:
    return map(decode_relation, views.look_up_side_views(GROUP, lookup, name.hex()))
