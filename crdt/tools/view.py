"""A tool's link that stands, and what it can be looked up by."""

from collections.abc import Iterator
from enum import IntEnum

import msgspec

from hivenode.crdt.log.keys import digest
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.stored import StoredViews

GROUP = "link"


class LinkView(msgspec.Struct, frozen=True, array_like=True):
    subject: bytes
    memory: bytes
    other: bytes
    tool: str
    name: str
    # The device whose statement makes it stand, and that statement's date.
    device: bytes
    time_ms: int

    @property
    def kind(self) -> str:
        """It always has a colon, which none of the core's relations and edges has."""
        return f"{self.tool}:{self.name}"


class LinkLookup(IntEnum):
    # These two are looked up by a memory's id, in hexadecimal.
    FROM = 25
    TO = 26
    # By the kind, by its namespace with the colon, and by the empty name, which lists every link.
    KIND = 27


decode_link = msgspec.msgpack.Decoder(LinkView).decode


def link_subject(hive: bytes, memory: bytes, other: bytes, tool: str, name: str) -> bytes:
    return digest("link subject", hive + memory + other + msgspec.msgpack.encode((tool, name)))[:16]


def lookup_keys(stored: bytes) -> Iterator[LookupKey]:
    view = decode_link(stored)
    yield LinkLookup.FROM, view.memory.hex()
    yield LinkLookup.TO, view.other.hex()
    yield from ((LinkLookup.KIND, name) for name in (view.kind, f"{view.tool}:", ""))


def link_at(views: StoredViews, subject: bytes) -> LinkView | None:
    stored = views.side_view(GROUP, subject)
    return decode_link(stored) if stored else None


def links_under(views: StoredViews, lookup: LinkLookup, name: str) -> Iterator[LinkView]:
    """They come in order of their subjects."""
    return map(decode_link, views.look_up_side_views(GROUP, lookup, name))
