"""The `hive list` and `hive leave` commands."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.peers.syncing import wait_for_sync
from hivenode.cli.terminal import confirm, hint, is_interactive, table
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import FIRST, LOCAL
from hivenode.node.schema.health import Status
from hivenode.node.schema.hives import HiveLeave, HiveList, HiveSummary


def _projects(hive: HiveSummary) -> str:
    usual = {FIRST: "global memories, and all other projects", LOCAL: "what was saved with --local"}
    return usual.get(hive.name) or ", ".join(hive.projects) or "none"


def _notes(hive: HiveSummary) -> Iterator[str]:
    if hive.problem:
        yield f"{hive.name}: {hive.problem}"
    for project in hive.offered:
        command = f"hivenode hive assign {shlex.quote(project)} {shlex.quote(hive.name)}"
        yield f"{hive.name} also has memories of {project}, which you do not use. To share it: {command}"


def hive_list(run: Invocation) -> None:
    """List this device's hives, with the projects and the readers of each.

    \b
    Example:
      hivenode hive list
    """
    found = run.call(HiveList())
    rows = [(hive.name, _projects(hive), ", ".join(hive.readers) or "-") for hive in found.hives]
    notes = [note for hive in found.hives for note in _notes(hive)]
    run.reply(found, [*table([("HIVE", "PROJECTS", "READERS"), *rows]), *notes])


def hive_leave(
    run: Invocation,
    name: Annotated[str, Argument(metavar="NAME")],
    yes: Annotated[
        bool, Option("--yes", help="Do not ask, even if this device has the only copy of something.")
    ] = False,
) -> None:
    """Remove a further hive, and all its data, from this device.

    Your other devices keep it. Its projects then take no writes here, until you assign them elsewhere.

    \b
    Example:
      hivenode hive leave shop
    """
    losses = [] if yes else list(_losses(run.in_hive(name)))
    if not yes and is_interactive() and not run.as_json:
        hint(*(f"Warning: {loss}." for loss in losses))
        if not confirm(f"Remove {name} and all its data from this device?"):
            raise HivenodeError("invalid", "nothing was removed")
    elif losses:
        raise HivenodeError(
            "conflict", f"nothing was removed, because {' and '.join(losses)}; add --yes to go on"
        )
    left = run.call(HiveLeave(hive=name))
    lines = [f"Left {left.hive.name}, and removed its data from this device."]
    if others := left.hive.readers[1:] and ", ".join(left.hive.readers):
        lines.append(
            "Its members keep what you wrote, and still list this device until its owner revokes it: "
            f"{others}."
        )
    for project in left.hive.projects:
        lines.append(f"To write to {project} here again: hivenode hive assign {shlex.quote(project)} {FIRST}")
    run.reply(left, lines)


def _losses(run: Invocation) -> Iterator[str]:
    """What would be gone for good. The hive is synced first, so that there is as little as can be."""
    with suppress(HivenodeError):
        wait_for_sync(run)
    try:
        status = run.call(Status())
    except HivenodeError as error:
        # Any other failure, such as a wrong name, is reported when the node is asked to leave.
        if " is damaged: " in error.message:
            yield "it is damaged, so nothing shows whether another device has its memories or its owner key"
        return
    if run.hive_home is run.home:
        return
    if (
        status.membership == "member"
        and status.memories
        and not any(peer.behind == 0 for peer in status.peers)
    ):
        yield "no other device is known to have all of its memories"
    if status.peers and run.hive_home.owner_key_file.exists():
        yield "its owner key is here, which `hivenode owner export-key --hive NAME` can save first"
