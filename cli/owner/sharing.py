"""The `hive create` command, and `hive share`, which also assigns a project and invites someone."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.options import required_span
from hivenode.cli.owner.inviting import send_invite
from hivenode.cli.owner.key import seal
from hivenode.cli.owner.moving import carry_out_move, confirm_move, preview_move, project_meant_by
from hivenode.cli.owner.passphrase import PassphraseFileOption, new_passphrase
from hivenode.cli.owner.root import new_recovery_code, root_signer, secret_lines
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner, sign_in_turn
from hivenode.cli.peers.further import WithoutOption, own_devices
from hivenode.cli.peers.naming import checked_name
from hivenode.cli.terminal import hint, is_interactive
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Admit, ChangeSetting
from hivenode.crdt.governance.settings import Settings
from hivenode.crdt.log.body import Body
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.release import VERSION
from hivenode.crdt.views.authoring import Author, found_hive
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.home.layout import FIRST, LOCAL
from hivenode.node.schema.health import Status
from hivenode.node.schema.hives import HiveAssign, HiveCreate, HiveList

_KEEP_IT = "Keep the recovery code off this machine. It is shown only now, and is for this hive alone."


def hive_create(
    run: Invocation,
    name: Annotated[str, Argument(metavar="NAME")],
    without: WithoutOption = None,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Start a further hive, with you as its owner and your other devices as members.

    It holds only the projects that you then assign to it. `hive share` does every step at once.

    \b
    Examples:
      hivenode hive create shop
      hivenode hive create personal --without work-laptop
    """
    reply, lines, _ = _create(run, name, without, passphrase_file)
    run.reply(reply, lines)
    hint(*[_KEEP_IT] * run.as_json, f"Next: `hivenode hive assign PROJECT {shlex.quote(name)} --move`.")


def _create(
    run: Invocation, name: str, without: list[str] | None, passphrase_file: Path | None
) -> tuple[dict[str, object], list[str], Signer]:
    """Returns the reply, its lines, and the new owner key."""
    name = checked_name(name)
    if name.casefold() in (LOCAL, *(each.name.casefold() for each in run.call(HiveList()).hives)):
        raise HivenodeError("conflict", f"a hive here is already called {name}; choose another name")
    this, others, left_out = own_devices(run, without)
    principal, who_corrects = this.principal or "owner", run.call(Status()).settings["replace_authority"]
    if others:
        hint(
            f"These devices of yours come along: {', '.join(each.name for each in others)}. --without "
            "leaves one out."
        )
    passphrase, was_made = new_passphrase(passphrase_file)
    recovery_code, owner_seed = new_recovery_code(), os.urandom(32)
    root, owner = (
        Author(each, now_ms, os.urandom) for each in (root_signer(recovery_code), Signer(owner_seed))
    )
    acts = found_hive(root, owner, principal, bytes.fromhex(this.device), this.name)
    bodies: list[Body] = [
        Admit(device=bytes.fromhex(each.device), name=each.name, principal=principal) for each in others
    ]
    if who_corrects != Settings().replace_authority:
        bodies.append(ChangeSetting(key="replace_authority", value=who_corrects))
    acts += sign_in_turn(owner, acts[-1].seq + 1, [acts[-1].id], [(AUTHORITY, body) for body in bodies])
    home = run.home.of_hive(acts[0].id)
    with daemon.reachable(run.home):
        run.home.hives_folder.mkdir(mode=0o700, exist_ok=True)
        home.create()
        home.write(home.owner_key_file, seal(owner_seed, acts[0].id, passphrase))
    try:
        made = run.call(
            HiveCreate(
                name=name, acts=[act.encode() for act in acts], without=[each.device for each in left_out]
            )
        )
    except HivenodeError:
        if not home.identity_file.exists():
            shutil.rmtree(home.path)
        raise
    reply: dict[str, object] = {"hive": made.hive, "recovery_code": recovery_code}
    if was_made:
        reply["passphrase"] = passphrase
    secrets = secret_lines(recovery_code, passphrase if was_made else None)
    lines = [f"Started the hive {name}, for {', '.join(made.hive.readers)}.", *secrets, _KEEP_IT]
    if outdated := [each.name for each in (*others, *left_out) if each.outdated]:
        hint(
            f"Warning: until they run hivenode {VERSION}, these write every project to the first hive: "
            f"{', '.join(outdated)}."
        )
    return reply, lines, owner.signer


def hive_share(
    run: Invocation,
    project: Annotated[str, Argument(metavar="[PROJECT]", help="By default, this repository.")] = ".",
    person: Annotated[str | None, Option("--with", metavar="NAME", help="Whom it is for.")] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="What to call the hive. By default, the project's last word."),
    ] = None,
    move: Annotated[
        bool, Option("--move/--no-move", help="Whether to share what the project has already.")
    ] = True,
    without: WithoutOption = None,
    expires: Annotated[
        str, Option(metavar="SPAN", help="How long the code works, such as 10m or 2d.")
    ] = "1h",
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Share one project with someone, and nothing else.

    It makes a hive for the project unless it has one, carries its memories across, prints a code, and waits
    to admit the device that uses the code.

    \b
    Example:
      hivenode hive share --with design-team
    """
    project, seconds = project_meant_by(project), required_span(expires, "--expires", limits.INVITE_SECONDS)
    person = None if person is None else checked_name(person)
    hives = [each for each in run.call(HiveList()).hives if each.name not in (FIRST, LOCAL)]
    name = name or next((each.name for each in hives if project in each.projects), None)
    reply: dict[str, object] = {}
    signer = None
    if not any(each.name == name for each in hives):
        name = name or project.rstrip("/").rpartition("/")[2] or project
        reply, lines, signer = _create(run, name, without, passphrase_file)
        hint(*lines, "")
    elif without:
        raise HivenodeError(
            "conflict",
            f"the hive {name} has its devices already; to take one out, run `hivenode hive leave` on it, and "
            f"then `hivenode owner revoke DEVICE --hive {shlex.quote(name or '')}` here",
        )
    assert name
    there = run.in_hive(name)
    owner = UnlockedOwner(there, passphrase_file, signer)
    asks = is_interactive() and not run.as_json
    if move and confirm_move(project, preview_move(run, project, name), asks=asks):
        moved, lines = carry_out_move(run, project, name, False, passphrase_file, asks=False)
        hint(*lines, "")
        reply |= moved
    else:
        reply["hive"] = run.call(HiveAssign(project=project, hive=name)).hive
    try:
        send_invite(there, owner, person, seconds, None, **reply)
    finally:
        run.has_replied = there.has_replied
