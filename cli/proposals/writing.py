"""The `proposal` commands that write: `submit`, `evaluate`, `decide`, `supersede` and `rollback`."""

import math
from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions
from hivenode.cli.proposals.options import (
    DecideOptions,
    FileOptions,
    ProposalArgument,
    ProvenanceOptions,
    RollbackOptions,
    SupersedeOptions,
)
from hivenode.cli.proposals.render import written_lines
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.operation import Request
from hivenode.node.schema.proposals import ProposalEvaluate, ProposalSubmit, Result, WrittenProposal


def _record(run: Invocation, request: Request[WrittenProposal]) -> None:
    proposal = run.call(request)
    run.reply(proposal, written_lines(proposal))


def proposal_submit(
    run: Invocation,
    kind: Annotated[str, Option("--kind", metavar="KIND", help="Such as skill, prompt or workflow.")],
    subject: Annotated[str, Option(metavar="REF", help="Which one, such as prompts/review.md.")],
    revision: Annotated[str, Option(metavar="REV", help="Its revision, such as a commit.")],
    change: Annotated[str, Option(metavar="TEXT", help="What would change.")],
    provenance: ProvenanceOptions,
    files: FileOptions,
    destination: DestinationOptions,
    supersedes: Annotated[str | None, Option(metavar="ID", help="Ask that it take this one's place.")] = None,
    retries: Annotated[str | None, Option(metavar="ID", help="The proposal that it tries again.")] = None,
) -> None:
    """Record a candidate change, as a draft. Nothing is installed.

    \b
    Example:
      hivenode proposal submit --kind prompt --subject review.md --revision v2 \\
        --change "ask for the failing test first" --why "reviews miss regressions"
    """
    request = ProposalSubmit(
        kind=kind,
        subject=subject,
        revision=revision,
        change=change,
        evidence=files.offered(),
        supersedes=supersedes,
        retries=retries,
        **provenance.fields(),
        **destination.fields(),
    )
    _record(run, request)


def _metrics(given: list[str]) -> dict[str, float]:
    metrics = {}
    for each in given:
        name, _, text = each.rpartition("=")
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not name.strip() or name in metrics or not math.isfinite(value):
            raise HivenodeError("invalid", f"{each!r} is not a new NAME=NUMBER; write it like recall=0.82")
        metrics[name] = value
    return metrics


def proposal_evaluate(
    run: Invocation,
    id: ProposalArgument,
    method: Annotated[str, Option(metavar="LABEL", help="How it was measured, in four words at most.")],
    result: Annotated[Result, Option(help="How it went.")],
    provenance: ProvenanceOptions,
    files: FileOptions,
    metric: Annotated[list[str] | None, Option(metavar="NAME=NUMBER", help="Repeat it for several.")] = None,
    link: Annotated[list[str] | None, Option(metavar="URL", help="Repeat it for several.")] = None,
) -> None:
    """Record an evaluation. The owner must have granted your agent `evaluator`.

    \b
    Example:
      hivenode proposal evaluate 3fa85f64 --agent bench --method replay --result pass \\
        --metric recall=0.82 --why "up from 0.74"
    """
    request = ProposalEvaluate(
        id=id,
        method=method,
        result=result,
        metrics=_metrics(metric or []),
        links=link or [],
        evidence=files.offered(),
        **provenance.fields(),
    )
    _record(run, request)


def proposal_decide(run: Invocation, deciding: DecideOptions) -> None:
    """Accept or reject, as an agent that was granted `decider`. The owner uses `owner decide`.

    \b
    Example:
      hivenode proposal decide 3fa85f64 accept --head 3fa85f64 --considered 9c1e07b2 --why "recall is up"
    """
    _record(run, deciding.request())


def proposal_supersede(run: Invocation, superseding: SupersedeOptions) -> None:
    """Record that another proposal takes its place, as a `decider`.

    \b
    Example:
      hivenode proposal supersede 3fa85f64 --by 5b1f0c9e --head 9d41e07c --why "shorter, and as good"
    """
    _record(run, superseding.request())


def proposal_rollback(run: Invocation, rolling_back: RollbackOptions) -> None:
    """Record that an accepted change was reverted, as a `decider`. It reverts nothing.

    \b
    Example:
      hivenode proposal rollback 3fa85f64 --head 9d41e07c --revision v2 --reference 9c1e07b --why "too slow"
    """
    _record(run, rolling_back.request())
