"""What the prompt hook injects, on real nodes: `python -m tests.bench.hooks [WORKLOAD]...`.

Each prompt starts a new session. What its briefing gives is left out, so the figures are the prompt hook's
own. The default workloads are those that the gate was not fitted on. All are model-written and
model-labelled.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from hivenode.node.search.semantic.model import DEFAULT
from tests.bench.relations import HELD_OUT, write
from tests.bench.rig import report
from tests.harness import eventually, throwaway_devices

MEASURES = {
    "help": "Injected items that help",
    "answered": "Prompts answered",
    "silent": "Silent when nothing helps",
}
TARGETS = {DEFAULT: (0.55, 0.75, 0.8), "off": (0.45, 0.4, 0.8)}


def outcomes(device, work, project):
    """For each measure, how many cases there were and how many of them went well."""
    ids = {each["id"]: write(device, each["text"], each, project)["id"][:10] for each in work["memories"]}
    device.post("sync")
    cases, successes = Counter(), Counter()

    def told(event, **fields):
        text = device.post("hook", event=event, session=project, project=project, **fields)["text"]
        return set(re.findall(r"\b[0-9a-f]{10}\b", text))

    for prompt in work["prompts"]:
        briefed, given = told("session-start"), told("prompt", prompt=prompt["text"])
        told("session-end")
        relevant = {ids[name] for name in prompt["relevant"]}
        welcome = relevant | {ids[name] for name in prompt.get("acceptable", ())}
        cases["help"] += len(given)
        successes["help"] += len(given & welcome)
        if not relevant:
            cases["silent"] += 1
            successes["silent"] += given <= welcome
        elif not relevant & briefed:
            cases["answered"] += 1
            successes["answered"] += bool(given & relevant)
    return cases, successes


def report_outcomes(results, model, title):
    cases, successes = (sum(column, Counter()) for column in zip(*results, strict=True))
    for (measure, name), target in zip(MEASURES.items(), TARGETS[model], strict=True):
        share = successes[measure] / max(cases[measure], 1)
        figure = f"{successes[measure]} of {cases[measure]} ({share:.0%})"
        report(f"{name}, {title}", figure, f"target {target:.0%}", share >= target)


def measure(paths, model):
    with throwaway_devices(model) as new:
        desk = new("desk", founds=True)
        eventually(lambda: desk.status()["semantic"]["state"] in ("ready", "off"), 120)
        results = [outcomes(desk, json.loads(path.read_text()), path.stem) for path in paths]
    report_outcomes(results, model, "by words" if model == "off" else "with the model")


if __name__ == "__main__":
    for name in TARGETS:
        measure(list(map(Path, sys.argv[1:])) or HELD_OUT, name)
