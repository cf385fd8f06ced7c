"""The `proposal` commands that read the ledger: `show` and `list`."""

from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import CallerOptions, LimitOption, OffsetOption, ReadOptions
from hivenode.cli.proposals.options import ProposalArgument
from hivenode.cli.proposals.render import account, proposal_line, quarantine_line
from hivenode.cli.render import more
from hivenode.cli.waiting import why_empty
from hivenode.node.schema.proposals import ProposalList, ProposalShow, Status


def proposal_show(run: Invocation, id: ProposalArgument, caller: CallerOptions) -> None:
    """Show a proposal, with its evaluations and decisions.

    \b
    Example:
      hivenode proposal show 3fa85f64
    """
    proposal = run.call(ProposalShow(id=id, **caller.fields()))
    run.reply(proposal, account(proposal))


def proposal_list(
    run: Invocation,
    read_options: ReadOptions,
    kind: Annotated[str | None, Option("--kind", metavar="KIND", help="Only this kind of subject.")] = None,
    subject: Annotated[str | None, Option(metavar="REF", help="Only this subject.")] = None,
    revision: Annotated[str | None, Option(metavar="REV", help="Only this revision.")] = None,
    status: Annotated[Status | None, Option(help="Only this status.")] = None,
    lineage: Annotated[
        str | None, Option(metavar="ID", help="Only those joined to it by retries and supersessions.")
    ] = None,
    evaluator: Annotated[str | None, Option(metavar="AGENT", help="Only those that it evaluated.")] = None,
    method: Annotated[str | None, Option(metavar="LABEL", help="Only those evaluated so.")] = None,
    task: Annotated[
        str | None, Option(metavar="REF", help="Only those for this task. `.` is any that you hold.")
    ] = None,
    drafts: Annotated[
        bool, Option("--drafts/--no-drafts", help="Whether to list those that are not decided.")
    ] = True,
    quarantine: Annotated[bool, Option("--quarantine", help="Also the events that do not count.")] = False,
    offset: OffsetOption = 0,
    limit: LimitOption = 100,
) -> None:
    """List the proposals, newest first.

    \b
    Examples:
      hivenode proposal list --subject review.md --status rejected
      hivenode proposal list --no-drafts
    """
    found = run.call(
        ProposalList(
            kind=kind,
            subject=subject,
            revision=revision,
            status=status,
            lineage=lineage,
            evaluator=evaluator,
            method=method,
            task=task,
            drafts=drafts,
            quarantine=quarantine,
            offset=offset,
            limit=limit,
            **read_options.fields(),
        )
    )
    lines = [
        *map(proposal_line, found.proposals),
        *more(found.omitted),
        *map(quarantine_line, found.quarantine),
    ]
    run.reply(found, lines or [why_empty(run, "No proposal matches.")])
