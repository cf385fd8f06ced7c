"""Notices that the network has changed, or that the machine has slept, and has the node catch up at once."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError
from hivenode.node.peers.listener import Listener, interface_hosts
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.tailscale import Tailnet, read_tailnet

_TICK_SECONDS = 2
# Timers stand still while the machine sleeps, and the wall clock does not. If a tick is this far off by the
# wall clock, the machine has slept or its clock has been set.
_JUMP_SECONDS = 10
_SETTLED_SECONDS = 60
_SAVE_SECONDS = 600

log = logging.getLogger(__name__)


class NetworkWatcher:
    def __init__(self, listener: Listener, meshes: Mapping[bytes, Mesh]) -> None:
        self._listener = listener
        self._meshes = meshes.values()
        self.tailnet = Tailnet()

    def _is_missing_someone(self) -> bool:
        return any(mesh.is_missing_someone() for mesh in self._meshes)

    def _redial(self, *, hang_up: bool = False) -> None:
        for mesh in self._meshes:
            mesh.redial(hang_up=hang_up)

    async def look(self) -> None:
        """Ask Tailscale for its state, update the listener's addresses, and redial if they have changed."""
        addresses, had_problem = self._listener.addresses, self.tailnet.problem
        self.tailnet = await read_tailnet(with_others=self._is_missing_someone())
        await self._listener.follow(self.tailnet)
        # A Tailscale that has restarted comes back with the addresses that it had.
        if self._listener.addresses != addresses or (had_problem and not self.tailnet.problem):
            self._redial()
        for mesh in self._meshes:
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
                self._redial(hang_up=True)
                pause = 0
            # Listing the interfaces starts no process, so it is cheap enough to do on every tick.
            hosts, last_hosts = set(interface_hosts()), hosts
            if hosts - last_hosts:
                self._redial()
            linked, last_linked = sum(len(mesh.links) for mesh in self._meshes), linked
            if hosts != last_hosts or linked < last_linked:
                pause = 0
            if time.monotonic() - looked >= pause:
                await self.look()
                is_settled = self.tailnet.hosts and not self._is_missing_someone()
                longest = _SETTLED_SECONDS if is_settled else _SETTLED_SECONDS // 4
                pause, looked = min(max(2 * pause, _TICK_SECONDS), longest), time.monotonic()
            if time.monotonic() - saved >= _SAVE_SECONDS:
                saved = time.monotonic()
                for mesh in list(self._meshes):
                    with suppress(HivenodeError):
                        await mesh.progress.save()
