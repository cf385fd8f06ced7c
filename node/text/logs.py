"""Tells a program's output from what a person typed, and finds the lines of it that say what went wrong.

The hook uses this too, so it imports nothing but `re`.
"""

import re

# Only the start of a line is looked at, so a megabyte on one line costs no more than a short one.
_LINE_CHARS = 400
_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_NUMBER = re.compile(r"\d+")
_TROUBLE = re.compile(
    r"error|exception|fail|fatal|panic|denied|refused|timed? ?out|cannot|can't|could ?n[o']t|unable|invalid"
    r"|not found|no such|missing|unexpected|violat|abort|killed|segfault|fault\b|deadlock|exceed|mismatch"
    r"|rejected|forbidden|unauthori|undefined|unresolved|conflict|expired|too many|out of memory|\berr\b"
    r"|\bcrit|(?-i:\bE[A-Z]{4,}\b|^E  )",
    re.IGNORECASE,
)
# A stack frame, a passing test or a runner's summary may have such a word, and says nothing of the cause.
_FILLER = re.compile(
    r"""\s*(?:at\ \S+(?:\ \(.*\)|\(.*\)|:\d+)|File\ ".*",\ line\ \d|\#\d+\ |\d+:\ +\S+$|raise\ |except\b
    |(?:ok|PASS(?:ED)?|DEBUG|TRACE)\b|Traceback\ \(|Exit\ code\ \d+$|[=_-]{3,}|.*\ PASSED\b
    |.*\b(?:0|no)\ (?:errors?|fail\w*)\b)""",
    re.VERBOSE,
)
_OUTPUT_START = re.compile(
    r"\s{2}|\t|[\[{<$>|+*#=-]\S?[^A-Za-z]|\[|\d{2}[:/-]\d|\d{4}-\d|[A-Z]{4,}\b|Traceback"
    r"|[\w.$/\\:-]+(?:\[\w+\])?:(?:\d|\s+\S)"
)
# People write lists too, and begin a line with a label or a word in capitals.
_BULLET = re.compile(r"^ {0,4}(?:[-*]|\d{1,2}[.)]) (?=[A-Za-z'`])")
_TYPED_START = re.compile(
    rf"{_BULLET.pattern}|(?i:remember|important|never|always|please|fyi|btw|todo|goal|task|context|also|don't)\b|Note:"
)
_LEAST_PLAIN_WORDS = 0.6


def lines_of(text: str) -> list[str]:
    """A text's lines that are not blank, without a terminal's colours."""
    return [line.rstrip() for line in _COLOUR.sub("", text).splitlines() if line.strip()]


def is_output(line: str) -> bool:
    """Whether a line looks like code or a program's output."""
    words = _BULLET.sub("", line[:_LINE_CHARS]).split()
    plain = sum(word.strip(".,?!;:\"'()").replace("'", "").isalpha() for word in words)
    starts_like_output = bool(_OUTPUT_START.match(line)) and not _TYPED_START.match(line)
    return line.isascii() and (starts_like_output or plain < _LEAST_PLAIN_WORDS * len(words))


def reports_trouble(text: str) -> bool:
    return bool(_TROUBLE.search(text))


def error_lines(lines: list[str], most: int) -> list[str]:
    """The lines that report trouble, each once. If there are too many, the first and the last are kept."""
    found: dict[str, str] = {}
    for line in lines:
        line = line[:_LINE_CHARS]
        if reports_trouble(line) and not _FILLER.match(line):
            found.setdefault(_NUMBER.sub("0", line), line.strip())
    distinct = list(found.values())
    return distinct if len(distinct) <= most else distinct[: most // 2] + distinct[most // 2 - most :]


def condensed(text: str, room: int) -> str:
    """A text in at most `room` characters: its start, the errors from its middle, and its end."""
    if len(text) <= room:
        return text
    edge = room // 3
    # Of a huge middle, the first and last parts are read.
    middle = text[edge:-edge]
    middle = middle if len(middle) <= 20 * room else f"{middle[: 10 * room]}\n{middle[-10 * room :]}"
    errors = "\n".join(error_lines(lines_of(middle), edge // _LINE_CHARS))[: edge - 2]
    return f"{text[:edge]}\n{errors}\n{text[-edge:]}"
