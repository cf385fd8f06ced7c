"""Reads a prompt for what it is about."""

import re
from typing import NamedTuple

from hivenode.node import limits
from hivenode.node.text.analyser import has_only_stop_words, stem, terms
from hivenode.node.text.english import FRAME_WORDS
from hivenode.node.text.logs import condensed, error_lines, is_output, lines_of

_STEERING_WORDS = """
    ok okay k yes yeah yep yup no nope nah sure fine good great nice cool perfect awesome lgtm thanks thank
    thx cheers sorry hi hello hey hmm hm oh ah um well right wrong correct please pls continue proceed carry
    keep going ahead stop wait hang hold sec again try undo redo let lets look see sound seem maybe actually
    now one other both same rest first second third last next option idea bit more less done here back put
    off out up down like mean meant anyway though too very quite pretty won isn didn doesn gonna
    ja nein danke bitte weiter oui non merci si gracias vale да нет спасибо
"""
# These terms say nothing of a prompt's subject.
IDLE_TERMS = frozenset({*map(stem, FRAME_WORDS), *terms(_STEERING_WORDS)})
# Clients add such elements to what the user typed.
_MARKUP = re.compile(r"</?[a-z][a-z_-]{2,40}>|\[(?:Image|Pasted text) #\d+[^\]\n]{0,30}\]")
_SENTENCE_END = re.compile(r"(?<=[.?!\u3002\uff1f])\s+|\n")
# Turns of phrase that show what sort of request it is. General questions and chores seldom need a memory.
_CUES = {
    name: re.compile(pattern, re.IGNORECASE)
    for name, pattern in {
        "about us": r"\b(?:we|our|us)\b",
        "about me": r"\bmy\b",
        "asks how things are": r"\b(?:why|how do (?:i|we)|where|can (?:i|we)|should)\b",
        "general question": r"^(?:explain|what's (?:the|an?)|what is|what does|how does|is a|when would)\b"
        r"|difference between|\bvs\b|\bin (?:python|go|c|rust|java\w*|haskell|typescript)\b",
        "chore": r"\b(?:rename|typos?|spelling|readme|comments?|docstrings?|gitignore|copyright|reformat"
        r"|wording|translate|count|how many lines|sort the)\b",
    }.items()
}
_ERROR_LINES = 4
# Output of up to this many characters is read whole.
_SHORT_OUTPUT_CHARS = 400
# Of more prose than this, the start and the end are read, since that is where people put their request.
_PROSE_CHARS = 1_600
# The model's time grows with a text's length. It reads at most two passages of this many characters.
_PASSAGE_CHARS = 420


class Prompt(NamedTuple):
    # What was typed, and the telling lines of what was pasted.
    text: str
    # The parts of it whose meaning is compared with memories. The first stands for the whole.
    passages: list[str]
    # The lines of pasted output that were kept.
    output: list[str]
    cues: dict[str, bool]


def read_prompt(prompt: str) -> Prompt | None:
    """What a prompt is about, or None if it only steers, as "ok, continue" does."""
    typed, pasted = typed_and_pasted(_MARKUP.sub(" ", condensed(prompt, limits.QUERY_CHARS)))
    output = "\n".join(pasted)
    if len(output) > _SHORT_OUTPUT_CHARS:
        output = "\n".join(error_lines(pasted, _ERROR_LINES)) or _ends_of(output, _SHORT_OUTPUT_CHARS)
    prose = _ends_of("\n".join(typed), _PROSE_CHARS)
    text = f"{prose}\n{output}".strip()
    if not has_a_subject(text):
        return None
    if len(text) <= _PASSAGE_CHARS:
        passages = [text]
    elif output and has_a_subject(prose):
        passages = [_ends_of(output, _PASSAGE_CHARS), _ends_of(prose, _PASSAGE_CHARS)]
    else:
        # A closing question is the request, and what comes before it would only blur its meaning.
        last = _SENTENCE_END.split(text)[-1]
        start = max(len(text) - _PASSAGE_CHARS, _PASSAGE_CHARS // 2)
        is_a_request = last.endswith("?") and len(last) <= _PASSAGE_CHARS and has_a_subject(last)
        passages = [text[:_PASSAGE_CHARS], last if is_a_request else text[start:]]
    if len(passages) == 1 and len(sentences := _SENTENCE_END.split(text)) > 2:
        passages += filter(has_a_subject, [" ".join(sentences[-2:])])
    cues = {name: bool(cue.search(prose)) for name, cue in _CUES.items()}
    return Prompt(text, passages, output.splitlines(), cues)


def typed_and_pasted(prompt: str) -> tuple[list[str], list[str]]:
    lines = lines_of(prompt)
    if len(lines) == 1:
        return lines, []
    typed: list[str] = []
    pasted: list[str] = []
    is_fenced = False
    for line in lines:
        if line.lstrip().startswith("```"):
            is_fenced = not is_fenced
        else:
            (pasted if is_fenced or is_output(line) else typed).append(line.strip())
    return typed, pasted


def has_a_subject(text: str) -> bool:
    found = () if has_only_stop_words(text) else terms(text, is_query=True)
    return any(
        term not in IDLE_TERMS and (len(term) > 1 or term.isalpha() > term.isascii()) for term in found
    )


def _ends_of(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]} {text[-room // 2 :]}"
