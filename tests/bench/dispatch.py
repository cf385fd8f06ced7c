"""How often the intended agent comes first: `python -m tests.bench.dispatch [CASES...] [--misses]`.

Each file has a fleet and 60 requests, model-written and model-labelled. The fleet runs on real nodes, one for
each device, with real git checkouts. A device's system is declared, since all of them run on this machine.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from hivenode.node.search.semantic.model import DEFAULT
from tests.bench.rig import report
from tests.checkouts import checkout
from tests.harness import eventually, synced, throwaway_devices

CASES = Path(__file__).parent.parent / "cases" / "dispatch"
TARGET = 0.85


def start_fleet(new, fleet, folder):
    first, *others = dict.fromkeys(member["device"] for member in fleet)
    devices = {first: new(first, founds=True)}
    devices |= {name: devices[first].admit(new(name)) for name in others}
    for at, member in enumerate(fleet):
        device, own = devices[member["device"]], {"agent": member["agent"], "session": f"s{at}"}
        device.remember_all(member["knows"], project=member["project"], **own)
        for number in range(member["holds"]):
            task = device.post(
                "task_add", text=f"Finish the earlier job {at}-{number}", project=member["project"]
            )
            device.post("task_claim", id=task["id"], **own)
        worktree = (
            None if member["checkout"] == "none" else str(checkout(folder / str(at), member["checkout"]))
        )
        described = {"class": member["class"], "system": member["system"]}
        device.post("here", project=member["project"], worktree=worktree, **own, **described)
    synced(*devices.values())
    return devices[first]


def measure(file, model, shows_misses):
    case, right, asked = json.loads(file.read_text()), Counter(), Counter()
    with throwaway_devices(model) as new, tempfile.TemporaryDirectory() as folder:
        desk = start_fleet(new, case["fleet"], Path(folder))
        eventually(lambda: len(desk.post("who")["sessions"]) == len(case["fleet"]))
        eventually(lambda: desk.status()["semantic"]["state"] in ("ready", "off"), 600)
        for request in case["requests"]:
            reply = desk.post("dispatch", text=request["text"], project=request["project"], dry_run=True)
            chosen = reply["assignee"] and "{agent}@{device_name}".format(**reply["assignee"])
            asked[request["because"]] += 1
            right[request["because"]] += chosen == request["intended"]
            if shows_misses and chosen != request["intended"]:
                print(request)
                for at, each in enumerate(reply["candidates"]):
                    if at == 0 or "{agent}@{device_name}".format(**each) == request["intended"]:
                        print(
                            "   ",
                            each["agent"],
                            each["device_name"],
                            each["score"],
                            *each["reasons"],
                            sep=" | ",
                        )
    report(
        f"The intended agent comes first, {file.stem}, {'by words' if model == 'off' else 'with the model'}",
        f"{right.total()} of {asked.total()}",
        ", ".join(f"{because} {right[because]}/{count}" for because, count in asked.most_common()),
        right.total() >= TARGET * asked.total(),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=sorted(CASES.glob("held-out-*.json")))
    parser.add_argument("--model", action="append", help="`off`, or a model's name")
    parser.add_argument("--misses", action="store_true", help="show each request that went elsewhere")
    options = parser.parse_args()
    for name in options.model or ("off", DEFAULT):
        for each in options.cases:
            measure(each, name, options.misses)
