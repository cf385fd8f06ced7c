"""The owner's commands for devices and settings, and the log of acts."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.admission import (
    admit_device,
    describe_request,
    find_joiner,
    label_unheard_device,
    require_admissible,
)
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner
from hivenode.cli.owner.while_unlocked import admit_as_permitted, permit_named, revoke_as_permitted
from hivenode.cli.peers.devices import find_device
from hivenode.cli.render import local_time
from hivenode.cli.terminal import confirm, counted, hint, is_interactive, table
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import ChangeSetting, Revoke
from hivenode.crdt.governance.settings import SETTINGS, Settings, as_typed
from hivenode.crdt.release import VERSION, release_order
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.governance import Act, OwnerLog, PrepareAct
from hivenode.node.schema.peers import Device, Devices

DeviceArgument = Annotated[str, Argument(metavar="DEVICE", help="A name or id from `hivenode devices`.")]


def admit(
    run: Invocation,
    device: DeviceArgument,
    principal: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The person behind it. By default, the one that `devices` shows, or the owner.",
        ),
    ] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Call it this instead.")] = None,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Let a device in, or relabel one.

    A member receives the whole hive: every memory, in every project.

    \b
    Examples:
      hivenode owner admit laptop
      hivenode owner admit laptop --principal design-team
    """
    admitted = None
    if not passphrase_file and (permit := permit_named(run, device)):
        admitted, device = admit_as_permitted(run, permit, name, principal), permit.device or device
    admitted = admitted or _admit_with_passphrase(run, device, name, principal, passphrase_file)
    run.reply(admitted, [f"Admitted {admitted.name} ({admitted.device[:12]}), for {admitted.principal}."])


def _admit_with_passphrase(
    run: Invocation, device: str, name: str | None, principal: str | None, passphrase_file: Path | None
) -> Device:
    devices, found = find_joiner(run, device)
    require_admissible(found)
    if found.invited_by and principal is None and run.hive_home.owner_key_file.exists():
        # The request is described before the passphrase is asked for, while the owner can still stop.
        hint(describe_request(found))
    owner = UnlockedOwner(run, passphrase_file)
    if found not in devices:
        name, principal = label_unheard_device(owner, found, name, principal)
    return admit_device(owner, devices, found, name, principal)


def revoke(
    run: Invocation,
    device: DeviceArgument,
    keep_until: Annotated[
        str | None, Option(metavar="TIME", help="Cut its log at its first entry dated after this.")
    ] = None,
    keep_through: Annotated[str | None, Option(metavar="ENTRY", help="Cut its log after this entry.")] = None,
    keep_nothing: Annotated[bool, Option("--keep-nothing", help="Discount all that it ever wrote.")] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Shut a device out, for good.

    By default its entries that this node holds still count, and no others do. Revoking it again can only
    cut earlier. It keeps the copy that it has.

    \b
    Examples:
      hivenode owner revoke laptop
      hivenode owner revoke laptop --keep-until 2026-03-01T09:00
    """
    cuts = (keep_until is not None) + (keep_through is not None) + keep_nothing
    if cuts > 1:
        raise HivenodeError("invalid", "give only one of --keep-until, --keep-through and --keep-nothing")
    devices = run.call(Devices()).devices
    permit = None if passphrase_file else permit_named(run, device)
    found = find_device(devices, (permit and permit.device) or device)
    if [other.device for other in devices if other.membership == "member"] == [found.device]:
        raise HivenodeError("conflict", f"{found.name} is the hive's last device; admit another one first")
    if found.this_device:
        hint(
            "This device cannot govern once it is revoked. Move the key with `owner export-key` and",
            "`owner import-key`, and keep this node running until a peer has heard.",
        )
        if is_interactive() and not confirm("Revoke this very device?"):
            raise HivenodeError("invalid", "nothing was changed")
    effect = "Nothing that it wrote counts." if keep_nothing else "Nothing more that it writes will count."
    if not (permit and permit.device and revoke_as_permitted(run, permit, cuts_earlier=bool(cuts))):
        key, owner = bytes.fromhex(found.device), UnlockedOwner(run, passphrase_file)
        cut = run.call(PrepareAct(device=key, keep_until=keep_until, keep_through=keep_through))
        owner.sign([(AUTHORITY, Revoke(device=key, keep=() if keep_nothing else tuple(cut.keep)))])
        if cut.dropped:
            effect += f" Discounted: {counted(cut.dropped, 'entry', 'entries')}."
    run.reply(
        msgspec.structs.replace(found, membership="revoked", connected=False),
        [f"Revoked {found.name}. {effect}"],
    )


def act_lines(acts: list[Act]) -> list[str]:
    rows = [
        (a.id[:SHORT_ID], local_time(a.time), a.signer, "yes" if a.counts else "no", a.kind, a.about)
        for a in acts
    ]
    return table([("ACT", "DATED", "SIGNER", "COUNTS", "KIND", ""), *rows])


def log(
    run: Invocation,
    limit: Annotated[int, Option(metavar="N", help="Only the newest so many.", show_default=False)] = -1,
) -> None:
    """List every act of the owner, and whether it counts. It needs no passphrase.

    \b
    Example:
      hivenode owner log
    """
    found = run.call(OwnerLog(limit))
    run.reply(found, act_lines(found.acts))


def set_(
    run: Invocation,
    key: Annotated[str, Argument(metavar="KEY", help="One of the settings above.")],
    value: Annotated[str, Argument(metavar="VALUE", help="Its new value.")],
    passphrase_file: PassphraseFileOption = None,
) -> None:
    key, value = key.strip().lower().replace("-", "_"), value.strip().lower()
    if key not in SETTINGS:
        raise HivenodeError("invalid", f"there is no setting {key!r}; use one of {', '.join(SETTINGS)}")
    try:
        SETTINGS[key].parse(value)
    except ValueError as error:
        raise HivenodeError("invalid", f"{key} cannot be {value!r}; it takes {error}") from None
    if key == "min_version" and release_order(value) > release_order(VERSION):
        raise HivenodeError(
            "invalid", f"this device runs {VERSION}, and could no longer govern; upgrade it first"
        )
    UnlockedOwner(run, passphrase_file).sign([(AUTHORITY, ChangeSetting(key=key, value=value))])
    run.reply({"key": key, "value": value}, [f"{key} is now {value}, on every device."])


set_.__doc__ = "\n".join(
    [
        "Change a setting for the whole hive.\n\n`hivenode status --json` has the current values.\n",
        "\b\nSettings, with their defaults:",
        *(
            f"  {key:<24} {default:<8} {SETTINGS[key].meaning}"
            for key, default in as_typed(Settings()).items()
        ),
        "\n\b\nExample:\n  hivenode owner set replace_authority principal",
    ]
)
