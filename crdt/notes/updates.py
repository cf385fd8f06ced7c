"""The part of Yjs's update format (version 1) that notes use.

The library trusts its input: a damaged update can exhaust memory or end the process, and one that builds on
missing text waits inside the document. So it is given only what has passed this reader.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hivenode.crdt import limits

ROOT = "text"
# No insertions, and no deletions.
NO_CHANGE = b"\0\0"

# Each part can cost the library a walk of the whole text, in which it holds the interpreter.
_PARTS_AT_ONCE = 16

_STRING, _HAS_RIGHT, _HAS_LEFT = 0x04, 0x40, 0x80
_IN_ROOT = bytes([1, len(ROOT)]) + ROOT.encode()
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class InsertedText(NamedTuple):
    """All the text that one client inserted. Yjs numbers it in UTF-16 units."""

    units: int = 0
    # The positions that fall between the two UTF-16 halves of a character, where no edit may cut.
    splits: frozenset[int] = frozenset()

    def can_cut(self, position: int) -> bool:
        return position <= self.units and position not in self.splits


class Update(NamedTuple):
    """What one update does to a note."""

    # The Yjs client that inserts, or None if nothing is inserted, and the text that it inserts.
    client: int | None
    run: InsertedText
    # How many UTF-16 units it deletes.
    removed: int
    # Whether it leaves the earlier text as the start of the new one.
    only_appends: bool
    # How many insertions and deleted ranges it has.
    parts: int


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.at = 0
        self._parts = 0
        self.has_insertion_before_text = False
        self.builds_on_itself = False
        # What has been read: each inserted item as its clock and its bytes, and each deleted range as its
        # client, its start and its length.
        self.items: list[tuple[int, bytes]] = []
        self.ranges: list[tuple[int, int, int]] = []

    def take(self, size: int) -> bytes:
        self.at += size
        _require(self.at <= len(self._data))
        return self._data[self.at - size : self.at]

    def number(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        _require(byte < 0x80 and value < 2**32)
        return value

    def parts(self) -> range:
        count = self.number()
        self._parts += count
        _require(count > 0 and self._parts <= limits.UPDATE_PARTS)
        return range(count)

    def bytes_since(self, start: int) -> bytes:
        return self._data[start : self.at]

    def is_at_end(self) -> bool:
        return self.at == len(self._data)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def read_update(data: bytes, runs: Mapping[int, InsertedText]) -> Update | None:
    """Describe an update, or return None if it is not safe to apply.

    A safe one inserts only plain text, as one client that is not in `runs`, and refers only to whole
    characters that are in `runs` or that it has inserted itself.
    """
    reader = _Reader(data)
    try:
        clients = reader.number()
        _require(clients <= 1)
        client, run = _insertions(reader, runs) if clients else (None, InsertedText())
        removed = _deletions(reader, runs)
        _require(reader.is_at_end())
    except ValueError:
        return None
    only_appends = not removed and not reader.has_insertion_before_text
    return Update(client, run, removed, only_appends, len(reader.items) + len(reader.ranges))


def _insertions(reader: _Reader, runs: Mapping[int, InsertedText]) -> tuple[int, InsertedText]:
    items, client = reader.parts(), reader.number()
    _require(client not in runs and reader.number() == 0)
    units = 0
    splits: set[int] = set()
    for _ in items:
        start = reader.at
        (info,) = reader.take(1)
        _require(info & ~(_HAS_LEFT | _HAS_RIGHT) == _STRING)
        reader.has_insertion_before_text |= bool(info & _HAS_RIGHT)
        for side, offset in ((_HAS_LEFT, 1), (_HAS_RIGHT, 0)):
            if info & side:
                other, clock = reader.number(), reader.number()
                reader.builds_on_itself |= other == client
                size, halves = (units, splits) if other == client else runs.get(other, InsertedText())
                _require(clock < size and clock + offset not in halves)
        _require(info != _STRING or reader.take(len(_IN_ROOT)) == _IN_ROOT)
        text = reader.take(reader.number()).decode()
        _require(text)
        reader.items.append((units, reader.bytes_since(start)))
        astral = [match.start() for match in _ASTRAL.finditer(text)]
        splits.update(units + at + earlier + 1 for earlier, at in enumerate(astral))
        units += len(text) + len(astral)
    return client, InsertedText(units, frozenset(splits))


def _deletions(reader: _Reader, runs: Mapping[int, InsertedText]) -> int:
    removed, seen = 0, set()
    for _ in range(reader.number()):
        client, end = reader.number(), 0
        _require(client in runs and client not in seen)
        seen.add(client)
        for _ in reader.parts():
            start, length = reader.number(), reader.number()
            _require(length and start >= end and all(map(runs[client].can_cut, (start, start + length))))
            end, removed = start + length, removed + length
            reader.ranges.append((client, start, length))
    return removed


def in_slices(data: bytes, update: Update, runs: Mapping[int, InsertedText]) -> Iterator[bytes]:
    """Small updates that, applied in order, do what one does that `read_update` has accepted.

    The library itself takes the insertions one by one, and then the deletions. But after each update it joins
    the insertions that follow on from each other, which can change where it puts one whose origins contradict
    each other. So an update that builds on its own text stays whole. Few do.
    """
    if update.parts <= _PARTS_AT_ONCE:
        yield data
        return
    reader = _Reader(data)
    client = _insertions(reader, runs)[0] if reader.number() else 0
    _deletions(reader, runs)
    if reader.builds_on_itself:
        yield data
        return
    for at in range(0, len(reader.items), _PARTS_AT_ONCE):
        clocks, items = zip(*reader.items[at : at + _PARTS_AT_ONCE], strict=True)
        yield _numbers(1, len(items), client, clocks[0]) + b"".join(items) + _numbers(0)
    for at in range(0, len(reader.ranges), _PARTS_AT_ONCE):
        by_client = defaultdict(list)
        for owner, start, length in reader.ranges[at : at + _PARTS_AT_ONCE]:
            by_client[owner].append(_numbers(start, length))
        groups = [_numbers(owner, len(ranges)) + b"".join(ranges) for owner, ranges in by_client.items()]
        yield _numbers(0, len(groups)) + b"".join(groups)


def _numbers(*values: int) -> bytes:
    return b"".join(map(_number, values))


def _number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _number(value >> 7)


def insertion(client: int, text: str, after: tuple[int, int] | None) -> bytes:
    """The update that adds text after one (client, clock), or to an empty document."""
    place = (
        bytes([_STRING | _HAS_LEFT]) + b"".join(map(_number, after)) if after else bytes([_STRING]) + _IN_ROOT
    )
    content = text.encode()
    return b"\1\1" + _number(client) + b"\0" + place + _number(len(content)) + content + b"\0"
