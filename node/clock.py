"""The node's clocks. Times are milliseconds inside the node, and ISO 8601 in requests and replies."""

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from hivenode.crdt.errors import HivenodeError

_EPOCH = datetime.fromtimestamp(0, UTC)
# This clock must count time spent asleep. Linux has CLOCK_BOOTTIME for that, and macOS's monotonic clock does
# so already.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_MILLISECOND = timedelta(milliseconds=1)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def steady_ms() -> int:
    """A clock for measuring ages. Setting the time does not move it, and it runs while the machine sleeps."""
    return time.clock_gettime_ns(_STEADY) // 1_000_000


def to_iso(time_ms: int) -> str:
    minute, within_ms = divmod(time_ms, 60_000)
    return f"{_minute(minute)}:{within_ms // 1_000:02}.{within_ms % 1_000:03}Z"


@lru_cache(maxsize=1_024)
def _minute(number: int) -> str:
    return (_EPOCH + timedelta(minutes=number)).isoformat()[:16]


def from_iso(text: str) -> int:
    """Parse an ISO 8601 time into milliseconds. A time without a zone is this machine's local time."""
    try:
        return (datetime.fromisoformat(text.strip().upper()).astimezone(UTC) - _EPOCH) // _MILLISECOND
    except (ValueError, OverflowError):
        raise HivenodeError(
            "invalid",
            f"{text[:60]!r} is not an ISO 8601 time from the years 2 to 9998; "
            "write it like 2026-03-01 or 2026-03-01T14:30:00Z",
        ) from None
