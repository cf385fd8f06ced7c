"""From the evidence about a pair to its verdict.

Two logistic regressions answer two questions. Are the statements about the same thing? If so, do they agree?
Yes to both is a restatement, and yes to the first alone is a contradiction.
"""

import math
from collections.abc import Mapping
from operator import mul
from typing import Literal, NamedTuple

Verdict = Literal["same", "conflicts", "near", "unrelated"]


class Evidence(NamedTuple):
    """All that is known about a pair before the weights are applied."""

    closeness: float
    is_near: bool = False
    is_copy: bool = False
    """Whether the new one has only content words of the old, and no rule finds a difference."""
    may_be_same: bool = False
    may_conflict: bool = False
    plainly_contradicts: bool = False
    is_by_model: bool = False
    features: Mapping[str, float] = {}


class Weights(NamedTuple):
    same_from: float
    conflicts_from: float
    same_subject: Mapping[str, float]
    agreement: Mapping[str, float]


def scores(evidence: Evidence, weights: Weights) -> tuple[float, float]:
    """How strongly a pair looks like a restatement and like a contradiction, each from 0 to 1."""
    if not evidence.features:
        return float(evidence.is_copy), 0.0
    same_subject = _chance(weights.same_subject, evidence.features)
    agreement = _chance(weights.agreement, evidence.features)
    # The root makes a doubt about the subject count for less: it is worse to set a memory against its own
    # restatement than against a neighbour.
    return (
        same_subject * agreement * evidence.may_be_same,
        math.cbrt(same_subject) * (1 - agreement) * evidence.may_conflict,
    )


def verdict(evidence: Evidence, weights: Weights) -> Verdict:
    same, conflicts = scores(evidence, weights)
    if evidence.is_copy or same >= weights.same_from:
        return "same"
    if (evidence.plainly_contradicts and evidence.may_conflict) or conflicts >= weights.conflicts_from:
        return "conflicts"
    return "near" if evidence.is_near else "unrelated"


def _chance(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    total = sum(map(mul, weights.values(), map(features.__getitem__, weights)))
    return (1 + math.tanh(total / 2)) / 2
