"""`context`, `history` and `diff`."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.commands.options import Caller, IdArgument, LimitOption, Place
from hivenode.cli.commands.waiting import why_empty
from hivenode.cli.invocation import Invocation
from hivenode.cli.render import local_time, memory_line, number
from hivenode.cli.terminal import hint, table
from hivenode.node.schema.fields import SHORT_ID, Kind
from hivenode.node.schema.recall import Context, Diff, History, Shift, Step

QueryArgument = Annotated[list[str] | None, Argument(metavar="[QUERY]", help="Words or a question.")]


def context(
    run: Invocation,
    place: Place,
    query: QueryArgument = None,
    budget: Annotated[int, Option(metavar="CHARS", help="The most characters to give.")] = 4_000,
    proposal: Annotated[
        str | None,
        Option(metavar="ID", help="Add the lessons of related proposals, in the room that is left."),
    ] = None,
) -> None:
    """Print what belongs in an agent's context.

    A handoff and any warnings come first, then pinned memories, your preferences, and what is most relevant.

    \b
    Example:
      hivenode context "migrate the staging database" --budget 2000
    """
    injected = run.call(
        Context(query=" ".join(query) if query else None, budget=budget, proposal=proposal, **place.fields())
    )
    run.reply(injected, injected.text.splitlines())
    if not injected.text and not run.as_json:
        hint(
            "The budget has room for nothing."
            if injected.omitted
            else why_empty(run, "Nothing belongs in context.")
        )


def _step_row(step: Step) -> tuple[str, ...]:
    who = f"{step.agent} on {step.device_name}" if step.agent else "the owner"
    what = step.action + (f" for {step.replacement[:SHORT_ID]}" if step.replacement else "")
    confidence = "" if step.confidence is None else number(step.confidence)
    return local_time(step.time), who, what, step.channel or "", step.state or "", confidence, step.why or ""


def history(run: Invocation, caller: Caller, id: IdArgument, limit: LimitOption = 100) -> None:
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


def _shift_line(sign: str, shift: Shift, project: str | None) -> str:
    was = f"  (was {shift.previous_state})" if shift.previous_state not in (None, shift.state) else ""
    return (
        f"{sign} {shift.previous_rank or '':>2} > {shift.rank or '':<2}  {memory_line(shift, project)}{was}"
    )


def diff(
    run: Invocation,
    place: Place,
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
    where, words = place.fields(), " ".join(query) if query else None
    found = run.call(Diff(query=words, start=start, to=to, limit=limit, kind=kind, tags=tag or [], **where))
    signed = (("+", found.added), ("-", found.removed), ("~", found.changed))
    lines = [_shift_line(sign, shift, where["project"]) for sign, shifts in signed for shift in shifts]
    run.reply(found, lines or ["No difference."])
