"""Fingerprint scheme 1: what an anchor records about some lines of a file.

The digest is the first 12 bytes of a SHA-256 hash of the lines' canonical form (see `source.py`) and, where
indentation has a meaning, of the places where it rises and falls. The other hashes are CRC-32, cut short.
They only help to find the code, and never make it count as unchanged without the digest.
"""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Sequence

from propcache import cached_property

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.node.anchors.code import limits
from hivenode.node.anchors.code.definitions import Definition, definitions_in
from hivenode.node.anchors.code.languages import language_of
from hivenode.node.anchors.code.source import Source, Span

SCHEME = 1
_DIGEST_BYTES = 12
_SKETCH_WORDS = 12
_WORD = re.compile(r"\w+")
# The most twins that an anchor can record.
_MOST_TWINS = 255


class File(Source):
    """One version of one file, with everything that is derived from it."""

    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(data.decode(errors="surrogateescape"), language_of(path))
        self.path = path
        self.data = data
        # Caches hold this in place of the file, so that they do not keep the file in memory.
        self.version = object()
        self.whole = Span(0, len(self.lines))

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        return definitions_in(self)

    @cached_property
    def line_hashes(self) -> list[bytes]:
        """A blank line's hash is empty."""
        return [_short_hash(line.rstrip(",")) if line else b"" for line in self.canonical]

    @cached_property
    def word_hashes(self) -> list[set[bytes]]:
        return [set(map(_word_hash, _WORD.findall(line))) for line in self.lines]

    def text_of(self, span: Span) -> str:
        # A last item gains a comma when another is added after it, which does not change the item.
        return "".join(self.canonical[span.start : span.stop]).removesuffix(",")

    def digest(self, spans: Sequence[Span]) -> bytes:
        text = "\n".join(f"{self.text_of(span)}\n{self._shape(span)}" for span in spans)
        return hashlib.sha256(text.encode(errors="surrogateescape")).digest()[:_DIGEST_BYTES]

    def _shape(self, span: Span) -> str:
        """Where blocks open and close. It does not depend on how wide the indentation is."""
        if not self.language.indentation_matters:
            return ""
        steps, levels = [], list[int]()
        for number in range(*span):
            if self.statements[number]:
                indentation, closed = self.indentation(number), 0
                while levels and levels[-1] > indentation:
                    levels.pop()
                    closed += 1
                if opens := not levels or levels[-1] < indentation:
                    levels.append(indentation)
                if closed or opens:
                    steps.append(f"{self.offsets[number] - self.offsets[span.start]}-{closed}+{opens:d}")
        return " ".join(steps)

    def copies(self, size: int, digest: bytes, near: int) -> list[Span]:
        """The runs of whole lines that have this size and this digest, from the nearest outwards."""
        stops = {
            self.offsets[number + 1] - line.endswith(","): number + 1
            for number, line in enumerate(self.canonical)
            if line
        }
        spans = (
            Span(number, stops[self.offsets[number] + size])
            for number, line in enumerate(self.canonical)
            if line and self.offsets[number] + size in stops
        )
        found, compared = [], 0
        for span in sorted(spans, key=lambda span: abs(span.start - near)):
            if self.digest([span]) == digest:
                found.append(span)
            if (compared := compared + span.stop - span.start) > limits.COMPARED_LINES:
                break
        return found

    def around(self, span: Span) -> tuple[bytes, bytes, bytes]:
        """Hashes of the line before, of the line after, and of the name of the enclosing definition."""
        hashes = self.line_hashes
        before = next((hashes[number] for number in range(span.start - 1, -1, -1) if hashes[number]), EDGE)
        after = next((hashes[number] for number in range(span.stop, len(hashes)) if hashes[number]), EDGE)
        return before, after, self._enclosing[span.start]

    @cached_property
    def scopes(self) -> set[bytes]:
        return set(self._enclosing)

    @cached_property
    def _enclosing(self) -> list[bytes]:
        hashes = [EDGE] * (len(self.lines) + 1)
        # An owner comes before its members, so the innermost definition is written last.
        for definition in self.definitions.values():
            for start, stop in definition.spans:
                hashes[start + 1 : stop] = [_short_hash(definition.name)] * (stop - start - 1)
        return hashes

    def sketch(self, span: Span) -> bytes:
        inside = Counter(_WORD.findall("\n".join(self.lines[span.start : span.stop])))
        rarest = sorted(inside, key=lambda word: (self._word_counts[word] - inside[word], _word_hash(word)))
        return b"".join(map(_word_hash, rarest[:_SKETCH_WORDS]))

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(_WORD.findall("\n".join(self.lines)))


def _short_hash(text: str) -> bytes:
    return zlib.crc32(text.encode(errors="surrogateescape")).to_bytes(4)


def _word_hash(word: str) -> bytes:
    return _short_hash(word)[:2]


# This stands for the line before the first, the line after the last, and the top level of a file.
EDGE = _short_hash("")


def pieces(data: bytes, size: int) -> list[bytes]:
    return [data[offset : offset + size] for offset in range(0, len(data), size)]


def likeness(file: File, span: Span, around: bytes) -> int:
    """How many of the three hashes of an anchor's surroundings these lines share."""
    return sum(now == then for now, then in zip(file.around(span), pieces(around, 4), strict=False))


def symbol_anchor(file: File, definition: Definition, has_namesakes: bool) -> Anchor:
    span = definition.span
    return Anchor(
        path=file.path,
        symbol=definition.name,
        line=span.start + 1,
        lines=span.stop - span.start,
        size=sum(len(file.text_of(part)) for part in definition.spans),
        digest=file.digest(definition.spans),
        sketch=file.sketch(span),
        around=b"".join(file.around(span)),
        twins=int(has_namesakes),
    )


def lines_anchor(file: File, span: Span) -> Anchor:
    """The span must start and end with a line that is not blank."""
    size, digest, around = len(file.text_of(span)), file.digest([span]), b"".join(file.around(span))
    twins = [copy for copy in file.copies(size, digest, near=span.start) if copy != span]
    return Anchor(
        path=file.path,
        covers="lines",
        line=span.start + 1,
        lines=span.stop - span.start,
        size=size,
        digest=digest,
        sketch=file.sketch(span),
        around=around,
        twins=min(len(twins), _MOST_TWINS),
        likeness=max((likeness(file, twin, around) for twin in twins), default=0),
    )


def file_anchor(file: File, only_its_path: bool = False) -> Anchor:
    """An anchor on only the path has a digest too, by which the file is recognised after a move."""
    return Anchor(
        path=file.path,
        covers="path" if only_its_path else "file",
        size=len(file.text_of(file.whole)),
        digest=file.digest([file.whole]),
    )
