"""From the evidence about a prompt's candidates to the few that are worth saying."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from hivenode.node.context.gate.evidence import Evidence

MOST_ITEMS = 3


class Weights(NamedTuple):
    """A logistic regression, and the chances from which its candidates are given."""

    # The best candidate needs this chance. Once it is given, another needs `further_from`.
    first_from: float
    further_from: float
    features: Mapping[str, float]


class Chosen(NamedTuple):
    memory: bytes
    chance: float


def chance_of(evidence: Evidence, weights: Weights) -> float:
    total = sum(weight * evidence.features[name] for name, weight in weights.features.items())
    return (1 + math.tanh(total / 2)) / 2


def choose(described: list[Evidence], by_model: Weights, by_words: Weights) -> list[Chosen]:
    """The candidates that are likely to help, best first."""
    weighed = [(each, by_model if each.is_by_model else by_words) for each in described]
    chances = [(Chosen(each.memory, chance_of(each, weights)), weights) for each, weights in weighed]
    chosen: list[Chosen] = []
    for candidate, weights in sorted(chances, key=lambda pair: -pair[0].chance):
        if candidate.chance >= (weights.further_from if chosen else weights.first_from):
            chosen.append(candidate)
    return chosen[:MOST_ITEMS]
