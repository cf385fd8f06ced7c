"""This release's number, and how releases compare."""

import re

VERSION = "0.2.0"


def release_order(version: str) -> tuple[int, ...]:
    """Turn `1.2.3` into something that sorts, or raise ValueError."""
    if not re.fullmatch(r"[0-9]{1,6}\.[0-9]{1,6}\.[0-9]{1,6}", version):
        raise ValueError("a release number such as 0.1.0")
    return tuple(int(part) for part in version.split("."))
