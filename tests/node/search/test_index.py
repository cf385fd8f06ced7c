import asyncio
import os
import random
import shutil
from contextlib import asynccontextmanager, suppress

import pytest

from hivenode.node.memories.finding import find_memories
from hivenode.node.schema.memories import Search
from hivenode.node.search import codec
from hivenode.node.search import index as index_module
from hivenode.node.search.index import Index
from hivenode.node.search.manifest import read_manifest
from tests.node.conftest import by_words_only

WORDS = ["cache", "redis", "deploy", "port", "queue", "build", "lint", "backup", "token", "proxy", "缓存服务"]


def texts(count, seed=0):
    chance = random.Random(seed)
    return [" ".join([*chance.choices(WORDS, k=chance.randint(1, 6)), f"n{seed}x{n}"]) for n in range(count)]


@asynccontextmanager
async def running(workshop, store, name="index", tail_documents=50):
    index = Index(workshop.folder / name, store, tail_documents)
    task = asyncio.create_task(index.run())
    try:
        yield index
        await written(index)
    finally:
        await ended(task)


async def ended(task):
    task.cancel()
    await asyncio.wait([task])


async def written(index):
    await index.caught_up()
    while index._indexer.closed_tails or index.catalog.tail.size >= index._tail_documents:
        await asyncio.sleep(0.01)


async def answers(workshop, store, index):
    await index.caught_up()
    requests = [Search(query=f"{a} {b}", limit=30) for a, b in zip(WORDS, WORDS[3:], strict=False)]
    requests += [Search(tag="again", limit=1000), Search(limit=1000)]
    requests += [Search(where="(cache OR re*) AND NOT tag:again", limit=1000)]
    engine = by_words_only(index)
    found = [await find_memories(request, workshop.scoped(store), engine) for request in requests]
    return [([memory.text for memory in each.results], each.omitted) for each in found]


async def expected(workshop, store):
    """What an index that never touches the disk answers."""
    return await answers(workshop, store, Index(workshop.folder / "unused", store, 100_000))


async def test_commits_merges_and_updates_never_change_an_answer(workshop):
    async with workshop.store() as store:
        async with running(workshop, store) as index:
            for seed in range(14):
                await workshop.remember_all(store, texts(60, seed))
                # These change memories that are on disk, in a tail, or in the commit that is under way.
                again = texts(10, seed) + texts(20, seed // 2)
                await workshop.remember_all(store, again, agent=f"agent{seed}", tags=("again",))
                assert await answers(workshop, store, index) == await expected(workshop, store)
                if seed % 4:
                    await written(index)
            assert 0 < len(index._files.manifest.segments) < 10
        reopened = Index(workshop.folder / "index", store)
        assert reopened.position > 1_000
        assert await answers(workshop, store, reopened) == await expected(workshop, store)


def flip_a_byte(folder):
    """As a failing disk would, it leaves the file's size and time as they are."""
    segment = next(folder.glob("*.seg"))
    data, before = bytearray(segment.read_bytes()), segment.stat()
    data[len(data) // 2] ^= 1
    with segment.open("r+b") as stream:
        stream.write(data)
    os.utime(segment, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "deleted": shutil.rmtree,
    "flipped byte": flip_a_byte,
    "empty contents": lambda folder: next(folder.glob("*.toc")).write_bytes(b""),
    "missing segment": lambda folder: next(folder.glob("*.seg")).unlink(),
    "of an earlier release": lambda folder: (folder / "seal.json").write_text(
        (folder / "seal.json").read_text().replace(f"{codec.__name__} ", "")
    ),
    "damaged seal": lambda folder: (folder / "seal.json").write_text("{"),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_damaged_index_is_rebuilt_unread(workshop, damage):
    async with workshop.store() as store:
        await workshop.remember_all(store, texts(120))
        async with running(workshop, store):
            pass
        DAMAGE[damage](workshop.folder / "index")
        async with running(workshop, store) as index:
            assert index.position == 0
            assert await answers(workshop, store, index) == await expected(workshop, store)


async def test_no_flipped_bit_in_the_manifest_goes_unnoticed(workshop):
    async with workshop.store() as store, running(workshop, store):
        await workshop.remember_all(store, texts(60))
    folder = workshop.folder / "index"
    sound, data = read_manifest(folder), (folder / "seal.json").read_bytes()
    for at, byte in enumerate(data):
        (folder / "seal.json").write_bytes(data[:at] + bytes([byte ^ 1]) + data[at + 1 :])
        with suppress(ValueError):
            assert read_manifest(folder) == sound


# Whoosh does not close a file that it refuses.
@pytest.mark.filterwarnings("ignore::ResourceWarning")
async def test_index_that_another_version_of_whoosh_wrote_is_rebuilt(workshop, monkeypatch):
    async with workshop.store() as store:
        with monkeypatch.context() as patch:
            patch.setattr("whoosh.index._CURRENT_TOC_VERSION", -999)
            async with running(workshop, store):
                await workshop.remember_all(store, texts(60))
        async with running(workshop, store) as index:
            assert index.position == 0
            assert await answers(workshop, store, index) == await expected(workshop, store)


async def test_index_ahead_of_a_restored_store_is_rebuilt(workshop):
    async with workshop.store() as store:
        await workshop.remember_all(store, texts(10))
    shutil.copytree(workshop.folder / "store", workshop.folder / "backup")
    async with workshop.store() as store, running(workshop, store):
        await workshop.remember_all(store, texts(120, seed=1))
    shutil.copytree(workshop.folder / "backup", workshop.folder / "store", dirs_exist_ok=True)
    async with workshop.store() as store, running(workshop, store) as index:
        assert await answers(workshop, store, index) == await expected(workshop, store)


async def test_writes_during_a_rebuild_are_all_searchable(workshop):
    async with workshop.store() as store, running(workshop, store) as index:
        await workshop.remember_all(store, texts(400))
        await written(index)
        index.rebuild()
        for text in texts(20, seed=1):
            await store.write(workshop.claim(text, tags=("again",)))
        result = await answers(workshop, store, index)
        assert len(result[-3][0]) == 20
        assert result == await expected(workshop, store)


async def test_folder_deleted_under_a_running_index(workshop):
    async with workshop.store() as store, running(workshop, store) as index:
        await workshop.remember_all(store, texts(120))
        await written(index)
        shutil.rmtree(workshop.folder / "index")
        await workshop.remember_all(store, texts(120, seed=1))
        await written(index)
        assert await answers(workshop, store, index) == await expected(workshop, store)


@pytest.mark.parametrize("share_left", [0, 1], ids=["emptied", "overwritten"])
async def test_segment_changed_under_a_running_index_is_not_read(workshop, monkeypatch, share_left):
    monkeypatch.setattr(index_module, "_LOOK_SECONDS", 0)
    async with workshop.store() as store, running(workshop, store) as index:
        await workshop.remember_all(store, texts(120))
        await written(index)
        for segment in (workshop.folder / "index").glob("*.seg"):
            before = segment.stat()
            segment.write_bytes(bytes(before.st_size * share_left))
            # The file system's clock may not have moved since the commit.
            os.utime(segment, (before.st_atime, before.st_mtime + 1))
        # A hook does not wait for the new index, and reads whatever there is.
        mapped = index.catalog
        await index.catch_up_within(0)
        assert index.catalog is not mapped
        assert await answers(workshop, store, index) == await expected(workshop, store)


async def test_damaged_segment_is_never_merged_into_a_sound_one(workshop, caplog):
    async with workshop.store() as store, running(workshop, store, tail_documents=20) as index:
        await workshop.remember_all(store, texts(20))
        await written(index)
        flip_a_byte(workshop.folder / "index")
        await workshop.remember_all(store, texts(20, seed=1))
        await written(index)
        assert "does not match its checksum" in caplog.text
        assert await answers(workshop, store, index) == await expected(workshop, store)


async def test_search_goes_on_from_memory_when_the_index_cannot_be_written(workshop):
    async with workshop.store() as store:
        index = Index(workshop.folder / "no" / "such" / "folder", store, 5)
        task = asyncio.create_task(index.run())
        await workshop.remember_all(store, texts(300))
        assert await answers(workshop, store, index) == await expected(workshop, store)
        await ended(task)
