"""`[[name]]` links between notes."""

import re

from hivenode.crdt.views.naming import casefolded

# Code is matched only to be passed over: shell and TOML use the same brackets.
_LINK = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|\[\[(?!\s)([^\[\]\n|#]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]", re.DOTALL
)


def links_in(text: str) -> list[str]:
    """The folded names that a text links to, once each, in order of appearance."""
    return (
        list(dict.fromkeys(casefolded(name) for name in _LINK.findall(text) if name)) if "[[" in text else []
    )
