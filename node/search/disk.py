"""The Whoosh index. Nothing else knows its files or its API.

Whoosh never calls fsync and unpickles what it reads. So each commit ends by writing a seal with every file's
checksum, and an index that does not match its seal is deleted unread.
"""

import logging
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from whoosh import columns, fields, formats, index
from whoosh.reading import SegmentReader, TermNotFound

from hivenode.node.home import write_private
from hivenode.node.search import analyser
from hivenode.node.search.segment import ROW, Document, Postings, Segment, columns_of

_SEAL = "seal.json"
_LAYOUT = f"analyser {analyser.VERSION}, rows {ROW.descr}"

log = logging.getLogger(__name__)


class _Seal(msgspec.Struct):
    layout: str
    epoch: bytes
    # The last change that the index covers.
    position: int
    checksums: dict[str, int]


class DiskSegment(Segment):
    """Posting lists are decoded once and kept as arrays, which is what makes a search fast."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        rows = np.frombuffer(b"".join(reader.column_reader("row", translate=False)), ROW)
        live = np.ones(len(rows), bool)
        live[list(reader.segment().deleted_docs())] = False
        super().__init__({name: column.copy() for name, column in columns_of(rows).items()}, live)
        self._order = np.argsort(self.columns["change"])
        self._sorted_changes = self.columns["change"][self._order]
        self._postings: dict[str, Postings] = {}

    @property
    def name(self) -> str:
        return str(self._reader.segment().segment_id())

    def postings(self, term: str) -> Postings | None:
        if term not in self._postings:
            try:
                matcher = self._reader.postings("terms", term)
            except TermNotFound:
                return None
            numbers, counts = [], []
            while matcher.is_active():
                numbers.append(matcher.id())
                counts.append(matcher.weight())
                matcher.next()
            self._postings[term] = np.array(numbers, np.int32), np.array(counts, np.float32)
        return self._postings[term]

    def find(self, change: int) -> int | None:
        at = int(self._sorted_changes.searchsorted(np.uint64(change)))
        return int(self._order[at]) if at < len(self._order) and self._sorted_changes[at] == change else None

    def close(self) -> None:
        self._reader.close()


class DiskIndex:
    def __init__(self, folder: Path, epoch: bytes, last_change: int) -> None:
        self._folder = folder
        seal = self._sound_seal(epoch, last_change)
        if seal is None:
            shutil.rmtree(folder, ignore_errors=True)
        self._seal = seal or _Seal(_LAYOUT, epoch, 0, {})
        self._index = index.open_dir(str(folder)) if seal else None

    @property
    def position(self) -> int:
        return self._seal.position

    def _sound_seal(self, epoch: bytes, last_change: int) -> _Seal | None:
        if not self._folder.exists():
            return None
        try:
            seal = msgspec.json.decode((self._folder / _SEAL).read_bytes(), type=_Seal)
            if (seal.layout, seal.epoch) != (_LAYOUT, epoch) or seal.position > last_change:
                raise ValueError("it belongs to other views")
            if any(self._checksum(name) != checksum for name, checksum in seal.checksums.items()):
                raise ValueError("a file does not match its checksum")
            # Whatever else is here was left by a commit that did not finish.
            for path in self._folder.iterdir():
                if path.is_dir():
                    shutil.rmtree(path)
                elif path.name not in (_SEAL, *seal.checksums):
                    path.unlink()
        except (OSError, ValueError) as error:
            log.warning("rebuilding the search index: %s", error)
            return None
        return seal

    def is_sealed(self) -> bool:
        """Whether the files are still those that the last commit wrote."""
        try:
            return all(self._checksum(name) == checksum for name, checksum in self._seal.checksums.items())
        except OSError:
            return False

    def _checksum(self, name: str) -> int:
        checksum = 0
        with (self._folder / name).open("rb") as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
        return checksum

    def segments(self, already_open: Sequence[DiskSegment] = ()) -> list[DiskSegment]:
        """Segments never change, so those already open keep their cached lists."""
        if self._index is None:
            return []
        known = {segment.name: segment for segment in already_open}
        return [
            known.get(stored.segment_id())
            or DiskSegment(SegmentReader(self._index.storage, self._index.schema, stored))
            for stored in self._index._segments()
        ]

    def commit(
        self, added: Sequence[Document], dead: dict[str, list[int]], position: int, *, scrubs: bool
    ) -> None:
        """Add documents, and delete each named segment's dead ones. It is slow: run it off the event loop.

        A deleted document's terms stay in its segment until that is rewritten, which `scrubs` forces.
        """
        if self._index is None:
            self._folder.mkdir(exist_ok=True)
            self._index = index.create_in(str(self._folder), _schema())
        with self._index.writer(limitmb=32) as writer:
            if scrubs:
                writer.mergetype = _rewrite_those_with_deletions
            for stored in writer.segments:
                for number in dead.get(stored.segment_id(), ()):
                    stored.delete_document(number)
            for document in added:
                writer.add_document(terms=document.terms or None, row=np.array(document.row, ROW).tobytes())
        # Whoosh leaves its lock file behind, with a mode of its own choosing.
        (self._folder / "MAIN_WRITELOCK").unlink(missing_ok=True)
        names = [path.name for path in self._folder.iterdir() if path.suffix in (".seg", ".toc")]
        checksums = {name: self._seal.checksums.get(name) or self._checksum(name) for name in names}
        self._seal = _Seal(_LAYOUT, self._seal.epoch, position, checksums)
        write_private(self._folder / _SEAL, msgspec.json.encode(self._seal))


def _rewrite_those_with_deletions(writer: Any, segments: list[Any]) -> list[Any]:
    for stored in segments:
        if stored.has_deletions():
            with SegmentReader(writer.storage, writer.schema, stored) as reader:
                writer.add_reader(reader)
    return [stored for stored in segments if not stored.has_deletions()]


def _schema() -> Any:
    # Terms arrive analysed, and lengths are in the row, so Whoosh needs neither an analyser nor its own.
    terms = fields.FieldType(formats.Frequency(), analyzer=None)
    return fields.Schema(terms=terms, row=fields.COLUMN(columns.FixedBytesColumn(ROW.itemsize)))
