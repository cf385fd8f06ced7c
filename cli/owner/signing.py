"""The unlocked owner key, signing acts for the node to store."""

import os
from collections.abc import Callable
from pathlib import Path

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.key import SealedKey, unseal
from hivenode.cli.owner.passphrase import existing_passphrase
from hivenode.crdt.authoring import ActSlot, Author
from hivenode.crdt.bodies import ActBody
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.keys import Signer
from hivenode.node.clock import now_ms
from hivenode.node.schema.owner import NextAct, PrepareAct, SubmitActs


class Owner:
    def __init__(self, run: Invocation, passphrase_file: Path | None) -> None:
        """Unlock the key, asking for the passphrase only if this device's key is the one in force."""
        in_force = run.call(PrepareAct())
        sealed = run.home.read(run.home.owner_key_file, SealedKey)
        if sealed is None:
            raise HivenodeError(
                "unauthorized", "the owner key is not on this device; run this where `init` was run"
            )
        if sealed.owner != in_force.owner:
            raise HivenodeError(
                "unauthorized", "the owner key on this device has been replaced; use the new one"
            )
        self.principal = in_force.principal
        self._run = run
        self._author = Author(
            Signer(unseal(sealed, existing_passphrase(passphrase_file))), now_ms, os.urandom
        )

    def sign(self, body: ActBody | Callable[[NextAct], ActBody], where: PrepareAct | None = None) -> str:
        """Sign and store one act, after all that the node holds now. Returns its id."""
        prepared = self._run.call(where or PrepareAct())
        slot = ActSlot(prepared.seq, tuple(prepared.parents), prepared.subject, tuple(prepared.saw))
        act = self._author.act(slot, body(prepared) if callable(body) else body)
        return self._run.call(SubmitActs([act.encode()])).ids[0]
