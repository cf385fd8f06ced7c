"""Has the unlock agent admit or revoke a device, if that device was named at the unlock.

These functions only choose a permit, and the agent checks it again. Where they do nothing, the command goes
on to ask for the passphrase.
"""

from contextlib import suppress

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.unlock_agent import client
from hivenode.cli.owner.unlock_agent.keeper import NEEDS_PASSPHRASE
from hivenode.cli.owner.unlock_agent.messages import AskAdmit, AskJoiners, AskRevoke, Permit
from hivenode.cli.peers.devices import find_device
from hivenode.cli.terminal import hint
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.peers import Device, Devices


def permit_named(run: Invocation, reference: str) -> Permit | None:
    """The permit for a device, if the key is unlocked for it.

    A name that was given at the unlock outranks the name that some other joiner has chosen for itself. It
    does not outrank a member's name, which the owner may have given since.
    """
    if (state := client.state_of(run.hive_home)) is None:
        return None
    devices, found = run.call(Devices()).devices, None
    with suppress(HivenodeError):
        found = find_device(devices, reference)
    permits = state.permits
    if found and found.membership == "waiting" and not all(each.device for each in permits):
        # It may have used one of the unlock's codes. `join` and `devices` both advise admitting it by its id.
        permits = _ask(run, AskJoiners())
    by_key = [each for each in permits if found and each.device == found.device]
    by_name = [each for each in permits if _is_same(reference, each.name)]
    if holders := {d.device for d in devices if d.membership == "member" and _is_same(reference, d.name)}:
        by_name = [each for each in by_name if each.device in holders]
    permit = next(iter([*by_name, *by_key]), None)
    if permit is None:
        _explain("that device was not named at the unlock")
    return permit


def admit_as_permitted(
    run: Invocation, permit: Permit, name: str | None, principal: str | None
) -> Device | None:
    if name not in (None, permit.name) or not _is_same(principal, permit.principal):
        _explain(f"it was unlocked to admit that device as {permit.name}, for {permit.principal}")
    elif permits := _ask(run, AskAdmit(permit)):
        device = next(each.device for each in permits if each.name == permit.name)
        return find_device(run.call(Devices()).devices, device or "")
    if permit.device is None:
        # Going on by name could admit some other joiner that has taken this name.
        raise HivenodeError(
            "invalid",
            "nothing was signed; to use the passphrase, give the device's id from `hivenode devices`",
        )
    return None


def revoke_as_permitted(run: Invocation, permit: Permit, *, cuts_earlier: bool) -> bool:
    if cuts_earlier:
        _explain("it does not discount what a device has written")
        return False
    return bool(_ask(run, AskRevoke(permit)))


def explain_open_invite(run: Invocation) -> None:
    """Say why an invite that admits whoever uses it needs the passphrase although the key is unlocked."""
    with suppress(HivenodeError):
        if client.state_of(run.hive_home):
            _explain(
                "it admits only devices that were named at the unlock, as with "
                "`hivenode owner unlock --invite NAME`"
            )


def _is_same(typed: str | None, fixed: str) -> bool:
    return typed is None or " ".join(typed.split()).casefold() == fixed.casefold()


def _ask(run: Invocation, request: AskJoiners | AskAdmit | AskRevoke) -> list[Permit]:
    """The permits afterwards, or none if the agent leaves this to the passphrase."""
    try:
        return client.ask(run.hive_home, request).permits
    except HivenodeError as error:
        if error.code != NEEDS_PASSPHRASE:
            raise
        _explain(error.message)
        return []


def _explain(reason: str) -> None:
    hint(f"The unlocked key cannot be used for this: {reason}.")
