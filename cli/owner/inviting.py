"""The `invite` command, which makes a code for a new device and can wait to admit that device."""

from typing import Annotated

import msgspec
from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import required_span
from hivenode.cli.owner.admission import admit_device, ask_whose
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.signing import UnlockedOwner
from hivenode.cli.owner.while_unlocked import explain_open_invite
from hivenode.cli.peers.devices import find_device
from hivenode.cli.peers.naming import checked_name
from hivenode.cli.render import local_time
from hivenode.cli.terminal import hint, is_interactive, progress
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.peers.address import is_loopback
from hivenode.node.schema.hives import HiveList
from hivenode.node.schema.peers import AwaitJoiner, Device, Devices, Invite

_WHOLE_HIVE = "A member receives the whole hive: every memory, in every project."
_FIRST_HIVE = (
    "A member receives the whole first hive. If the device is yours, it also asks to join your further "
    "hives, except those that leave a device out."
)


def invite(
    run: Invocation,
    admit: Annotated[bool, Option("--admit", help="Wait, and admit the device that uses the code.")] = False,
    principal: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The person behind the new device. By default, the owner with --admit, and otherwise this "
            "device's person. Without --admit it is a suggestion, which the owner sees.",
        ),
    ] = None,
    replace: Annotated[
        str | None,
        Option(
            metavar="DEVICE",
            help="The joiner is a reinstall of this device, and takes its place. Implies --admit.",
        ),
    ] = None,
    expires: Annotated[
        str, Option(metavar="SPAN", help="How long the code works, such as 10m or 2d.")
    ] = "1h",
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Make a code that lets one more device ask to join.

    The code works once. Without --admit any member can make one, with no passphrase. The request then
    reaches the owner, who admits the device later.

    \b
    Examples:
      hivenode invite --admit
      hivenode invite --admit --principal design-team
      hivenode invite --replace laptop
      hivenode invite --admit --hive shop
    """
    principal = None if principal is None else checked_name(principal)
    old = None if replace is None else find_device(run.call(Devices()).devices, replace)
    if old:
        if old.this_device or old.membership == "waiting":
            raise HivenodeError(
                "invalid", "only another device that was admitted can be replaced; see `hivenode devices`"
            )
        admit, principal = True, principal or old.principal
    if (
        admit
        and not old
        and run.hive_home.identity_file.exists()
        and not run.hive_home.owner_key_file.exists()
    ):
        hint("Without --admit, any member can invite. The owner then sees the request and admits it.")
    if admit and not passphrase_file:
        explain_open_invite(run)
    owner = UnlockedOwner(run, passphrase_file) if admit else None
    send_invite(run, owner, principal, required_span(expires, "--expires", limits.INVITE_SECONDS), old)


def send_invite(
    run: Invocation,
    owner: UnlockedOwner | None,
    principal: str | None,
    expires_seconds: int,
    old: Device | None = None,
    **more: object,
) -> None:
    """Print a code and, as the owner, wait to admit the device that uses it. `more` is added to the reply."""
    hint(_what_is_shared(run))
    if owner and principal is None and is_interactive():
        principal = ask_whose(owner.principal)
    invitation = run.call(Invite(principal=principal, expires_seconds=expires_seconds, admit=bool(owner)))
    hint(f"On the other device, run this before {local_time(invitation.expires)}. It works once.", "")
    run.reply(msgspec.to_builtins(invitation) | more, [f"hivenode join {invitation.code}"])
    if all(map(is_loopback, invitation.addresses)):
        hint(
            "",
            "Only this machine can reach this node. For another machine, bring Tailscale up or run",
            "`hivenode start --listen HOST:PORT`, then invite again.",
        )
    if owner is None:
        command = f"hivenode owner admit NAME{run.hive_option}"
        hint("", f"Then let it in with `{command}`, on the device that has the owner key.")
        return
    joiner = None
    with progress(lambda: "waiting for the device to join"):
        while joiner is None:
            joiner = run.call_quietly(AwaitJoiner(invitation.code)).device
    devices = run.call(Devices()).devices
    if known := [each for each in devices if (each.device, each.membership) == (joiner.device, "member")]:
        hint(f"{known[0].name} was still a member, and is back.")
        return
    admitted = admit_device(owner, devices, joiner, old.name if old else None, principal, old)
    hint(f"Admitted {admitted.name} ({admitted.device[:12]}), for {admitted.principal}.")
    if old:
        hint(f"It takes the place of {old.device[:12]}, which is revoked. The two count as one device.")


def _what_is_shared(run: Invocation) -> str:
    if run.hive_home is run.home:
        is_alone = not run.home.hives_folder.exists()
        return _WHOLE_HIVE if is_alone else _FIRST_HIVE
    hive = run.hive_home.identity().hive.hex()
    summary = next(each for each in run.in_hive(None).call(HiveList()).hives if each.id == hive)
    projects = ", ".join(summary.projects) or "none yet; see `hivenode hive assign`"
    return f"A member receives the hive {summary.name} and nothing else. Its projects: {projects}."
