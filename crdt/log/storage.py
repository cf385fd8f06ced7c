"""What the core needs from a store: ordered tables of bytes, within one transaction."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Protocol


class Table(StrEnum):
    # Each comment gives a table's key and, after the colon, its value. First comes the set, in which a place
    # is (chain, seq); see `entryset.py`.
    ENTRIES = "entries"  # place: id and entry
    PLACES = "places"  # id: place
    CHAINS = "chains"  # log and chain: where the chain starts and ends
    SUBJECTS = "subjects"  # subject and place, newest first: nothing
    OWNERS = "owners"  # owner key and the id of an act that appoints it: nothing
    ABSENT = "absent"  # id of an entry whose body is not held: nothing
    META = "meta"
    # Views, which can be rebuilt from the set.
    FOLDS = "folds"  # subject, and perhaps a memory id: the entries that still matter; see `fold_records`
    MEMORIES = "memories"  # memory id: number of its last change, and its view; see `packing`
    # The names of the next two are stored, so they stay as they are although the code's terms differ.
    LOOKUPS = "marks"  # lookup, hash of a name and memory id: the name, and the memory's project
    SIDE_VIEWS = "aliases"  # group and subject: a small view that search does not find
    # The order in which this replica's views changed. It outlives a rebuild, because feed cursors name it.
    CHANGES = "changes"  # change number: see `views/stored.py`
    # The node's own records, which are never synced.
    LOCAL = "local"
    VECTORS = "vectors"  # memory id: a model's id and its vector. The views delete it with its text.
    JUDGEMENTS = (
        "judgements"  # two memory ids: what this node makes of the pair; see `node/access/judgements`
    )


GiveWay = Callable[[], None]
"""A store's `give_way`, as it is passed to a long computation."""


class Storage(Protocol):
    def get(self, table: Table, key: bytes) -> bytes | None: ...

    def put(self, table: Table, key: bytes, value: bytes) -> None: ...

    def delete(self, table: Table, key: bytes) -> None: ...

    def clear(self, table: Table) -> None: ...

    def scan(self, table: Table, prefix: bytes = b"", start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Pairs whose key begins with `prefix`, ascending from `prefix + start`.

        The caller does not change a table while it scans it.
        """
        ...

    def give_way(self) -> None:
        """Let more urgent work go first. A long computation that looks nothing up calls this now and then."""
        ...
