"""The `conversation` commands, which fill, read and look after the archive of agents' sessions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from typer import Argument, Option

from hivenode.cli.exchange.exporting import require_writable_file
from hivenode.cli.exchange.sessions import read_session, session_ids
from hivenode.cli.invocation import Invocation
from hivenode.cli.options import LimitOption, ReadOptions, chosen_project
from hivenode.cli.render import local_time, more, preview
from hivenode.cli.sources.waiting import call_with_progress, left_out_lines, whole_path
from hivenode.cli.terminal import confirm, counted, is_interactive, progress, table
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import drafting, sync_stream
from hivenode.node.schema.sources import (
    ArchiveState,
    Conversation,
    ConversationDelete,
    ConversationImport,
    ConversationList,
    ConversationMessage,
    ConversationSettings,
)

_SHOWN_ID, _TITLE_CHARS = 13, 80
SessionsArgument = Annotated[
    list[str] | None, Argument(metavar="[ID]...", help="Sessions' ids, or their starts.")
]


def conversation_import(
    run: Invocation,
    path: Annotated[Path, Argument(metavar="PATH", help="A transcript, or a folder with some in it.")],
    project: Annotated[
        str | None, Option(metavar="NAME", help="By default, each goes to the project that it was held in.")
    ] = None,
) -> None:
    """Archive past sessions of Claude Code, Codex, Gemini CLI or Hermes. It is safe to run again.

    \b
    Examples:
      hivenode conversation import ~/.claude/projects
      hivenode conversation import ~/.codex/sessions
      hivenode conversation import ~/.gemini/tmp
      hivenode conversation import ~/.hermes/state.db
    """
    request = ConversationImport(
        path=whole_path(path), project=None if project is None else chosen_project(project)
    )
    done = call_with_progress(run, request)
    if not (done.conversations or done.skipped or done.remarks):
        cause = (
            f"{done.problems[0].where}: {done.problems[0].reason}"
            if done.problems
            else f"{path} has no transcript"
        )
        raise HivenodeError("invalid", f"nothing can be imported; {cause}")
    line = (
        f"Archived {counted(done.imported, 'session')}. {done.unchanged:,} were here already, and "
        f"{len(done.skipped):,} were left out."
    )
    run.reply(done, [line, *left_out_lines([*done.skipped, *done.problems]), *done.remarks])


def conversation_list(
    run: Invocation,
    read_options: ReadOptions,
    limit: LimitOption = 50,
    since: Annotated[str | None, Option(metavar="TIME", help="Only those that went on after this.")] = None,
) -> None:
    """List the archived sessions, the latest first.

    \b
    Example:
      hivenode conversation list --since 2026-03-01 --all-projects
    """
    fields = read_options.fields()
    listed = run.call(ConversationList(limit=limit, since=since, **fields))
    ids = [each.id[:_SHOWN_ID] for each in listed.conversations]
    rows = [
        (
            short if ids.count(short) == 1 else each.id,
            local_time(each.ended),
            each.agent,
            f"{each.message_count:,}",
            each.title[:_TITLE_CHARS]
            + (f"  [{each.project or 'no project'}]" * (each.project != fields["project"])),
        )
        for short, each in zip(ids, listed.conversations, strict=True)
    ]
    where = f" in {fields['project']}; --all-projects looks further" if fields["project"] else ""
    lines = (
        table([("ID", "ENDED", "AGENT", "MESSAGES", "FIRST REQUEST"), *rows])
        if rows
        else [f"No sessions{where}."]
    )
    run.reply(listed, lines + more(listed.omitted))


def message_lines(message: ConversationMessage) -> Iterator[str]:
    first, *rest = message.text.expandtabs(4).split("\n")
    yield f"{message.number:>4} {message.role}: {first}" + (
        f" (failed: {message.error})" if message.error else ""
    )
    yield from (f"       {line}" for line in rest)


def _heading(shown: Conversation) -> list[str]:
    details = {
        "session": shown.id,
        "agent": shown.agent,
        "project": shown.project,
        "branch": shown.branch,
        "when": f"{local_time(shown.started)} to {local_time(shown.ended)}",
        "keywords": ", ".join(shown.keywords),
        "edited": preview(", ".join(shown.files)),
    }
    return table([(label, value) for label, value in details.items() if value])


def conversation_show(
    run: Invocation,
    id: Annotated[str, Argument(metavar="ID", help="A session's id, or its start.")],
    around: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the messages around this one.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", min=0, help="At most this many messages.")] = None,
) -> None:
    """Read a session.

    \b
    Examples:
      hivenode conversation show 09e2b092
      hivenode conversation show 09e2b092 --around 40
    """
    count = 11 if around and limit is None else limit
    found = read_session(run, id, max(around - (count or 0) // 2, 1) if around else 1, count)
    (shown,) = found.conversations
    lines = [line for message in shown.messages for line in message_lines(message)]
    run.reply(found, [*_heading(shown), "", *lines, *more(found.omitted)])


def _as_markdown(shown: Conversation) -> str:
    """Everything that came from the session is in indented blocks, where it can be nothing but text."""
    blocks = [_heading(shown), *(list(message_lines(message)) for message in shown.messages)]
    indented = ("\n".join(f"    {part}" for line in block for part in line.splitlines()) for block in blocks)
    return f"# A session of {shown.started[:10]}\n\n" + "\n\n".join(indented) + "\n\n"


def conversation_export(
    run: Invocation,
    path: Annotated[Path, Argument(metavar="FILE", help="The file to write.")],
    read_options: ReadOptions,
    ids: SessionsArgument = None,
    chosen: Annotated[
        Literal["jsonl", "markdown"] | None,
        Option(
            "--format",
            case_sensitive=False,
            help="By default jsonl, or Markdown for a name that ends in .md.",
        ),
    ] = None,
) -> None:
    """Write sessions to a file. `conversation import` reads the JSON Lines back.

    Without ids it covers the current project, and the sessions that have none.

    \b
    Examples:
      hivenode conversation export sessions.jsonl --all-projects
      hivenode conversation export login-loop.md 09e2b092
    """
    is_markdown = (chosen or path.suffix.lower()) in ("markdown", ".md")
    require_writable_file(path, b"# A session of " if is_markdown else b'{"id":"')
    sessions, written = ids or session_ids(run, read_options.fields()), 0
    with (
        progress(lambda: f"exporting: {written:,} of {len(sessions):,}"),
        drafting(path.absolute().parent) as (draft, stream),
    ):
        for session in dict.fromkeys(sessions):
            (shown,) = read_session(run, session).conversations
            stream.write(_as_markdown(shown).encode() if is_markdown else msgspec.json.encode(shown) + b"\n")
            written += 1
        sync_stream(stream)
        draft.replace(path)
    line = f"Wrote {counted(written, 'session')} to {path}. No later erase reaches it."
    run.reply({"exported": written, "path": str(path)}, [line])


def conversation_delete(
    run: Invocation,
    ids: SessionsArgument = None,
    project: Annotated[str | None, Option(metavar="NAME", help="Every session of this project.")] = None,
    everything: Annotated[bool, Option("--all", help="Every session.")] = False,
    yes: Annotated[bool, Option("--yes", help="With --project or --all, do not ask first.")] = False,
) -> None:
    """Delete sessions from the archive. The client's own transcripts stay, and no hook brings them back.

    \b
    Examples:
      hivenode conversation delete 09e2b092
      hivenode conversation delete --project . --yes
    """
    project = None if project is None else chosen_project(project)
    question = f"Delete every archived session{f' of {project}' if project else ''}?"
    if (project or everything) and not (yes or (is_interactive() and confirm(question))):
        raise HivenodeError("invalid", "nothing was deleted; add --yes to delete them all")
    gone = run.call(ConversationDelete(ids=ids or [], project=project, all=everything))
    run.reply(gone, [f"Deleted {counted(len(gone.conversations) + gone.omitted, 'session')}."])


def _state_lines(state: ArchiveState) -> list[str]:
    return [
        f"New sessions are {'archived' if state.on else 'not archived'}. A repository declines with "
        "`git config hivenode.conversations false`.",
        f"{counted(state.sessions, 'session')} in {state.used_bytes / 1e6:.1f} MB. Each is kept for "
        f"{counted(state.days, 'day')}, and the oldest go at {state.megabytes:,} MB.",
        *([f"These limits have just dropped {counted(state.dropped, 'session')}."] if state.dropped else []),
        f"Summaries and made handoffs are shared for {', '.join(state.shared)}."
        if state.shared
        else "Nothing of them leaves this device.",
    ]


def conversation_settings(
    run: Invocation,
    on: Annotated[bool | None, Option("--on/--off", help="Whether new sessions are archived.")] = None,
    days: Annotated[
        int | None, Option(metavar="N", help="Keep a session for this long after it last grew.")
    ] = None,
    megabytes: Annotated[
        int | None, Option(metavar="N", help="Drop the oldest sessions past this size.")
    ] = None,
) -> None:
    """Say how the archive stands, or change its limits.

    \b
    Examples:
      hivenode conversation settings
      hivenode conversation settings --days 90 --megabytes 500
      hivenode conversation settings --off
    """
    state = run.call(ConversationSettings(on=on, days=days, megabytes=megabytes))
    run.reply(state, _state_lines(state))


def conversation_share(
    run: Invocation,
    project: Annotated[str, Argument(metavar="[PROJECT]", help="By default, this repository's.")] = ".",
    off: Annotated[bool, Option("--off", help="Stop sharing. What has been shared stays.")] = False,
) -> None:
    """From now on, write the summary of each of a project's sessions to its hive, for every member to read.

    A summary is the first request, the last reply and the files edited. A session that edited files and left
    no handoff also gets that as its handoff. The messages themselves stay here.

    \b
    Example:
      hivenode conversation share
    """
    name = chosen_project(project)
    state = run.call(ConversationSettings(unshare=name) if off else ConversationSettings(share=name))
    run.reply(state, _state_lines(state))
