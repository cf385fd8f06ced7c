"""Related proposals for an agent's context: ids, statuses, dates, labels and numbers, and never free text."""

import re
from typing import get_args

from hivenode.crdt.proposals.events import candidate_of
from hivenode.crdt.proposals.naming import topic_of
from hivenode.crdt.proposals.view import ProposalView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.proposals.presenter import ProposalPresenter
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.proposals import Evaluation, Proposal, Result

# A name with more words than this could carry an instruction.
_LABEL = re.compile(r"(?=.{1,32}\Z)[A-Za-z0-9]+(?:[ _.@/-][A-Za-z0-9]+){0,3}%?")
_EVALUATIONS = 6
_METRICS = 8


def is_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(name))


def _label(name: str) -> str:
    return name if is_label(name) else "(other)"


def _summary(evaluation: Evaluation) -> str:
    result = evaluation.result if evaluation.result in get_args(Result) else "(other)"
    metrics = [f"{_label(name)}={value:.12g}" for name, value in evaluation.metrics.items()]
    metrics[_METRICS:] = [f"and {len(metrics) - _METRICS} more"] if metrics[_METRICS:] else []
    return " ".join([f"{_label(evaluation.method)}: {result}", *metrics])


def related(
    reader: ScopedReader, ledger: ProposalPresenter, view: ProposalView
) -> list[tuple[ProposalView, str]]:
    """The proposals that an agent could learn from, each with words that say how it is tied to `view`.

    Those of the same lineage come first, then those of the same subject, then those of the same kind. Within
    each group the newest comes first. Drafts are left out.
    """
    own, lineage = candidate_of(reader.entries_of(view.id), view), ledger.lineage(view)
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


def lesson_line(ledger: ProposalPresenter, view: ProposalView, tie: str) -> str:
    proposal = ledger.present(view, Proposal)
    steps = [f"{step.action} {step.time[:10]}" for step in proposal.lifecycle[-3:]]
    # One evaluation is shown for each method and result: one that the decision considered, or else the
    # newest. Those that did not pass come first.
    considered = proposal.decision.considered if proposal.decision else []
    weighed_last = sorted(proposal.evaluations, key=lambda each: each.id in considered)
    distinct = {(each.method, each.result): each for each in weighed_last}.values()
    shown = sorted(distinct, key=lambda each: (each.result == "pass", each.id not in considered))[
        :_EVALUATIONS
    ]
    results = list(map(_summary, shown))
    results += [f"{left} more"] if (left := len(proposal.evaluations) - len(shown)) else []
    return (
        f"- [{proposal.id[:SHORT_ID]} proposal, {proposal.status}, {tie}] {'; '.join([*steps, *results])}\n"
    )
