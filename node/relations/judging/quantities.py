"""Numbers in one spelling, so that "ten minutes", "10 min" and "600s" are equal, and "10 MB" is not."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 20 + 10 * at for at, word in enumerate(_TENS.split())}
    | {"single": 1, "twice": 2, "dozen": 12, "hundred": 100, "thousand": 1_000, "million": 10**6}
)
_MULTIPLIERS = {
    "dozen": 12,
    "hundred": 100,
    "k": 1_000,
    "thousand": 1_000,
    "million": 10**6,
    "billion": 10**9,
}
_DAY = 86_400
_UNITS = {
    spelling: (unit, factor)
    for unit, factor, spellings in (
        ("s", 0.001, "ms millisecond milliseconds"),
        ("s", 1, "s sec secs second seconds"),
        ("s", 60, "min mins minute minutes"),
        ("s", 3_600, "h hr hrs hour hours"),
        ("s", _DAY, "d day days night"),
        ("s", 7 * _DAY, "week weeks"),
        ("s", 14 * _DAY, "fortnight"),
        ("month", 1, "month months"),
        ("month", 3, "quarter quarters"),
        ("month", 12, "year years"),
        ("byte", 1, "byte bytes"),
        ("byte", 2**10, "kb kib kilobyte kilobytes"),
        ("byte", 2**20, "mb mib mi megabyte megabytes"),
        ("byte", 2**30, "gb gib gi gigabyte gigabytes"),
        ("byte", 2**40, "tb tib terabyte terabytes"),
        ("%", 1, "% percent"),
        ("m", 1, "m metre metres meter meters"),
        ("", 1, "x"),
        ("px", 1, "px pixel pixels"),
        ("$", 1, "$ usd dollar dollars"),
        ("€", 1, "€ eur euro euros"),
        ("£", 1, "£ gbp pound pounds"),
        ("am", 1, "am"),
        ("pm", 1, "pm"),
    )
    for spelling in spellings.split()
}
_PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "monthly": "month"}
_PERIODS |= {"quarterly": "quarter", "yearly": "year", "annually": "year", "fortnightly": "fortnight"}
_PHRASES = {
    tuple(phrase.split()): quantity
    for phrase, quantity in {
        "half an hour": ("30", "min"),
        "half a minute": ("30", "s"),
        "half a second": ("500", "ms"),
        "half a year": ("6", "month"),
        "half a million": ("500000", ""),
        "a quarter of an hour": ("15", "min"),
        "a minute and a half": ("90", "s"),
        "an hour and a half": ("90", "min"),
        "every other week": ("2", "week"),
        "half-hour": ("30", "min"),
        "midnight": ("0:00", ""),
        "noon": ("12:00", ""),
    }.items()
}
_EACH = ("a", "an", "per", "every", "each")
# No other word of letters alone starts a quantity.
_OPENERS = frozenset([*_NUMBER_WORDS, *_PERIODS, *_EACH, *(phrase[0] for phrase in _PHRASES)])
_FIGURE = re.compile(r"([$€£]?)v?(-?\d{1,30}(?:[,_]\d{3})*(?:[.:]\d{1,30})*)(?:-?([a-z]{1,12}))?")


class Quantity(NamedTuple):
    written: str
    """The number before any unit is applied."""
    amount: str
    unit: str
    is_implied: bool = False
    """Whether it comes from words such as "weekly" or "one", which are often not meant as a count."""

    def equals(self, other: "Quantity") -> bool:
        if self.unit and other.unit:
            return (self.amount, self.unit) == (other.amount, other.unit)
        is_period = any(each.is_implied and each.unit for each in (self, other))
        return self.written == other.written and not is_period


def quantity_at(tokens: Sequence[str], at: int) -> tuple[Quantity, int] | None:
    """The quantity that starts at one of a text's lower-case tokens, and how many tokens it takes."""
    token = tokens[at]
    if token not in _OPENERS and (token.isalpha() or (len(token) == 1 and not token.isdigit())):
        return None
    following = [*tokens[at + 1 : at + 4], "", "", ""]
    for phrase, (digits, suffix) in _PHRASES.items():
        if token == phrase[0] and tuple(tokens[at : at + len(phrase)]) == phrase:
            return _measured(digits, suffix, is_implied=False), len(phrase)
    if token in _PERIODS:
        return _measured("1", _PERIODS[token], is_implied=True), 1
    if token in _EACH and len(following[0]) > 2:
        is_period = _UNITS.get(following[0], ("",))[0] in ("s", "month") and following[0][-1] != "s"
        return (_measured("1", following[0], is_implied=True), 2) if is_period else None

    if figure := _FIGURE.fullmatch(token):
        digits, suffix = re.sub("[,_]", "", figure[2]), figure[3] or figure[1]
        # Engineers write "5m" for minutes, and "5 m" for metres.
        suffix = "min" if suffix == "m" else suffix
    else:
        first, _, suffix = token.partition("-")
        if first not in _NUMBER_WORDS:
            return None
        value = _NUMBER_WORDS[first]
        if suffix and suffix not in _NUMBER_WORDS and suffix not in _UNITS:
            # This is a word such as "two-factor", and no quantity.
            return None
        if suffix in _NUMBER_WORDS:
            value, suffix = value + _NUMBER_WORDS[suffix], ""
        digits = str(value)

    taken = 1
    if not suffix and following[0] in _MULTIPLIERS:
        suffix, taken = following.pop(0), 2
    if suffix in _MULTIPLIERS and _is_decimal(digits):
        digits, suffix = f"{float(digits) * _MULTIPLIERS[suffix]:.15g}", ""
    if not suffix and following[0] in _UNITS:
        suffix, taken = following[0], taken + 1
    return _measured(
        digits, suffix, is_implied=token in ("one", "single", "zero", "twice") and not suffix
    ), taken


def _is_decimal(digits: str) -> bool:
    return ":" not in digits and digits.count(".") < 2


def _measured(digits: str, suffix: str, *, is_implied: bool) -> Quantity:
    # Digits stay as they are written unless they have a unit, because version 3.10 is not version 3.1.
    if suffix in ("am", "pm") and digits.isdigit():
        digits, suffix = f"{int(digits) % 12 + 12 * (suffix == 'pm')}:00", ""
    if ":" in digits:
        digits = digits.removeprefix("0") if digits.index(":") > 1 else digits
    if suffix in _UNITS and _is_decimal(digits):
        unit, factor = _UNITS[suffix]
        return Quantity(digits, f"{float(digits) * factor:.15g}", unit, is_implied)
    return Quantity(digits, digits, suffix.removesuffix("s"), is_implied)
