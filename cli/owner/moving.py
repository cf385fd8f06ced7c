"""The `hive assign` command, which can carry a project's memories along and erase the originals."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import chosen_project
from hivenode.cli.owner.erasing import erase_acts
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner
from hivenode.cli.peers.syncing import wait_for_sync
from hivenode.cli.project import project_in
from hivenode.cli.terminal import confirm, counted, hint, is_interactive, progress
from hivenode.crdt.errors import HivenodeError
from hivenode.node.repository import remote_name
from hivenode.node.schema.hives import HiveAssign, HiveMove, HiveSummary, Moved, MoveSource

EraseOption = Annotated[
    bool,
    Option(
        "--erase-originals", help="Then erase what was carried from the hive that it was in, as its owner."
    ),
]


def hive_assign(
    run: Invocation,
    project: Annotated[
        str, Argument(metavar="PROJECT", help="Its name, folder or remote. This repository is `.`.")
    ],
    name: Annotated[str, Argument(metavar="NAME", help="The hive, which may be `first`.")],
    move: Annotated[bool, Option("--move", help="Carry its memories, tasks and notes across.")] = False,
    erase_originals: EraseOption = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what a move would carry.")] = False,
    yes: Annotated[bool, Option("--yes", help="At a terminal, do not ask first.")] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Send a project's writes and presence to one hive, on all of your devices.

    What it has already stays where it is, and you still see it, unless you give --move. A move is safe to run
    again.

    \b
    Examples:
      hivenode hive assign . shop --move
      hivenode hive assign example.com/me/diary personal --move --erase-originals
    """
    project = project_meant_by(project)
    if not (move or erase_originals or dry_run):
        changed = run.call(HiveAssign(project=project, hive=name))
        run.reply(changed, [assigned_line(project, changed.hive), *changed.remarks])
        return
    preview = preview_move(run, project, name)
    if dry_run:
        run.reply(_reply(preview, []), [*_preview_lines(project, preview), "Nothing has changed."])
        return
    asks = is_interactive() and not (yes or run.as_json)
    if not confirm_move(project, preview, asks=asks):
        raise HivenodeError("invalid", "nothing was changed")
    run.reply(*carry_out_move(run, project, name, erase_originals, passphrase_file, asks=asks))


def project_meant_by(typed: str) -> str:
    """A project's name, from that name, a repository's folder or its remote's URL."""
    if typed != "." and typed.startswith((".", "/", "~")):
        folder = Path(typed).expanduser()
        if not (folder.is_dir() and (found := project_in(folder.resolve()))):
            raise HivenodeError("invalid", f"{typed} is not a git repository with a commit or a remote")
        return found
    is_a_url = "://" in typed or "@" in typed.partition(":")[0]
    return (remote_name(typed) if is_a_url else None) or chosen_project(typed)


def assigned_line(project: str, hive: HiveSummary) -> str:
    readers = ", ".join(hive.readers) or "its members"
    return f"{project} is now in the hive {hive.name}, which {readers} can read."


def preview_move(run: Invocation, project: str, name: str) -> Moved:
    """Other devices may hold some of the project, so this syncs first."""
    with suppress(HivenodeError):
        wait_for_sync(run)
    return run.call(HiveMove(project=project, hive=name, dry_run=True))


def confirm_move(project: str, preview: Moved, *, asks: bool) -> bool:
    hint(*_preview_lines(project, preview))
    return not (asks and any(source.carried for source in preview.sources)) or confirm("Carry these across?")


def _amounts(source: MoveSource) -> str:
    return (
        ", ".join(counted(count, kind.replace("_", " ")) for kind, count in source.carried.items())
        or "nothing"
    )


def _left_line(source: MoveSource) -> Iterator[str]:
    if source.left:
        listed = ", ".join(f"{why} ({count:,})" for why, count in source.left.items())
        yield f"Staying in {source.name}: {listed}."


def _preview_lines(project: str, preview: Moved) -> Iterator[str]:
    hive, readers = preview.hive, ", ".join(preview.hive.readers)
    for source in preview.sources:
        yield f"From {source.name} to {hive.name}, which {readers} can read: {_amounts(source)}."
        yield from _left_line(source)
    yield (
        "Each keeps its first author and its date. Its confidence starts again. Pins and claims stay behind."
        if preview.sources
        else f"There is nothing of {project} to carry. `hivenode project list` has the projects' names."
    )
    yield from preview.remarks


def carry_out_move(
    run: Invocation, project: str, name: str, erases: bool, passphrase_file: Path | None, *, asks: bool
) -> tuple[dict[str, object], list[str]]:
    """Returns the reply and its lines."""
    with progress(lambda: "moving"):
        moved = run.call_quietly(HiveMove(project=project, hive=name), timeout_seconds=None)
    lines, erased = [assigned_line(project, moved.hive)], []
    for source in moved.sources:
        lines += [f"Carried from {source.name}: {_amounts(source)}.", *_left_line(source)]
        holders, there = ", ".join(source.readers), run.in_hive(source.id)
        may_ask = asks and there.hive_home.owner_key_file.exists()
        if source.originals and (erases or (may_ask and confirm(f"Erase the originals from {holders}?"))):
            erased.append(source.name)
            lines.append(_erase(there, source, passphrase_file))
        elif source.originals:
            lines.append(
                f"The originals are still on {holders}. That hive's owner can run this with "
                "--erase-originals."
            )
    return _reply(moved, erased), lines


def _erase(run: Invocation, source: MoveSource, passphrase_file: Path | None) -> str:
    """Only these entries go. The same words in another project stay, and may be written again."""
    try:
        owner = UnlockedOwner(run, passphrase_file)
    except HivenodeError as error:
        raise HivenodeError(
            error.code, f"the project has moved, but nothing was erased: {error.message}"
        ) from error
    owner.sign([(AUTHORITY, act) for act in erase_acts((), source.originals)])
    waiting = wait_for_sync(run, "rewriting the files").unconfirmed
    return (
        f"Erased the originals from {source.name}."
        + f" Yet to confirm: {', '.join(waiting)}." * bool(waiting)
        + " Revoked devices, backups and whatever a member has copied are beyond an erase."
    )


def _reply(moved: Moved, erased: list[str]) -> dict[str, object]:
    sources = [
        {
            "hive": each.name,
            "carried": each.carried,
            "left": each.left,
            "readers": each.readers,
            "erased": each.name in erased,
        }
        for each in moved.sources
    ]
    return {"hive": moved.hive, "sources": sources}
