"""The names that callers give for themselves and their work, as this device may keep them."""

from functools import lru_cache

from hivenode.crdt import limits
from hivenode.node.access.redaction import Redactor


@lru_cache(maxsize=4 * limits.SESSIONS)
def clean_name(typed: str, most_chars: int = limits.NAME_CHARS) -> str:
    """A name as an entry would have it.

    Names are saved, and offers sign them, so they must hold no secret.
    """
    return Redactor().clean(typed).strip()[:most_chars] or typed[:1]


def clean_project(typed: str | None) -> str | None:
    return typed and clean_name(typed, limits.PROJECT_CHARS)


def clean_branch(typed: str | None) -> str | None:
    return typed and clean_name(typed, limits.PATH_CHARS)
