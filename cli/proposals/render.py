"""Proposals as a person reads them."""

from collections.abc import Iterator

from hivenode.cli.render import local_time, preview
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.proposals import Attribution, Cited, Proposal, Quarantined, WrittenProposal


def proposal_line(proposal: Proposal) -> str:
    about = f"{proposal.kind} {proposal.subject} at {proposal.revision}"
    about += f", for task {proposal.task_id[:SHORT_ID]}" if proposal.task_id else ""
    return f"{proposal.id[:SHORT_ID]}  {proposal.status:<11}  {about}: {preview(proposal.change)}"


def written_lines(proposal: WrittenProposal) -> list[str]:
    recorded = f"Recorded {proposal.event[:SHORT_ID]}. The head is {_short(proposal.heads)}."
    return [proposal_line(proposal), recorded, *proposal.remarks]


def quarantine_line(each: Quarantined) -> str:
    source = each.device_name or "the owner"
    return f"{each.proposal[:SHORT_ID]}  quarantined  {each.entry[:SHORT_ID]} by {source}: {each.diagnostic}"


def _short(ids: list[str]) -> str:
    return ",".join(each[:SHORT_ID] for each in ids)


def _signed(event: Attribution) -> str:
    who = "the owner" if event.by_owner else event.agent
    task = {"holding task": event.task_id[:SHORT_ID]} if event.task_id else {"task": event.task or ""}
    given = {"session": event.session, **task, "commit": event.commit}
    details = "".join(f", {name} {value}" for name, value in given.items() if value)
    return f"by {who} on {event.device_name}, {local_time(event.time)}{details}"


def _indented(text: str) -> list[str]:
    return [f"    {line}" for line in text.expandtabs(4).split("\n")]


def _evidence(cited: list[Cited]) -> Iterator[str]:
    for each in cited:
        yield f"  evidence {each.label}: {each.type}, {each.size:,} bytes, sha256 {each.digest}"
        yield f"  {each.visibility}; retention of {each.retention_days} days is declared, not enforced"
        yield from _indented(each.content) if each.content else ()


def _stands_superseded(proposal: Proposal) -> bool:
    """Whether a supersession leads to one of the heads, with no decision in between."""
    reached = set(proposal.heads)
    # Each step is listed after those that it follows.
    for step in reversed(proposal.lifecycle):
        if step.id in reached and step.action == "rolled_back":
            reached.update(step.heads)
    return any(step.action == "superseded" and step.id in reached for step in proposal.lifecycle)


def account(proposal: Proposal) -> Iterator[str]:
    """Yield the lines that `hivenode proposal show` prints."""
    yield f"{proposal.id}  {proposal.status}, head {_short(proposal.heads)}"
    yield f"{proposal.kind} {proposal.subject} at {proposal.revision}, {proposal.project or 'global'}"
    yield f"Submitted {_signed(proposal)}"
    for relation, other in (("asks to supersede", proposal.supersedes), ("retries", proposal.retries)):
        yield from [f"  {relation} {other[:SHORT_ID]}"] if other else ()
    yield from ("  change", *_indented(proposal.change), "  why", *_indented(proposal.why))
    yield from _evidence(proposal.evidence)
    for each in proposal.evaluations:
        yield from ("", f"Evaluation {each.id[:SHORT_ID]} {_signed(each)}", f"  {each.method}: {each.result}")
        yield from (f"  {name} = {value!r}" for name, value in each.metrics.items())
        yield from (*(f"  {link}" for link in each.links), *_indented(each.why), *_evidence(each.evidence))
    for step in proposal.lifecycle:
        yield from ("", f"{step.action.replace('_', ' ').capitalize()} {step.id[:SHORT_ID]} {_signed(step)}")
        if step.considered or step.no_evaluation:
            yield f"  considered {_short(step.considered) or 'no evaluation'}"
        yield from [f"  successor {step.superseded_by[:SHORT_ID]}"] if step.superseded_by else ()
        yield from [f"  reverted {step.revision}: {step.reference}"] if step.revision else ()
        yield from _indented(step.why)
    if proposal.status == "conflicted":
        who = "the owner" if _stands_superseded(proposal) else "an authority"
        yield from (
            "",
            f"Neither side wins until {who} decides again, with --head {_short(proposal.heads)}",
        )
    yield from ("", *map(quarantine_line, proposal.quarantine)) if proposal.quarantine else ()
