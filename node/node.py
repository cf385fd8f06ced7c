"""The parts of a running node, which the API's handlers work with."""

import asyncio
import os
from collections.abc import Callable
from typing import TypeVar

from hivenode.crdt.authoring import Author
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.keys import Signer
from hivenode.crdt.replica import Replica
from hivenode.node.clock import now_ms
from hivenode.node.home import Home, Identity
from hivenode.node.peers.book import AddressBook
from hivenode.node.peers.gate import Gate
from hivenode.node.peers.listener import Listener
from hivenode.node.peers.mesh import Mesh
from hivenode.node.peers.tls import listener_context
from hivenode.node.search.index import Index
from hivenode.node.store import Store

T = TypeVar("T")


class Node:
    def __init__(self, home: Home, identity: Identity, store: Store) -> None:
        signer = Signer(identity.seed)
        book = AddressBook(store, signer)
        self.home = home
        self.identity = identity
        self.store = store
        self.author = Author(signer, now_ms, os.urandom)
        self.index = Index(home.index_folder, store)
        self.mesh = Mesh(store, signer, book)
        tls = listener_context(identity.seed, home.certificate_file)
        self.listener = Listener(Gate(store, self.mesh, signer.key), book, tls)
        self.stopping = asyncio.Event()

    def name(self, replica: Replica) -> str:
        admitted = replica.authority.devices.get(self.author.key)
        return (admitted or self.mesh.joining or self.identity).name

    def is_member(self) -> bool:
        with self.store.read() as replica:
            return replica.authority.is_member(self.author.key)

    def why_not_a_member(self, replica: Replica) -> str:
        name = self.name(replica)
        if self.author.key in replica.authority.revokes:
            return f"{name} was revoked; to take part again, join from a new home with a new invite"
        command = f"hivenode owner admit {self.author.key.hex()[:12]}"
        return f"{name} is not admitted yet: run `{command}` on the device that invited it"

    def require_membership(self, replica: Replica) -> None:
        if not replica.authority.is_member(self.author.key):
            raise HivenodeError("unauthorized", self.why_not_a_member(replica))

    async def write_as_member(self, job: Callable[[Replica], T]) -> T:
        def checked(replica: Replica) -> T:
            self.require_membership(replica)
            return job(replica)

        return await self.store.write(checked)
