"""Joining a further hive, and choosing which of a person's devices come along into one."""

import shlex
from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.peers.devices import find_device
from hivenode.cli.terminal import confirm, hint, is_interactive
from hivenode.crdt.errors import HivenodeError
from hivenode.node.peers.invite_code import InviteCode
from hivenode.node.schema.hives import HiveAssign, HiveJoin, HiveList, JoinedHive
from hivenode.node.schema.peers import Device, Devices

WithoutOption = Annotated[
    list[str] | None,
    Option(metavar="DEVICE", help="One of your devices that must not get this hive. Repeat it for several."),
]


def own_devices(run: Invocation, without: list[str] | None) -> tuple[Device, list[Device], list[Device]]:
    """This device, the person's others that come along, and those that are left out."""
    devices = run.call(Devices()).devices
    this = next((each for each in devices if each.this_device), None)
    if this is None:
        raise HivenodeError("unauthorized", "this device is not in its first hive yet; see `hivenode status`")
    left_out = [find_device(devices, name) for name in without or ()]
    if this in left_out:
        raise HivenodeError("invalid", f"{this.name} is this device, which cannot be left out")
    others = (each for each in devices if each.membership == "member" and each not in (this, *left_out))
    return this, [each for each in others if each.principal == this.principal], left_out


def warn_of_a_shared_first_hive(run: Invocation, *, yes: bool) -> None:
    hint(
        "This code is for a hive that shares chosen projects. As this device's first hive, it would also "
        "get your global memories and your other projects. To keep those to yourself, run `hivenode init`, "
        "and then join."
    )
    if is_interactive() and not (yes or run.as_json) and not confirm("Make it this device's first hive?"):
        raise HivenodeError("invalid", "nothing was joined")


def join_further(
    run: Invocation, asked: HiveJoin, invite: InviteCode, without: list[str] | None, *, yes: bool
) -> None:
    # The names are the inviter's text.
    listed = ", ".join(map(repr, invite.projects))
    covers = f"covers {listed}" if listed else "does not list its projects"
    asks = is_interactive() and not (yes or run.as_json)
    if not (yes or asks):
        raise HivenodeError(
            "conflict",
            f"this home belongs to another hive, and the code's hive {covers}; add --yes to join it too and "
            "accept its projects, or join from a new home with `--home DIR`",
        )
    if asks:
        hint(
            f"This hive {covers}. Its members will read all that you write in a project that you accept, "
            "and no more."
        )
        if not confirm("Join it, and accept those?" if listed else "Join it, and then choose?"):
            raise HivenodeError("invalid", "nothing was joined")
    _, others, left_out = own_devices(run, without)
    asked.accepts, asked.without = yes or bool(listed), [each.device for each in left_out]
    joined = run.call(asked)
    others = [each for each in others if each.device in joined.coming]
    offered = next(each.offered for each in run.call(HiveList()).hives if each.id == joined.hive)
    for project in offered if asks else ():
        if confirm(f"Accept {project!r}?"):
            joined.projects = run.call(HiveAssign(project=project, hive=joined.hive)).hive.projects
    run.reply(
        joined, _joined_lines(joined, [each for each in offered if each not in joined.projects], others)
    )


def _joined_lines(joined: JoinedHive, offered: list[str], others: list[Device]) -> list[str]:
    name = shlex.quote(joined.hive_name)
    if joined.admitted:
        lines = [f"Joined the hive {joined.hive_name} as {joined.name}."]
    else:
        lines = [
            f"Asked to join the hive {joined.hive_name} as {joined.name}. Its owner lets it in with this, "
            "and with --hive if it is not their first:",
            f"  hivenode owner admit {joined.device}",
        ]
    lines += [f"Projects that now go there: {', '.join(joined.projects)}."] * bool(joined.projects)
    lines += [
        f"It also has {each!r}. To share that: hivenode hive assign {shlex.quote(each)} {name}"
        for each in offered
    ]
    if not (joined.projects or offered):
        lines.append("`hivenode hive list` shows its projects once it has synced.")
    if others:
        lines.append(
            "These devices of yours will ask its owner to let them in too: "
            f"{', '.join(each.name for each in others)}."
        )
    return lines + joined.remarks
