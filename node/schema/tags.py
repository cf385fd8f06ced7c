"""Tags, however people type a list of them."""

import re
from collections.abc import Iterable

from hivenode.crdt.views.naming import casefolded
from hivenode.node.schema.exchange import BATCH_PREFIX

# Commas and semicolons in several scripts, a line break, or the space before a further hashtag.
_SEPARATOR = re.compile(r"[,;\n\uff0c\uff1b\u3001\u060c]|\s+(?=#[^\W\d])")
# Brackets or quotes round the whole of a text, with no more of them inside.
_ENCLOSED = re.compile(r"""\[([^\[\]]*)\]|"([^"]*)"|'([^']*)'""")


def split_tags(typed: Iterable[str]) -> list[str]:
    """`db, ci`, `db;ci`, `#db #ci` and `["db", "ci"]` are each two tags, and `code review` is one."""
    return list(dict.fromkeys(tag for text in typed for tag in _split(text.strip())))


def _split(text: str) -> list[str]:
    # An import's batch is named after its file, whose name may hold anything.
    if text.startswith(BATCH_PREFIX):
        return [text]
    return [tag for part in _SEPARATOR.split(_bare(text)) if (tag := _bare(part.strip()))]


def _bare(text: str) -> str:
    enclosed = _ENCLOSED.fullmatch(text)
    return "".join(enclosed.groups("")).strip() if enclosed else text


def comparable_tags(tags: Iterable[str]) -> set[str]:
    """What a filter and a memory's tags are compared by.

    A stored tag is split too, because 0.1.0 stored a whole list as one tag. Letter case and a leading `#` do
    not matter.
    """
    return {casefolded(tag.removeprefix("#") or tag) for text in tags for tag in split_tags([text]) or [text]}
