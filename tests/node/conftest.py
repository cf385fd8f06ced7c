import asyncio
import inspect
import os
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from hivenode.crdt.log.keys import Signer
from hivenode.crdt.memories import verbs
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.views.authoring import Author, found_hive
from hivenode.node.access.activity import ActivityLog
from hivenode.node.access.holds import Holds
from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.access.scoped_hive import DeviceStatus, ScopedHive
from hivenode.node.access.shown import ShownLog
from hivenode.node.access.tokens import Quotas
from hivenode.node.clock import now_ms
from hivenode.node.store.commits import Store


class Workshop:
    """A real store in this process, for tests that look inside it."""

    def __init__(self, folder):
        self.folder = folder
        self.seed = os.urandom(32)
        seeds = (os.urandom(32), os.urandom(32), self.seed)
        root, self.owner, self.author = (Author(Signer(seed), now_ms, os.urandom) for seed in seeds)
        self.acts = found_hive(root, self.owner, "owner", self.author.key, "desk")

    @asynccontextmanager
    async def store(self, **options):
        store = Store(self.folder / "store", self.acts[0].id, **options)
        try:
            await store.prepare()
            await store.write(lambda replica: replica.ingest(self.acts))
            yield store
        finally:
            await store.close()

    def scoped(self, store, scope=UNBOUNDED):
        """The store as a handler gets it."""
        logs = ShownLog(store), ActivityLog(self.folder / "activity.jsonl")
        status = DeviceStatus(*[lambda: None] * len(DeviceStatus._fields))
        return ScopedHive(scope, store, store.write, self.author, Holds(), *logs, Quotas(), status)

    def claim(self, text, agent="test", **fields):
        claim = Claim(text=text, normalisation=1, agent=agent, channel="sense", **fields)
        return lambda replica: verbs.remember(replica, self.author, claim)

    async def remember_all(self, store, texts, **fields):
        return await asyncio.gather(*(store.write(self.claim(text, **fields)) for text in texts))


def by_words_only(index):
    """A search engine that has this index, and no model."""
    return SimpleNamespace(index=index, embedder=SimpleNamespace(vectors=None))


@pytest.fixture
def workshop(tmp_path):
    return Workshop(tmp_path)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if inspect.iscoroutinefunction(pyfuncitem.obj):
        asyncio.run(
            pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames})
        )
        return True
    return None
