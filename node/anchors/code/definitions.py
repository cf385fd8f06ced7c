"""Finds the definitions in a file, and the lines that each one has.

No language is parsed. A definition starts at a line that one of its language's rules matches. It goes on to
the end of its brackets, and through the lines that are indented further. So a file that does not compile
still has definitions.
"""

import re
from functools import cache
from typing import NamedTuple

from hivenode.crdt.anchors.anchor import SYMBOL_CHARS
from hivenode.node.anchors.code import limits
from hivenode.node.anchors.code.languages import PYTHON, RUBY, TOML, YAML, C, Language, Rule
from hivenode.node.anchors.code.source import Source, Span

# Deeper members are left out, which bounds the recursion.
_DEPTH = 16
_TYPEDEF_NAME = re.compile(r"\}\s*(\w+)\s*;$")


class Definition(NamedTuple):
    # It includes the names of its owners, as in `Client.send`.
    name: str
    # Overloads, and a property's getter and setter, are one definition in several places.
    spans: tuple[Span, ...]
    is_value: bool

    @property
    def span(self) -> Span:
        return Span(self.spans[0].start, self.spans[-1].stop)

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]


def definitions_in(source: Source) -> dict[str, Definition]:
    found: dict[str, Definition] = {}
    if source.language.rules:
        _scan(source, Span(0, len(source.lines)), "", 0, found)
    return found


def name_defined_by(line: str, language: Language) -> str | None:
    """The name that a line might define, judged without the rest of its file."""
    code = line.strip()[: limits.LINE_CHARS]
    for rule, pattern in _rules_of(language):
        if rule.kind != "scope" and (match := pattern.match(code)):
            return match.groupdict().get("name")
    return typedef[1] if language is C and (typedef := _TYPEDEF_NAME.match(code)) else None


@cache
def _rules_of(language: Language) -> list[tuple[Rule, re.Pattern[str]]]:
    return [(rule, re.compile(rule.pattern)) for rule in language.rules]


def _scan(source: Source, within: Span, owner: str, depth: int, found: dict[str, Definition]) -> None:
    language, rules = source.language, _rules_of(source.language)
    number, decorated_from = within.start, None
    while number < within.stop:
        code = source.code[number]
        if not code or (language is PYTHON and not source.statements[number]):
            number += 1
            continue
        started = _definition_at(source, rules, number, within.stop, is_member=depth > 0)
        # In C a decorator is told by its shape alone, which the first line of a type also has.
        if language.decorator and re.match(language.decorator, code) and not (language is C and started):
            decorated_from = number if decorated_from is None else decorated_from
            number = _end_of_brackets(source, number) + 1
            continue
        first, decorated_from = number if decorated_from is None else decorated_from, None
        if started is None:
            is_block = depth > 0 and code != "{" and not language.has_keys
            number = (_end_of_brackets(source, number) if is_block else number) + 1
            continue
        rule, own_name, stop = started
        name = ".".join(filter(None, [owner, own_name]))
        is_constructor = depth > 0 and not language.has_keys and own_name == owner.rpartition(".")[2]
        if own_name and rule.kind != "scope" and not is_constructor and len(name) <= SYMBOL_CHARS:
            earlier = found[name].spans if name in found else ()
            found[name] = Definition(name, (*earlier, Span(first, stop)), rule.kind == "value")
        if rule.kind in ("type", "scope") and depth < _DEPTH:
            _scan(source, Span(number + 1, stop), name, depth + 1, found)
        number = stop


def _definition_at(
    source: Source, rules: list[tuple[Rule, re.Pattern[str]]], number: int, limit: int, is_member: bool
) -> tuple[Rule, str, int] | None:
    """The rule that matches a line, the name that it defines, and the line after the definition."""
    # A key can be a string, whose contents `code` leaves out.
    line = source.lines[number].strip() if source.language.has_keys else source.code[number]
    for rule, pattern in rules:
        if not is_member and (
            rule.where == "member" or (rule.where == "outer" and source.indentation(number))
        ):
            continue
        if not (match := pattern.match(line, 0, limits.LINE_CHARS)):
            continue
        is_table = source.language is TOML and rule.kind == "type"
        stop = min(limit, _end_of_table(source, number) if is_table else _end_of_block(source, number))
        if rule.needs_body and not any("{" in code for code in source.code[number:stop]):
            continue
        parts = match.groupdict()
        if source.language is C and (typedef := _TYPEDEF_NAME.search(source.code[stop - 1])):
            parts["name"] = parts.get("name") or typedef[1]
        return rule, ".".join(filter(None, [parts.get("owner"), parts.get("name")])), stop
    return None


def _end_of_brackets(source: Source, number: int) -> int:
    reach = source.reach
    last = reach[number]
    while number < last:
        number += 1
        if reach[number] > last:
            last = reach[number]
    return last


def _end_of_block(source: Source, first: int) -> int:
    language, code = source.language, source.code
    indentation = source.indentation(first)
    is_item = code[first].startswith("- ")
    if language is YAML and is_item:
        indentation += 2
    last = _end_of_brackets(source, first)
    while language.indentation_matters or not code[last].endswith(";"):
        following = next((number for number in range(last + 1, len(code)) if code[number]), None)
        if following is None:
            break
        deeper = source.indentation(following) - indentation
        continues = bool(language.continuation and re.match(language.continuation, code[following]))
        if language is YAML:
            # A list may be indented no further than the key that it belongs to.
            continues = code[following].startswith("- ")
        elif language is RUBY:
            continues = continues and not re.search(r"\bend$", code[first]) and code[first][0].islower()
        if deeper < 0 or (deeper == 0 and not continues):
            break
        last = _end_of_brackets(source, following)
        if language is RUBY and deeper == 0 and code[following].startswith("end"):
            break
    return last + 1


def _end_of_table(source: Source, first: int) -> int:
    last = first
    for number in range(first + 1, len(source.lines)):
        if source.statements[number] and source.code[number].startswith("["):
            break
        if source.code[number]:
            last = number
    return last + 1
