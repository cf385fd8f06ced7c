"""Inflected queries in many languages, all in one project: `python -m tests.bench.languages [CASES [MODEL]]`.

The default cases are model-written and model-labelled.
"""

import json
import sys
from pathlib import Path

from hivenode.node.search.semantic.model import DEFAULT
from tests.bench.rig import report
from tests.harness import eventually, throwaway_devices

HELD_OUT = Path(__file__).parent.parent / "cases" / "languages" / "held-out.json"
# A query succeeds if its memory is among this many results. Other languages' words can match it too.
PLACES = 3


def measure(cases, model):
    with throwaway_devices(model) as new:
        desk = new("desk", founds=True)
        desk.remember_all(text for case in cases.values() for text in case["memories"])
        eventually(lambda: desk.status()["semantic"]["state"] in ("ready", "off"), 600)
        found = {
            code: sum(
                case["memories"][at] in desk.found(query, limit=PLACES)
                for query, at in case["queries"].items()
            )
            for code, case in cases.items()
        }
        unrelated = [(code, query) for code, case in cases.items() for query in case["unrelated"]]
        false_hits = [code for code, query in unrelated if desk.found(query)]
    mode = "by words" if model == "off" else f"with {model}"
    counts = ", ".join(f"{code} {count}" for code, count in found.items())
    report(
        f"Inflected queries found, of ten, {mode}",
        counts,
        f"{sum(found.values())} in all",
        min(found.values()) >= 7,
    )
    share = f"{len(false_hits)} of {len(unrelated)}"
    report(f"Unrelated questions with a hit, {mode}", share, " ".join(false_hits), not false_hits)


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1] if sys.argv[1:] else HELD_OUT).read_text())
    for name in sys.argv[2:] or ("off", DEFAULT):
        measure(given, name)
