"""The `owner unlock`, `owner lock` and `owner unlocked` commands."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import msgspec
from typer import Argument, Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.admission import (
    describe_request,
    find_joiner,
    known_spelling,
    require_admissible,
)
from hivenode.cli.owner.key import read_sealed, unseal
from hivenode.cli.owner.passphrase import PassphraseFileOption, existing_passphrase
from hivenode.cli.owner.unlock_agent import client
from hivenode.cli.owner.unlock_agent.keeper import LIFETIME_MS
from hivenode.cli.owner.unlock_agent.messages import Handover, Permit, State
from hivenode.cli.peers.naming import checked_name
from hivenode.cli.render import local_time
from hivenode.cli.terminal import hint, table
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import FIRST, Home
from hivenode.node.schema.governance import PrepareAct
from hivenode.node.schema.hives import HiveList
from hivenode.node.schema.peers import Device, Devices, Invite


def unlock(
    run: Invocation,
    devices: Annotated[
        list[str] | None,
        Argument(metavar="[DEVICE]...", help="A name or id from `hivenode devices`, or a joiner's whole id."),
    ] = None,
    invite: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Make a code, and name the device that uses it. Repeat it for several."),
    ] = None,
    principal: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The person behind the new devices. By default, the one that `devices` shows, or the owner.",
        ),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Call the one DEVICE this instead.")
    ] = None,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Let `owner admit` and `owner revoke` act on some devices without the passphrase.

    Any program that runs as you can then admit those devices, under the names and principals that are fixed
    now, and revoke them. The key locks after 15 minutes without an act, and after 12 hours in any case.

    \b
    Examples:
      hivenode owner unlock laptop
      hivenode owner unlock --invite worker-1 --invite worker-2 --principal ci
    """
    references, invited = devices or [], invite or []
    if not 0 < len(references) + len(invited) <= limits.INVITES:
        raise HivenodeError(
            "invalid",
            f"name 1 to {limits.INVITES} devices to unlock the key for: as DEVICE if `hivenode devices` "
            "lists it, or with --invite NAME if it has yet to join",
        )
    if name is not None and len(references) != 1:
        raise HivenodeError("invalid", "--name is for one DEVICE; name exactly one")
    daemon.require_own_node(run.home)
    in_force, sealed = run.call(PrepareAct()), read_sealed(run.hive_home)
    key_file = run.hive_home.owner_key_file.read_bytes()
    if sealed.owner != in_force.owner:
        raise HivenodeError("unauthorized", "the owner key on this device has been replaced; use the new one")
    found = {device.device: device for _, device in (find_joiner(run, each) for each in references)}
    listed = run.call(Devices()).devices
    permits = [_permit_for(each, listed, name, principal, in_force.principal) for each in found.values()]
    whose = known_spelling(in_force.principal if principal is None else principal, listed, in_force.principal)
    permits += [Permit(name=checked_name(each), principal=whose) for each in invited]
    _require_free_names(permits, listed)
    # The permits are shown before the passphrase is asked for, while the owner can still stop.
    hint("The key will be unlocked to admit and revoke these, and for nothing else:", *_permit_lines(permits))
    seed = unseal(sealed, existing_passphrase(passphrase_file))
    codes = {
        permit.name: run.call(Invite(principal=permit.principal, expires_seconds=LIFETIME_MS / 1_000)).code
        for permit in permits
        if permit.device is None
    }
    state = client.start(
        Handover(
            home=str(run.home.path),
            hive_home=str(run.hive_home.path),
            hive=run.hive and sealed.hive.hex(),
            seed=seed,
            key_file=key_file,
            permits=permits,
            codes=codes,
        )
    )
    lines = [f"Unlocked {_until(state)}. `hivenode owner lock` locks it sooner."]
    for invited_name, code in codes.items():
        lines += ["", f"On {invited_name}, run this. It works once.", f"hivenode join {code}"]
    run.reply({"unlocked": True, **msgspec.structs.asdict(state), "codes": codes}, lines)


def _permit_for(
    device: Device, listed: Sequence[Device], name: str | None, principal: str | None, owner: str
) -> Permit:
    require_admissible(device)
    if device.this_device:
        raise HivenodeError("invalid", "revoking this very device always needs the passphrase; name others")
    if device.membership == "member":
        if name is not None:
            raise HivenodeError(
                "invalid", f"{device.name} is a member; rename it with `hivenode owner admit`"
            )
        return Permit(device=device.device, name=device.name, principal=device.principal or owner)
    if principal is None and device.invited_by:
        hint(describe_request(device))
    return Permit(
        device=device.device,
        name=checked_name(device.name if name is None else name),
        principal=known_spelling(
            (device.principal or owner) if principal is None else principal, listed, owner
        ),
    )


def _require_free_names(permits: Sequence[Permit], listed: Sequence[Device]) -> None:
    named = {permit.device for permit in permits}
    taken = {
        each.name.casefold() for each in listed if each.membership == "member" and each.device not in named
    }
    for permit in permits:
        if permit.name.casefold() in taken:
            raise HivenodeError(
                "conflict",
                f"two devices would be called {permit.name}; choose another with --name or --invite",
            )
        taken.add(permit.name.casefold())


def _permit_lines(permits: Sequence[Permit]) -> list[str]:
    rows = [(each.name, (each.device or "")[:12] or "(by its code)", each.principal) for each in permits]
    return table([("NAME", "DEVICE", "PRINCIPAL"), *rows])


def _until(state: State) -> str:
    return (
        f"until {local_time(state.idle_until)} if it is not used, and {local_time(state.until)} at the latest"
    )


def _hive_homes(run: Invocation) -> list[Home]:
    run.home.identity()
    return [run.hive_home] if run.hive else [run.home, *run.home.hive_homes()]


def lock(run: Invocation) -> None:
    """End what `owner unlock` began, in every hive unless you name one. It needs no passphrase.

    \b
    Example:
      hivenode owner lock
    """
    was_unlocked = [client.stop(each) for each in _hive_homes(run)]
    run.reply(
        {"unlocked": False, "was_unlocked": any(was_unlocked)},
        ["The key is locked." if any(was_unlocked) else "The key was not unlocked."],
    )


def unlocked(run: Invocation) -> None:
    """Say whether the key is unlocked, for which devices, and until when. It needs no passphrase.

    \b
    Example:
      hivenode owner unlocked
    """
    states = {name: state for home in _hive_homes(run) for name, state in _named_state(run, home)}
    lines = [
        line
        for hive, state in states.items()
        for line in (
            f"The key of the hive {hive} is unlocked {_until(state)}:",
            *_permit_lines(state.permits),
        )
    ]
    hives = [{"hive": hive, **msgspec.structs.asdict(state)} for hive, state in states.items()]
    run.reply({"unlocked": bool(states), "hives": hives}, lines or ["The key is locked."])


def _named_state(run: Invocation, hive_home: Home) -> Iterator[tuple[str, State]]:
    """The state of a hive's agent, if one runs, after the hive's name."""
    if state := client.state_of(hive_home):
        if hive_home.path == run.home.path:
            yield FIRST, state
        else:
            hive, summaries = hive_home.identity().hive.hex(), run.in_hive(None).call(HiveList()).hives
            yield next((each.name for each in summaries if each.id == hive), hive[:12]), state
