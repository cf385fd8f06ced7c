"""The owner's policies, each of which rejects the writes that are held for one reason in one project.

A writer's node marks a held claim with the id of the policy that covers it, and the fold shows that memory as
refuted for as long as the policy is in force. So ending a policy returns its writes to the review queue, and
a release that knows no policies shows them as held all along.
"""

import msgspec

from hivenode.crdt.log.keys import digest


class Policy(msgspec.Struct, frozen=True):
    reason: str
    project: str | None
    # False once the owner has ended it.
    is_in_force: bool
    # The seq and the date of the act that last began or ended it.
    seq: int
    time_ms: int


def policy_id(reason: str, project: str | None) -> bytes:
    """It does not depend on the act, so a policy that is signed again after a recovery keeps its writes."""
    return digest("policy", f"{reason}\0{project or ''}".encode())[:16]
