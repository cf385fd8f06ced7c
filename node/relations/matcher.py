"""Judges each memory against its neighbours: at once for a single write, and otherwise in the background.

Theory of operation
-------------------

A memory is on disk before it is judged, so neither a slow model nor a fault here can lose a write. A single
write then calls `judge_now`, so that its reply can name the neighbours. Everything else is left to `run`,
which follows the views' numbered changes: bulk writes, imports, what peers send, and what was stored before
this release or before the model came. It also covers a write whose node stopped before judging it.

Judging is repeatable. Doing it twice signs nothing twice, so the position in the changes is saved only now
and then. Each version of the judge has a position of its own, and a new one starts from the first change.

A memory is judged against older ones, since it is the newer of two that restates. If an older memory arrives
late, as after a spell offline, the newer ones that are close to it are judged again.
"""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.stored import EVENTS, Change
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.large_syncs import LARGE_SYNCS
from hivenode.node.relations.corroboration import Outcome, undo_matches
from hivenode.node.relations.judging.judge import Judge, Judgement
from hivenode.node.relations.matching import (
    JUDGED_KINDS,
    Finding,
    changes_anything,
    findings_from,
    is_before,
    record,
)
from hivenode.node.relations.neighbours import Neighbour, neighbours_of
from hivenode.node.right_of_way import RIGHT_OF_WAY, taking_turns
from hivenode.node.schema.fields import ReadFields, WriteFields
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.semantic.model import Model

_ADDED, _ERASED = EVENTS.index("added"), EVENTS.index("erased")
# One step of the background pass judges this many memories. A request that meets a step is slower for it.
_SLICE, _SLICE_WHEN_BUSY = 50, 4
# The pass waits this long after a commit, so that a burst of writes is judged together.
_PAUSE_SECONDS = 0.2
# The node counts as busy for this long after a request. The pass then rests after each step, for this many
# times as long as the step took.
_BUSY_SECONDS, _REST_WHEN_BUSY = 0.5, 5
_SAVE_EVERY_CHANGES = 500
_RETRY_SECONDS = 30
# How many newer neighbours are judged again when an older memory arrives late.
_JUDGED_AGAIN = 3
# With more single writes than this being judged, further ones use words now and the model later.
_MOST_AT_ONCE = 8
# Judging so much text by words takes a millisecond or two, which a trip to a thread would only lengthen.
_CHARS_ON_THE_LOOP = 1_500
_REMEMBERED_WRITES = 10_000
_INDEX_SECONDS = 0.05
# `sync` waits for the pass only while it is about this close to done.
_AWAITED_CHANGES, _AWAITED_SECONDS = 2_000, 30

log = logging.getLogger(__name__)


class Judged(NamedTuple):
    view: MemoryView
    findings: list[Finding]
    # Whether there is anything to store.
    has_news: bool


class Matcher:
    def __init__(self, hive: ScopedHive, engine: SearchEngine) -> None:
        """`hive` has no bounds, and only the background pass uses it."""
        self._hive = hive
        self._engine = engine
        self._by_words = Judge(None)
        # The judge for the model that is loaded, once it has been asked for.
        self._by_model: tuple[Model, asyncio.Future[Judge]] | None = None
        # The judge that the pass is using, the last change that it has been through, and the last one saved.
        self._passing: Judge | None = None
        self._position = self._saved_position = 0
        # The memories that single writes are judging now, and those that they have judged in full.
        self._under_way: list[bytes] = []
        self._done: dict[bytes, Judge] = {}
        # The pass does not pause while anyone waits for it.
        self._waiters = 0
        self._has_moved = asyncio.Event()
        # Nobody waits for a pass that has not started, or whose last step failed.
        self._is_stuck = True

    async def _judge(self) -> Judge:
        vectors = self._engine.embedder.vectors
        if vectors is None:
            return self._by_words
        if self._by_model is None or self._by_model[0] is not vectors.model:
            self._by_model = vectors.model, asyncio.ensure_future(asyncio.to_thread(Judge, vectors.model))
        return await asyncio.shield(self._by_model[1])

    async def judge_now(self, hive: ScopedHive, view: MemoryView) -> tuple[list[Finding], Outcome]:
        """Judge a memory that a caller has just written, within that caller's scope."""
        embedder, index = self._engine.embedder, self._engine.index
        self._under_way.append(view.id)
        try:
            has_time = len(self._under_way) <= _MOST_AT_ONCE
            with LARGE_SYNCS.awaited():
                has_all_vectors = has_time and await embedder.prepare(view)
            judge = await self._judge() if has_time else self._by_words
            has_all_words = await index.catch_up_within(_INDEX_SECONDS)
            judged = await self._judge_one(hive, judge, view)
            outcome: Outcome = "nothing"
            if judged.has_news:
                job = partial(record, judged=view, findings=judged.findings)
                outcome = await hive.write(WriteFields(), job, writes=0)
            # A token with chosen projects sees all the neighbours of what it can write.
            if has_all_vectors and has_all_words and len(self._done) < _REMEMBERED_WRITES:
                self._done[view.id] = judge
            return judged.findings, outcome
        finally:
            self._under_way.remove(view.id)

    async def _judge_one(self, hive: ScopedHive, judge: Judge, view: MemoryView) -> Judged:
        engine = self._engine
        with hive.reading() as reader:
            neighbours = neighbours_of(reader, engine.index.catalog, engine.embedder.vectors, view)
            chars = len(view.text) + sum(len(each.view.text) for each in neighbours)
            if not judge.uses_model and chars <= _CHARS_ON_THE_LOOP:
                return _concluded(reader, view, neighbours, _compare(judge, view, neighbours))
        [judged] = await _judge_in_thread(hive, judge, [(view, neighbours)])
        return judged

    async def nearest_older(self, hive: ScopedHive, memory: bytes) -> bytes | None:
        """The live memory that a text most likely means, if it says that it corrects one."""
        await self._engine.index.caught_up()
        with hive.reading() as reader:
            view = reader.get(memory)
            near = (
                neighbours_of(reader, self._engine.index.catalog, self._engine.embedder.vectors, view)
                if view
                else []
            )
        older = [each for each in near if view and each.view.is_live and is_before(each.view, view)]
        judged = await _judge_in_thread(hive, await self._judge(), [(view, older)] if view else [])
        return next((finding.other.id for each in judged for finding in each.findings), None)

    async def nearly_caught_up(self) -> None:
        """Return once all that is stored has been judged, unless that would take long."""
        with self._hive.reading() as reader:
            target = reader.last_change()
        self._waiters += 1
        try:
            with suppress(TimeoutError), LARGE_SYNCS.awaited():
                async with asyncio.timeout(_AWAITED_SECONDS):
                    while not self._is_stuck and await self._is_nearly_at(target):
                        self._has_moved.clear()
                        await self._has_moved.wait()
        finally:
            self._waiters -= 1

    async def _is_nearly_at(self, target: int) -> bool:
        self._use(await self._judge())
        with self._hive.reading() as reader:
            has_undone = bool(reader.undone_matches(self._hive.device, 1))
        return has_undone or 0 < target - self._position <= _AWAITED_CHANGES

    async def run(self) -> None:
        self._is_stuck = False
        while True:
            await LARGE_SYNCS.ended()
            committed, started = self._hive.commit_signal(), time.monotonic()
            is_busy = not self._waiters and started - RIGHT_OF_WAY.last_request < _BUSY_SECONDS
            try:
                has_more, self._is_stuck = await self._step(_SLICE_WHEN_BUSY if is_busy else _SLICE), False
            except Exception as error:
                # A device that awaits admission or a refill cannot store anything yet, which is no fault.
                if not isinstance(error, HivenodeError):
                    log.exception("some memories could not be judged, and will be tried again")
                has_more, self._is_stuck = False, True
            self._has_moved.set()
            if has_more:
                rest = min(_REST_WHEN_BUSY * (time.monotonic() - started), _BUSY_SECONDS)
                await asyncio.sleep(rest if is_busy else 0)
                continue
            await self._wait_for_work(committed)
            await asyncio.sleep(0 if self._waiters else _PAUSE_SECONDS)

    async def _wait_for_work(self, committed: asyncio.Event) -> None:
        """Return after a commit, when a model comes, or when it is time to try a failed step again."""
        waits = [
            asyncio.ensure_future(each) for each in (committed.wait(), self._engine.embedder.has_moved())
        ]
        try:
            timeout = _RETRY_SECONDS if self._is_stuck else None
            await asyncio.wait(waits, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    def _use(self, judge: Judge) -> None:
        """Take up the pass where this version of the judge left it."""
        if judge is self._passing:
            return
        with self._hive.reading() as reader:
            saved, last = reader.judge_positions(), reader.last_change()
        # Words would add nothing to what a model has judged.
        position = saved.get(judge.version, 0) if judge.uses_model else max(saved.values(), default=0)
        self._passing = judge
        self._position = self._saved_position = min(position, last)

    async def _step(self, most: int) -> bool:
        """Undo some matches or judge up to `most` memories. Returns whether there may be more to do now."""
        hive, embedder = self._hive, self._engine.embedder
        with hive.reading() as reader:
            undone = reader.undone_matches(hive.device, _SLICE)
        if undone:
            await hive.write(WriteFields(), partial(undo_matches, undone=undone))
            return True
        self._use(judge := await self._judge())
        with hive.reading() as reader:
            changes, last = reader.changes_after(self._position, ReadFields(), _SLICE)
        await embedder.reach(last)
        await self._engine.index.caught_up()
        if judge is not await self._judge():
            return True
        ready = list(takewhile(lambda change: change.memory not in self._under_way, changes))
        if not ready:
            await asyncio.sleep(_PAUSE_SECONDS if changes else 0)
            return bool(changes)
        if any(change.event == _ERASED for change in ready):
            judge.forget()

        work: list[tuple[MemoryView, list[Neighbour]]] = []
        for change in ready:
            end = change.number
            if change.event == _ADDED and self._done.pop(change.memory, None) is not judge:
                with hive.reading() as reader:
                    work += self._work_for(reader, change)
                await asyncio.sleep(0)
                if (most := most - 1) == 0:
                    break
        news = [judged for judged in await _judge_in_thread(hive, judge, work) if judged.has_news]
        if news or end - self._saved_position >= _SAVE_EVERY_CHANGES:
            await hive.write(WriteFields(), partial(_record_all, news, judge.version, end))
            self._saved_position = end
        if judge is self._passing:
            self._position = end
        return True

    def _work_for(self, reader: ScopedReader, added: Change) -> list[tuple[MemoryView, list[Neighbour]]]:
        """The memories to judge because one was added, each with its older neighbours."""
        near = partial(neighbours_of, reader, self._engine.index.catalog, self._engine.embedder.vectors)
        view = reader.get(added.memory)
        if view is None or view.kind not in JUDGED_KINDS or view.state == "refuted":
            return []
        neighbours = near(view)
        came_first = [
            each.view
            for each in neighbours
            if each.view.kind in JUDGED_KINDS and not is_before(each.view, view)
            if reader.last_change_of(each.view.id) < added.number or each.view.belief.voices[1:]
        ]
        found = [(view, neighbours), *((newer, near(newer)) for newer in came_first[:_JUDGED_AGAIN])]
        return [(new, [each for each in others if is_before(each.view, new)]) for new, others in found]


async def _judge_in_thread(
    hive: ScopedHive, judge: Judge, work: list[tuple[MemoryView, list[Neighbour]]]
) -> list[Judged]:
    def compare_all() -> list[list[Judgement]]:
        return [_compare(judge, view, neighbours) for view, neighbours in taking_turns(work)]

    has_any = any(neighbours for _, neighbours in work)
    compared = await asyncio.to_thread(compare_all) if has_any else [[] for _ in work]
    with hive.reading() as reader:
        return [
            _concluded(reader, view, neighbours, judgements)
            for (view, neighbours), judgements in zip(work, compared, strict=True)
        ]


def _compare(judge: Judge, view: MemoryView, neighbours: list[Neighbour]) -> list[Judgement]:
    return judge.compare(view.text, [(each.view.text, each.cosine) for each in neighbours])


def _concluded(
    reader: ScopedReader, view: MemoryView, neighbours: list[Neighbour], judgements: list[Judgement]
) -> Judged:
    pairs = [(each.view, judgement) for each, judgement in zip(neighbours, judgements, strict=True)]
    findings = findings_from(reader, view, pairs)
    return Judged(view, findings, changes_anything(reader, view, findings))


def _record_all(news: list[Judged], version: bytes, position: int, writer: GuardedWriter) -> None:
    for judged in news:
        record(writer, judged.view, judged.findings)
    writer.save_judge_position(version, position)
