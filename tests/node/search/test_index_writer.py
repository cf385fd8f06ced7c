"""The index's writer is a child process, which must never outlive the task that started it."""

import asyncio
import os

import pytest

from hivenode.node.search.index import Index


@pytest.mark.parametrize("cancellations", [1, 2, 1_000])
async def test_cancelled_index_leaves_no_process_pipe_or_task(workshop, monkeypatch, cancellations):
    writers, has_started, spawn = [], asyncio.Event(), asyncio.create_subprocess_exec

    async def spawn_and_tell(*arguments, **options):
        writers.append(await spawn(*arguments, **options))
        has_started.set()
        return writers[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", spawn_and_tell)
    async with workshop.store() as store:
        await workshop.remember_all(store, [f"memory {n}" for n in range(10)])
        tasks, descriptors = asyncio.all_tasks(), os.listdir("/dev/fd")  # noqa: PTH208
        running = asyncio.create_task(Index(workshop.folder / "index", store, 5).run())
        await has_started.wait()
        for _ in range(cancellations):
            running.cancel()
            await asyncio.sleep(0)
        await asyncio.wait([running])
        assert writers[0].returncode is not None
        assert asyncio.all_tasks() <= tasks
        assert len(os.listdir("/dev/fd")) <= len(descriptors)  # noqa: PTH208
