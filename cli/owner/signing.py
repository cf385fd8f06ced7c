"""Unlocks the owner key, and signs acts with it for the node to store."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.key import read_sealed, unseal
from hivenode.cli.owner.passphrase import existing_passphrase
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.body import Body
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, Verified
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import ActSlot, Author
from hivenode.node import limits
from hivenode.node.access import proofs
from hivenode.node.clock import now_ms
from hivenode.node.home.layout import Home
from hivenode.node.home.local_owner import local_owner
from hivenode.node.schema.governance import PrepareAct, Proof, Proved, SubmitActs, Target

# The target of an act about the hive as a whole, such as an admission or a setting.
AUTHORITY = Target(subject=AUTHORITY_SUBJECT)

UnsignedActs = Sequence[tuple[Target, Body]]
_P = TypeVar("_P", bound=Proved)


def sign_in_turn(
    author: Author, seq: int, parents: Sequence[bytes], unsigned_acts: UnsignedActs
) -> list[Verified]:
    """Sign acts as a chain: the first follows `parents`, and each later one follows the act before it."""
    acts: list[Verified] = []
    for target, body in unsigned_acts:
        acts.append(author.act(ActSlot(seq, tuple(parents), target.subject, tuple(target.saw)), body))
        seq, parents = seq + 1, [acts[-1].id]
    return acts


def submit(run: Invocation, acts: Sequence[Verified]) -> None:
    for start in range(0, len(acts), limits.REQUEST_ITEMS):
        run.call(SubmitActs([act.encode() for act in acts[start : start + limits.REQUEST_ITEMS]]))


def _owner_key(home: Home, in_force: bytes, passphrase_file: Path | None, typed: list[str]) -> Signer:
    if (derived := local_owner(home.identity().seed)).key == in_force:
        return derived
    sealed = read_sealed(home)
    if sealed.owner != in_force:
        raise HivenodeError("unauthorized", "the owner key on this device has been replaced; use the new one")
    for passphrase in typed:
        with suppress(HivenodeError):
            return Signer(unseal(sealed, passphrase))
    typed.append(existing_passphrase(passphrase_file))
    return Signer(unseal(sealed, typed[-1]))


class UnlockedOwner:
    def __init__(
        self,
        run: Invocation,
        passphrase_file: Path | None,
        made: Signer | None = None,
        typed: list[str] | None = None,
    ) -> None:
        """Unlock the key, asking for the passphrase only if this device's key is the one in force.

        `made` is the key itself, if this run has just made it. `typed` has the passphrases that this run
        was given for other hives. They are tried first, and a new one is added.
        """
        in_force = run.call(PrepareAct())
        self.principal = in_force.principal
        self.run = run
        self._author = Author(
            made
            or _owner_key(run.hive_home, in_force.owner, passphrase_file, [] if typed is None else typed),
            now_ms,
            os.urandom,
        )

    def sign(self, unsigned_acts: UnsignedActs) -> None:
        """Sign and store acts, which follow the latest acts that the node holds."""
        slot = self.run.call(PrepareAct())
        submit(self.run, sign_in_turn(self._author, slot.seq, slot.parents, unsigned_acts))

    def proved(self, request: _P) -> _P:
        """Add the owner's signature to a request that can reveal forgotten text."""
        identity, time_ms = self.run.hive_home.identity(), now_ms()
        signed = proofs.signed_part(request, identity.hive, Signer(identity.seed).key, time_ms)
        return msgspec.structs.replace(
            request, proof=Proof(time_ms, self._author.signer.sign(proofs.DOMAIN, signed))
        )
