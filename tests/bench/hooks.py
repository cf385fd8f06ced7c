"""What the prompt hook injects: `python -m tests.bench.hooks [--among N] [WORKLOAD]...`.

Each prompt starts a new session. What its briefing gives is left out, so the figures are the prompt hook's
own. The default workloads are those that the gate was not fitted on. All are model-written and
model-labelled.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from hivenode.node.search.semantic.model import DEFAULT
from tests.bench.corpus import Corpus
from tests.bench.relations import HELD_OUT, write
from tests.bench.rig import milliseconds, p50, report, settle
from tests.harness import HIVENODE, eventually, throwaway_devices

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


def part_of(work, size):
    """A workload with only some of its memories. A prompt whose answers are left out then has none."""
    memories = random.Random(0).sample(work["memories"], size)
    kept = {each["id"] for each in memories}
    prompts = [
        prompt | {label: kept.intersection(prompt.get(label, ())) for label in ("relevant", "acceptable")}
        for prompt in work["prompts"]
    ]
    return {"memories": memories, "prompts": prompts}


def hooking(device, prompts, mode):
    def run(command, stdin=b""):
        return milliseconds(lambda: subprocess.run(command, input=stdin, capture_output=True, check=True))

    hook, ours, least = [f"{HIVENODE}-hook", "prompt", "--home", device.path], [], []
    for prompt in prompts:
        ours.append(run(hook, json.dumps({"prompt": prompt, "session_id": "bench"}).encode()))
        least.append(run([sys.executable, "-c", "import json, http.client"]))
    ours, least = p50(ours), p50(least)
    report(
        f"`hivenode-hook prompt`, whole process, {mode}",
        f"{ours:.0f} ms",
        f"imports {least:.0f} ms: {ours / least:.2f}x",
        ours <= 1.5 * least,
    )


def wait_for_the_model(device):
    eventually(lambda: time.sleep(0.5) or device.status()["semantic"]["state"] in ("ready", "off"), 7_200)


def measure(works, model, unrelated):
    mode = "by words" if model == "off" else "with the model"
    with throwaway_devices(model) as new:
        desk = new("desk", founds=True)
        wait_for_the_model(desk)

        def score(size, sized):
            results = [outcomes(desk, work, f"team {at} of {size}") for at, work in enumerate(sized)]
            report_outcomes(results, model, f"{size}, {mode}")

        score("20 memories", [part_of(work, 20) for work in works])
        score("a whole workload", works)
        if unrelated:
            desk.remember_all(Corpus().texts(unrelated))
            wait_for_the_model(desk)
            score(f"{unrelated:,} more", works)
            settle(desk)
            hooking(desk, [prompt["text"] for work in works for prompt in work["prompts"]], mode)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("workloads", type=Path, nargs="*", default=HELD_OUT)
    parser.add_argument("--among", type=int, default=0, help="Also score among so many unrelated sentences.")
    options = parser.parse_args()
    for name in TARGETS:
        measure([json.loads(path.read_text()) for path in options.workloads], name, options.among)
