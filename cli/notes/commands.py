"""The `note` commands, which read, write and list shared documents."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, LimitOption, ReadOptions, WriteOptions
from hivenode.cli.render import local_time, more
from hivenode.cli.terminal import counted, decoded, hint, is_interactive, read_stdin, show_document, table
from hivenode.cli.waiting import why_empty
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.notes import (
    NEW_NOTE,
    Note,
    NoteAppend,
    NoteHistory,
    NoteList,
    NoteRead,
    NoteWrite,
    WrittenNote,
)

NameArgument = Annotated[str, Argument(metavar="NAME", help="Such as `plan` or `deploy runbook`.")]
_NO_NOTES = "There are no notes. `hivenode note edit NAME` starts one."


def _report(run: Invocation, note: WrittenNote) -> None:
    size = counted(note.characters, "character")
    run.reply(
        note, [f"{note.name} ({note.project or 'global'}): {size}, version {note.version}", *note.remarks]
    )


def note_write(
    run: Invocation,
    name: NameArgument,
    write_options: WriteOptions,
    destination: DestinationOptions,
    base: Annotated[
        str | None, Option(metavar="VERSION", help="The version that you read. By default, the current one.")
    ] = None,
) -> None:
    """Give a note's whole text on stdin.

    Only what differs from the base changes, so others' edits to other parts survive.

    \b
    Examples:
      hivenode note write plan < plan.md
      hivenode note write plan --base 5b1f0c9e2a41e07c < plan.md
    """
    if is_interactive():
        hint("Type the note, and end it with Ctrl-D. `hivenode note edit` opens an editor instead.")
    text = read_stdin(4 * limits.NOTE_CHARS)
    _report(
        run,
        run.call(
            NoteWrite(name=name, text=text, base=base, **write_options.fields(), **destination.fields())
        ),
    )


def note_append(
    run: Invocation,
    name: NameArgument,
    text: Annotated[str, Argument(metavar="TEXT", help="What to add.")],
    write_options: WriteOptions,
    destination: DestinationOptions,
) -> None:
    """Add a line to the end of a note, which is made if need be.

    \b
    Example:
      hivenode note append runbook "restart the worker after a migration; see [[deploy]]"
    """
    _report(run, run.call(NoteAppend(name=name, text=text, **write_options.fields(), **destination.fields())))


def note_edit(
    run: Invocation, name: NameArgument, write_options: WriteOptions, destination: DestinationOptions
) -> None:
    """Open a note in $VISUAL or $EDITOR. What others change meanwhile survives.

    \b
    Example:
      hivenode note edit plan
    """
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if is_interactive() else None)
    if editor is None:
        raise HivenodeError("invalid", "there is no terminal and no EDITOR; use `hivenode note write`")
    where = destination.fields()
    note = _if_any(
        run, NoteRead(name=name, agent=write_options.agent, session=write_options.session, **where)
    )
    where = {"project": note.project, "is_global": note.project is None} if note else where
    descriptor, path = tempfile.mkstemp(prefix="hivenode-note-", suffix=".md")
    with os.fdopen(descriptor, "wb") as draft:
        draft.write(note.text.encode() if note else b"")
    try:
        # The editor's output goes to stderr, so that it cannot mix with the reply.
        if subprocess.run(f"{editor} {shlex.quote(path)}", shell=True, stdout=2).returncode:
            raise HivenodeError("invalid", f"`{editor}` failed, so nothing was written")
        text, base = decoded(Path(path).read_bytes(), "the note"), note.version if note else NEW_NOTE
        if note or text.strip():
            _report(
                run, run.call(NoteWrite(name=name, text=text, base=base, **write_options.fields(), **where))
            )
        else:
            run.reply(
                {"name": name, "text": "", "version": NEW_NOTE}, ["It is empty, so nothing was written."]
            )
    except HivenodeError as error:
        raise HivenodeError(error.code, f"{error.message}. Your text is in {path}") from error
    Path(path).unlink()


def _if_any(run: Invocation, request: NoteRead) -> Note | None:
    try:
        return run.call(request)
    except HivenodeError as error:
        # An erased note can be written afresh. If the note is only forgotten, the write is refused and says
        # so.
        if error.code in ("not_found", "forgotten"):
            return None
        raise


def note_read(
    run: Invocation,
    name: NameArgument,
    read_options: ReadOptions,
    version: Annotated[
        str | None, Option("--version", metavar="VERSION", help="From `note history`.")
    ] = None,
) -> None:
    """Print a note. Its version and backlinks go to stderr.

    \b
    Example:
      hivenode note read plan
    """
    note = run.call(NoteRead(name=name, version=version, **read_options.fields()))
    run.reply(note, [])
    if not run.as_json:
        show_document(note.text)
        hint(
            f"version {note.version}"
            + (f"; linked from {', '.join(note.backlinks)}" if note.backlinks else "")
        )


def note_list(
    run: Invocation,
    read_options: ReadOptions,
    limit: LimitOption = 100,
    matching: Annotated[
        str | None, Option(metavar="WORDS", help="Only notes whose names have all these words.")
    ] = None,
) -> None:
    """List the notes.

    \b
    Example:
      hivenode note list --all-projects
    """
    found = run.call(NoteList(limit=limit, matching=matching, **read_options.fields()))
    rows = [
        (
            note.name,
            note.project or "global",
            f"{note.characters:,}",
            local_time(note.updated),
            note.updated_by,
        )
        for note in found.notes
    ]
    lines = table([("NAME", "PROJECT", "CHARACTERS", "UPDATED", "BY"), *rows]) + more(found.omitted)
    nothing = "No note's name has those words." if matching else _NO_NOTES
    run.reply(found, lines if rows else [why_empty(run, nothing)])


def note_history(
    run: Invocation, name: NameArgument, read_options: ReadOptions, limit: LimitOption = 100
) -> None:
    """List a note's edits. `note read --version` shows the text after any of them.

    \b
    Example:
      hivenode note history plan
    """
    found = run.call(NoteHistory(name=name, limit=limit, **read_options.fields()))
    rows = [
        (
            edit.version,
            local_time(edit.time),
            f"{edit.agent} on {edit.device_name}",
            f"+{edit.added:,} -{edit.removed:,}" if edit.applied else "skipped",
            edit.why or "",
        )
        for edit in found.edits
    ]
    earlier = [f"{counted(found.omitted, 'earlier edit')} not listed"] if found.omitted else []
    run.reply(found, [*table([("VERSION", "WHEN", "WHO", "CHANGE", ""), *rows]), *earlier])
