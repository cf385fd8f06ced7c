"""This device's record of which memories each imported document gave.

The hive cannot hold that. Two files may say the same thing, which is then one memory, and the paths of this
machine are nothing to its other devices. The ledger has only ids and digests, so an erase has nothing to
remove from it. Even a path is kept as the digests of its names, because a note's name is its title.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import open_private

_SCHEMA = """
CREATE TABLE IF NOT EXISTS given (
    document TEXT, file TEXT, digest TEXT, memory TEXT, batch TEXT, dropped_by TEXT, was_dropped INTEGER
);
CREATE INDEX IF NOT EXISTS by_document ON given (document);
CREATE INDEX IF NOT EXISTS by_memory ON given (memory);
CREATE INDEX IF NOT EXISTS by_digest ON given (digest);
"""
_WAIT_SECONDS = 60


class Row(NamedTuple):
    """One memory that a document gave."""

    number: int
    document: str
    # The file's path, as `path_digest` gives it.
    file: str
    # A digest of the item that the memory was made from.
    digest: str
    memory: str
    # Whether the document still had that item at its last import.
    is_current: bool


def digest_of(*texts: str | None) -> str:
    joined = "\0".join(text or "" for text in texts)
    return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:32]


def path_digest(path: str) -> str:
    """A path with a digest for each name. The path of a folder still begins the paths of its files."""
    return "/".join(name and digest_of(name) for name in path.rstrip("/").split("/"))


def _children_by_digest(folder: Path) -> dict[str, Path]:
    return {digest_of(child.name): child for child in folder.iterdir()}


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._children = cache(_children_by_digest)

    def file_exists(self, row: Row) -> bool:
        """Whether a row's file is still there. It is taken to be, if a folder above it cannot be listed."""
        path = Path("/")
        for name in row.file.removeprefix("/").split("/"):
            try:
                path = self._children(path)[name]
            except (KeyError, FileNotFoundError, NotADirectoryError):
                return False
            except OSError:
                return True
        return True

    def _rows(self, condition: str, *values: object) -> list[Row]:
        query = f"SELECT rowid, document, file, digest, memory, dropped_by FROM given WHERE {condition}"
        return [
            Row(number, document, file, digest, memory, dropped_by is None)
            for number, document, file, digest, memory, dropped_by in self._database.execute(query, values)
        ]

    def of_document(self, document: str) -> list[Row]:
        return self._rows("document = ?", document)

    def of_memory(self, memory: str) -> list[Row]:
        return self._rows("memory = ?", memory)

    def was_dropped(self, digest: str) -> bool:
        """Whether any document has ever lost this item."""
        return bool(self._rows("digest = ? AND was_dropped LIMIT 1", digest))

    def gone_from(self, folder: Path) -> list[Row]:
        """One row for each file that was imported from under a folder, and is no longer there."""
        start = path_digest(str(folder))
        current = self._rows("file > ? AND file < ? AND dropped_by IS NULL", f"{start}/", f"{start}0")
        return [row for row in {row.file: row for row in current}.values() if not self.file_exists(row)]

    def record(self, batch: str, added: Iterable[Row], dropped: Iterable[Row]) -> None:
        with self._database:
            self._database.executemany(
                "INSERT INTO given VALUES (?, ?, ?, ?, ?, NULL, 0)",
                ((row.document, row.file, row.digest, row.memory, batch) for row in added),
            )
            self._database.executemany(
                "UPDATE given SET dropped_by = ?, was_dropped = 1 WHERE rowid = ?",
                ((batch, row.number) for row in dropped),
            )

    def undo(self, batch: str) -> None:
        with self._database:
            self._database.execute("UPDATE given SET dropped_by = NULL WHERE dropped_by = ?", [batch])
            self._database.execute(
                "UPDATE given SET dropped_by = 'undo', was_dropped = 1 WHERE batch = ?", [batch]
            )


@contextmanager
def open_ledger(file: Path, *, creates: bool) -> Iterator[Ledger]:
    """Without `creates`, a ledger that does not exist is empty, and leaves no file."""
    if creates:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(open_private(file))
    try:
        with closing(
            sqlite3.connect(file if file.exists() else ":memory:", timeout=_WAIT_SECONDS)
        ) as database:
            database.executescript(_SCHEMA)
            yield Ledger(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise HivenodeError(
                "unavailable", f"{file} cannot be written ({error}); check the disk"
            ) from None
        raise HivenodeError(
            "invalid",
            f"{file} cannot be used ({error}); try again, or delete it, which loses no memory, only the "
            "record of which file gave which",
        ) from None
