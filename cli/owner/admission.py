"""Admitting a device, under a name and a principal that cannot be mistaken for another's."""

import itertools
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner
from hivenode.cli.peers.devices import find_device
from hivenode.cli.peers.naming import checked_name
from hivenode.cli.terminal import ask, hint, is_interactive
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Admit, Revoke
from hivenode.crdt.log.body import Body
from hivenode.node.schema.governance import PrepareAct, Target
from hivenode.node.schema.health import Sync
from hivenode.node.schema.peers import Device, Devices


def find_joiner(run: Invocation, reference: str) -> tuple[list[Device], Device]:
    """Return all the devices, and the one that `reference` names.

    If it is not listed, this syncs and looks again, as its request may still be on its way from the inviter.
    """
    devices = run.call(Devices()).devices
    with suppress(HivenodeError):
        if (found := find_device(devices, reference)) in devices:
            return devices, found
    with suppress(HivenodeError):
        run.call(Sync())
    devices = run.call(Devices()).devices
    try:
        return devices, find_device(devices, reference)
    except HivenodeError as error:
        if error.code != "not_found":
            raise
        raise HivenodeError(
            "not_found",
            f"{error.message}. If the inviting device is offline or runs 0.1.0, its requests do not arrive: "
            "give the whole id from `hivenode status --json` on the joiner, with --name and --principal",
        ) from None


def describe_request(joiner: Device) -> str:
    suggestion = f", which suggests {joiner.suggested_principal!r}" if joiner.suggested_principal else ""
    return (
        f"{joiner.name!r} was invited by {joiner.invited_by}{suggestion}. It will be a device of "
        f"{repr(joiner.principal) if joiner.principal else 'yours'}; --principal chooses otherwise."
    )


def label_unheard_device(
    owner: UnlockedOwner, device: Device, name: str | None, principal: str | None
) -> tuple[str | None, str | None]:
    """Choose the name and principal of a device whose request to join has not arrived.

    A person is asked for whichever is missing. A script is warned, and None then stands for the default.
    """
    if name is not None and principal is not None:
        return name, principal
    hint("No request from that device has reached this node, so its name and whose it is are not known.")
    if is_interactive():
        name = name if name is not None else ask(f"What is it called? [{device.name}]") or None
        return name, principal if principal is not None else ask_whose(owner.principal)
    assumed = [f"is called {device.name}"] if name is None else []
    assumed += [f"counts as one of {owner.principal}'s own devices"] if principal is None else []
    hint(
        f"Warning: it {' and '.join(assumed)}. To change that, run "
        f"`hivenode owner admit {device.device[:12]}{owner.run.hive_option}` with --name and --principal."
    )
    return name, principal


def require_admissible(device: Device) -> None:
    if device.membership == "revoked":
        raise HivenodeError(
            "conflict", f"{device.name} was revoked, which is final; let it join from a new home"
        )


def known_spelling(principal: str, devices: Sequence[Device], owner: str) -> str:
    """A second spelling of one person would count as a second principal, and lift the cap on confidence."""
    principal = checked_name(principal)
    admitted = (device.principal or "" for device in devices if device.membership != "waiting")
    return {known.casefold(): known for known in (*admitted, owner)}.get(principal.casefold(), principal)


def admit_device(
    owner: UnlockedOwner,
    devices: Sequence[Device],
    device: Device,
    name: str | None,
    principal: str | None,
    replaces: Device | None = None,
) -> Device:
    """Sign a device's admission, and revoke the device that it `replaces`. A taken name gains a number."""
    others = [other for other in devices if other.device != device.device and other.membership != "waiting"]
    taken = {other.name.casefold() for other in others if other.membership == "member" and other != replaces}
    asked = checked_name(name if name is not None else device.name)
    spellings = itertools.chain([asked], (f"{asked[:190]}-{number}" for number in itertools.count(2)))
    name = next(spelling for spelling in spellings if spelling.casefold() not in taken)
    principal = principal if principal is not None else device.principal or owner.principal
    principal = known_spelling(principal, others, owner.principal)
    old = bytes.fromhex(replaces.device) if replaces else None
    unsigned_acts: list[tuple[Target, Body]] = [
        (AUTHORITY, Admit(device=bytes.fromhex(device.device), name=name, principal=principal, replaces=old))
    ]
    if old and replaces and replaces.membership == "member":
        unsigned_acts.append(
            (AUTHORITY, Revoke(device=old, keep=tuple(owner.run.call(PrepareAct(device=old)).keep)))
        )
    owner.sign(unsigned_acts)
    return msgspec.structs.replace(device, name=name, principal=principal, membership="member")


def ask_whose(owner: str) -> str:
    hint("Agreement counts for more between different people's devices, so it matters whose this one is.")
    while (answer := ask("Is the new device yours, or someone else's? [mine/else]").lower()[:1]) not in (
        "m",
        "e",
        "s",
    ):
        hint("Type `mine` or `else`.")
    if answer == "m":
        return owner
    while not (name := ask("Whose is it?")):
        hint("Type a name for that person or team.")
    return checked_name(name)
