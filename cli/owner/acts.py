"""The `owner` commands."""

from typing import Annotated

import msgspec
from typer import Argument, Option

from hivenode.cli.commands.options import IdArgument
from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.admission import admit_device, find_device, require_admissible
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.signing import Owner
from hivenode.cli.render import SHORT_ID, memory_line
from hivenode.crdt.bodies import Forget, Revoke, Set, Unforget
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION, release_order
from hivenode.crdt.settings import SETTINGS, Settings, spelled
from hivenode.node.schema.hive import Devices
from hivenode.node.schema.memories import Show
from hivenode.node.schema.owner import PrepareAct

DeviceArgument = Annotated[str, Argument(metavar="DEVICE", help="A name or id from `hivenode devices`.")]


def admit(
    run: Invocation,
    device: DeviceArgument,
    principal: Annotated[
        str | None, Option(metavar="NAME", help="The person behind it. By default, the owner.")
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
    devices = run.call(Devices()).devices
    found = find_device(devices, device)
    require_admissible(found)
    admitted = admit_device(Owner(run, passphrase_file), devices, found, name, principal)
    run.reply(admitted, [f"Admitted {admitted.name} ({admitted.device[:12]}), for {admitted.principal}."])


def revoke(
    run: Invocation,
    device: DeviceArgument,
    keep_nothing: Annotated[bool, Option("--keep-nothing", help="Discount all that it ever wrote.")] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Shut a device out, for good.

    Its entries that this node holds still count, and no others do. It keeps the copy that it has.

    \b
    Examples:
      hivenode owner revoke laptop
      hivenode owner revoke laptop --keep-nothing
    """
    devices = run.call(Devices()).devices
    found = find_device(devices, device)
    if [other.device for other in devices if other.membership == "member"] == [found.device]:
        raise HivenodeError("conflict", f"{found.name} is the hive's last device; admit another one first")
    key = bytes.fromhex(found.device)
    Owner(run, passphrase_file).sign(
        lambda prepared: Revoke(device=key, keep=() if keep_nothing else tuple(prepared.device_heads)),
        PrepareAct(device=key),
    )
    effect = "Nothing that it wrote counts." if keep_nothing else "Nothing more that it writes will count."
    run.reply(
        msgspec.structs.replace(found, membership="revoked", connected=False),
        [f"Revoked {found.name}. {effect}"],
    )


def forget(run: Invocation, id: IdArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Hide a memory on every device, and refuse it from now on.

    It covers that text in every project, kind and spelling. The text stays in each device's store.

    \b
    Example:
      hivenode owner forget 3fa85f64
    """
    memory = run.call(PrepareAct(id=id)).memory or id
    Owner(run, passphrase_file).sign(Forget(), PrepareAct(id=memory))
    run.reply(
        {"id": memory, "state": "forgotten", "confidence": -1.0},
        [f"Forgotten. To undo it: `hivenode owner unforget {memory[:SHORT_ID]}`"],
    )


def unforget(run: Invocation, id: IdArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Bring a forgotten memory back, as it was.

    \b
    Example:
      hivenode owner unforget 3fa85f64
    """
    whole_id = run.call(PrepareAct(id=id)).memory or id
    Owner(run, passphrase_file).sign(Unforget(), PrepareAct(id=whole_id))
    memory = run.call(Show(id=whole_id))
    run.reply(memory, [memory_line(memory, None)])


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
    Owner(run, passphrase_file).sign(Set(key=key, value=value))
    run.reply({"key": key, "value": value}, [f"{key} is now {value}, on every device."])


set_.__doc__ = "\n".join(
    [
        "Change a setting for the whole hive.\n\n`hivenode status --json` has the current values.\n",
        "\b\nSettings, with their defaults:",
        *(
            f"  {key:<19} {default:<7} {SETTINGS[key].meaning}"
            for key, default in spelled(Settings()).items()
        ),
        "\n\b\nExample:\n  hivenode owner set replace_authority principal",
    ]
)
