"""Periods of time as people write them: "2026-03-01", "3 March", "March 2026", "last month", "two weeks ago".

Days begin at this machine's local midnight, and weeks on Monday.
"""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_COUNTS = "a one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?\b", r"(?:19|20)\d\d\b"
_COUNT, _UNIT = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)})", "(?:day|week|month|year)"
# These say by themselves that they are a time.
RELATIVE = (
    rf"yesterday|today|(?:last|this) (?:{_UNIT}|{'|'.join(_WEEKDAYS)})|{_COUNT} {_UNIT}s? ago"
    rf"|(?:the )?(?:last|past) (?:{_COUNT} {_UNIT}s|{_UNIT})"
)
_INSTANT = r"(?:19|20)\d\d-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?:z|[+-]\d\d:?\d\d)?"
ABSOLUTE = (
    rf"{_INSTANT}|{_YEAR}(?:[-/.]\d{{1,2}}){{1,2}}|\d{{1,2}}[-/.]\d{{1,2}}[-/.]{_YEAR}"
    rf"|(?:the )?{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?|{_MONTH}(?: {_DAY})?(?:,? {_YEAR})?|{_YEAR}"
)


class Period(NamedTuple):
    start_ms: int
    # The first instant after it.
    end_ms: int


def read_period(written: str, now_ms: int) -> Period:
    """Raises ValueError, with the cause, if the text is no date or could be either of two."""
    text, now = " ".join(written.lower().split()), datetime.fromtimestamp(now_ms / 1_000)
    if re.fullmatch(_INSTANT, text):
        instant_ms = round(datetime.fromisoformat(text.upper()).timestamp() * 1_000)
        return Period(instant_ms, instant_ms + 1)
    if re.fullmatch(RELATIVE, text):
        start, end = _relative(text.split(), now)
    elif re.fullmatch(ABSOLUTE, text):
        start, end = _absolute(text, now)
    else:
        raise ValueError("it is not a date")
    return Period(int(start.timestamp() * 1_000), int(end.timestamp() * 1_000))


def _unit_around(moment: datetime, unit: str, shift: int = 0) -> tuple[datetime, datetime]:
    """The day, week, month or year that has a moment in it, or one that is `shift` later."""
    day = datetime(moment.year, moment.month, moment.day)
    if unit in ("day", "week"):
        length = timedelta(days=7 if unit == "week" else 1)
        start = day - timedelta(days=day.weekday() * (unit == "week")) + shift * length
        return start, start + length
    months = 12 if unit == "year" else 1
    first = 12 * day.year + (day.month - 1) * (unit == "month") + shift * months
    start, end = (datetime(month // 12, month % 12 + 1, 1) for month in (first, first + months))
    return start, end


def _relative(words: list[str], now: datetime) -> tuple[datetime, datetime]:
    if words[0] in ("today", "yesterday"):
        return _unit_around(now, "day", -(words[0] == "yesterday"))
    if words[-1] in _WEEKDAYS:
        return _unit_around(
            now, "day", -((now.weekday() - _WEEKDAYS.index(words[-1])) % 7 or 7 * (words[0] == "last"))
        )
    counts = (
        int(word) if word.isdigit() else max(_COUNTS.index(word), 1)
        for word in words
        if re.fullmatch(_COUNT, word)
    )
    count, unit = next(counts, 1), words[-2 if words[-1] == "ago" else -1].removesuffix("s")
    if words[-1] == "ago" or (len(words) == 2 and words[0] != "past"):
        return _unit_around(now, unit, -count * (words[0] != "this"))
    days = {"day": 1, "week": 7, "month": 31, "year": 366}[unit]
    return now - timedelta(days=count * days), _unit_around(now, "day")[1]


def _absolute(text: str, now: datetime) -> tuple[datetime, datetime]:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    year, small = next((n for n in numbers if n > 999), None), [n for n in numbers if n <= 999]
    if name := re.search(_MONTH, text):
        small.insert(0, _MONTHS.index(name[0][:3]) + 1)
    elif len(small) == 2 and numbers[0] != year:
        if max(small) <= 12 and small[0] != small[1] and "." not in text:
            raise ValueError("its day and month could be either way round")
        small = small[::-1] if small[0] > 12 or "." in text else small
    start = datetime(year or now.year, *[*small, 1, 1][:2])  # type: ignore[arg-type]
    if year is None and start > now:
        start = start.replace(year=start.year - 1)
    return _unit_around(start, ("year", "month", "day")[len(small)])
