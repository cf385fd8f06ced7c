"""Samples of JSON with a few values changed, as another release of the program that wrote them might."""

import copy
import json
import math
from typing import NamedTuple

from hypothesis import strategies as st

DEEP = "a deeply nested list"
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 10**30, 10**400, 1e308, math.inf, math.nan),
    *("", " ", "a", "\0", "\ud83d", "x" * 300, "0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59", "{", "[]"),
    *([], [None], [[]], ["a", 1], [{}], {}, {"": None}, {"text": 1}, DEEP),
]
_GONE = "no value"


class _ValueAt(NamedTuple):
    place: int


_place = st.integers(0, 10_000)
_value = st.sampled_from([_GONE, *ODD_VALUES]) | st.builds(_ValueAt, _place)
changes = st.lists(st.tuples(_place, _value), min_size=1, max_size=6)


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def changed(records, edits):
    """Each edit is (which place, its new value)."""
    records = copy.deepcopy(records)
    for at, value in edits:
        if places := list(_places(records)):
            holder, key = places[at % len(places)]
            if isinstance(value, _ValueAt):
                other, other_key = places[value.place % len(places)]
                value = other[other_key]
            if value is _GONE:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(value)
    return records


def as_json(value, depth=600):
    """The default depth is one that Python's JSON parser reads, and that a recursive function cannot."""
    return json.dumps(value).replace(json.dumps(DEEP), "[" * depth + '"a"' + "]" * depth)
