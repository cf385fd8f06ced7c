"""Tells a decision or a task that names nothing from one that is merely short.

A text is vague if every word of it is on a list of words that could be said of anything. "Upgrade ruff" has
two words, and one of them is not on the list.
"""

import re

_WORD = re.compile(r"\w+")


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_EMPTY_WORDS = _words("""
    a an the it its this that these those some all we i and to of for on up with is are was now again fix
    fixed fixes fixing do did done made make change changed changes update updated updates tweak tweaked
    tweaks clean cleaned cleanup refactor refactored improve improved improvements resolved solved handled
    finished decide decided decision work works worked working stuff thing things something misc minor small
    various bug bugs issue issues problem code wip ok okay yes no tbd todo
""")
# What a vague task tells someone to do, or has in place of that.
_EMPTY_ORDERS = _words("""
    fix fixes do make change update tweak clean cleanup tidy refactor improve improvements resolve solve
    handle finish complete continue look check investigate debug deal sort figure follow followup revisit
    think take care get try see work redo implement circle come keep todo tbd fixme wip misc stuff things
    something later wrap
""")
_EMPTY_IN_TASKS = (
    _EMPTY_WORDS
    | _EMPTY_ORDERS
    | _words("""
    into at about out over back in if as so or be can could should must need needs have has you me us them
    someone somebody please pls asap soon sometime eventually maybe probably today tomorrow just also really
    properly better other rest remaining everything anything whatever one more few little bit here there
    above earlier before from same usual what why how when s t don forget let going wrong broken problems
    discussed mentioned talked said possible off double chance
""")
)
_SHOUTED = frozenset(["TODO", "TBD", "FIXME", "WIP", "ASAP", "OK", "I"])


def is_vague_decision(text: str) -> bool:
    return _EMPTY_WORDS.issuperset(_WORD.findall(text.casefold()))


def is_vague_task(text: str) -> bool:
    """Programs add terse tasks and claim them at once, so anything that may be a name lets a task through."""
    words = _WORD.findall(text)
    if not words:
        return not text.strip(" .?!-\u2026")
    lowered = {word.casefold() for word in words}
    if not lowered <= _EMPTY_IN_TASKS or lowered.isdisjoint(_EMPTY_ORDERS):
        return False
    is_code = re.search(r"[`/\\#@]|\w[.(]\w|\(\)", text)
    has_capitals = not text.isupper() and any(word.isupper() and word not in _SHOUTED for word in words[1:])
    return not (is_code or has_capitals)
