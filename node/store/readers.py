"""The threads in which long reads run, so that the event loop stays free for hooks and other requests."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

# The threads share the interpreter, so more would not be faster. This many keeps a few slow reads from
# blocking all the others.
_THREADS = 4

T = TypeVar("T")


class Readers:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, "reader")
        self._free = asyncio.Semaphore(_THREADS)
        self._running: set[asyncio.Future[Any]] = set()
        self._may_start = asyncio.Lock()

    async def run(self, job: Callable[[], T]) -> T:
        await self._free.acquire()
        try:
            async with self._may_start:
                running = asyncio.get_running_loop().run_in_executor(self._threads, job)
        except BaseException:
            self._free.release()
            raise
        self._running.add(running)
        running.add_done_callback(self._finish)
        try:
            # A thread cannot be interrupted, so its read counts as open even if its caller is cancelled.
            return await asyncio.shield(running)
        finally:
            # The future holds any error, whose traceback holds this frame. That cycle would keep the request
            # in memory until a full garbage collection.
            del running

    def _finish(self, running: asyncio.Future[Any]) -> None:
        self._running.discard(running)
        self._free.release()

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Wait for the reads under way, and start no others until the block ends."""
        async with self._may_start:
            if self._running:
                await asyncio.wait(self._running)
            yield

    async def close(self) -> None:
        async with self.paused():
            self._threads.shutdown()
