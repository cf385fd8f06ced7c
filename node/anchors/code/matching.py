"""Looks for an anchor's code in one file.

Code is `fresh` only if its digest is the same. The hard cases are short lines, such as `return None`, which
also occur elsewhere: those must be in the same surroundings too. When the digest is not found, the sketch and
the surroundings decide between `changed` and `gone`.
"""

from bisect import bisect_right
from collections import Counter
from typing import Literal, NamedTuple

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.node.anchors.code.fingerprint import EDGE, SCHEME, File, likeness, pieces
from hivenode.node.anchors.code.source import Span

# Code of this canonical size, which is about three lines, is seldom repeated by chance.
DISTINCTIVE_SIZE = 80


class Match(NamedTuple):
    status: Literal["fresh", "changed"]
    # There are no lines if the anchor covers only a path.
    span: Span | None
    symbol: str | None = None


def can_check(anchor: Anchor) -> bool:
    if anchor.scheme != SCHEME:
        return False
    if anchor.covers in ("file", "path"):
        return True
    is_known = anchor.covers == "lines" or (anchor.covers == "symbol" and anchor.symbol is not None)
    return is_known and len(anchor.around) == 12 and anchor.lines > 0 and anchor.size > 0


def match_in(file: File, anchor: Anchor) -> Match | None:
    """The anchor's code in the file that it was in, or in that file under a new name."""
    if anchor.covers == "path":
        return Match("fresh", None)
    if anchor.covers == "file":
        return Match("fresh" if file.digest([file.whole]) == anchor.digest else "changed", file.whole)
    if anchor.covers == "lines":
        span = _same_lines(file, anchor)
        return Match("fresh", span) if span else _edited_lines(file, anchor)
    return _symbol(file, anchor)


def match_in_another(file: File, anchor: Anchor) -> Match | None:
    """The anchor's code in an unrelated file, which takes more evidence."""
    is_distinctive = anchor.size >= DISTINCTIVE_SIZE
    if anchor.covers == "lines":
        span = _same_lines(file, anchor)
        is_same = span and (is_distinctive or likeness(file, span, anchor.around) == 3)
        return Match("fresh", span) if is_same else None
    if anchor.covers != "symbol":
        is_same = anchor.size > 0 and file.digest([file.whole]) == anchor.digest
        return match_in(file, anchor) if is_same else None
    if not (definition := file.definitions.get(anchor.symbol or "")):
        return None
    if file.digest(definition.spans) == anchor.digest:
        return (
            Match("fresh", definition.span, definition.name) if is_distinctive or not anchor.twins else None
        )
    is_similar = not anchor.twins and _resemblance(file, definition.span, anchor) >= 1 / 3
    return Match("changed", definition.span, definition.name) if is_similar else None


def renamed_symbol(file: File, anchor: Anchor) -> Match | None:
    """A definition that has the place and nearly all the words of the anchor's, under another name."""
    for definition in file.definitions.values():
        is_in_place = b"".join(file.around(definition.span)) == anchor.around
        if is_in_place and _resemblance(file, definition.span, anchor) >= 1 / 2:
            return Match("changed", definition.span, definition.name)
    return None


def _symbol(file: File, anchor: Anchor) -> Match | None:
    if definition := file.definitions.get(anchor.symbol or ""):
        is_same = file.digest(definition.spans) == anchor.digest
        return Match("fresh" if is_same else "changed", definition.span, definition.name)
    # Renaming a class changes its methods' names. The same method in a sibling class is another one.
    owner, _, own_name = (anchor.symbol or "").rpartition(".")
    if not owner or owner in file.definitions or file.language.has_keys:
        return None
    for definition in file.definitions.values():
        if definition.own_name == own_name and file.digest(definition.spans) == anchor.digest:
            is_in_place = file.around(definition.span)[1] == anchor.around[4:8]
            if is_in_place or anchor.size >= DISTINCTIVE_SIZE:
                return Match("changed", definition.span, definition.name)
    return None


def _same_lines(file: File, anchor: Anchor) -> Span | None:
    copies = file.copies(anchor.size, anchor.digest, near=anchor.line - 1)
    if not copies:
        return None
    best = max(copies, key=lambda span: (likeness(file, span, anchor.around), -_distance(span, anchor)))
    shared = likeness(file, best, anchor.around)
    if anchor.twins and len(copies) <= anchor.twins:
        # One of the copies has changed. It was another only if this one fits better than any twin did.
        is_same = shared > anchor.likeness
    elif shared == 3 or anchor.size >= DISTINCTIVE_SIZE:
        is_same = True
    else:
        # The lines may have moved, or may have been edited while the same text was written somewhere else.
        scope = anchor.around[8:]
        left_its_scope = file.around(best)[2] != scope and scope in file.scopes
        place = _between_neighbours(file, anchor)
        was_replaced = (
            place is not None
            and not place.start <= best.start < place.stop
            and _resemblance(file, place, anchor) >= 1 / 3
        )
        is_same = not left_its_scope and not was_replaced
    return best if is_same else None


def _edited_lines(file: File, anchor: Anchor) -> Match | None:
    place = _between_neighbours(file, anchor)
    if place is not None and place.start < place.stop:
        return Match("changed", place)
    # If its neighbours now touch, the code was cut out, and only a close likeness shows that it moved.
    if place is not None and anchor.size < DISTINCTIVE_SIZE:
        return None
    span = _most_similar(file, anchor)
    is_similar = _resemblance(file, span, anchor) >= (1 / 2 if place is None else 3 / 4)
    return Match("changed", span) if is_similar else None


def _between_neighbours(file: File, anchor: Anchor) -> Span | None:
    """What is now between the lines that came before and after the anchor's. It may be empty."""
    before, after, scope = pieces(anchor.around, 4)
    hashes = file.line_hashes
    starts = [0] if before == EDGE else [number + 1 for number, each in enumerate(hashes) if each == before]
    stops = (
        [len(hashes)] if after == EDGE else [number for number, each in enumerate(hashes) if each == after]
    )
    places = []
    for start in starts:
        # A neighbour such as `}` may also occur inside the code, so several are tried.
        index = bisect_right(stops, start - 1)
        for stop in stops[index : index + 4]:
            if stop - start <= 2 * anchor.lines + 10:
                places.append(file.trimmed(Span(start, stop)))

    def misfit(span: Span) -> tuple[bool, int]:
        in_another_scope = span.start < span.stop and file.around(span)[2] != scope
        return in_another_scope, _distance(span, anchor) + abs(span.stop - span.start - anchor.lines)

    return min(places, key=misfit, default=None)


def _most_similar(file: File, anchor: Anchor) -> Span:
    """The run of as many lines as the anchor had that holds the most words of its sketch."""
    wanted = set(pieces(anchor.sketch, 2))
    hits = [words & wanted for words in file.word_hashes]
    length = min(anchor.lines, len(hits))
    window = Counter[bytes]()
    scored = []
    for number, words in enumerate(hits):
        window.update(words)
        if number >= length:
            window.subtract(hits[number - length])
        if number >= length - 1:
            span = Span(number + 1 - length, number + 1)
            scored.append((sum(count > 0 for count in window.values()), -_distance(span, anchor), span))
    return file.trimmed(max(scored)[2])


def _resemblance(file: File, span: Span, anchor: Anchor) -> float:
    """The share of the sketch's words that these lines hold."""
    wanted = set(pieces(anchor.sketch, 2))
    held = set[bytes]().union(*file.word_hashes[span.start : span.stop])
    return len(wanted & held) / max(1, len(wanted))


def _distance(span: Span, anchor: Anchor) -> int:
    return abs(span.start + 1 - anchor.line)
