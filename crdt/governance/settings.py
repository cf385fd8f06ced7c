"""The hive's settings, which the owner changes with `set` acts.

Numbers are whole thousandths, so that every node sums weights exactly and no tie depends on rounding.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from hivenode.crdt.release import release_order

THOUSAND = 1_000
# How widely a proposal's evidence may be shown, narrowest first.
VISIBILITIES = ("restricted", "internal", "public")


class Settings(msgspec.Struct, frozen=True):
    """The settings in force. `SETTINGS` says what each means. Every number is in thousandths."""

    introspect_weight: int = 0
    same_device_weight: int = 500
    device_cap: int = 2_000
    principal_cap: int = 700
    replace_authority: str = "device"
    min_version: str = "0.0.0"
    presence_ttl_seconds: int = 300 * THOUSAND
    evidence_visibility: str = "internal"
    evidence_retention_days: int = 365 * THOUSAND
    review_teaching: str = "off"
    proposal_drafts: int = 5_000 * THOUSAND
    proposal_writes_per_hour: int = 2_000 * THOUSAND
    gate: str = "off"

    def affecting_every_view(self) -> tuple[int | str, ...]:
        """The settings that any view may depend on. When one changes, every subject is folded again."""
        return (
            self.introspect_weight,
            self.same_device_weight,
            self.device_cap,
            self.principal_cap,
            self.replace_authority,
        )


class Setting(NamedTuple):
    meaning: str
    # Reads the owner's text. For a bad one it raises ValueError, whose message says what is allowed.
    parse: Callable[[str], int | str]
    # The value that wins among concurrent acts. If none of them gives it, the greatest (seq, id) wins.
    strictest: str | None = None


def _number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if match := re.fullmatch(r"(?=.*[0-9])([0-9]{0,6})(?:\.([0-9]{0,3}))?", text):
            value = int(match[1] or 0) * THOUSAND + int((match[2] or "").ljust(3, "0"))
            if lowest * THOUSAND <= value <= highest * THOUSAND:
                return value
        raise ValueError(f"a number from {lowest} to {highest}, with at most three decimals")

    return parse


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,6}", text) or not 1 <= int(text) <= 100_000:
        raise ValueError("a whole number from 1 to 100000")
    return int(text) * THOUSAND


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(" or ".join(f"`{choice}`" for choice in choices))
        return text

    return parse


def _release(text: str) -> str:
    release_order(text)
    return text


SETTINGS = {
    "introspect_weight": Setting("the weight of what an agent only reasoned", _number(0, 1)),
    "same_device_weight": Setting("the share that each further agent on a device adds", _number(0, 1)),
    "device_cap": Setting("the most weight that one device can give", _number(1, 100)),
    "principal_cap": Setting("the most confidence that one principal can give", _number(0, 1)),
    "replace_authority": Setting(
        "whose support a correction withdraws", _one_of("device", "principal"), "device"
    ),
    "min_version": Setting("the oldest release that may govern", _release),
    "presence_ttl_seconds": Setting("how long a silent session counts as present", _number(1, 86_400)),
    "evidence_visibility": Setting("the widest that evidence may be", _one_of(*VISIBILITIES), "restricted"),
    "evidence_retention_days": Setting("the longest retention that evidence may declare", _number(0, 36_500)),
    "review_teaching": Setting(
        "whether what a person tells an agent waits for review", _one_of("off", "on"), "on"
    ),
    "proposal_drafts": Setting("the most undecided proposals from one device in one project", _count),
    "proposal_writes_per_hour": Setting("the same for proposals and evaluations in an hour", _count),
    "gate": Setting("whether greetings, bare questions and scraps are refused", _one_of("off", "on"), "on"),
}


def parse_setting(key: str, text: str) -> int | str | None:
    """A setting's value, or None if this release does not know the key or accept the text."""
    try:
        return SETTINGS[key].parse(text) if key in SETTINGS else None
    except ValueError:
        return None


def as_typed(settings: Settings) -> dict[str, str]:
    """Each setting as the owner would type it."""
    values = msgspec.structs.asdict(settings)
    return {
        key: value if isinstance(value, str) else f"{value / THOUSAND:g}" for key, value in values.items()
    }
