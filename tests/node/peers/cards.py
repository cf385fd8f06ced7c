"""Cards that today's node would not write, sent in a member's name."""

import os

from hivenode.crdt.log.keys import Signer
from hivenode.crdt.sync import greeting
from hivenode.crdt.sync.cards import Card, sign_card
from hivenode.crdt.sync.frames import Cards, Compare, Compared, Heads
from hivenode.node.clock import now_ms
from hivenode.node.peers import dial
from tests.harness import run_dialler


def send_card(member, target, **fields):
    """Return once the target has taken the card. The member's own node should be stopped."""
    identity, status = member.home.identity(), target.status()
    signer, listener = Signer(identity.seed), bytes.fromhex(status["device"])
    card = sign_card(signer, identity.hive, Card(time_ms=now_ms(), **fields))

    async def talk():
        async with dial.connect(listener, status["addresses"]) as wire:
            hello = greeting.answer(await wire.receive(), signer, identity.hive, listener, os.urandom(16))
            for frame in (hello, Heads({}), Cards([card]), Compare(1)):
                await wire.send(frame)
            while not isinstance(await wire.receive(), Compared):
                pass

    run_dialler(talk())
