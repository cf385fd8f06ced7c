"""Finds the devices and agents that a request names as the ones to do it.

Devices have names such as `desk`, `server` and `work`, which are also words. So a name counts only where the
sentence sends work to it, as "on the desk" and "laptop: ..." do, and "the help desk form" does not.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.authority import Authority
from hivenode.node import limits

_ARTICLE = r"(?:(?:the|my|our|your)\s+)?"
_SENDS = (
    r"(?:on|at|from|using|use|via|ask|have|tell|get|let|(?:send|give|hand|assign|route|pass) (?:it|this) to)"
)
_REFUSES = (
    r"(?:\b(?:not|never|except|anywhere but|anyone but|other than|avoid|without|off|instead of|rather than)"
    r"|\b(?:don[’']?t|do not|never|can[’']?t|cannot)(?: \w+){0,3}?)"
    r"(?:\s+(?:on|at|from|using|use|to))?\s+"
)
# After one of these the name describes something else, as in "on laptop screens".
_DESCRIBED = """
    screens? displays? monitors? users? sides? modes? sizes? sized layouts? views? pages? branch(?:es)?
    browsers? versions? apps? widths? resolutions? devices forms? items? orders? tickets? steps? scripts?
    errors? failures? start(?:up)? responses? code tables? tabs? buttons? menus? teams? settings?
"""
_IS_TAKEN = r"(?: alone\b|(?: is|[’']s) (?:busy|in use|off limits|tied up|taken)\b)"
_CLOSE = r"[\"'`’”)]?"


class Named(NamedTuple):
    wanted: list[str]
    refused: list[str]


def named_in(text: str, names: Iterable[str]) -> Named:
    """Which of the names the text sends the work to, and which it rules out."""
    text, found = text[: limits.DISPATCH_CHARS].casefold(), Named([], [])
    for name in sorted(set(names), key=lambda each: (-len(each), each)):
        parts = re.findall(r"[^\W_]+", name.casefold())
        if not (parts and parts[0] in text):
            continue
        joined = "[-_. ’']?".join(map(re.escape, parts))
        spelt = rf"[\"'`‘“]?(?<![^\W_])(?<![-/.]){joined}(?![^\W_]|[-_/.]\w)"
        alone = rf"{spelt}(?!\s+(?:{'|'.join(_DESCRIBED.split())})\b)"
        if re.search(rf"{_REFUSES}{_ARTICLE}{alone}|{spelt}{_IS_TAKEN}", text):
            found.refused.append(name)
        elif re.search(_sending_to(spelt, alone, is_a_word=name.isalpha()), text):
            found.wanted.append(name)
        else:
            continue
        # The device `build` is not named by a mention of `build server`.
        text = re.sub(spelt, "that", text)
    return found


def _sending_to(spelt: str, alone: str, *, is_a_word: bool) -> str:
    ways = [
        rf"\b{_SENDS}\s+{_ARTICLE}{alone}",
        rf"\b(?:on|use) \S+ or (?:on )?{_ARTICLE}{alone}",
        rf"(?<!\w)@{spelt}",
        rf"^\W*(?:hey |for )?{spelt}{_CLOSE}\s*(?:[:,\]]|- )",
        rf"{spelt}{_CLOSE}\s+(?:only|should|needs? to|must|machine|agent)\b",
        rf"{spelt}[’']s\b",
        rf"\({spelt}\)",
    ]
    # A name such as `gpu-box` means the device wherever it stands, unless something is sent there.
    return "|".join(ways if is_a_word else [*ways, rf"(?<!\bto )(?<!\bto the ){spelt}"])


def members_by_name(authority: Authority) -> dict[str, list[bytes]]:
    """The seats of the present members. Two may have one name."""
    seats: dict[str, list[bytes]] = {}
    for key, device in authority.devices.items():
        if authority.is_member(key):
            seats.setdefault(device.name, []).append(authority.seat(key).device)
    return seats


def find_device(authority: Authority, typed: str) -> list[bytes]:
    """The seats of the members that have this name, or whose id starts so."""
    members, wanted = members_by_name(authority), typed.strip().casefold()
    seats = [seat for name, own in members.items() if name.casefold() == wanted for seat in own]
    keys = filter(authority.is_member, authority.devices) if len(wanted) >= 6 else ()
    if seats := seats or [authority.seat(key).device for key in keys if key.hex().startswith(wanted)]:
        return seats
    names = ", ".join(sorted(members)[:20])
    raise HivenodeError("not_found", f"this hive has no device called {typed.strip()}; it has {names}")
