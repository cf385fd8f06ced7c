"""One Whoosh commit, which runs in a thread. Nothing else writes the index's files.

A commit adds a tail as the last segment, and merges neighbours. So the documents on disk are always in the
order in which they were indexed, and a commit changes their numbers only by dropping dead ones.
"""

import zlib
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from whoosh.filedb.filestore import FileStorage

from hivenode.node.free_memory import release_free_memory
from hivenode.node.search import codec
from hivenode.node.search.manifest import Manifest, checksum, is_intact, remove_unlisted, write_manifest
from hivenode.node.search.segment_files import SUFFIX, Contents, SegmentFile, contents_of, encoded, without
from hivenode.node.search.segments import SEGMENT_DOCUMENTS, Tail

# A merge holds its postings in memory several times over, so segments of long notes stop at this size.
_MERGED_BYTES = 16_000_000


class CommitJob(NamedTuple):
    folder: Path
    manifest: Manifest
    # The new documents.
    tail: Tail
    rows: NDArray[Any]
    # The numbers of the dead documents in order, counted across the stored segments and then the tail.
    dead: NDArray[np.intp]
    # The last change that the index covers after this commit.
    position: int
    # Whether to rewrite every segment that has a dead document, whose terms stay in the file until then.
    scrubs: bool


class Committed(NamedTuple):
    manifest: Manifest
    # The segments that the commit wrote, by name.
    written: dict[str, SegmentFile]
    # The numbers of the dead documents that are no longer stored.
    dropped: NDArray[np.intp]


class _Part(NamedTuple):
    """A stored segment or the tail."""

    # Whoosh's record of it. The tail has none.
    segment: Any
    first: int
    size: int
    # The numbers of its dead documents, counted from its first.
    dead: NDArray[np.intp]
    file_bytes: int


class _Storage(FileStorage):  # type: ignore[misc]
    def temp_storage(self, name: str) -> Any:
        """Whoosh's own method leaves an exception in a reference cycle, with the frames of all its callers.

        Those would hold a commit's tail and mapped files until the next full garbage collection.
        """
        (folder := Path(self.folder, name)).mkdir(exist_ok=True)
        return FileStorage(str(folder))


def commit(job: CommitJob) -> Committed:
    folder, old = job.folder, job.manifest
    _require_intact(job, [name for name in old.checksums if not name.endswith(SUFFIX)])
    folder.mkdir(exist_ok=True)
    storage = _Storage(str(folder))
    whoosh = storage.open_index() if old.checksums else storage.create_index(codec.schema())
    segments, checksums, dropped = [], {}, [job.dead[:0]]
    with whoosh.writer() as writer:
        for run in _runs(_parts(job, writer.segments)):
            if len(run) == 1 and not _needs_rewriting(run[0], scrubs=job.scrubs):
                segments.append(segment := run[0].segment)
                for number in run[0].dead.tolist() if len(run[0].dead) > segment.deleted_count() else ():
                    segment.delete_document(number)
                name = segment.make_filename(SUFFIX)
                checksums[name] = old.checksums[name]
                continue
            dropped += [part.first + part.dead for part in run]
            if size := _live_count(run):
                segments.append(segment := codec.new_segment(whoosh.indexname, size))
                name = segment.make_filename(SUFFIX)
                checksums[name] = _write(job, run, name)
        # Whoosh takes the segments of the new generation from its merge policy, and deletes the others.
        writer.mergetype = lambda *_: segments
    checksums |= {path.name: checksum(path) for path in folder.glob("*.toc")}
    names = [segment.segment_id() for segment in segments]
    manifest = msgspec.structs.replace(old, position=job.position, segments=names, checksums=checksums)
    write_manifest(folder, manifest)
    remove_unlisted(folder, manifest)
    written = {
        name: codec.file_of(folder, segment)
        for name, segment in zip(names, segments, strict=True)
        if name not in old.segments
    }
    release_free_memory()
    return Committed(manifest, written, np.concatenate(dropped))


def _require_intact(job: CommitJob, names: list[str]) -> None:
    """A commit checks only the files that it reads, so that its cost does not grow with the index."""
    if not is_intact(job.folder, job.manifest, names):
        raise ValueError("a file does not match its checksum")


def _parts(job: CommitJob, segments: list[Any]) -> list[_Part]:
    parts, first = [], 0
    for segment in (*segments, None):
        size = segment.doc_count_all() if segment else job.tail.size
        start, end = job.dead.searchsorted([first, first + size])
        file_bytes = (job.folder / segment.make_filename(SUFFIX)).stat().st_size if segment else 0
        parts.append(_Part(segment, first, size, job.dead[start:end] - first, file_bytes))
        first += size
    return parts


def _live_count(run: list[_Part]) -> int:
    return sum(part.size - len(part.dead) for part in run)


def _runs(parts: list[_Part]) -> list[list[_Part]]:
    """Group the parts that are to be one segment.

    A part joins the one before it unless that is twice as large, as a carry does in binary addition. So there
    are only a few small segments, and a document is written a few times on its way into a full one.
    """
    runs: list[list[_Part]] = []
    for part in parts:
        run = [part]
        while (
            runs
            and _live_count(runs[-1]) < 2 * _live_count(run)
            and _live_count(both := runs[-1] + run) <= SEGMENT_DOCUMENTS
            and sum(each.file_bytes for each in both) <= _MERGED_BYTES
        ):
            run = runs.pop() + run
        runs.append(run)
    return runs


def _needs_rewriting(part: _Part, *, scrubs: bool) -> bool:
    return part.segment is None or len(part.dead) > (0 if scrubs else part.size // 2)


def _write(job: CommitJob, run: list[_Part], name: str) -> int:
    """Write the live documents of some parts as one file, and return its checksum."""
    data = encoded([without(_contents(job, part), part.dead) for part in run])
    (job.folder / name).write_bytes(data)
    return zlib.crc32(data)


def _contents(job: CommitJob, part: _Part) -> Contents:
    if part.segment is None:
        return contents_of(job.tail, job.rows)
    _require_intact(job, [part.segment.make_filename(SUFFIX)])
    return codec.file_of(job.folder, part.segment).contents()
