"""Decides which part of a file a text is about. It reads no other file."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from hivenode.node.anchors.code import mentions
from hivenode.node.anchors.code.definitions import Definition
from hivenode.node.anchors.code.fingerprint import File
from hivenode.node.anchors.code.mentions import SymbolMention
from hivenode.node.anchors.code.source import Span

# A value that is on more lines than this does not single any out.
_LINES_OF_A_VALUE = 2
_QUOTED_LINES = 3


class Target(NamedTuple):
    """Something to anchor. If it has no part, it is the whole file."""

    file: File
    part: Definition | Span | None = None
    only_its_path: bool = False


def definitions_meant(file: File, symbol: SymbolMention) -> list[Definition]:
    """The definitions that a symbol can mean. Its leading parts may name owners, a module or an instance."""
    dotted, (*leading, own_name) = ".".join(symbol.parts), symbol.parts
    named = [each for each in file.definitions.values() if each.own_name == own_name]
    if exact := [each for each in named if f".{each.name}".endswith(f".{dotted}")]:
        return exact
    modules = {"crate", *PurePosixPath(file.path).with_suffix("").parts}

    def fits(definition: Definition) -> bool:
        owners = definition.name.split(".")[:-1]
        if owners and leading[-1].lower() in (owners[-1].lower(), "self", "this"):
            return all(part in modules or part in owners for part in leading[:-1])
        if owners:
            # An instance can have any name, as in `cmd.PersistentFlags`, so the member's must be distinctive.
            is_instance = len(leading) == 1 and leading[0][0].islower() and not file.language.has_keys
            return is_instance and mentions.is_compound(own_name)
        return all(part in modules for part in leading)

    return list(filter(fits, named))


def narrowed(targets: list[Target], words: set[str]) -> list[Target]:
    """Of several definitions with one name, those whose owners the text names, if it names any."""

    def owners_named(target: Target) -> int:
        assert isinstance(target.part, Definition)
        return sum(owner in words for owner in target.part.name.split(".")[:-1])

    most = max(map(owners_named, targets), default=0)
    return [target for target in targets if owners_named(target) == most]


def named_in(file: File, text: str) -> list[Target]:
    """The definitions of a named file that the text names without ambiguity, even by plain words."""
    words, symbols = mentions.words_in(text), mentions.symbols_in(text)
    choices = [definitions_meant(file, symbol) for symbol in symbols]
    plain = words - {symbol.parts[-1] for symbol in symbols}
    by_word: dict[str, list[Definition]] = {}
    for definition in file.definitions.values():
        # Fields have names such as `name` and `path`, which most sentences use for something else.
        is_field = definition.is_value and "." in definition.name and not file.language.has_keys
        owner = definition.name.split(".")[-2] if is_field else None
        if definition.own_name in plain and (owner is None or owner in words):
            by_word.setdefault(definition.own_name, []).append(definition)
    found = []
    for definitions in [*choices, *by_word.values()]:
        targets = narrowed([Target(file, definition) for definition in definitions], words)
        outermost = [
            each for each in targets if isinstance(each.part, Definition) and "." not in each.part.name
        ]
        if len(outermost or targets) == 1:
            found += outermost or targets
    return without_owners(found)


def without_owners(targets: Iterable[Target]) -> list[Target]:
    """A text that names a class and its method is about the method, so the rest of the class may change."""
    unique = list(dict.fromkeys(targets))
    names = [(target.file.path, target.part.name) for target in unique if isinstance(target.part, Definition)]
    owners = {(path, name[:dot]) for path, name in names for dot, each in enumerate(name) if each == "."}
    return [
        target
        for target in unique
        if not (isinstance(target.part, Definition) and (target.file.path, target.part.name) in owners)
    ]


def quoted_in(file: File, text: str) -> list[Target]:
    """The few lines that hold the values that the text quotes."""
    numbers: set[int] = set()
    for value in mentions.values_in(text):
        pattern = re.compile(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)")
        holding = [number for number, line in enumerate(file.lines) if value in line and pattern.search(line)]
        if len(holding) <= _LINES_OF_A_VALUE:
            numbers.update(number for number in holding if file.canonical[number].strip(","))
    spans = [Span(number, number + 1) for number in sorted(numbers)]
    return [at_lines(file, span) for span in spans] if len(spans) <= _QUOTED_LINES else []


def at_lines(file: File, span: Span, may_extend: bool = False) -> Target:
    """Lines that are exactly a definition become that definition, so that lines added to its end count.

    With `may_extend`, so does the single line that a definition starts on.
    """
    for definition in file.definitions.values():
        start, stop = definition.span
        if len(definition.spans) == 1 and start <= span.start < stop:
            heading = next((n for n in range(start, stop) if definition.own_name in file.lines[n]), start)
            is_first_line = may_extend and span.stop == span.start + 1
            if span.start <= heading and (span.stop == stop or is_first_line):
                return Target(file, definition)
    return Target(file, span)
