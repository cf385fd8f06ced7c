"""Reads Markdown files, and cuts each into passages at its headings."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from hivenode.node.access.redaction.bulk import cleaned
from hivenode.node.passages.documents import Document, Part, cut
from hivenode.node.right_of_way import taking_turns
from hivenode.node.text.erased import ErasedStrings
from hivenode.node.text.front_matter import between_rules

FILE_BYTES = 5 << 20
HEADING_JOINER = " > "
_PASSAGE_CHARS, _HEADING_CHARS = 1_000, 200
# The parser is asked only where the headings are. Without inline marks it has far less to report.
_WITHOUT_INLINE_MARKS = bytes.maketrans(b"[]_&\\", b"xxxxx")
_FRONT_MATTER_LINES = 500
_TITLE = re.compile(r"^(?:title|aliases):[ \t]*(.{1,200})", re.MULTILINE | re.IGNORECASE)


def group_of(folder: Path) -> str:
    return f"folder {folder}"


def read_notes(folder: Path, names: Sequence[str], erased: ErasedStrings) -> list[Document]:
    read: dict[str, tuple[str, int]] = {}
    unread: list[Document] = []
    for name in taking_turns(names):
        try:
            read[name] = _text_and_time(f"{folder}/{name}")
        except OSError as error:
            unread.append(Document(name, problem=f"it cannot be read ({error.strerror})", may_recover=True))
        except UnicodeDecodeError:
            unread.append(Document(name, problem="it is not UTF-8 text, or is only half written"))
        except ValueError as error:
            unread.append(Document(name, problem=str(error)))
    texts, group = cleaned(erased.removed_from([text for text, _ in read.values()])), group_of(folder)
    return unread + [
        _note(name, text, time_ms, group)
        for (name, (_, time_ms)), text in taking_turns(zip(read.items(), texts, strict=True))
    ]


def _text_and_time(file: str) -> tuple[str, int]:
    # Without this flag, opening a named pipe would wait for ever.
    descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if status.st_size > FILE_BYTES:
            raise ValueError(f"it is larger than {FILE_BYTES >> 20} MiB; split it")
        data = os.read(descriptor, status.st_size) if stat.S_ISREG(status.st_mode) else b""
    finally:
        os.close(descriptor)
    if b"\0" in data:
        raise ValueError("it is binary or UTF-16; save it as UTF-8 text")
    text = data.decode().removeprefix("\ufeff")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return text, max(status.st_mtime_ns // 1_000_000, 0)


def _note(name: str, text: str, time_ms: int, group: str) -> Document:
    head, rest = between_rules(text)
    # A banner is indexed as properties are. What starts with a gap, or is very long, is the note's own text.
    if head is None or head[:1].isspace() or head.count("\n") > _FRONT_MATTER_LINES:
        head, rest = "", text
    title = " ".join([name.rpartition("/")[2].rpartition(".")[0], *_TITLE.findall(head)])
    parts = [Part(piece, "", 1, time_ms) for _, piece in cut(head, _PASSAGE_CHARS)]
    line = 1 + text.count("\n", 0, len(text) - len(rest))
    heading = ""
    for heading, body, first_line in _sections(rest, line):
        counted = 0
        for at, piece in cut(body, _PASSAGE_CHARS):
            kept = piece.lstrip("\n")
            first_line += body.count("\n", counted, start := at + len(piece) - len(kept))
            parts.append(Part(kept, heading, first_line, time_ms))
            counted = start
    if not parts and heading:
        parts.append(Part(heading, heading, line, time_ms))
    return Document(name, parts, title, group)


def _sections(text: str, line: int) -> Iterator[tuple[str, str, int]]:
    """Each section's trail of headings, its text, and the number of the line on which that text starts."""
    data, start = text.encode(), 0
    trail: list[tuple[int, str]] = []
    for level, heading_start, heading_end in (*_headings(data), (0, len(data), len(data))):
        body, heading = data[start:heading_start].decode(), HEADING_JOINER.join([name for _, name in trail])
        # A heading with nothing under it would otherwise be in no passage.
        is_empty = trail and level <= trail[-1][0] and not body.strip()
        yield (heading, trail[-1][1], line - 1) if is_empty else (heading, body, line)
        line += data.count(b"\n", start, heading_end)
        written = data[heading_start:heading_end].decode().strip()
        name = (
            written.lstrip("#").removesuffix(" " + "#" * level)
            if written[:1] == "#"
            else written.rstrip("=-")
        )
        trail = [each for each in trail if each[0] < level]
        if len(name := " ".join(name.split())) <= _HEADING_CHARS:
            trail, start = [*trail, (level, name)], heading_end
        else:
            # This is a paragraph that happens to have a rule under it.
            start, line = heading_start, line - data.count(b"\n", heading_start, heading_end)


def _headings(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Each heading's level, and where it starts and ends.

    markdown-it takes ten times as long as pyromark over this, which would double the time to add a folder.
    """
    import pyromark

    text = data.translate(_WITHOUT_INLINE_MARKS).decode()
    for event, extent in pyromark.events_with_range(text, options=pyromark.Options.ENABLE_TABLES):
        if type(event) is dict and type(ended := event.get("End")) is dict and "Heading" in ended:
            yield int(ended["Heading"][1]), extent["start"], extent["end"]
