"""The tables of cases in `tests/cases`."""

import json
from pathlib import Path


def load(name):
    return json.loads((Path(__file__).parents[1] / "cases" / f"{name}.json").read_text(encoding="utf-8"))
