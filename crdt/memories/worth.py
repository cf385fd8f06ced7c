"""How much a memory matters, apart from whether it is true. One writer cannot raise either figure far."""

from collections import defaultdict
from collections.abc import Iterable

from hivenode.crdt.governance.settings import THOUSAND, Settings
from hivenode.crdt.memories.confidence import ONE, ROLES, device_weight, outcome_score
from hivenode.crdt.views.view import MemoryView

_GREATEST_HINT = 0.3


def importance(view: MemoryView) -> float:
    """The author's hint, which is capped, plus a share for the weight that other devices give."""
    return min(view.importance_hint / THOUSAND, _GREATEST_HINT) + 0.6 * _saturated(view.outside_weight)


def utility(memory: bytes, decisions: Iterable[MemoryView], settings: Settings, now_ms: int) -> float:
    """How useful a memory has been to the decisions that it informed, from 0 to 1.

    Each voice that made such decisions adds once, and adds more if one of them turned out well.
    """
    weights: dict[bytes, dict[str, int]] = defaultdict(dict)
    for decision in decisions:
        share = 0.25 + 0.75 * max(outcome_score(decision, now_ms) or 0, 0)
        for voice in decision.informed:
            if memory in voice.memories:
                weight = round(ROLES[voice.role] * ONE // THOUSAND * share)
                weights[voice.device][voice.agent] = max(weight, weights[voice.device].get(voice.agent, 0))
    return _saturated(sum(device_weight(list(own.values()), settings) for own in weights.values()))


def _saturated(weight: int) -> float:
    """Map a weight to a figure from 0 to 1. Each further unit of weight halves the distance to 1."""
    return float(1 - 0.5 ** (weight / ONE))
