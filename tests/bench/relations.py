"""Restatements and contradictions on real nodes: `python -m tests.bench.relations [WORKLOAD]...`.

One device writes a workload's memories, and a second then writes its later statements. The default workloads
are those that the judge was not fitted on. All are model-written and model-labelled.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from hivenode.node.search.semantic.model import DEFAULT, Model
from tests.bench.rig import Caller, milliseconds, p50, report
from tests.harness import eventually, throwaway_devices

HELD_OUT = sorted(Path(__file__).with_name("workloads").glob("held-out/*.json"))
LINKS = {"restated": "same_as", "contradicting": "replaces", "distinct": "near"}
# The least and the greatest share that meets the target, with the model.
TARGETS = {
    "restated": {"named": (0.9, 1), "backed": (0.5, 1), "flagged": (0, 0.1)},
    "contradicting": {"named": (0.9, 1), "backed": (0, 0.03), "flagged": (0.65, 1)},
    "distinct": {"named": (0, 1), "backed": (0, 0.03), "flagged": (0, 0.4)},
}


def write(device, text, like, project):
    """Write a text with the kind and the reason of a workload's memory."""
    kind = like["kind"] if like["kind"] in ("decision", "preference", "dead_end") else "fact"
    why = like.get("why") or ("the team agreed" if kind == "decision" else None)
    return device.remember(text, kind=kind, why=why, project=project, agent="coder")


def settle(*devices):
    """A sync returns once the node has judged what it holds."""
    for device in (*devices, *devices):
        device.post("sync")


def outcomes(first, second, work, group, project):
    memories = {memory["id"]: memory for memory in work["memories"]}
    ids = {name: write(first, memory["text"], memory, project)["id"] for name, memory in memories.items()}
    settle(first, second)
    items = [(item["text"], item[LINKS[group]]) for item in work.get(group, [])]
    replies = [write(second, text, memories[name], project) for text, name in items]
    settle(second, first)
    counts = Counter()
    for (_, name), reply in zip(items, replies, strict=True):
        old = first.post("show", id=ids[name])
        opposed = [link["id"] for link in old["related"] if link["relation"] == "conflicts"]
        counts.update(
            all=1,
            named=old["id"] in [reply["id"], *(memory["id"] for memory in reply["similar"])],
            backed=any(voice["device_name"] == second.name and voice["weight"] for voice in old["evidence"]),
            flagged=reply["id"] in opposed + old["conflicts"] + old["replaced_by"],
        )
    return counts


def quality(paths, model):
    with throwaway_devices(model) as new:
        first = new("desk", founds=True)
        second = first.admit(new("laptop"))
        for device in (first, second):
            eventually(lambda device=device: device.status()["semantic"]["state"] in ("ready", "off"), 120)
        for group, targets in TARGETS.items():
            works = {f"{path.stem} {group}": json.loads(path.read_text()) for path in paths}
            counts = sum(
                (outcomes(first, second, work, group, name) for name, work in works.items()), Counter()
            )
            for measure, (least, most) in targets.items() if counts["all"] else ():
                share = counts[measure] / counts["all"]
                title = (
                    f"{group.capitalize()}, {measure}, {'by words' if model == 'off' else 'with the model'}"
                )
                is_met = None if model == "off" else least <= share <= most
                report(title, f"{counts[measure]} of {counts['all']} ({share:.0%})", "", is_met)


def overhead(paths):
    """What the model and the judge add to a write that has no close neighbour.

    The baseline is the same text as a batch of one on a node with no model, which its reply does not judge.
    """
    texts = [memory["text"] for path in paths for memory in json.loads(path.read_text())["memories"]]
    model, times = Model(DEFAULT), {"judged": [], "plain": [], "embedding": []}
    with throwaway_devices("off") as new_plain:
        plain = Caller(new_plain("plain", founds=True).endpoint)
        with throwaway_devices(DEFAULT) as new:
            judged = Caller(new("desk", founds=True).endpoint)
            eventually(lambda: judged("status")["semantic"]["state"] == "ready", 120)
            for text in texts:
                item, replies = {"text": text, "channel": "sense"}, []
                taken = milliseconds(
                    lambda item=item, replies=replies: replies.append(judged("remember", **item))
                )
                unjudged = milliseconds(plain, "remember_many", items=[item])
                if not replies[0]["similar"]:
                    times["judged"].append(taken)
                    times["plain"].append(unjudged)
                    times["embedding"].append(milliseconds(model.embed, text))
    with_judge, without, embedding = map(p50, times.values())
    report(
        f"Judging a write with no close neighbour ({len(times['judged'])} writes), p50",
        f"{with_judge:.1f} ms against {without:.1f} ms",
        f"one embedding, {embedding:.1f} ms: {(with_judge - without) / embedding:.1f}x",
        with_judge - without <= 2 * embedding,
    )


if __name__ == "__main__":
    workloads = list(map(Path, sys.argv[1:])) or HELD_OUT
    quality(workloads, DEFAULT)
    quality(workloads, "off")
    overhead(workloads)
