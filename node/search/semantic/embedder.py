"""Gives each memory a vector, in the background, by following the views' numbered changes.

Vectors are stored under the id of the model that made them, so another model makes its own.
"""

import asyncio
import logging
from contextlib import suppress
from functools import partial
from itertools import islice

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView
from hivenode.node.schema.health import Semantic
from hivenode.node.search.semantic.model import Model, Unavailable, chosen_model
from hivenode.node.search.semantic.vectors import Vectors, quantised
from hivenode.node.store.commits import Store

_SLICE = 100
_RETRY_SECONDS = 600
# `sync` waits for the vectors only while they are about this close to done.
_AWAITED_CHANGES = 10_000
_AWAITED_SECONDS = 60

log = logging.getLogger(__name__)


def _meaning(view: MemoryView) -> str:
    return (f"{view.text} {view.why}" if view.why else view.text)[: limits.TEXT_CHARS]


class Embedder:
    def __init__(self, store: Store) -> None:
        self.vectors: Vectors | None = None
        self._store = store
        self._position = 0
        self._name: str | None = None
        self._problem: str | None = None
        self._has_moved = asyncio.Event()
        try:
            self._name = chosen_model()
        except Unavailable as error:
            self._problem = str(error)

    def status(self) -> Semantic:
        with self._store.read() as replica:
            pending = replica.views.totals().last_change - self._position
        state = (
            "off" if self._problem else "loading" if not self.vectors else "embedding" if pending else "ready"
        )
        return Semantic(
            state=state, model=self._name, pending=None if self._problem else pending, reason=self._problem
        )

    async def nearly_caught_up(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_AWAITED_SECONDS):
                while (status := self.status()).state not in ("off", "ready") and (
                    status.pending or 0
                ) <= _AWAITED_CHANGES:
                    self._has_moved.clear()
                    await self._has_moved.wait()

    async def run(self) -> None:
        while self._name:
            try:
                self.vectors = self.vectors or Vectors(await asyncio.to_thread(Model, self._name))
                self._problem = None
                await self._follow(self.vectors)
            except (Unavailable, HivenodeError, OSError, ImportError, ValueError) as error:
                log.warning("search is by words alone: %s", error)
                self._problem = str(error)
            self._has_moved.set()
            await asyncio.sleep(_RETRY_SECONDS)
        await asyncio.Future()

    async def _follow(self, vectors: Vectors) -> None:
        model = vectors.model
        while True:
            self._has_moved.set()
            missing = []
            with self._store.read() as replica:
                changes = list(islice(replica.views.changes_after(self._position), _SLICE))
                for change in changes:
                    view, stored = (
                        replica.views.left_by(change),
                        replica.storage.get(Table.VECTORS, change.memory),
                    )
                    if not stored or not stored.startswith(model.id):
                        vectors.drop(change.memory)
                        missing += [view] if view and not view.is_hidden else []
                    elif view:
                        vectors.put(view.id, view.project, stored[len(model.id) :])
            if missing:
                made = await asyncio.to_thread(_embed_all, model, missing)
                for view, data in await self._store.write(partial(_keep, model.id, made)):
                    vectors.put(view.id, view.project, data)
            self._position = changes[-1].number if changes else self._position
            await (asyncio.sleep(0) if changes else self._store.next_commit())


def _embed_all(model: Model, views: list[MemoryView]) -> list[tuple[MemoryView, bytes]]:
    return [(view, quantised(model.embed(_meaning(view)))) for view in views]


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
