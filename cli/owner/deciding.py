"""The owner's part in the proposal ledger: grants and decisions."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.acts import DeviceArgument
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner
from hivenode.cli.peers.devices import find_device
from hivenode.cli.peers.syncing import wait_for_sync
from hivenode.cli.proposals.options import DecideOptions, RollbackOptions, SupersedeOptions
from hivenode.cli.proposals.render import written_lines
from hivenode.cli.terminal import hint
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Grant
from hivenode.crdt.kinds import decode_act
from hivenode.crdt.proposals.bodies import LifecycleBody
from hivenode.node.schema.governance import PrepareAct, Target
from hivenode.node.schema.peers import Devices
from hivenode.node.schema.proposals import PrepareLifecycle, ProposalShow, WrittenProposal

_NOT_A_PERSON = (
    "A grant is a capability of that device's agent, not proof of a person: any program there that can read "
    "the home can use the name."
)


def grant(
    run: Invocation,
    device: DeviceArgument,
    agent: Annotated[str, Argument(metavar="AGENT", help="The agent's name, as it gives it.")],
    role: Annotated[Literal["evaluator", "decider"], Argument(metavar="evaluator|decider", help="The role.")],
    withdraw: Annotated[bool, Option("--withdraw", help="End it. What it has done so far stays.")] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Let an agent on one device evaluate proposals, or decide them.

    A grant is a capability of a device's agent, not proof of a person.

    \b
    Example:
      hivenode owner grant laptop bench evaluator
    """
    found = find_device(run.call(Devices()).devices, device)
    if found.membership != "member":
        raise HivenodeError("invalid", f"{found.name} is not a member; see `hivenode devices`")
    key, agent, owner = bytes.fromhex(found.device), agent.strip(), UnlockedOwner(run, passphrase_file)
    if withdraw:
        # A withdrawal keeps only the agent's events that this node holds, so those that peers have are
        # fetched.
        wait_for_sync(run)
    slot = run.call(PrepareAct(device=key))
    if withdraw and (agent, role) not in slot.roles:
        raise HivenodeError(
            "not_found", f"{agent} on {found.name} is no {role}; `hivenode owner log` has the grants"
        )
    if not withdraw and any(holder == agent and held != role for holder, held in slot.roles):
        hint(f"{agent} then has both roles, and can decide on its own evaluations.")
    if withdraw or (agent, role) not in slot.roles:
        act = Grant(
            device=key,
            agent=agent,
            role=role,
            withdraws=withdraw,
            keep=tuple(slot.keep) if withdraw else (),
            spares_superseded=role == "decider" and not withdraw,
        )
        owner.sign([(AUTHORITY, act)])
    remark = "Its events that this node holds still count, and no others do." if withdraw else _NOT_A_PERSON
    reply = {
        "device": found.device,
        "agent": agent,
        "role": role,
        "granted": not withdraw,
        "remarks": [remark],
    }
    run.reply(reply, [f"{agent} on {found.name} is {'no longer' if withdraw else 'now'} {role}.", remark])


def _sign(run: Invocation, request: PrepareLifecycle, passphrase_file: Path | None) -> None:
    owner = UnlockedOwner(run, passphrase_file)
    prepared = run.call(request)
    if isinstance(body := decode_act(prepared.body), LifecycleBody):
        owner.sign([(Target(subject=prepared.proposal), body)])
    proposal = WrittenProposal(
        **msgspec.structs.asdict(run.call(ProposalShow(id=prepared.proposal.hex()))),
        idempotency_key=prepared.idempotency_key,
        event=prepared.event,
        redacted=prepared.redacted,
        remarks=prepared.remarks,
    )
    run.reply(proposal, written_lines(proposal))


def decide(run: Invocation, deciding: DecideOptions, passphrase_file: PassphraseFileOption = None) -> None:
    """Accept or reject a proposal.

    \b
    Example:
      hivenode owner decide 3fa85f64 accept --head 3fa85f64 --considered 9c1e07b2 --why "recall is up"
    """
    _sign(run, PrepareLifecycle(decide=deciding.request()), passphrase_file)


def supersede(
    run: Invocation, superseding: SupersedeOptions, passphrase_file: PassphraseFileOption = None
) -> None:
    """Record that another proposal on the same subject takes this one's place.

    \b
    Example:
      hivenode owner supersede 3fa85f64 --by 5b1f0c9e --head 9d41e07c --why "shorter, and as good"
    """
    _sign(run, PrepareLifecycle(supersede=superseding.request()), passphrase_file)


def rollback(
    run: Invocation, rolling_back: RollbackOptions, passphrase_file: PassphraseFileOption = None
) -> None:
    """Record that an accepted change was reverted. It reverts nothing.

    \b
    Example:
      hivenode owner rollback 3fa85f64 --head 9d41e07c --revision v2 --reference 9c1e07b --why "too slow"
    """
    _sign(run, PrepareLifecycle(rollback=rolling_back.request()), passphrase_file)
