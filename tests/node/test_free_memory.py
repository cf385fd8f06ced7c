"""A node gives back the memory that it no longer uses, though Python would not yet collect it."""

import asyncio
import gc
import weakref

import pytest

from hivenode.node import free_memory


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture(autouse=True)
def only_the_node_collects(monkeypatch):
    monkeypatch.setattr(free_memory, "_TIDY_SECONDS", 0)
    gc.disable()
    yield
    gc.enable()


async def tidy_for(turns):
    tidying = asyncio.create_task(free_memory.keep_tidy())
    for _ in range(turns + 1):
        await asyncio.sleep(0)
    tidying.cancel()


def test_young_garbage_goes_at_once_and_old_garbage_within_ten_rounds(monkeypatch):
    releases = []
    monkeypatch.setattr(free_memory, "_WORK_SECONDS", 0)
    monkeypatch.setattr(free_memory, "_trim", releases.append)
    kept = Cycle()
    gc.collect()
    old, young = weakref.ref(kept), weakref.ref(Cycle())
    del kept

    asyncio.run(tidy_for(1))
    assert young() is None and old() is not None and len(releases) == 1
    asyncio.run(tidy_for(10))
    assert old() is None


def test_idle_node_is_left_alone(monkeypatch):
    monkeypatch.setattr(free_memory, "_WORK_SECONDS", 3_600)
    garbage = weakref.ref(Cycle())
    asyncio.run(tidy_for(20))
    assert garbage() is not None
