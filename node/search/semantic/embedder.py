"""Gives each memory a vector, in the background, by following the views' numbered changes.

Vectors are stored under the id of the model that made them, so another model makes its own.
"""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.stored import EVENTS, Change
from hivenode.crdt.views.view import MemoryView
from hivenode.node.large_syncs import LARGE_SYNCS
from hivenode.node.limits import DISK_RETRY_SECONDS
from hivenode.node.schema.health import Semantic
from hivenode.node.search.semantic.loader import ModelLoader
from hivenode.node.search.semantic.model import Model
from hivenode.node.search.semantic.vectors import Vectors, quantised
from hivenode.node.store.commits import Store

_SLICE = 100
# `sync` waits for the vectors only while they are about this close to done.
_AWAITED_CHANGES = 10_000
_AWAITED_SECONDS = 60
# A write waits this long for a model that is loading, or for a backlog that is short but not negligible.
_WRITE_WAITS_SECONDS, _FEW_CHANGES, _SHORT_BACKLOG = 3, 20, 300
_MOST_MADE_EARLY = 1_000

log = logging.getLogger(__name__)


def _meaning(view: MemoryView) -> str:
    return (f"{view.text} {view.why}" if view.why else view.text)[: limits.TEXT_CHARS]


class Embedder:
    def __init__(self, loader: ModelLoader, store: Store, folder: Path) -> None:
        self.vectors: Vectors | None = None
        self.loader = loader
        self._store = store
        self._folder = folder
        self._position = 0
        # Why vectors are not being made, although the model has loaded.
        self._problem: str | None = None
        self._has_moved = asyncio.Event()
        # The vectors that single writes have asked for, by model, memory and hash of the text.
        self._made_early: dict[tuple[bytes, bytes, int], asyncio.Future[bytes]] = {}

    def status(self) -> Semantic:
        if problem := self.loader.problem or self._problem:
            return Semantic(state="off", model=self.loader.name, pending=None, reason=problem)
        with self._store.read() as replica:
            pending = replica.views.totals().last_change - self._position
        state = "loading" if not self.vectors else "embedding" if pending else "ready"
        return Semantic(state=state, model=self.loader.name, pending=pending, reason=None)

    async def nearly_caught_up(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_AWAITED_SECONDS):
                await self.loader.is_settled.wait()
                while (status := self.status()).state not in ("off", "ready") and (
                    status.pending or 0
                ) <= _AWAITED_CHANGES:
                    self._has_moved.clear()
                    await self._has_moved.wait()

    async def run(self) -> None:
        self.vectors = Vectors(await self.loader.load(), self._folder)
        while True:
            self._problem = None
            try:
                await self._follow(self.vectors)
            except (HivenodeError, OSError, ValueError) as error:
                log.warning("search is by words alone: %s", error)
                self._problem = str(error)
            self._has_moved.set()
            await asyncio.sleep(DISK_RETRY_SECONDS)

    async def has_moved(self) -> None:
        """Return when the embedder has next made progress, or has gained or lost its model."""
        self._has_moved.clear()
        await self._has_moved.wait()

    async def reach(self, change: int) -> None:
        """Return once the memories up to a change have vectors, or as soon as there is no model."""
        if self.status().state == "loading":
            await self.loader.is_settled.wait()
        while self._position < change and self.status().state == "embedding":
            await self.has_moved()

    async def prepare(self, view: MemoryView) -> bool:
        """Give a memory that has just been written its vector, ahead of any backlog.

        It waits a little for a model that is loading, and for a short backlog. Returns whether the memories
        from before this one all have their vectors, which is also so if there is no model.
        """
        status = self.status()
        is_worth_a_wait = status.state == "loading" or _FEW_CHANGES < (status.pending or 0) <= _SHORT_BACKLOG
        if is_worth_a_wait:
            with suppress(TimeoutError):
                async with asyncio.timeout(_WRITE_WAITS_SECONDS):
                    await self.reach(self._position + (status.pending or 0))
            status = self.status()
        if (vectors := self.vectors) and vectors.rows_of([view.id])[0] < 0:
            vectors.put(view.id, view.project, await asyncio.shield(self._make(vectors.model, view)))
        return status.state == "off" or (bool(vectors) and (status.pending or 0) <= _FEW_CHANGES)

    def _make(self, model: Model, view: MemoryView) -> asyncio.Future[bytes]:
        """Start to make one vector. `_follow` takes it from here, so that no text is embedded twice."""
        key = model.id, view.id, hash(_meaning(view))
        if key not in self._made_early:
            if len(self._made_early) == _MOST_MADE_EARLY:
                del self._made_early[next(iter(self._made_early))]
            self._made_early[key] = asyncio.ensure_future(asyncio.to_thread(_embed, model, view))
        return self._made_early[key]

    async def _follow(self, vectors: Vectors) -> None:
        model = vectors.model
        while True:
            self._has_moved.set()
            await LARGE_SYNCS.ended()
            missing: dict[bytes, MemoryView] = {}
            found: dict[bytes, bytes] = {}
            gone = []
            with self._store.read() as replica:
                changes = list(islice(replica.views.changes_after(self._position), _SLICE))
                for change in changes:
                    stored = replica.storage.get(Table.VECTORS, change.memory)
                    if stored and stored.startswith(model.id):
                        found[change.memory] = stored[len(model.id) :]
                        continue
                    # A memory gets its vector at its first change, even if later ones have replaced that
                    # view.
                    is_first = EVENTS[change.event] == "added"
                    view = replica.views.get(change.memory) if is_first else replica.views.left_by(change)
                    if view and not view.is_hidden:
                        missing[view.id] = view
                    elif EVENTS[change.event] not in ("added", "updated"):
                        gone.append(change.memory)
            latest = {change.memory: change for change in changes}
            if gone:
                vectors.drop_all(gone)
            _put(vectors, found, latest)
            if missing:
                made = await self._make_all(model, list(missing.values()))
                kept = await self._store.write(partial(_keep, model.id, made))
                _put(vectors, {view.id: data for view, data in kept}, latest)
            await vectors.update_sketch()
            self._position = changes[-1].number if changes else self._position
            await (asyncio.sleep(0) if changes else self._store.next_commit())

    async def _make_all(self, model: Model, views: list[MemoryView]) -> list[tuple[MemoryView, bytes]]:
        early = {
            view.id: await made
            for view in views
            if (made := self._made_early.pop((model.id, view.id, hash(_meaning(view))), None))
        }
        rest = [view for view in views if view.id not in early]
        made_now = (
            await asyncio.to_thread(lambda: {view.id: _embed(model, view) for view in rest}) if rest else {}
        )
        return [(view, early.get(view.id) or made_now[view.id]) for view in views]


def _put(vectors: Vectors, data: dict[bytes, bytes], latest: dict[bytes, Change]) -> None:
    if changes := [latest[memory] for memory in data]:
        vectors.put_all(
            list(data),
            np.array([change.project_code for change in changes], np.uint64),
            np.frombuffer(b"".join(data.values()), np.int8).reshape(len(data), -1),
            [change.number for change in changes],
        )


def _embed(model: Model, view: MemoryView) -> bytes:
    return quantised(model.embed(_meaning(view)))


def _keep(
    model_id: bytes, made: list[tuple[MemoryView, bytes]], replica: Replica
) -> list[tuple[MemoryView, bytes]]:
    """Store the new vectors, and return those that were stored.

    A memory whose text has changed since it was read is skipped, so that an erased text leaves no vector.
    """
    kept = [
        pair for pair in made if (now := replica.views.get(pair[0].id)) and _meaning(now) == _meaning(pair[0])
    ]
    for view, data in kept:
        replica.storage.put(Table.VECTORS, view.id, model_id + data)
    return kept
