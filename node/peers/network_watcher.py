"""Notices that the network has changed, or that the machine has slept, and has the node catch up at once."""

import asyncio
import logging
import time
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError
from hivenode.node.peers.listener import Listener, interface_hosts
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.tailscale import read_tailnet

_TICK_SECONDS = 2
# Timers stand still while the machine sleeps, and the wall clock does not. If a tick is this far off by the
# wall clock, the machine has slept or its clock has been set.
_JUMP_SECONDS = 10
_SETTLED_SECONDS = 60
_SAVE_SECONDS = 600

log = logging.getLogger(__name__)


class NetworkWatcher:
    def __init__(self, listener: Listener, mesh: Mesh) -> None:
        self._listener = listener
        self._mesh = mesh

    async def look(self) -> None:
        """Ask Tailscale for its state, update the listener's addresses, and redial if they have changed."""
        mesh, listener = self._mesh, self._listener
        addresses, had_problem = listener.addresses, mesh.directory.tailnet.problem
        mesh.directory.tailnet = tailnet = await read_tailnet(with_others=mesh.is_missing_someone())
        await listener.follow(tailnet)
        # A Tailscale that has restarted comes back with the addresses that it had.
        if listener.addresses != addresses or (had_problem and not tailnet.problem):
            mesh.redial()
        mesh.wake()

    async def run(self) -> None:
        """Watch the network. Tailscale is asked often just after a change, and then less and less."""
        pause, looked, saved, linked = _TICK_SECONDS, time.monotonic(), time.monotonic(), 0
        hosts = set(interface_hosts())
        while True:
            before = time.time()
            await asyncio.sleep(_TICK_SECONDS)
            if abs(time.time() - before - _TICK_SECONDS) > _JUMP_SECONDS:
                log.info("the machine has slept or its clock has changed; reconnecting")
                self._mesh.redial(hang_up=True)
                pause = 0
            # Listing the interfaces starts no process, so it is cheap enough to do on every tick.
            hosts, last_hosts = set(interface_hosts()), hosts
            if hosts - last_hosts:
                self._mesh.redial()
            if hosts != last_hosts or len(self._mesh.links) < linked:
                pause = 0
            linked = len(self._mesh.links)
            if time.monotonic() - looked >= pause:
                await self.look()
                is_settled = self._mesh.directory.tailnet.hosts and not self._mesh.is_missing_someone()
                longest = _SETTLED_SECONDS if is_settled else _SETTLED_SECONDS // 4
                pause, looked = min(max(2 * pause, _TICK_SECONDS), longest), time.monotonic()
            if time.monotonic() - saved >= _SAVE_SECONDS:
                saved = time.monotonic()
                with suppress(HivenodeError):
                    await self._mesh.progress.save()
