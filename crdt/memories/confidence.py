"""How weights become a confidence, which is never stored and which no writer chooses.

1. On each side a device gives its strongest voice plus `same_device_weight` of the rest, up to `device_cap`.
2. If all weight against is from one device and a backer stands on another, `net` is at least 0.
3. base = sign(net) * 0.9 * (1 - 0.5^|net|), at most `principal_cap` if one principal gives all weight for.
4. A positive base halves with age, counted from the newest supporting voice.

Weights are integers, because a float sum would flip ties.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hivenode.crdt.governance.settings import THOUSAND, Settings
from hivenode.crdt.memories.bodies import BELIEF_KINDS
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.view import MemoryView, Tally, Voice

# A weight of 1. Role, channel and same-device share are each in thousandths, so no product is rounded.
ONE = THOUSAND**3
CEILING = 0.9
_HALF_LIFE_DAYS = 180
DECISION_AGES_DAYS = 180
ROLES = {"primary": 1_000, "subagent": 500, "cron": 300}
GROUNDED_CHANNELS = ("sense", "act", "told")


def known_role(role: str) -> str:
    """The role itself or, for one from a later release, the role that weighs least."""
    return role if role in ROLES else "cron"


def known_channel(channel: str | None) -> str:
    return channel if channel in GROUNDED_CHANNELS else "introspect"


def entry_weight(role: str, channel: str, kind: str, settings: Settings) -> int:
    is_full = channel in GROUNDED_CHANNELS or kind not in BELIEF_KINDS
    return ROLES[role] * (THOUSAND if is_full else settings.introspect_weight) * THOUSAND


def device_weights(voices: Iterable[Voice], stance: str, settings: Settings) -> dict[bytes, int]:
    """The weight that each device gives to one side. Devices that give none are left out."""
    weights: dict[bytes, list[int]] = defaultdict(list)
    for voice in voices:
        if voice.stance == stance and voice.weight:
            weights[voice.device].append(voice.weight)
    return {device: device_weight(own, settings) for device, own in weights.items()}


def device_weight(weights: Sequence[int], settings: Settings) -> int:
    strongest = max(weights)
    rest = (sum(weights) - strongest) * settings.same_device_weight // THOUSAND
    return min(strongest + rest, settings.device_cap * ONE // THOUSAND)


def net_weight(voices: Iterable[Voice], support: dict[bytes, int], against: dict[bytes, int]) -> int:
    """The weight for less the weight against, except that one device cannot bury another's memory."""
    net = sum(support.values()) - sum(against.values())
    if len(against) == 1 and any(voice.stands and voice.device not in against for voice in voices):
        return max(net, 0)
    return net


def curve(net: int) -> float:
    return math.copysign(CEILING * (1 - 0.5 ** (abs(net) / ONE)), net)


def base_score(tally: Tally) -> float:
    """The confidence before any decay."""
    return curve(tally.net) if tally.cap is None else min(curve(tally.net), tally.cap / THOUSAND)


class Decayed(NamedTuple):
    """A memory's confidence at some time, with the figures behind it."""

    # None for a kind that has no confidence, such as a decision. It is -1 for a hidden memory.
    confidence: float | None
    # The time since the newest weighted support, or 0 if the confidence does not decay.
    age_days: float
    half_life_days: int
    is_stale: bool


def half_life_days(view: MemoryView) -> int:
    return 14 if view.volatile else 90 if view.kind == "idea" else _HALF_LIFE_DAYS


def decayed(view: MemoryView, now_ms: int) -> Decayed:
    if view.is_hidden or view.kind not in BELIEF_KINDS:
        return Decayed(-1.0 if view.is_hidden else None, 0.0, half_life_days(view), False)
    decay = _decayed(view.belief, half_life_days(view), now_ms)
    return decay._replace(is_stale=False) if view.pinned else decay


def has_aged(view: MemoryView, now_ms: int) -> bool:
    """Whether a decision, which has no confidence to decay, has long had no support, good outcome or pin."""
    if view.kind != "decision" or view.pinned or not view.is_live:
        return False
    times = [*support_times(view.belief), *support_times(view.outcome or Tally())]
    latest_ms = max((time_ms for time_ms in times if time_ms <= now_ms + DAY_MS), default=view.created_ms)
    return now_ms - latest_ms >= DECISION_AGES_DAYS * DAY_MS


def outcome_score(decision: MemoryView, now_ms: int) -> float | None:
    return _decayed(decision.outcome, _HALF_LIFE_DAYS, now_ms).confidence if decision.outcome else None


def support_times(tally: Tally) -> list[int]:
    return [voice.time_ms for voice in tally.voices if voice.stance == "for" and voice.weight]


def _decayed(tally: Tally, half_life_days: int, now_ms: int) -> Decayed:
    base = base_score(tally)
    if base <= 0:
        return Decayed(base, 0.0, half_life_days, False)
    # A date from a clock that runs far ahead must not keep a memory fresh.
    times = [
        v.time_ms for v in tally.voices if v.stance == "for" and v.weight and v.time_ms <= now_ms + DAY_MS
    ]
    if not times:
        return Decayed(base, 0.0, half_life_days, True)
    age_days = max(now_ms - max(times), 0) / DAY_MS
    half_lives = age_days / half_life_days
    return Decayed(base * 0.5**half_lives, age_days, half_life_days, half_lives >= 2)
