"""What several hives cost beside one: `python -m tests.bench.hives [MEMORIES]`. It needs Linux."""

import sys

from hivenode.node.search.semantic.model import DEFAULT
from tests.bench.corpus import Corpus
from tests.bench.hooks import wait_for_the_model
from tests.bench.rig import Caller, milliseconds, p50, report, settle
from tests.bench.speed import private_megabytes
from tests.harness import throwaway_devices

SMALL = 200


def node_with(new, name, texts_by_hive):
    """A node with one hive and one project for each list of texts."""
    device = new(name, founds=True)
    for number, texts in enumerate(texts_by_hive):
        if number:
            device.cli("hive", "create", f"hive {number}")
            device.cli("hive", "assign", f"project {number}", f"hive {number}")
        device.remember_all(texts, project=f"project {number}")
    device.post("sync")
    wait_for_the_model(device)
    settle(device)
    return device


def measure(model, memories):
    corpus, mode = Corpus(), "by words" if model == "off" else "with the model"
    with throwaway_devices(model) as new:
        one, ten = (node_with(new, f"{n} small", [corpus.texts(SMALL) for _ in range(n)]) for n in (1, 10))
        for device in (one, ten):
            device.found("how is the cache configured?")
        ours, least = map(private_megabytes, (ten, one))
        report(
            f"Private memory of ten small hives, {mode}",
            f"{ours:.0f} MB",
            f"one, {least:.0f} MB: {ours / least:.2f}x",
            ours < 2 * least,
        )
        parts = [corpus.texts(memories) for _ in range(3)]
        calls = [Caller(node_with(new, f"{n} large", parts[:n]).endpoint) for n in (3, 1)]
        times = [
            [milliseconds(call, "search", query=query) for call in calls] for query in corpus.queries(500)
        ]
        ours, least = map(p50, zip(*times, strict=True))
        report(
            f"Search across three hives of {memories:,}, {mode}, p50",
            f"{ours:.2f} ms",
            f"one, {least:.2f} ms: {ours / least:.2f}x",
            ours < 2 * least,
        )


if __name__ == "__main__":
    for name in ("off", DEFAULT):
        measure(name, int(sys.argv[1]) if sys.argv[1:] else 2_000)
