"""A file's text in two derived forms, both of which keep its lines.

`code` has the comments and the contents of strings removed, and shows the file's structure. `canonical` has
the layout removed, so that a formatter does not change it. These two have the same canonical form:

    total = price('net', rate)      total = (
                                        price("net", rate,)
                                    )

The words of comments and docstrings stay in it, though their wrapping does not. It is part of fingerprint
scheme 1, so it cannot change without a new scheme.
"""

import re
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from propcache import cached_property

from hivenode.node.anchors.code.languages import PYTHON, Language

# While the forms are made, strings and comments are written in hexadecimal, where no bracket, comma or space
# can be mistaken for code. Control characters mark their ends: 2 and 3 surround that text on each line, and 4
# and 5 surround a long string, which then behaves like a pair of brackets.
_MARKS = re.compile("[\x02-\x05]")
_HIDDEN = re.compile("\x02[0-9a-f]*\x03")
_NOTHING = "(?:\\s|\x02[0-9a-f]*\x03)*+"
_BRACKETS = re.compile("[()\\[\\]{}\x04\x05\n]")
_OPENERS = {")": "(", "]": "[", "}": "{", "\x05": "\x04"}
_TRAILING_COMMA = re.compile(f",(?={_NOTHING}[)\\]}}])")
_BEFORE_WRAPPING = re.compile(r"(?:(?<![=!<>])=|[=-]>|:|\b(?:return|if|elif|while|import|with|yield)) *$")
_WRAPPED_STRING = re.compile('(?<=, )\\(\\s*+f?"\x02[0-9a-f]*\x03"\\s*\\)')
_AFTER_WRAPPING = re.compile(" *(?:[:;,]|\x02|\n|\\Z)")
_BEFORE_CALL = re.compile(r"(?<!\breturn)(?<!\bin)(?<=[\w)\]])\(")
_LONGEST_TUPLE_CHARS = 2_000
_LONE_PARAMETER = re.compile(r"\((\w+)\)(?= *=>)")
_COMMENT_MARKS = re.compile(r"^\s*(?:#+|//+|--|/\*+|\*+(?!/))|\*+/$")


class Span(NamedTuple):
    """Lines counted from 0, of which `stop` is the first that is left out."""

    start: int
    stop: int


class Source:
    def __init__(self, text: str, language: Language) -> None:
        self.language = language
        self._text = _MARKS.sub(" ", text.removeprefix("\ufeff").replace("\r\n", "\n"))
        self.lines = self._text.removesuffix("\n").split("\n")

    @cached_property
    def code(self) -> list[str]:
        """Each line without its indentation. A line that holds only a comment is empty."""
        return [line.strip() for line in _HIDDEN.sub("", self._masked).split("\n")][: len(self.lines)]

    @cached_property
    def reach(self) -> list[int]:
        """For each line, the last line that its brackets, its long string or its backslash extend to."""
        reach = [number + line.endswith("\\") for number, line in enumerate(self.code)]
        for _, _, first, last in self._pairs:
            if last > reach[first]:
                reach[first] = last
        reach[-1] = len(reach) - 1
        return reach

    @cached_property
    def statements(self) -> list[bool]:
        """For each line, whether it holds code and begins outside all brackets."""
        begins, reached = [], -1
        for number, line in enumerate(self.code):
            begins.append(number > reached and bool(line))
            reached = max(reached, self.reach[number])
        return begins

    def indentation(self, number: int) -> int:
        line = self.lines[number]
        return len(line[: len(line) - len(line.lstrip())].expandtabs())

    @cached_property
    def canonical(self) -> list[str]:
        text = self._masked
        if self.language.is_restyled:
            text = self._without_wrapping()
        if self.language.semicolons_are_optional:
            text = _LONE_PARAMETER.sub(r"\1", text).replace(";", "")
        if self.language.string:
            text = _TRAILING_COMMA.sub("", text).replace("\\\n", "\n")
        text = text.replace("\x02", "").replace("\x03", "")
        lines = text.split("\n")[: len(self.lines)]
        if self.language.spaces_matter:
            return [" ".join([*line.split(), ""]) for line in lines]
        return ["".join(line.split()) for line in lines]

    @cached_property
    def offsets(self) -> list[int]:
        """Where each line starts in the joined canonical form, and then where that ends."""
        return [0, *accumulate(map(len, self.canonical))]

    def trimmed(self, span: Span) -> Span:
        """The same lines without any blank ones at either end."""
        start, stop = span
        while start < stop and not self.canonical[start]:
            start += 1
        while start < stop and not self.canonical[stop - 1]:
            stop -= 1
        return Span(start, stop)

    @cached_property
    def _masked(self) -> str:
        literals = _literals_of(self.language)
        return literals.sub(self._mask, self._text) if literals else self._text

    def _mask(self, match: re.Match[str]) -> str:
        text = match[0]
        if match.lastgroup == "comment":
            return "\n".join(_hidden_words(_COMMENT_MARKS.sub("", line)) for line in text.split("\n"))
        is_triple = text.startswith(('"""', "'''"))
        if is_triple or "\n" in text:
            lines = (text[3:-3] if is_triple else text).split("\n")
            return "\x04" + "\n".join(map(_hidden_words, lines)) + "\x05"
        if self.language.is_restyled and text[0] in "'\"":
            text = text[1:-1].replace("\\'", "'").replace('\\"', '"')
            if self._text.endswith("f", 0, match.start()):
                # A formatter swaps the quotes in the expressions of an f-string too.
                text = text.replace("'", '"')
        return f'"\x02{_hexadecimal(text)}\x03"'

    @cached_property
    def _pairs(self) -> list[tuple[int, int, int, int]]:
        """The two offsets and the two lines of each pair of brackets. One that has no partner is left out."""
        pairs: list[tuple[int, int, int, int]] = []
        opened: list[tuple[str, int, int]] = []
        line = 0
        for match in _BRACKETS.finditer(self._masked) if self.language.string else ():
            bracket = match[0]
            if bracket == "\n":
                line += 1
            elif bracket not in _OPENERS:
                opened.append((bracket, match.start(), line))
            else:
                # Braces give a file its structure, so a stray bracket inside them must not outlast them.
                while bracket == "}" and opened and opened[-1][0] != "{":
                    opened.pop()
                if opened and opened[-1][0] == _OPENERS[bracket]:
                    _, offset, first = opened.pop()
                    pairs.append((offset, match.start(), first, line))
        return pairs

    def _without_wrapping(self) -> str:
        """The masked text without parentheses that surround a whole value or a whole condition."""
        text = self._masked
        edits: dict[int, str] = {}
        for start, end, _, _ in self._pairs:
            if text[start] != "(":
                continue
            if (
                self.language is PYTHON
                and end - start < _LONGEST_TUPLE_CHARS
                and not _BEFORE_CALL.match(text, start)
            ):
                inside = _HIDDEN.sub("", text[start + 1 : end]).rstrip()
                if inside.endswith(",") and inside.count(",") == 1:
                    # This comma makes a tuple, so it must not be dropped as a trailing one.
                    edits[end] = "1)"
                    continue
            if end > start + 1 and _only_wraps(text, start, end):
                edits[start] = edits[end] = " "
                last = len(text[start:end].rstrip()) + start - 1
                if text[last] == ",":
                    edits[last] = " "
        pieces, done = [], 0
        for offset in sorted(edits):
            pieces += [text[done:offset], edits[offset]]
            done = offset + 1
        return "".join(pieces) + text[done:]


def _only_wraps(text: str, start: int, end: int) -> bool:
    if not _AFTER_WRAPPING.match(text, end + 1):
        return False
    if text.endswith("assert ", 0, start):
        # `assert (a, b)` is not the same as `assert a, b`.
        return text.startswith(",", end + 1) or text.startswith("\n", start + 1)
    return bool(
        _BEFORE_WRAPPING.search(text, max(0, start - 12), start) or _WRAPPED_STRING.match(text, start)
    )


@cache
def _literals_of(language: Language) -> re.Pattern[str] | None:
    forms = {"comment": language.comment, "long": language.long_string, "string": language.string}
    pattern = "|".join(f"(?P<{name}>{form})" for name, form in forms.items() if form)
    # Looking ahead for a first character makes the search quicker, and an escaped quote starts nothing.
    return re.compile(f"(?=[#/'\"`$r-])(?<!\\\\)(?:{pattern})") if pattern else None


def _hexadecimal(text: str) -> str:
    return text.encode(errors="surrogateescape").hex()


def _hidden_words(text: str) -> str:
    return f"\x02{_hexadecimal(''.join(text.split()))}\x03"
