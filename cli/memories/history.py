"""The `history` and `diff` commands, which show how a memory or a search's results have changed."""

from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import memory_line
from hivenode.cli.options import CallerOptions, IdArgument, LimitOption, QueryArgument, ReadOptions
from hivenode.cli.render import local_time, number
from hivenode.cli.terminal import table
from hivenode.node.schema.fields import SHORT_ID, Kind
from hivenode.node.schema.history import Diff, History, RankChange, Step


def _step_row(step: Step) -> tuple[str, ...]:
    who = f"{step.agent} on {step.device_name}" if step.agent else "the owner"
    what = step.action + (f" for {step.replacement[:SHORT_ID]}" if step.replacement else "")
    confidence = "" if step.confidence is None else number(step.confidence)
    return local_time(step.time), who, what, step.channel or "", step.state or "", confidence, step.why or ""


def history(run: Invocation, caller: CallerOptions, id: IdArgument, limit: LimitOption = 100) -> None:
    """List everything said about a memory, with its state and confidence after each step.

    \b
    Example:
      hivenode history 3fa85f64
    """
    found = run.call(History(id=id, limit=limit, **caller.fields()))
    project = found.memory.project
    lines = [
        memory_line(found.memory, None),
        *([f"({found.omitted:,} earlier steps)"] if found.omitted else []),
    ]
    lines += table(
        [("WHEN", "WHO", "WHAT", "CHANNEL", "STATE", "CONFIDENCE", ""), *map(_step_row, found.events)]
    )
    for title, linked in (("It replaced:", found.earlier), ("It was replaced by:", found.later)):
        lines += [title, *(memory_line(memory, project) for memory in linked)] if linked else []
    run.reply(found, lines)


def _shift_line(sign: str, shift: RankChange, project: str | None) -> str:
    was = f"  (was {shift.previous_state})" if shift.previous_state not in (None, shift.state) else ""
    return (
        f"{sign} {shift.previous_rank or '':>2} > {shift.rank or '':<2}  {memory_line(shift, project)}{was}"
    )


def diff(
    run: Invocation,
    read_options: ReadOptions,
    start: Annotated[str, Option("--from", metavar="TIME", help="The earlier time.")],
    query: QueryArgument = None,
    to: Annotated[str | None, Option(metavar="TIME", help="The later time. By default, now.")] = None,
    limit: Annotated[int, Option(metavar="N", help="Compare the top so many.")] = 20,
    kind: Annotated[Kind | None, Option(help="Only this kind.")] = None,
    tag: Annotated[list[str] | None, Option(metavar="TAG", help="Only with this tag.")] = None,
) -> None:
    """Show what a search gained (+), lost (-) and reordered (~) between two times.

    \b
    Example:
      hivenode diff "staging db" --from 2026-03-01 --to 2026-04-01
    """
    read_fields, words = read_options.fields(), " ".join(query) if query else None
    found = run.call(
        Diff(query=words, start=start, to=to, limit=limit, kind=kind, tags=tag or [], **read_fields)
    )
    signed = (("+", found.added), ("-", found.removed), ("~", found.changed))
    lines = [_shift_line(sign, shift, read_fields["project"]) for sign, shifts in signed for shift in shifts]
    run.reply(found, lines or ["No difference."])
