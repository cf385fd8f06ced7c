"""Numbers, times and long texts as a person reads them."""

from datetime import datetime

_PREVIEW_CHARS = 240
# How much of a session's name a table shows.
SESSION_CHARS = 12


def number(value: float) -> str:
    return f"{round(value, 3) + 0:g}"


def age(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7_200 else f"{seconds / 3_600:.0f} h"


def local_time(iso: str) -> str:
    try:
        return datetime.fromisoformat(iso).astimezone().strftime("%Y-%m-%d %H:%M")
    except (OverflowError, ValueError):
        return iso


def preview(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _PREVIEW_CHARS else line[:_PREVIEW_CHARS] + "..."


def more(omitted: int) -> list[str]:
    return [f"and {omitted:,} more"] if omitted else []
