"""One Whoosh commit, in a process of its own. Nothing else writes Whoosh's files.

Whoosh is pure Python, and in a thread it would hold the interpreter's lock against every search for as long
as a merge takes. The node sends one job on stdin, and this process ends at once if the node does.
"""

import os
import sys
import threading
from array import array
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hivenode.node.home.files import write_private
from hivenode.node.search.manifest import (
    MANIFEST_FILE,
    PACKED_SUFFIX,
    Manifest,
    checksum,
    is_intact,
    remove_unlisted,
)
from hivenode.node.search.segments import (
    GREATEST_COUNT,
    NUMBER_SHIFT,
    ROW,
    SEGMENT_DOCUMENTS,
    SPELLING,
    PackedSegment,
    pack,
    posting_base,
)

# Small segments are merged once there are this many.
_SMALL_SEGMENTS = 8


class CommitJob(msgspec.Struct):
    folder: str
    manifest: Manifest
    # The new documents, and their posting lists.
    rows: bytes
    lists: dict[str, bytes]
    # The changes whose documents are dead, as 64-bit integers.
    dead: bytes
    # The last change that the index covers after this commit.
    position: int
    # Whether to rewrite every segment that has a deleted document, whose terms stay in the file until then.
    scrubs: bool


def commit(job: CommitJob) -> None:
    from whoosh import columns, fields, formats, index

    folder, dead = Path(job.folder), np.frombuffer(job.dead, np.uint64)
    if not is_intact(folder, job.manifest):
        raise ValueError("a file does not match its checksum")
    if job.manifest.checksums:
        whoosh = index.open_dir(job.folder)
    else:
        folder.mkdir(exist_ok=True)
        # The terms are already analysed and each row has its length, so Whoosh needs no analyser and keeps no
        # lengths.
        terms, row = (
            fields.FieldType(formats.Frequency(), analyzer=None),
            fields.COLUMN(columns.FixedBytesColumn(ROW.itemsize)),
        )
        whoosh = index.create_in(job.folder, fields.Schema(terms=terms, row=row))

    with whoosh.writer(limitmb=64) as writer:
        writer.merge = False
        for segment in writer.segments:
            changes = _rows(_read_packed(folder, segment.segment_id()).rows)["change"]
            for number in np.flatnonzero(np.isin(changes, dead)).tolist():
                segment.delete_document(number)
        rows = _rows(job.rows)
        for row, terms, is_dead in zip(
            rows, _term_lists(job.lists, len(rows)), np.isin(rows["change"], dead), strict=True
        ):
            if not is_dead:
                writer.add_document(terms=terms or None, row=row.tobytes())
    while chosen := _to_rewrite(whoosh._segments(), scrubs=job.scrubs):  # noqa: SLF001
        _rewrite(whoosh, chosen)
    _write_manifest(whoosh, job, dead)


def _rows(data: bytes) -> Any:
    return np.frombuffer(data, ROW)


def _read_packed(folder: Path, name: str) -> PackedSegment:
    return msgspec.msgpack.decode((folder / (name + PACKED_SUFFIX)).read_bytes(), type=PackedSegment)


def _term_lists(lists: dict[str, bytes], size: int) -> list[list[str]]:
    documents: list[list[str]] = [[] for _ in range(size)]
    for term, postings in lists.items():
        for posting in memoryview(postings).cast("I"):
            documents[posting >> NUMBER_SHIFT] += [term] * (posting & GREATEST_COUNT)
    return documents


def _to_rewrite(segments: list[Any], *, scrubs: bool) -> set[str]:
    """The names of the segments to merge into one next. It is empty when nothing more needs rewriting."""
    chosen = [s for s in segments if s.has_deletions() and (scrubs or 2 * s.doc_count() < s.doc_count_all())]
    small = [s for s in segments if 2 * s.doc_count() < SEGMENT_DOCUMENTS]
    names: set[str] = set()
    room = SEGMENT_DOCUMENTS
    for segment in sorted(
        chosen or (small if len(small) >= _SMALL_SEGMENTS else []), key=lambda s: s.doc_count()
    ):
        if segment.doc_count() <= room or not names:
            names.add(segment.segment_id())
            room -= segment.doc_count()
    return names


def _rewrite(whoosh: Any, names: set[str]) -> None:
    from whoosh.reading import SegmentReader

    def merge(writer: Any, segments: list[Any]) -> list[Any]:
        for segment in segments:
            if segment.segment_id() in names and segment.doc_count():
                with SegmentReader(writer.storage, writer.schema, segment) as reader:
                    writer.add_reader(reader)
        return [segment for segment in segments if segment.segment_id() not in names]

    whoosh.writer(limitmb=64).commit(mergetype=merge)


def _decoded(whoosh: Any, segment: Any) -> PackedSegment:
    from whoosh.reading import SegmentReader

    with SegmentReader(whoosh.storage, whoosh.schema, segment) as reader:
        rows = b"".join(reader.column_reader("row", translate=False))
        stems = [posting_base(number, length) for number, length in enumerate(_rows(rows)["length"].tolist())]
        lists, spellings = {}, []
        for term in map(bytes.decode, reader.lexicon("terms")):
            if term.startswith(SPELLING):
                spellings.append(term[1:])
                continue
            matcher, lists[term] = reader.postings("terms", term), array("I")
            while matcher.is_active():
                lists[term].append(stems[matcher.id()] | int(matcher.weight()))
                matcher.next()
    return pack(rows, lists, spellings)


def _write_manifest(whoosh: Any, job: CommitJob, dead: Any) -> None:
    folder, names = Path(job.folder), []
    for segment in whoosh._segments():  # noqa: SLF001
        names.append(segment.segment_id())
        if names[-1] not in job.manifest.segments:
            (folder / (names[-1] + PACKED_SUFFIX)).write_bytes(
                msgspec.msgpack.encode(_decoded(whoosh, segment))
            )
    held = [_rows(_read_packed(folder, name).rows)["change"] for name in names]
    files = [name + suffix for name in names for suffix in (".seg", PACKED_SUFFIX)]
    files += [path.name for path in folder.glob("*.toc")]
    manifest = msgspec.structs.replace(
        job.manifest,
        position=job.position,
        segments=names,
        dead=dead[np.isin(dead, np.concatenate(held) if held else [])].tobytes(),
        checksums={name: job.manifest.checksums.get(name) or checksum(folder / name) for name in files},
    )
    write_private(folder / MANIFEST_FILE, msgspec.json.encode(manifest))
    remove_unlisted(folder, manifest)


def _end_with_the_node() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    os.nice(10)
    os.umask(0o077)
    job = msgspec.msgpack.decode(sys.stdin.buffer.read(int(sys.argv[1])), type=CommitJob)
    threading.Thread(target=_end_with_the_node, daemon=True).start()
    commit(job)


if __name__ == "__main__":
    main()
