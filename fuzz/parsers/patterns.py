"""Texts that are made from the product's own regular expressions, which are most of its parsers' grammar.

A new or changed pattern is thus fuzzed without anyone writing examples for it.
"""

import ast
import re
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from random import Random
from re import _compiler, _parser
from typing import NamedTuple

from tests.harness import CHECKOUT

# A class of characters is spelled with those of these that it has.
_ALPHABET = " a\n1A-._/:=#*`\"'[({<>})],;|\\@$%&+!?~^\téİ٣数\u0301\0"
_LONG_REPEAT = 100


class Repetition(NamedTuple):
    """A long text: an opening, one piece over and over, and an ending that spoils the match."""

    opening: str
    piece: str
    ending: str = "\x01"
    # Many readers bound a pattern's cost by cutting each line short. Then it matters what many lines cost.
    line_chars: int | None = None

    def text(self, chars):
        count = ((self.line_chars or chars) - len(self.opening) - len(self.ending)) // len(self.piece)
        line = self.opening + self.piece * count + self.ending
        return f"{line}\n" * (chars // (len(line) + 1)) if self.line_chars else line


@cache
def patterns_in(*globs):
    """The parsed patterns of some source files: compiled, kept as text, or written in a call."""
    found = {}
    files = sorted(file for glob in globs for file in CHECKOUT.glob(f"{glob}.py"))
    assert files, globs
    for file in files:
        name = ".".join(file.relative_to(CHECKOUT).with_suffix("").parts).removesuffix(".__init__")
        values = [value for key, value in vars(import_module(f"hivenode.{name}")).items() if key[:2] != "__"]
        for call in ast.walk(ast.parse(file.read_text())):
            if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("re.") and call.args:
                values.append(getattr(call.args[0], "value", None))
        found |= dict.fromkeys(_sources_in(values))
    parsed = []
    for source, flags in found:
        with suppress(re.error), warnings.catch_warnings(action="ignore"):
            parsed.append(_parser.parse(source, flags))
    return parsed


def _sources_in(value):
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        yield value.pattern, value.flags
    elif isinstance(value, str) and re.search(r"\\[sSwWdbn]|[\])][*+{]", value):
        yield value, 0
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _sources_in(each)


_members = {}


def _members_of(part):
    if (key := repr(part)) not in _members:
        state = _parser.State()
        state.flags = re.UNICODE
        one = _compiler.compile(_parser.SubPattern(state, [part]))
        _members[key] = one.findall(_ALPHABET) or [
            chr(value if isinstance(value, int) else value[0]) for _, value in part[1]
        ]
    return _members[key]


def spelled(pattern, random):
    """A text that the pattern matches, unless what it looks ahead or behind for forbids that."""
    text = ""
    for part in pattern:
        match part[0].name, part[1]:
            case "LITERAL", code:
                text += chr(code)
            case (("IN" | "ANY" | "NOT_LITERAL"), _):
                members = _members_of(part)
                text += random.choice(members[: random.choice([1, 2, 4, 99])])
            case "BRANCH", (_, branches):
                text += spelled(random.choice(branches), random)
            case ("SUBPATTERN", (*_, inner)) | ("ATOMIC_GROUP", inner):
                text += spelled(inner, random)
            case (("MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT"), (least, most, inner)):
                count = min(least + random.choice([0, 0, 1, 1, 4]), most)
                text += "".join(spelled(inner, random) for _ in range(count))
    return text


def _repetitions_in(pattern, before, random):
    for at, part in enumerate(pattern):
        inner, is_long = [], False
        match part[0].name, part[1]:
            case "BRANCH", (_, branches):
                inner = branches
            case ("SUBPATTERN" | "ASSERT" | "ASSERT_NOT", (*_, group)) | ("ATOMIC_GROUP", group):
                inner = [group]
            case (("MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT"), (_, most, group)):
                inner, is_long = [group], most >= _LONG_REPEAT
        opening = before + spelled(pattern[:at], random) if inner else ""
        for each in inner:
            yield from _repetitions_in(each, opening, random)
        if is_long and (piece := spelled(inner[0], random)):
            # The match goes a long way and fails, either once or from each of many starts.
            yield from (Repetition(opening, piece), Repetition("", opening + piece))
            yield Repetition("a ", piece, "a")


@cache
def repetitions_for(globs, seed):
    """Long texts that would make the patterns of some source files backtrack, if any can."""
    patterns, random = patterns_in(*globs), Random(seed)
    found = [each for pattern in patterns for each in _repetitions_in(pattern, "", random)]
    whole = [Repetition("", text) for pattern in patterns if (text := spelled(pattern, random))]
    in_lines = [each._replace(line_chars=290) for each in found]
    return list(dict.fromkeys([*found, *whole, *in_lines]))
