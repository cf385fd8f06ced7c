"""Makes shards from a source's documents: in a thread if they are few, and otherwise in child processes.

Redacting and analysing hold the interpreter's lock, so a large job in the node itself would slow every hook.
A child gets one job on stdin, prints a line for each shard, and ends at once if the node does.
"""

import asyncio
import gc
import os
import pkgutil
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from hivenode.node.passages.documents import MOST_PASSAGES, Document, DocumentReader, Stamp
from hivenode.node.passages.postings import PostingsMaker
from hivenode.node.passages.shards import SUFFIX, encode_shard
from hivenode.node.text.erased import ErasedStrings, Fingerprint

# A change to one document makes its whole shard again, and a search looks up each term in every shard.
SHARD_BYTES = 2 << 20
_THREAD_BYTES = 200_000
# A process is worth its start for this much.
_BYTES_PER_PROCESS, _MOST_PROCESSES = 2 << 20, 4
# A maker that knows more chunks than this is replaced, which bounds a child's memory.
_MOST_CHUNKS = 600_000

Batch = list[tuple[str, Stamp]]


class BuildJob(msgspec.Struct):
    # A `DocumentReader`, as `module:function`, and the folder that it reads from.
    reader: str
    originals: str
    # Whether the passages' headings are speakers.
    has_speakers: bool
    shard_folder: str
    erased: list[Fingerprint]
    # The documents of each shard.
    batches: list[Batch] = []


def in_batches(documents: Batch) -> list[Batch]:
    batches: list[Batch] = []
    size = SHARD_BYTES
    for name, stamp in documents:
        if size + stamp.size > SHARD_BYTES:
            batches.append([])
            size = 0
        batches[-1].append((name, stamp))
        size += stamp.size
    return batches


async def build(job: BuildJob, on_shard: Callable[[str, int], None]) -> None:
    """Tell `on_shard` each new shard's name, and how many documents it has. A failure raises OSError."""
    size = sum(stamp.size for batch in job.batches for _, stamp in batch)
    if size <= _THREAD_BYTES:
        for name, count in await asyncio.to_thread(lambda: list(_build_here(job))):
            on_shard(name, count)
        return
    count = min(size // _BYTES_PER_PROCESS + 1, os.cpu_count() or 1, _MOST_PROCESSES, len(job.batches))
    shares = [msgspec.structs.replace(job, batches=job.batches[at::count]) for at in range(count)]
    outcomes = await asyncio.gather(*(_in_child(each, on_shard) for each in shares), return_exceptions=True)
    for error in filter(None, outcomes):
        raise error


async def _in_child(job: BuildJob, on_shard: Callable[[str, int], None]) -> None:
    data = msgspec.msgpack.encode(job)
    # Nothing here multiplies matrices, so NumPy need not start its threads.
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-m", __name__, str(len(data))]
    async with _channel() as stdin, _channel() as stdout, _channel() as stderr:
        with stdin.far_end as given, stdout.far_end as printed, stderr.far_end as complained:
            process = subprocess.Popen(
                command,
                stdin=given.fileno(),
                stdout=printed.fileno(),
                stderr=complained.fileno(),
                env=environment,
            )
        try:
            stdin.writer.write(data)
            async for line in stdout.reader:
                name, count = line.decode().split()
                on_shard(name, int(count))
            complaint = (await stderr.reader.read()).decode(errors="replace").strip().rpartition("\n")[2]
            if await asyncio.to_thread(process.wait):
                raise OSError(complaint[:200] or "the process that reads it was killed")
        finally:
            process.kill()
            await asyncio.to_thread(process.wait)


class _Channel(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    far_end: socket.socket


@asynccontextmanager
async def _channel() -> AsyncIterator[_Channel]:
    """A pair of sockets in place of a pipe.

    uvloop closes a pipe's descriptor twice, and by the second time the number may be another thread's file.
    """
    near_end, far_end = socket.socketpair()
    with far_end:
        reader, writer = await asyncio.open_unix_connection(sock=near_end)
        try:
            yield _Channel(reader, writer, far_end)
        finally:
            writer.transport.abort()


def _build_here(job: BuildJob) -> Iterator[tuple[str, int]]:
    read: DocumentReader = pkgutil.resolve_name(job.reader)
    erased, maker = ErasedStrings(job.erased), PostingsMaker()
    for batch in job.batches:
        stamps = dict(batch)
        maker = maker if len(maker) < _MOST_CHUNKS else PostingsMaker()
        for documents in _within_a_shard(read(Path(job.originals), list(stamps), erased)):
            own = [Stamp(0, 0, 0) if each.may_recover else stamps[each.name] for each in documents]
            file = Path(job.shard_folder, os.urandom(8).hex() + SUFFIX)
            # The file is not flushed. If a power cut spoils it, its checksum shows that, and it is made
            # again.
            file.write_bytes(encode_shard(documents, own, maker, has_speakers=job.has_speakers))
            yield file.name, len(documents)


def _within_a_shard(documents: Sequence[Document]) -> Iterator[list[Document]]:
    group: list[Document] = []
    passages = 0
    for document in documents:
        if len(document.parts) > MOST_PASSAGES:
            document = Document(document.name, problem=f"it has more than {MOST_PASSAGES:,} parts; split it")
        if passages + len(document.parts) > MOST_PASSAGES:
            yield group
            group, passages = [], 0
        group.append(document)
        passages += len(document.parts)
    yield group


def _end_with_the_node() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main() -> None:
    os.nice(5)
    os.umask(0o077)
    # Nothing here makes a cycle, and looking for them among millions of words takes a tenth of the time.
    gc.disable()
    job = msgspec.msgpack.decode(sys.stdin.buffer.read(int(sys.argv[1])), type=BuildJob)
    threading.Thread(target=_end_with_the_node, daemon=True).start()
    for name, count in _build_here(job):
        print(name, count, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
