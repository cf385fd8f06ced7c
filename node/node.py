"""The parts of a running node, which the API's handlers work with."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from hivenode.crdt.authoring import Author
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.keys import Signer
from hivenode.crdt.replica import Replica
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Quotas, Scope
from hivenode.node.clock import now_ms
from hivenode.node.dashboard.visitors import Visitors
from hivenode.node.guard.holds import Holds
from hivenode.node.home import Home, Identity
from hivenode.node.peers import join_requests
from hivenode.node.peers.book import CardBook
from hivenode.node.peers.gate import Gate
from hivenode.node.peers.listener import Listener
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.refill import Refill
from hivenode.node.peers.tls import listener_context
from hivenode.node.peers.watch import Watch
from hivenode.node.presence.board import Board
from hivenode.node.presence.conversations import Conversations
from hivenode.node.purging import Purger
from hivenode.node.schema.hive import Stop
from hivenode.node.search.index import Index
from hivenode.node.semantic.embedder import Embedder
from hivenode.node.store.commits import Store

T = TypeVar("T")

SHUT_OUT = (
    "peers refuse this device, so it has probably been revoked and what it writes reaches nobody; ask the "
    "owner, or if the owner key was stolen run `hivenode owner recover`"
)


class Node:
    def __init__(self, home: Home, identity: Identity, store: Store, *, is_foreground: bool = False) -> None:
        signer = Signer(identity.seed)
        book = CardBook(store, signer)
        self.home = home
        self.identity = identity
        self.store = store
        self.book = book
        self.author = Author(signer, now_ms, os.urandom)
        self.index = Index(home.index_folder, store)
        self.embedder = Embedder(store)
        self.board = Board(store, signer)
        self.conversations = Conversations()
        self.mesh = Mesh(store, signer, book, self.board)
        self.refill = Refill(home, identity, store, book, self.mesh)
        self.mesh.followers += [self.refill.run, partial(join_requests.publish, store, book, self.mesh)]
        tls = listener_context(identity.seed, home.certificate_file)
        self.listener = Listener(Gate(store, self.mesh, signer.key), book, tls)
        self.watch = Watch(self.listener, self.mesh)
        self.purger = Purger(home, store, self.index, book)
        self.visitors = Visitors()
        self.holds = Holds()
        self._quotas = Quotas()
        self.stopping = asyncio.Event()
        self.is_foreground = is_foreground
        self.restart: Stop | None = None

    def name(self, replica: Replica) -> str:
        admitted = replica.authority.devices.get(self.author.key)
        return (admitted or self.mesh.joining or self.identity).name

    def is_member(self) -> bool:
        with self.store.read() as replica:
            return replica.authority.is_member(self.author.key)

    def is_ready(self, replica: Replica) -> bool:
        """Whether this device is a member, and is not waiting to get a lost store back."""
        return replica.authority.is_member(self.author.key) and not self.refill.is_due

    def why_not_a_member(self, replica: Replica) -> str:
        """Why `is_ready` is false, and what to do about it."""
        return self._obstacle(replica).message

    def require_membership(self, replica: Replica) -> None:
        if not self.is_ready(replica):
            raise self._obstacle(replica)

    def _obstacle(self, replica: Replica) -> HivenodeError:
        name, key, joining = self.name(replica), self.author.key, self.mesh.joining
        if key in replica.authority.revokes:
            return HivenodeError(
                "unauthorized",
                f"{name} was revoked; to take part again, join from a new home with a new invite",
            )
        if self.mesh.is_shut_out():
            return HivenodeError("unauthorized", SHUT_OUT)
        if self.refill.is_due and (key in replica.authority.devices or not joining):
            return HivenodeError("unavailable", f"{name} lost its store, {self._state_of_refill(replica)}")
        if not joining or self.mesh.is_refused_by(joining.code.inviter):
            fate = "has expired or was turned down" if joining else "has not been delivered"
            return HivenodeError(
                "unauthorized",
                f"{name} is not admitted, and its request {fate}; get a new code "
                "with `hivenode invite` on a member, and run `hivenode join CODE` here",
            )
        # The whole id works even where the request has not arrived, as when the inviter runs 0.1.0.
        waiting = (
            f"{name} is not admitted yet, and is waiting for the owner to run "
            f"`hivenode owner admit {key.hex()}` on the device that has the owner key"
        )
        if self.mesh.problem(joining.code.inviter):
            waiting += "; the device that invited it must be online too, and does not answer now"
        return HivenodeError("unauthorized", waiting)

    def _state_of_refill(self, replica: Replica) -> str:
        if self.mesh.links:
            return "and is refilling from its peers; `hivenode sync` waits until that is done"
        if self.author.key in replica.authority.devices:
            return (
                "and refills as soon as one of its peers is online; until then it takes no writes, unless "
                "you restore a backup or run `hivenode doctor --fix`"
            )
        return (
            "and refills as soon as one of its peers calls it; if none can, run `hivenode invite` on one and "
            "`hivenode join CODE` here"
        )

    async def rebuild(self, *, views: bool) -> None:
        """Make the index, and perhaps the views, again from the set."""
        if views:
            await self.store.prepare(rebuild=True)
        self.index.rebuild()
        await self.index.caught_up()

    @contextmanager
    def reading(self, scope: Scope) -> Iterator[Lens]:
        with self.store.read() as replica:
            yield Lens(replica, scope)

    async def write(self, scope: Scope, job: Callable[[Lens], T], writes: int = 1) -> T:
        """Commit a job as a member, within the caller's scope and quota."""

        def checked(replica: Replica) -> T:
            self.require_membership(replica)
            return job(Lens(replica, scope))

        await self.refill.give_it_a_moment()
        with self._quotas.spending(scope, writes):
            return await self.store.write(checked)
