"""Finding views without a scan.

A lookup is a numbered list in the store, such as "notes by name". Each kind says under which keys its views
are listed. The numbers are stored, so they never change, and the table of kinds checks that none is reused.
"""

from collections.abc import Iterator
from enum import IntEnum

from hivenode.crdt.views.view import MemoryView

LookupKey = tuple[IntEnum, str]
"""A lookup, and a name within it. The name is empty in a lookup that is a plain list."""


class RulingLookup(IntEnum):
    """The owner can forget or pin a view of any kind."""

    FORGOTTEN = 2
    PINNED = 4


def ruling_keys(view: MemoryView) -> Iterator[LookupKey]:
    if view.state == "forgotten":
        yield RulingLookup.FORGOTTEN, ""
    if view.pinned:
        yield RulingLookup.PINNED, ""
