import asyncio
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views import stored
from hivenode.node.access.reader import ScopedReader
from hivenode.node.memories.finding import find_memories
from hivenode.node.relations.neighbours import neighbours_of
from hivenode.node.schema.memories import Search
from hivenode.node.search.index import Index
from hivenode.node.store.commits import Store
from hivenode.node.store.copying import StoreCopy
from hivenode.node.store.tables import Transaction
from tests.node.conftest import by_words_only


async def test_map_grows_while_readers_and_writers_go_on(workshop):
    async with workshop.store(map_bytes=256 << 10) as store:
        writing = asyncio.ensure_future(
            workshop.remember_all(store, [f"{n} " + "x" * 4_000 for n in range(600)])
        )
        while not writing.done():
            with store.read() as replica:
                assert len(replica.entries) == replica.views.totals().visible + 2
            await asyncio.sleep(0)
        assert len({view.id for view in writing.result()}) == 600
    assert (workshop.folder / "store" / "data.mdb").stat().st_size > 4 << 20


async def test_waiting_writes_share_a_commit_and_a_refusal_undoes_only_itself(workshop):
    def half_done(replica):
        workshop.claim("never kept")(replica)
        raise HivenodeError("invalid", "refused")

    async with workshop.store() as store:
        commits = store._env.info()["last_txnid"]
        jobs = [workshop.claim("first"), half_done, workshop.claim("second")]
        _, refusal, _ = await asyncio.gather(*map(store.write, jobs), return_exceptions=True)
        assert str(refusal) == "refused"
        assert store._env.info()["last_txnid"] == commits + 1
        with store.read() as replica:
            assert sorted(view.text for view in replica.views.all()) == ["first", "second"]
            assert replica.entries.heads(workshop.author.key)[0][0] == 2


@pytest.mark.parametrize("way", ["write", "read_in_thread"])
@pytest.mark.parametrize("has_cause", [False, True])
async def test_a_refused_request_is_freed_without_a_garbage_collection(workshop, way, has_cause):
    class Request:
        def refuse(self, replica):
            if has_cause:
                try:
                    int("nothing")
                except ValueError as error:
                    raise HivenodeError("invalid", "refused") from error
            raise HivenodeError("invalid", "refused")

    async def ask(store, request):
        try:
            await getattr(store, way)(request.refuse)
        except HivenodeError as error:
            return error.message

    async with workshop.store() as store:
        requests = weakref.WeakSet()
        gc.disable()
        try:
            for together in (1, 2):
                batch = [Request() for _ in range(together)]
                requests.update(batch)
                assert await asyncio.gather(*[ask(store, each) for each in batch]) == ["refused"] * together
            del batch
            # The threads hold their last jobs until they end.
            await store.close()
            await asyncio.sleep(0)
            assert not requests
        finally:
            gc.enable()


async def test_listeners_hear_once_of_all_that_a_commit_added(workshop):
    async with workshop.store() as store:
        heard = []
        store.listeners.append(heard.append)
        await asyncio.gather(*(store.write(workshop.claim(text)) for text in ("first", "second", "third")))
        assert [(each.logs, len(each.bodies)) for each in heard] == [({workshop.author.key}, 3)]


async def test_a_short_read_in_any_thread_outlasts_a_swap_of_the_file(workshop, monkeypatch):
    """A handler's thread may ask another hive whether a memory has moved there."""
    is_reading, has_swapped = threading.Event(), threading.Event()

    def read_slowly():
        with store.read() as replica:
            is_reading.set()
            has_swapped.wait(0.5)
            return [view.text for view in replica.views.all()]

    def begin_a_read_after_the_last_step(*arguments, step=StoreCopy.step):
        if is_last := step(*arguments):
            readings.append(thread.submit(read_slowly))
            is_reading.wait()
        return is_last

    readings = []
    monkeypatch.setattr(StoreCopy, "step", begin_a_read_after_the_last_step)
    with ThreadPoolExecutor(1) as thread:
        async with workshop.store() as store:
            await store.write(workshop.claim("kept"))
            await store.compact()
            has_swapped.set()
            assert [reading.result() for reading in readings] == [["kept"]]


async def test_every_commit_is_flushed(workshop):
    async with workshop.store() as store:
        flags = store._env.flags()
        assert (flags["sync"], flags["metasync"], flags["writemap"]) == (True, True, False)


async def test_views_that_no_longer_decode_are_rebuilt(workshop, monkeypatch):
    async with workshop.store() as store:
        await workshop.remember_all(store, ["one", "two"])
        with store.read() as replica:
            digest, epoch = replica.view_digest(), store.epoch
        await store.write(lambda replica: replica.storage.clear(Table.MEMORIES))
    monkeypatch.setattr(stored, "OLDEST_READABLE_VERSION", stored.VERSION + 1)
    monkeypatch.setattr(stored, "VERSION", stored.VERSION + 1)
    async with workshop.store() as store:
        with store.read() as replica:
            assert (replica.view_digest(), len(list(replica.views.all()))) == (digest, 2)
        assert store.epoch != epoch


async def test_views_of_older_rules_are_folded_again_in_the_background(workshop, monkeypatch):
    def spoil(replica):
        for view in list(replica.views.all()):
            fold = replace(replica.refold(view.subject), views=[replace(view, state="refuted")])
            replica.views.save(view.subject, fold, replica.backlog.generation)

    async with workshop.store() as store:
        await workshop.remember_all(store, [f"fact {n}" for n in range(700)])
        with store.read() as replica:
            digest, epoch = replica.view_digest(), store.epoch
        await store.write(spoil)
    monkeypatch.setattr(stored, "VERSION", stored.VERSION + 1)
    async with workshop.store() as store:
        # The store is open for use before that work is done, and does the rest unasked.
        with store.read() as replica:
            assert replica.backlog and len(list(replica.views.all())) == 700
        await store.write(workshop.claim("fact 0"))
        while await store.read_in_thread(lambda replica: bool(replica.backlog)):
            await asyncio.sleep(0.01)
        with store.read() as replica:
            assert (replica.view_digest(), store.epoch) == (digest, epoch)


@pytest.mark.parametrize("upheaval", ["growth", "compaction"])
async def test_a_read_in_a_thread_outlasts_whatever_needs_the_map_to_itself(workshop, upheaval):
    has_begun, may_end = threading.Event(), threading.Event()

    def slow_read(replica):
        has_begun.set()
        may_end.wait()
        return [view.text for view in replica.views.all()]

    async with workshop.store(map_bytes=256 << 10) as store:
        await store.write(workshop.claim("first"))
        reading = asyncio.ensure_future(store.read_in_thread(slow_read))
        await asyncio.to_thread(has_begun.wait)
        texts = [f"{n} " + "x" * 4_000 for n in range(100)]
        work = store.compact() if upheaval == "compaction" else workshop.remember_all(store, texts)
        working = asyncio.ensure_future(work)
        while not store._readers._may_start.locked():
            await asyncio.sleep(0.01)
        with store.read() as replica:
            assert replica.views.totals().visible == 1
        may_end.set()
        assert await reading == ["first"]
        await working


async def test_store_from_a_newer_release_is_refused_untouched(workshop):
    async with workshop.store() as store:
        await store.write(lambda replica: replica.storage.put(Table.META, b"format", (99).to_bytes(4)))
    data = workshop.folder / "store" / "data.mdb"
    before = data.read_bytes()
    with pytest.raises(HivenodeError, match="newer release"):
        Store(workshop.folder / "store", workshop.acts[0].id)
    assert data.read_bytes() == before


async def test_write_and_search_read_no_more_in_a_large_hive_than_in_a_small_one(workshop, monkeypatch):
    reads = 0
    get, scan = Transaction.get, Transaction.scan

    def counted_get(*arguments):
        nonlocal reads
        reads += 1
        return get(*arguments)

    def counted_scan(*arguments, **options):
        nonlocal reads
        for pair in scan(*arguments, **options):
            reads += 1
            yield pair

    monkeypatch.setattr(Transaction, "get", counted_get)
    monkeypatch.setattr(Transaction, "scan", counted_scan)
    async with workshop.store() as store:
        index = Index(workshop.folder / "index", store)
        costs = []
        for size in (100, 3_000):
            await workshop.remember_all(store, [f"common words {size} {n}" for n in range(size)])
            await index.caught_up()
            reads = 0
            view = await store.write(workshop.claim(f"common words, fresh at {size}"))
            await index.caught_up()
            for request in (Search(query="common words"), Search(), Search(query="common", tag="none")):
                await find_memories(request, workshop.scoped(store), by_words_only(index))
            with store.read() as replica:
                neighbours_of(ScopedReader(replica), index.catalog, None, view)
                replica.entries.digest()
                replica.view_digest()
            costs.append(reads)
        assert costs[1] <= costs[0] < 400


async def test_a_copy_pauses_while_the_loop_reads(workshop):
    async with workshop.store() as store:
        copy = StoreCopy(workshop.folder / "copy", ())
        step = threading.Thread(target=copy.step, args=(store._env, store._tables))
        with store.read():
            step.start()
            step.join(0.1)
            assert step.is_alive()
        step.join()
        copy.discard()
