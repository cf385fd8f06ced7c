"""The codec by which Whoosh reads the index's segments.

A *codec* is Whoosh's name for a format of segments. Its own default is written one posting at a time in
Python, and the scorer would need a second copy of it as arrays. With this one, Whoosh's searcher and our
scorer read the same file (`segment_files.py`).
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from whoosh import columns, fields, formats, matching
from whoosh.codec import base, whoosh3
from whoosh.reading import SegmentReader, TermInfo, TermNotFound

from hivenode.node.search.segment_files import SUFFIX, SegmentFile
from hivenode.node.search.segments import GREATEST_COUNT, NUMBER_SHIFT, ROW, term_hash

# The index's one field of terms.
FIELD = "terms"


def schema() -> Any:
    """The terms are already analysed and each row has its length, so Whoosh needs no analyser or lengths."""
    return fields.Schema(
        **{FIELD: fields.FieldType(formats.Frequency(), analyzer=None)},
        row=fields.COLUMN(columns.FixedBytesColumn(ROW.itemsize)),
    )


def new_segment(index_name: str, size: int) -> Any:
    """Whoosh's record of a segment: its name, its codec, its size and which of its documents are deleted."""
    return whoosh3.W3Segment(PackedCodec(), index_name, size)


def file_of(folder: Path | str, segment: Any) -> SegmentFile:
    return SegmentFile(Path(folder, segment.make_filename(SUFFIX)), segment.doc_count_all())


class PackedCodec(base.Codec):  # type: ignore[misc]
    def terms_reader(self, storage: Any, segment: Any) -> Any:
        return _Terms(file_of(storage.folder, segment))

    def per_document_reader(self, storage: Any, segment: Any) -> Any:
        return _Documents(storage, segment)


class PackedReader(SegmentReader):  # type: ignore[misc]
    """Whoosh's reader of a segment. It finds the terms with a prefix without sorting all the others."""

    def expand_prefix(self, field: str, start: str) -> list[bytes]:
        return sorted(self._terms.file.terms_starting_with(start.encode()))


class _Terms(base.TermsReader):  # type: ignore[misc]
    def __init__(self, file: SegmentFile) -> None:
        self.file = file

    def _postings(self, field: str, term: bytes) -> memoryview | None:
        text = term.decode()
        return self.file.postings(text, term_hash(text)) if field == FIELD else None

    def _documents_and_counts(self, field: str, term: bytes) -> tuple[list[int], list[int]]:
        if not (found := self._postings(field, term)):
            raise TermNotFound(term)
        postings = np.asarray(found)
        return (postings >> NUMBER_SHIFT).tolist(), (postings & GREATEST_COUNT).tolist()

    def __contains__(self, term: tuple[str, bytes]) -> bool:
        return bool(self._postings(*term))

    def indexed_field_names(self) -> list[str]:
        return [FIELD]

    def terms(self) -> Iterator[tuple[str, bytes]]:
        return self.terms_from(FIELD, b"")

    def terms_from(self, field: str, start: bytes) -> Iterator[tuple[str, bytes]]:
        return ((FIELD, term) for term in sorted(self.file.terms_starting_with(b"")) if term >= start)

    def term_info(self, field: str, term: bytes) -> Any:
        numbers, counts = self._documents_and_counts(field, term)
        return TermInfo(sum(counts), len(numbers), maxweight=max(counts), minid=numbers[0], maxid=numbers[-1])

    def matcher(self, field: str, term: bytes, format_: Any, scorer: Any = None) -> Any:
        numbers, counts = self._documents_and_counts(field, term)
        return matching.ListMatcher(numbers, counts, format=format_, scorer=scorer, term=(field, term))


class _Documents(whoosh3.W3PerDocReader):  # type: ignore[misc]
    """Whoosh's own reader of sizes and deletions, with the rows as its one column."""

    def has_column(self, field: str) -> bool:
        return field == "row"

    def column_reader(self, field: str, column: Any) -> list[bytes]:
        rows = file_of(self._storage.folder, self._segment).rows()
        return rows.view(f"V{ROW.itemsize}").tolist()  # type: ignore[no-any-return]

    def stored_fields(self, number: int) -> dict[str, object]:
        return {}
