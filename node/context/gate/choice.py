"""From the evidence about a prompt's candidates to the few that are worth saying."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hivenode.node.context.gate.evidence import Evidence

MOST_ITEMS = 3
# A memory is given beside a likelier one only if it has this share of that one's chance.
SHARE_OF_BEST = 0.5
# A pasted log shares a rare word or two with something in any hive, while a memory that helps fits it
# well. So for such a prompt a lower chance than this counts as none.
_LEAST_FOR_OUTPUT = 0.22


class Weights(NamedTuple):
    """A logistic regression, and the chances from which its candidates are given."""

    # For hives of several sizes, the chance that a candidate needs. Other sizes are interpolated.
    thresholds: Mapping[int, float]
    features: Mapping[str, float]


class Chosen(NamedTuple):
    memory: bytes
    chance: float


def chance_of(evidence: Evidence, weights: Weights) -> float:
    total = sum(weight * evidence.features[name] for name, weight in weights.features.items())
    chance = (1 + math.tanh(total / 2)) / 2
    return 0 if evidence.features["has output"] and chance < _LEAST_FOR_OUTPUT else chance


def threshold_at(memories: int, weights: Weights) -> float:
    sizes, thresholds = zip(*sorted(weights.thresholds.items()), strict=True)
    return float(np.interp(math.log(max(memories, 1)), np.log(sizes), thresholds))


def choose(described: list[Evidence], memories: int, by_model: Weights, by_words: Weights) -> list[Chosen]:
    """The candidates that are likely to help, best first, in a hive of this many memories."""
    weighed = [(each, by_model if each.is_by_model else by_words) for each in described]
    chances = [(Chosen(each.memory, chance_of(each, weights)), weights) for each, weights in weighed]
    chosen: list[Chosen] = []
    for candidate, weights in sorted(chances, key=lambda pair: -pair[0].chance):
        least = SHARE_OF_BEST * chosen[0].chance if chosen else 0
        if candidate.chance >= max(threshold_at(memories, weights), least):
            chosen.append(candidate)
    return chosen[:MOST_ITEMS]
