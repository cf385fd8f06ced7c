"""Heavy work never keeps a hook or a write waiting. The work is held still here, so nothing is timed."""

import asyncio
import threading
from contextlib import asynccontextmanager
from itertools import pairwise
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from hivenode.crdt.views.stored import StoredViews
from hivenode.node import large_syncs
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.redaction import Redactor
from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.api.routes import ROUTES
from hivenode.node.context.gate import candidates
from hivenode.node.handlers import HANDLERS
from hivenode.node.hives.reach import Target
from hivenode.node.home.layout import Home, Identity
from hivenode.node.memories import searching
from hivenode.node.node import Node
from hivenode.node.presence.presenter import PresencePresenter
from hivenode.node.relations import matcher
from hivenode.node.relations.judging import judge
from hivenode.node.review import duplicates as similar
from hivenode.node.schema.decoding import decode_request
from hivenode.node.search import index, indexer
from hivenode.node.search.passages import best_place
from hivenode.node.search.semantic import embedder

FACT = "the staging database is on port 5433"


@asynccontextmanager
async def running_node(workshop):
    """It yields a function that calls one operation. The index catches up only when somebody asks it to."""
    async with workshop.store() as store:
        identity = Identity(1, store.hive.id, workshop.seed, "desk")
        node = Node(Home(workshop.folder), identity, store)

        async def call(operation, **fields):
            shape = ROUTES[f"/v1/{operation}"].request
            request, handler = decode_request(shape, msgspec.json.encode(fields)), HANDLERS[shape]
            return await handler.function(request, *node.parts_for(handler, Target.of(node.hive, UNBOUNDED)))

        call.node = node
        yield call


class Obstacle:
    """Makes one function wait, in the thread that first calls it, until the test lets it go on."""

    def __init__(self, monkeypatch, owner, name):
        self._reached, self._lifted, function = threading.Event(), threading.Event(), getattr(owner, name)

        def obstructed(*arguments, **options):
            if not self._reached.is_set():
                self._reached.set()
                assert threading.current_thread() is not threading.main_thread(), "it ran on the event loop"
                self._lifted.wait()
            return function(*arguments, **options)

        monkeypatch.setattr(owner, name, obstructed)

    @asynccontextmanager
    async def holding(self, work):
        working = asyncio.ensure_future(work)
        try:
            while not (self._reached.is_set() or working.done()):
                await asyncio.sleep(0.01)
            assert not working.done(), working.result()
            yield
        finally:
            self._lifted.set()
            await working


@pytest.mark.parametrize(
    ("operation", "fields", "owner", "name"),
    [
        ("history", {"id": ""}, ScopedReader, "find"),
        ("show", {"id": "", "as_of": "2999-01-01"}, ScopedReader, "as_of"),
        ("search", {"query": "staging", "as_of": "2999-01-01"}, ScopedReader, "as_of"),
        ("context", {"query": "staging", "budget": 1_000_000}, ScopedReader, "look_up"),
        ("who", {}, PresencePresenter, "collided"),
        ("audit", {}, similar.NearDuplicates, "add"),
        ("export", {}, ScopedReader, "projects"),
        ("feed", {}, ScopedReader, "get"),
        ("review", {}, ScopedReader, "look_up"),
        ("task_list", {}, ScopedReader, "look_up"),
        ("note_list", {}, ScopedReader, "projects"),
        ("entity_list", {}, ScopedReader, "projects"),
        ("proposal_list", {}, ScopedReader, "look_up"),
    ],
)
async def test_hooks_and_writes_go_on_during_a_long_read(
    workshop, monkeypatch, operation, fields, owner, name
):
    async with running_node(workshop) as call:
        memory = await call("remember", text=FACT, channel="sense")
        asked = {**fields, "id": memory.id} if "id" in fields else fields
        async with Obstacle(monkeypatch, owner, name).holding(call(operation, **asked)):
            await call("remember", text="deploys need the VPN", channel="sense")
            told = await call("hook", event="session-start", session="new")
            assert FACT in told.text and "VPN" in told.text


async def test_a_hook_does_not_wait_for_a_long_text_to_be_indexed(workshop, monkeypatch):
    async with running_node(workshop) as call:
        await call("remember", text=FACT, channel="sense")
        await call("search")
        await call("note_write", name="manual", text="a line about zebras\n" * 2_000)
        async with Obstacle(monkeypatch, indexer, "document").holding(call("search", query="zebras")):
            assert FACT in (await call("hook", event="prompt", prompt="staging database")).text
        assert [memory.name for memory in (await call("search", query="zebras")).results] == ["manual"]


async def test_a_hook_sees_a_bulk_write_that_came_just_before_it(workshop):
    async with running_node(workshop) as call:
        await call("search")
        await call("remember_many", items=[{"text": text, "channel": "sense"} for text in ["filler", FACT]])
        assert call.node.hive.search.index.catalog.live_count == 2


async def test_a_thread_pauses_at_its_next_lookup_while_the_loop_reads(workshop, monkeypatch):
    has_begun, may_look, has_looked = threading.Event(), threading.Event(), threading.Event()

    def look(replica):
        has_begun.set()
        may_look.wait()
        replica.views.totals()
        has_looked.set()

    async with workshop.store() as store:
        looking = asyncio.ensure_future(store.read_in_thread(look))
        await asyncio.to_thread(has_begun.wait)
        with store.read():
            may_look.set()
            assert not has_looked.wait(0.1)
        await looking


def test_a_new_weight_has_reached_every_memory_when_the_command_returns(desk, laptop):
    desk.remember_all(f"fact {number}" for number in range(450))
    laptop.post("sync")
    desk.cli("owner", "set", "principal_cap", "0.2")
    synced = laptop.post("sync")
    assert desk.digests() == (synced["set_digest"], synced["view_digest"])
    found = desk.post("search", limit=-1)["results"]
    assert len(found) == 450 and {round(memory["confidence"], 2) for memory in found} == {0.2}


async def test_a_long_note_stays_searchable_while_its_next_version_is_analysed(workshop, monkeypatch):
    async with running_node(workshop) as call:
        await call("note_write", name="manual", text="a line about zebras\n" * 2_000)
        await call("search")
        for word in ("okapis", "tapirs"):
            await call("note_append", name="manual", text=word)
        async with Obstacle(monkeypatch, indexer, "document").holding(call("search")):
            assert "manual" in (await call("hook", event="prompt", prompt="zebras")).text
        assert (
            len((await call("search", query="tapirs")).results)
            == call.node.hive.search.index.catalog.live_count
            == 1
        )


async def test_excerpts_of_long_notes_are_few_in_a_hook_and_off_the_loop_in_a_search(workshop, monkeypatch):
    ending = "полосатую морковь каждым утром получает зебра"
    async with running_node(workshop) as call:
        for number in range(4):
            await call("note_write", name=f"manual {number}", text="строка\n" * 30_000 + ending)
        await call("search")
        with monkeypatch.context() as patch:
            read = []
            patch.setattr(candidates, "best_place", lambda *given: read.append(given) or best_place(*given))
            told = await call("hook", event="prompt", prompt=ending)
            assert told.text.count(ending) == len(read) == 2
        async with Obstacle(monkeypatch, searching, "best_place").holding(call("search", query="зебра")):
            await call("hook", event="post-tool")
        assert all(memory.text.endswith("зебра") for memory in (await call("search", query="зебра")).results)


async def test_a_slot_is_found_without_reading_other_projects(workshop, monkeypatch):
    async with running_node(workshop) as call:
        items = [{"text": f"run make test {n}", "key": "test/command", "project": f"p{n}"} for n in range(30)]
        await call("remember_many", items=items)
        read, get = [], StoredViews.get
        monkeypatch.setattr(
            StoredViews, "get", lambda views, memory: read.append(memory) or get(views, memory)
        )
        written = await call("remember", text="use pytest", key="test/command", project="p7", channel="sense")
        assert len(written.replaces) == 1 and len(set(read)) == 2


async def test_an_oversized_import_is_refused_before_it_is_searched_for_secrets(workshop, monkeypatch):
    async with running_node(workshop) as call:
        monkeypatch.delattr(Redactor, "clean")
        [outcome] = (await call("import_many", tag="t", items=[{"text": "password " * 300_000}])).outcomes
        assert outcome.result == "refused" and "split it" in outcome.reason


async def test_the_index_takes_one_slice_in_each_turn_of_the_loop_however_many_wait(workshop):
    async with workshop.store() as store:
        await workshop.remember_all(store, [f"fact {number}" for number in range(8 * indexer._SLICE)])
        words = index.Index(workshop.folder / "index", store)
        waiting, positions = asyncio.gather(*(words.caught_up() for _ in range(3))), []
        while not waiting.done():
            await asyncio.sleep(0)
            positions.append(words.position)
        # Each caller may take one slice as it arrives.
        assert max(after - before for before, after in pairwise(positions)) == indexer._SLICE


async def test_background_indexing_waits_for_a_large_sync_and_a_search_does_not(workshop, monkeypatch):
    monkeypatch.setattr(large_syncs, "_QUIET_SECONDS", 60)
    monkeypatch.setattr(index, "LARGE_SYNCS", large_syncs.LargeSyncs())
    async with running_node(workshop) as call:
        words = call.node.hive.search.index
        index.LARGE_SYNCS.note_full_frame()
        following = asyncio.ensure_future(words.run())
        for text in (FACT, "another fact"):
            await call.node.hive.store.write(workshop.claim(text))
        assert words.position == 0
        assert [found.text for found in (await call("search", query="staging")).results] == [FACT]
        following.cancel()
        await asyncio.wait([following])


@pytest.mark.parametrize("operation", ["remember", "sync"])
async def test_work_that_a_caller_awaits_does_not_wait_for_a_large_sync(workshop, monkeypatch, operation):
    """The large sync and each caller's patience are made endless here, so nothing needs timing."""
    monkeypatch.setattr(large_syncs, "_LONGEST_WAIT_SECONDS", 3_600)
    monkeypatch.setattr(large_syncs.LARGE_SYNCS, "_quiet_at", float("inf"))
    monkeypatch.setattr(embedder, "_WRITE_WAITS_SECONDS", None)
    monkeypatch.setattr(embedder, "_AWAITED_SECONDS", None)
    monkeypatch.setattr(matcher, "_AWAITED_SECONDS", None)
    monkeypatch.setattr(judge, "is_the_fitted_model", lambda model: False)
    async with running_node(workshop) as call:
        hive, loader = call.node.hive, call.node.shared.model_loader
        loader._model = SimpleNamespace(id=b"fake", dimensions=8, embed=lambda text: np.ones(8, np.float32))
        loader.problem = None
        loader.is_settled.set()
        jobs = [asyncio.ensure_future(part.run()) for part in (hive.search.embedder, hive.matcher)]
        await workshop.remember_all(hive.store, [f"fact {n}" for n in range(embedder._FEW_CHANGES + 1)])
        assert hive.search.embedder.status().pending > embedder._FEW_CHANGES
        async with asyncio.timeout(60):
            await call(operation, **({"text": FACT} if operation == "remember" else {}))
        assert hive.search.embedder.status().pending == 0
        for job in jobs:
            job.cancel()
        await asyncio.wait(jobs)
