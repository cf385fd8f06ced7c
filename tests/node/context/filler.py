"""Realistic memories of other teams, among which a test's own must be found."""

import json
from pathlib import Path

_WORKLOADS = Path(__file__).parents[2] / "bench/workloads/tuning"


def other_memories(count):
    works = [json.loads((_WORKLOADS / f"{name}.json").read_text()) for name in _TEAMS]
    texts = [memory["text"] for work in works for memory in work["memories"]]
    assert len(texts) >= count
    return texts[:count]


_TEAMS = ("compiler", "game", "firmware", "editor", "energy", "video", "training", "mobile")
