"""Erases memories as `owner erase` does, without unsealing the key each time or waiting for the files."""

import os

from hivenode.cli.owner.key import read_sealed, unseal
from hivenode.cli.owner.signing import AUTHORITY, sign_in_turn
from hivenode.cli.transport import post
from hivenode.crdt.governance.bodies import Erase
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import Author
from hivenode.node.clock import now_ms
from hivenode.node.home.layout import Endpoint
from hivenode.node.schema.governance import PrepareAct, SubmitActs
from tests.harness import PASSPHRASE


class Eraser:
    def __init__(self, device):
        self._device = device
        self._owner = Author(Signer(unseal(read_sealed(device.home), PASSPHRASE)), now_ms, os.urandom)

    def erase(self, memory):
        endpoint = Endpoint(**self._device.endpoint)
        slot = post(endpoint, PrepareAct(ids=[memory["id"]]), None)
        body = Erase(subjects=tuple((target.subject, (target.memory,)) for target in slot.targets))
        [act] = sign_in_turn(self._owner, slot.seq, slot.parents, [(AUTHORITY, body)])
        post(endpoint, SubmitActs([act.encode()]), None)
