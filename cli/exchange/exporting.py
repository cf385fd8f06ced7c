"""The `export` command, which writes memories as JSON Lines or Markdown, or a hive as a journal."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from typer import Argument, Option

from hivenode.cli.exchange.sessions import exported_conversations
from hivenode.cli.invocation import Invocation
from hivenode.cli.options import ReadOptions
from hivenode.cli.peers.syncing import missing_hives
from hivenode.cli.terminal import counted, hint, progress
from hivenode.cli.waiting import why_empty
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import write_private
from hivenode.node.schema.exchange import Export, Portable


def exported(run: Invocation, request: Export) -> list[Portable]:
    """Fetch every page of an export, and return the memories oldest first.

    A superseded memory is kept only along with its replacement. Alone, it would be live again once imported.
    """
    memories: list[Portable] = []
    with progress(lambda: f"exporting: {len(memories):,}"):
        while True:
            page = run.call_quietly(request)
            memories += page.memories
            if page.after is None:
                break
            request = msgspec.structs.replace(request, after=page.after)
    by_id = {memory.id: memory for memory in memories}
    kept, unread = set(), [memory for memory in memories if memory.state != "superseded"]
    while unread:
        if (memory := unread.pop()).id not in kept:
            kept.add(memory.id)
            unread += [by_id[old] for old in memory.replaces if old in by_id]
    return sorted(
        (by_id[each] for each in kept), key=lambda memory: (memory.created or "", memory.text, memory.id)
    )


def require_writable_file(path: Path, opening: bytes) -> None:
    """Refuse a path unless it is new, an empty file, or a file that starts with `opening`.

    So an export can overwrite an earlier export, and not some other file.
    """
    if path.exists() and not path.is_file():
        raise HivenodeError("invalid", f"{path} is not an ordinary file; name one")
    if path.exists():
        with path.open("rb") as stream:
            if stream.read(len(opening)) not in (b"", opening):
                raise HivenodeError("conflict", f"{path} holds something else; name a new file, or delete it")
    if not path.absolute().parent.is_dir():
        raise HivenodeError("not_found", f"there is no folder {path.parent}; make it first")


def _export_journal(run: Invocation, path: Path, read_options: ReadOptions) -> None:
    from hivenode.cli.journal.writing import write_journal

    if read_options.project is not None or read_options.is_global:
        raise HivenodeError(
            "invalid",
            "a journal has a whole hive, since each entry's signature rests on those before it; leave out "
            "--project and --global, or export those memories with `--format jsonl`",
        )
    require_writable_file(path, b'{"format":"hivenode journal"')
    write_journal(run, path)


def export(
    run: Invocation,
    path: Annotated[Path, Argument(metavar="PATH", help="A file, or for Markdown a folder.")],
    read_options: ReadOptions,
    chosen: Annotated[
        Literal["jsonl", "markdown", "okf", "journal"] | None,
        Option("--format", case_sensitive=False, help="By default jsonl, or Markdown (OKF) for a folder."),
    ] = None,
    content: Annotated[
        Literal["memories", "conversations", "both"],
        Option(case_sensitive=False, help="What a Markdown bundle holds."),
    ] = "memories",
) -> None:
    """Write the memories, tasks and notes that stand, as JSON Lines or an Open Knowledge Format bundle.

    It covers the current project and global memories. A journal is instead one hive's whole history, with its
    signatures and without erased or forgotten text, for `journal verify` and `journal restore`. `backup`
    keeps everything, the keys included.

    \b
    Examples:
      hivenode export memories.jsonl --all-projects
      hivenode export docs/memory --format markdown
      hivenode export bundle --format okf --content both
      hivenode export hive.jsonl --format journal
    """
    name = chosen or ("markdown" if path.is_dir() else "jsonl")
    if content != "memories" and name in ("jsonl", "journal"):
        raise HivenodeError(
            "invalid",
            "only a bundle holds conversations; add `--format okf`, or use `hivenode conversation export`",
        )
    if content != "memories" and run.hive:
        raise HivenodeError("invalid", "conversations are in no hive; leave out --hive, and name a --project")
    if chosen == "journal":
        _export_journal(run, path, read_options)
        return
    read_fields = read_options.fields()
    memories = [] if content == "conversations" else exported(run, Export(**read_fields))
    conversations = [] if content == "memories" else exported_conversations(run, read_fields)
    if name == "jsonl":
        require_writable_file(path, b'{"id":"')
        write_private(path, msgspec.json.Encoder().encode_lines(memories))
    else:
        from hivenode.cli.exchange.okf import write_bundle

        with progress(lambda: f"writing {path}"):
            deleted = write_bundle(path, memories, conversations)
        if deleted:
            hint(
                f"Deleted {counted(deleted, 'page')} that an earlier export wrote, and this one does not "
                "have."
            )
    scope = f" of {read_fields['project']} and of no project" if read_fields["project"] else ""
    counts = [counted(len(memories), "memory", "memories")] * (content != "conversations")
    counts += [counted(len(conversations), "conversation")] * (content != "memories")
    line = f"Wrote {' and '.join(counts)}{scope} to {path}. No later erase reaches it."
    run.reply(
        {"exported": len(memories), "conversations": len(conversations), "path": str(path), "format": name},
        [line if memories or content != "memories" else why_empty(run, line)],
    )
    if local := sum(bool(memory.local) for memory in memories):
        hint(f"Warning: that includes {local:,} saved with --local, which no other device has.")
    for hive in missing_hives(run):
        hint(f"Warning: nothing of {hive.name} is in it, because {hive.problem}.")
