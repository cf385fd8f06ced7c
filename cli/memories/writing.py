"""The `remember`, `decide` and `idea` commands, which state new memories."""

import os
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import neighbour_lines, written_lines
from hivenode.cli.options import DestinationOptions, FilesOption, WriteOptions
from hivenode.cli.project import worktree_field
from hivenode.node.schema.fields import WritableKind
from hivenode.node.schema.memories import Decide, Idea, Remember

TextArgument = Annotated[str, Argument(metavar="TEXT", help="One statement that makes sense by itself.")]


@dataclass
class MemoryOptions(DestinationOptions):
    tag: Annotated[list[str] | None, Option(metavar="TAG", help="A label. Repeat it for several.")] = None
    entity: Annotated[
        list[str] | None, Option(metavar="NAME", help="A thing that it is about. Repeat it for several.")
    ] = None
    replaces: Annotated[
        str | None,
        Option(metavar="ID", help="The memory that this corrects, whose project, labels and dates it takes."),
    ] = None
    key: Annotated[
        str | None, Option(metavar="SLOT", help="A slot, such as staging/db/port. It replaces what is there.")
    ] = None
    valid_from: Annotated[str | None, Option(metavar="TIME", help="When it began, or begins, to hold.")] = (
        None
    )
    valid_until: Annotated[str | None, Option(metavar="TIME", help="When it expires.")] = None
    importance: Annotated[float, Option(metavar="X", help="A hint, which counts up to 0.3.")] = 0
    file: FilesOption = None
    local: Annotated[bool, Option("--local", help="Keep it on this device. No peer learns of it.")] = False
    for_review: Annotated[
        bool,
        Option("--for-review", help="Hold it for the owner, with its session's conversation as evidence."),
    ] = False

    def fields(self) -> dict[str, Any]:
        return {
            "tags": self.tag or [],
            "entities": self.entity or [],
            "replaces": self.replaces,
            "key": self.key,
            "valid_from": self.valid_from,
            "valid_until": self.valid_until,
            "importance": self.importance,
            "files": self.file or [],
            "local": self.local,
            "for_review": self.for_review,
            "worktree": worktree_field(),
            **super().fields(),
            # A correction belongs where the memory that it corrects does.
            **({"project": self.project} if self.replaces is not None else {}),
        }


def _write(run: Invocation, request: Remember | Decide | Idea) -> None:
    if request.for_review and not request.session:
        # An agent that runs this in its shell is in the session that its client names.
        request.session = (
            os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID") or None
        )
    memory = run.call(request)
    run.reply(memory, [*written_lines(memory), *neighbour_lines(memory)])


def remember(
    run: Invocation,
    text: TextArgument,
    write_options: WriteOptions,
    details: MemoryOptions,
    kind: Annotated[
        WritableKind | None, Option(help="What sort of memory it is. By default, a fact.")
    ] = None,
    volatile: Annotated[
        bool | None,
        Option(
            "--volatile/--no-volatile", help="It soon goes out of date. By default, if it reports a status."
        ),
    ] = None,
    instead: Annotated[
        str | None, Option(metavar="ID", help="For a dead end, the decision that was chosen instead.")
    ] = None,
) -> None:
    """Store a memory.

    Saying it again adds no weight. Another agent or device saying it does, even in other words. The reply
    names any similar memories, and how to settle each with `relate`.

    \b
    Examples:
      hivenode remember "staging db port is 5433" --channel sense --key staging/db/port
      hivenode remember "staging db port is 6543" --channel sense --replaces 3fa85f64
      hivenode remember "polling the queue" --kind dead_end --why "hit the rate limit" --instead 9c1e07b2
      hivenode remember "uploads are retried three times" --channel sense --file src/upload.py:40-58
      hivenode remember "this laptop needs the proxy" --channel sense --global --local
      hivenode remember --channel told -- "-Werror stays on in CI"
    """
    _write(
        run,
        Remember(
            text=text,
            kind=kind,
            volatile=volatile,
            instead=instead,
            **write_options.fields(),
            **details.fields(),
        ),
    )


def decide(
    run: Invocation,
    text: TextArgument,
    write_options: WriteOptions,
    details: MemoryOptions,
    informed: Annotated[
        list[str] | None, Option(metavar="ID", help="A memory that it drew on. Repeat it for several.")
    ] = None,
) -> None:
    """Record a decision and its reason.

    One that has no reason, says nothing, or reverses another without replacing it is held for review.

    \b
    Example:
      hivenode decide "chose Postgres over Mongo" --why "we need joins" --informed 3fa85f64
    """
    _write(run, Decide(text=text, informed=informed or [], **write_options.fields(), **details.fields()))


def idea(run: Invocation, text: TextArgument, write_options: WriteOptions, details: MemoryOptions) -> None:
    """Record a hypothesis.

    It has no confidence until someone else supports it. Until then, find it with `search --kind idea`.

    \b
    Example:
      hivenode idea "the flaky test comes from clock skew"
    """
    _write(run, Idea(text=text, **write_options.fields(), **details.fields()))
