"""Asking the node to stop, and perhaps to start again."""

import asyncio
import os

from hivenode.node.handlers import admin_handler
from hivenode.node.schema.health import Stop, Stopping


class Shutdown:
    def __init__(self, *, is_foreground: bool) -> None:
        # Only a node in the foreground restarts itself. Any other is started again by the caller.
        self.can_restart = is_foreground
        self.requested = asyncio.Event()
        self.restart: Stop | None = None


@admin_handler
async def stop(request: Stop, shutdown: Shutdown) -> Stopping:
    shutdown.restart = request if request.restart and shutdown.can_restart else None
    shutdown.requested.set()
    return Stopping(os.getpid(), shutdown.restart is not None)
