"""Turns a `where` expression into a Whoosh query.

Whoosh's parser never refuses anything: it closes brackets, and searches for a stray AND as a word. A filter
that is silently misread gives wrong answers, so this module checks the expression's shape first.
"""

import re
from collections.abc import Iterator
from typing import Any, NoReturn, get_args

from whoosh.qparser import QueryParser, plugins, syntax

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.names.aliases import Aliases
from hivenode.crdt.views.naming import casefolded
from hivenode.node import limits
from hivenode.node.schema.fields import Kind
from hivenode.node.schema.kinds import KIND_TAGS
from hivenode.node.search.documents import FOR_EVER, label_term
from hivenode.node.search.segments import SPELLING
from hivenode.node.search.where.segment_search import (
    Computed,
    SegmentSearcher,
    Without,
    all_of,
    any_of,
    starting_with,
    term,
    with_rows,
)
from hivenode.node.text.analyser import has_only_stop_words, run_of, terms
from hivenode.node.text.languages import folded
from hivenode.node.text.periods import read_period

_LABELS = ("tag", "entity", "key", "agent", "path")
_DATES = {"created": "created_ms", "date": "stated_ms"}
_FIELDS = (*_LABELS, "kind", "text", *_DATES)
_EXAMPLE = "write it like `tag:db AND NOT kind:idea`"
_OPERATORS = ("AND", "OR", "NOT")
# A bracket, a field's name, a range, a quoted value, a comparison or a bare value.
_TOKEN = re.compile(r"""[()]|[A-Za-z]\w*:|[\[{][^\[\]{}]*[\]}]|"[^"]*"|'[^']*'|[<>]=?|[^\s()"\[\]{}<>]+|\S""")
# Whoosh's fuzzy terms, boosts and operators for ranking mean nothing to a filter.
_UNSUPPORTED = re.compile(r"[~^][\d.]*$|^(?:ANDNOT|ANDMAYBE|REQUIRE)$")
_RANGE = re.compile(r"([\[{])(.*?)\bto\b(.*)([\]}])", re.IGNORECASE)


def _refuse(cause: str, advice: str = _EXAMPLE) -> NoReturn:
    raise HivenodeError("invalid", f"`where` cannot be read: {cause}; {advice}")


class Where:
    def __init__(self, values: list[str], tree: Any, aliases: Aliases, now_ms: int) -> None:
        self._values, self._aliases, self._now_ms = values, aliases, now_ms
        # The words that it asks for, by which its results are ranked, and the kinds that it asks for.
        self.words: list[str] = []
        self.kinds: list[str] = []
        self.query = self._translate(tree, is_wanted=True)

    def _translate(self, node: Any, *, is_wanted: bool) -> Any:
        if isinstance(node, syntax.NotGroup):
            return Without(self._translate(node[0], is_wanted=not is_wanted))
        if isinstance(node, syntax.GroupNode):
            parts = [self._translate(child, is_wanted=is_wanted) for child in node]
            return any_of(parts) if isinstance(node, syntax.OrGroup) else all_of(parts)
        field, value = node.fieldname or "text", self._values[int(node.text)]
        if field in _DATES:
            return self._dates(_DATES[field], value)
        if value[0] in "[{<>":
            _refuse(f"{field} has no ranges", "use one on `created` or `date`")
        is_quoted = value[0] in "\"'" and value[-1] == value[0]
        is_prefix = not is_quoted and value.endswith("*")
        value = value[1:-1] if is_quoted else value.removesuffix("*")
        if not is_quoted and ("*" in value or "?" in value):
            _refuse(f"{value[:40]!r} has a wildcard", "only a * at the end of a value is understood")
        if not is_quoted and _UNSUPPORTED.search(value):
            _refuse(f"{value[:40]!r} is not understood", "use AND, OR, NOT and prefixes, or put it in quotes")
        if field == "path" and value.startswith(("/", "~")):
            _refuse("anchors have no absolute paths", "give the path from the top of the repository")
        if field == "kind":
            return self._kind(value, is_prefix, is_wanted)
        if field == "text":
            self.words += [value] * is_wanted
            return _text(value, is_prefix, is_quoted)
        return self._label(field, value, is_prefix)

    def _label(self, field: str, value: str, is_prefix: bool) -> Any:
        value = value.removeprefix({"tag": "#", "path": "./"}.get(field, ""))
        if is_prefix:
            return starting_with(label_term(field, value), value)
        names = self._aliases.group(casefolded(value)) if field == "entity" else [value]
        folder = [starting_with(label_term(field, value.rstrip("/") + "/"), value)] if field == "path" else []
        return any_of([*(term(label_term(field, name)) for name in names), *folder])

    def _kind(self, value: str, is_prefix: bool, is_wanted: bool) -> Any:
        name = re.sub("[ -]", "_", value.lower())
        kinds = [kind for kind in get_args(Kind) if kind == name or (is_prefix and kind.startswith(name))]
        if not kinds:
            _refuse(f"{value[:40]!r} is not a kind", f"use one of {', '.join(get_args(Kind))}")
        self.kinds += kinds * is_wanted
        return any_of(list(map(_of_kind, kinds)))

    def _dates(self, column: str, value: str) -> Any:
        def bound(text: str, *, takes_its_end: bool) -> int:
            try:
                return read_period(text.strip("\"'"), self._now_ms)[takes_its_end]
            except (ValueError, OverflowError) as error:
                _refuse(f"{text[:40]!r}: {error}", "write dates like `created:[2026-03-01 TO 2026-03-31]`")

        if ranged := _RANGE.fullmatch(" ".join(value.split())):
            opening, first, last, closing = map(str.strip, ranged.groups())
        elif sign := re.match("[<>]=?", value):
            date, (opening, closing) = value[sign.end() :], "[]" if "=" in sign[0] else "{}"
            if not date:
                _refuse(f"a date is missing after {value}", "write it like `created:>=2026-03-01`")
            first, last = (date, "") if value[0] == ">" else ("", date)
        else:
            opening, first, last, closing = "[", value, value, "]"
        start = 0 if first in ("", "*") else bound(first, takes_its_end=opening == "{")
        end = FOR_EVER if last.lower() in ("", "*", "now") else bound(last, takes_its_end=closing == "]")
        if end <= start:
            _refuse(f"the range {value[:80]} is empty", "put the earlier date first")
        return with_rows(lambda rows: (rows[column] >= start) & (rows[column] < end))


def _of_kind(kind: str) -> Any:
    number = BODY_KINDS.view_kinds.index("fact" if kind in KIND_TAGS else kind)
    stored = with_rows(lambda rows: rows["kind"] == number)
    tagged = {name: term(label_term("tag", tag)) for name, tag in KIND_TAGS.items()}
    if kind == "fact":
        return all_of([stored, *map(Without, tagged.values())])
    return all_of([stored, tagged[kind]]) if kind in tagged else stored


def _text(value: str, is_prefix: bool, is_quoted: bool) -> Any:
    if is_prefix:
        if len(value) == 1:
            _refuse(f"{value}* would match too much", "give two letters or more")
        starts = [starting_with(start + folded(value), value) for start in ("", SPELLING)] if value else []
        return any_of(starts or [with_rows(lambda rows: rows["change"] > 0)])
    if has_only_stop_words(value):
        _refuse(f"{value[:40]!r} is too common or too short to be in the index", "leave it out")
    every_term = all_of([term(each) for each in dict.fromkeys(terms(value, is_query=True))])
    if not is_quoted:
        return every_term

    def with_phrase(searcher: SegmentSearcher) -> Iterator[int]:
        for number in searcher.numbers(every_term):
            if run_of(value) in run_of(searcher.text_of(searcher.rows["memory"][number].tobytes())):
                yield number

    return Computed(with_phrase)


def parse_where(expression: str, aliases: Aliases, now_ms: int) -> Where:
    if len(expression) > limits.WHERE_CHARS:
        raise HivenodeError("too_large", f"`where` can have {limits.WHERE_CHARS:,} characters; shorten it")
    skeleton, values = _checked(re.sub("[\u201c\u201d]", '"', expression).replace(" ANDNOT ", " AND NOT "))
    parser = QueryParser(
        None, None, [plugins.FieldsPlugin(), plugins.GroupPlugin(), plugins.OperatorsPlugin()]
    )
    return Where(values, parser.process(skeleton), aliases, now_ms)


def _checked(expression: str) -> tuple[str, list[str]]:
    """The expression with a number in place of each value, and those values.

    Whoosh then sees only fields, brackets and operators, so no character of a value can be taken for syntax.
    """
    skeleton, values, depth, at = [""], list[str](), 0, 0
    while match := _TOKEN.search(expression, at):
        token, at, previous = match[0], match.end(), skeleton[-1]
        follows_field = previous.endswith(":")
        needs_value = follows_field or previous in ("", "(", *_OPERATORS)
        if token.upper() in _OPERATORS and not follows_field:
            token = token.upper()
        elif token.endswith(":") and not follows_field:
            token = token.lower()
            if token[:-1] not in _FIELDS:
                _refuse(f"there is no field {token[:-1][:40]!r}", f"use one of {', '.join(_FIELDS)}")
        elif token in '"[]{}' or (token[0] in "-+!&|" and not follows_field):
            is_sign = token[0] in "-+!&|"
            _refuse(f"{token[:40]!r} is not understood" if is_sign else f"a {token} has no partner")
        elif token not in "()":
            # A value goes on after a colon, as `import:notes` does, and a comparison has its date.
            if (token.endswith(":") or token[0] in "<>") and (
                rest := re.match(r'\s?("[^"]*"|[^\s()]+)', expression[at:])
            ):
                token, at = token + rest[1], at + rest.end()
            values.append(token)
            token = str(len(values) - 1)
        if token in (")", "AND", "OR") and needs_value:
            _refuse(f"something is missing before {token}")
        depth += (token == "(") - (token == ")")
        if depth < 0:
            _refuse("a ) has no partner")
        if depth > limits.WHERE_DEPTH or len(values) > limits.WHERE_CONDITIONS:
            raise HivenodeError(
                "too_large",
                f"`where` can have {limits.WHERE_CONDITIONS} conditions, "
                f"in brackets {limits.WHERE_DEPTH} deep; simplify it",
            )
        if token == previous == "NOT":
            skeleton.pop()
        else:
            skeleton.append(token)
    if skeleton[-1].endswith(":") or skeleton[-1] in ("", *_OPERATORS):
        _refuse(f"something is missing after {skeleton[-1]}" if skeleton[-1] else "it is empty")
    if depth:
        _refuse("a ( has no partner")
    return " ".join(skeleton).replace(": ", ":"), values
