"""What is said to the unlock agent, and what it answers.

A request only picks one of the permits that were fixed at the unlock. It carries no name, principal, place in
the log or other bytes that could end up under a signature, and no answer carries a signature.
"""

from msgspec import Struct

from hivenode.node.schema.operation import Problem


class Permit(Struct, frozen=True, kw_only=True):
    """One device that may be admitted under exactly this name and principal, and revoked."""

    name: str
    principal: str
    # The device's key, in hex. For an invite it is None until a device has used the code.
    device: str | None = None


class Handover(Struct, kw_only=True):
    """What `owner unlock` gives to the agent that it has just started."""

    home: str
    # The folder of the hive, which has `owner.key`, and the hive as `--hive` names it.
    hive_home: str
    hive: str | None
    seed: bytes
    # The content of `owner.key`. The agent locks when the file no longer has it.
    key_file: bytes
    permits: list[Permit]
    # The invite code of each permit that has no device yet, by the permit's name.
    codes: dict[str, str]


class AskState(Struct, tag="state", forbid_unknown_fields=True):
    pass


class AskJoiners(Struct, tag="joiners", forbid_unknown_fields=True):
    """Asks for the state, after each invite whose code has been used is given its device."""


class AskLock(Struct, tag="lock", forbid_unknown_fields=True):
    pass


class AskAdmit(Struct, tag="admit", forbid_unknown_fields=True):
    permit: Permit


class AskRevoke(Struct, tag="revoke", forbid_unknown_fields=True):
    permit: Permit


Ask = AskState | AskJoiners | AskLock | AskAdmit | AskRevoke


class State(Struct, kw_only=True):
    pid: int
    permits: list[Permit]
    # When it locks if it signs nothing more, and when it locks whatever happens.
    idle_until: str
    until: str


class Answer(Struct, kw_only=True):
    state: State | None = None
    error: Problem | None = None
