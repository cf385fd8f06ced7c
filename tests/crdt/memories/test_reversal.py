"""Which decisions reverse which, by their words."""

from pathlib import Path

import pytest

from hivenode.crdt.memories.lookups import MemoryLookup, opposing_keys, position_name
from hivenode.crdt.memories.positions import read_positions
from hivenode.crdt.memories.reversal import reverses

CASES = Path(__file__).parents[2] / "cases" / "reversals"


def labelled_pairs(name):
    live = None
    for line in (CASES / name).read_text().splitlines():
        if line.startswith(" "):
            yield live, line[2], line[4:]
        elif line and not line.startswith("#"):
            live = line


@pytest.mark.parametrize("name", ["tuning.txt", "fresh.txt"])
def test_labelled_pairs(name):
    pairs = [pair for pair in labelled_pairs(name) if pair[1] != "~"]
    assert len(pairs) > 50
    assert [(live, new) for live, label, new in pairs if reverses(new, live) != (label == "+")] == []


def test_a_reversed_decision_is_listed_under_a_key_that_the_new_one_looks_up():
    for live, label, new in labelled_pairs("tuning.txt"):
        listed = {(MemoryLookup.POSITION, position_name(p.is_for, p.topic)) for p in read_positions(live)}
        assert label != "+" or listed.intersection(opposing_keys(new)), (live, new)


@pytest.mark.parametrize("text", ["", "not", "...", "Использовать Redis", "Stop using Redis " + "x" * 300])
def test_what_cannot_be_read_reverses_nothing(text):
    assert not reverses(text, "Use Redis") and not reverses("Use Redis", text)
