"""Telling a peer that has lost its store from one that holds this device to be revoked.

A node of 0.1.0 with an empty store refuses every dialler, in the same words as after a revoke. But it refuses
as soon as it is shown the genesis, whose signer it does not know. A node that holds the hive never answers
before the dialler has finished presenting.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync import greeting
from hivenode.crdt.sync.frames import Challenge, Entries, Refused, Unknown
from hivenode.node.peers import dial
from hivenode.node.store.commits import Store

LOST_ITS_STORE = "it has lost its store, and runs 0.1.0, which cannot refill; upgrade hivenode there"

_ANSWER_SECONDS = 3


async def refuses_the_genesis(
    store: Store, signer: Signer, listener: bytes, addresses: Sequence[str], instance: bytes
) -> bool:
    with store.read() as replica:
        genesis = replica.entries.get(store.hive.id)
    if genesis is None:
        return False
    with suppress(OSError, PeerFault, UpgradeNeeded):
        async with dial.connect(listener, addresses) as frame_socket, asyncio.timeout(_ANSWER_SECONDS):
            if isinstance(challenge := await frame_socket.receive(), Challenge):
                await frame_socket.send(greeting.answer(challenge, signer, store.hive.id, listener, instance))
                if isinstance(await frame_socket.receive(), Unknown):
                    await frame_socket.send(Entries([genesis.encode()]))
                    return isinstance(await frame_socket.receive(), Refused)
    return False
