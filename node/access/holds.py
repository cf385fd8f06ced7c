"""Which writes wait for the owner's review."""

from collections.abc import Collection
from typing import NamedTuple

from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.lookups import opposing_keys
from hivenode.crdt.memories.reversal import reverses
from hivenode.crdt.views.replica import Replica
from hivenode.node.access.forgotten import ForgottenTexts
from hivenode.node.access.vagueness import is_vague_decision, is_vague_task

RESEMBLES_FORGOTTEN, FOR_REVIEW, TAUGHT, MINED = "resembles_forgotten", "for_review", "taught", "mined"
REASONS = {
    "no_reason": "the decision gives no reason; state it again with a `why`",
    "vague": "the decision does not say what was decided; state it again in full",
    "reversal": "it reverses a live decision without replacing it; state it again with `replaces`",
    "capsule": "it came from outside the hive, in a capsule",
    FOR_REVIEW: "its writer asked for that",
    TAUGHT: "the owner looks at whatever a person teaches through an agent",
    MINED: "it is a pattern that was found among events",
    RESEMBLES_FORGOTTEN: "it closely resembles something that the owner had forgotten",
}
_VAGUE_TASK = "the task does not say what is to be done; add it again, and name the thing to work on"
# The reasons that a policy can cover: those for which the guard holds a write unasked.
TUNABLE = ("no_reason", "vague", "reversal", RESEMBLES_FORGOTTEN)


def explained(reason: str, kind: str) -> str:
    """A hold's reason, and what its writer can do about it."""
    return _VAGUE_TASK if (reason, kind) == ("vague", "task") else REASONS.get(reason, reason)


class Hold(NamedTuple):
    reason: str
    reverses: bytes | None = None


class Holds:
    """Decides whether a claim is held. It has no lock, because only the store's writing thread uses it."""

    def __init__(self) -> None:
        self._forgotten = ForgottenTexts()

    def judge(
        self, replica: Replica, claim: Claim, projects: Collection[str | None], unless: Collection[bytes] = ()
    ) -> Hold | None:
        """Why a claim must be held, or None.

        `projects` are those whose decisions it could reverse. `unless` has the ids of decisions that do not
        count as reversed.
        """
        if any(self.resembles_forgotten(replica, text) for text in (claim.text, claim.why) if text):
            return Hold(RESEMBLES_FORGOTTEN)
        # An imported task has its context in the tracker that it came from, and is often done already.
        if claim.memory_kind == "task" and not claim.origin and is_vague_task(claim.text):
            return Hold("vague")
        if claim.memory_kind != "decision":
            return None
        if is_vague_decision(claim.text):
            return Hold("vague")
        if reversed_decision := _reversed_by(replica, claim, projects, unless):
            return Hold("reversal", reversed_decision)
        return None if claim.why else Hold("no_reason")

    def resembles_forgotten(self, replica: Replica, text: str) -> bool:
        self._forgotten = self._forgotten.as_of(replica)
        return self._forgotten.resembles(text)


def _reversed_by(
    replica: Replica, claim: Claim, projects: Collection[str | None], unless: Collection[bytes]
) -> bytes | None:
    for lookup, name in dict.fromkeys(opposing_keys(claim.text)):
        for other in replica.views.look_up(lookup, name):
            is_settled = other.id in claim.replaces or other.id in unless or other.replaced_by
            if not is_settled and other.project in projects and reverses(claim.text, other.text):
                return other.id
    return None
