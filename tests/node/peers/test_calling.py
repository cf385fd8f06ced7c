"""A node has one call at a time to each device."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

from hivenode.node.peers import dial
from tests.node.test_stalls import running_node


async def test_a_new_invite_leaves_no_call_that_nobody_tracks(workshop, monkeypatch):
    inviter, calls, has_rung = bytes(range(32)), [], asyncio.Event()

    @asynccontextmanager
    async def ring_for_ever(device, addresses):
        calls.append(asyncio.current_task())
        has_rung.set()
        yield await asyncio.Future()

    def invite(address):
        return SimpleNamespace(code=SimpleNamespace(inviter=inviter, addresses=[address]))

    monkeypatch.setattr(dial, "connect", ring_for_ever)
    async with running_node(workshop) as call:
        mesh = call.node.hive.mesh
        monkeypatch.setattr(mesh, "may_sync", lambda replica, device: device == inviter)
        mesh.joining = invite("127.0.0.1:1")
        calling = asyncio.ensure_future(mesh._keep_calling())
        await has_rung.wait()
        mesh.joining = invite("127.0.0.1:2")
        joining = asyncio.ensure_future(mesh.call_afresh(inviter))
        for _ in range(20):
            await asyncio.sleep(0)
        assert [each for each in calls if not each.done()] == [mesh._contacts[inviter].call]
        for task in (joining, calling):
            task.cancel()
        await asyncio.wait([joining, calling])
