"""Related proposals for an agent's context: ids, statuses, dates, labels and numbers, and never free text."""

import re
from typing import get_args

from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.proposals.naming import topic_of
from hivenode.crdt.proposals.verbs import candidate_of
from hivenode.node.access.lens import Lens
from hivenode.node.presenting.block import SHORT_ID
from hivenode.node.presenting.proposals import Ledger
from hivenode.node.schema.proposals import Evaluation, Proposal, Result

# A name with more words than this could carry an instruction.
_LABEL = re.compile(r"(?=.{1,32}\Z)[A-Za-z0-9@%/:.+]+(?:[ _-][A-Za-z0-9@%/:.+]+){0,2}")
_EVALUATIONS = 4
_METRICS = 6


def _label(name: str) -> str:
    return name if _LABEL.fullmatch(name) else "(other)"


def _summary(evaluation: Evaluation) -> str:
    result = evaluation.result if evaluation.result in get_args(Result) else "(other)"
    metrics = [f"{_label(name)}={value:.12g}" for name, value in evaluation.metrics.items()][:_METRICS]
    return " ".join([f"{_label(evaluation.method)}: {result}", *metrics])


def related(lens: Lens, ledger: Ledger, view: MemoryView) -> list[tuple[MemoryView, str]]:
    """Its lineage and subject first, then its kind; within each, the newest first."""
    own, lineage = candidate_of(lens.replica, view), ledger.lineage(view)
    ranked = []
    for other in ledger.everything:
        candidate = ledger.candidates.get(other.id)
        if candidate is None or other.id == view.id or ledger.status(other) == "draft":
            continue
        ties = {
            "same lineage": other.id in lineage,
            "same subject": topic_of(candidate) == topic_of(own),
            "same kind": candidate.subject_kind == own.subject_kind,
        }
        ranked += [(rank, other, tie) for rank, (tie, holds) in enumerate(ties.items()) if holds][:1]
    return [(other, tie) for _, other, tie in sorted(ranked, key=lambda each: each[0])]


def lesson_line(ledger: Ledger, view: MemoryView, tie: str) -> str:
    proposal = ledger.present(view, Proposal)
    steps = [f"{step.action} {step.time[:10]}" for step in proposal.lifecycle[-3:]]
    # What the decision rested on comes first, and then the newest.
    considered = proposal.decision.considered if proposal.decision else []
    evaluations = sorted(
        proposal.evaluations, key=lambda each: (each.id in considered, each.time), reverse=True
    )
    results = list(map(_summary, evaluations[:_EVALUATIONS]))
    results += [f"{len(evaluations) - _EVALUATIONS} more"] if evaluations[_EVALUATIONS:] else []
    return (
        f"- [{proposal.id[:SHORT_ID]} proposal, {proposal.status}, {tie}] {'; '.join([*steps, *results])}\n"
    )
