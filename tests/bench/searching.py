"""Search by words over HTTP, against SQLite FTS5 in process: `python -m tests.bench.searching [MEMORIES]`."""

import argparse
import multiprocessing
import time

from tests.bench import baselines
from tests.bench.corpus import Corpus
from tests.bench.rig import Caller, milliseconds, p50, p95, report, settle
from tests.harness import throwaway_devices

WRITES_PER_SECOND = 100
# From each number of memories on, how many times as fast as FTS5 a search must be.
TARGETS = {100_000: 12, 1_000_000: 30}


def write_steadily(endpoint, texts):
    call = Caller(endpoint)
    for text in texts:
        call("remember", text=text, channel="sense")
        time.sleep(1 / WRITES_PER_SECOND)


def searching(desk, texts, corpus):
    """Measure a node that holds these texts."""
    queries, call, fts5 = corpus.queries(500), Caller(desk.endpoint), baselines.fts5(texts)
    ours, theirs = [], []
    # In alternating runs, so that a slow spell of the machine falls on both alike.
    for start in range(0, len(queries), 50):
        ours += [milliseconds(call, "search", query=query) for query in queries[start : start + 50]]
        theirs += [milliseconds(fts5, query) for query in queries[start : start + 50]]
    ours, theirs = p50(ours), p50(theirs)
    target = max((times for size, times in TARGETS.items() if len(texts) >= size), default=None)
    report(
        "Search over HTTP, p50",
        f"{ours:.2f} ms",
        f"FTS5 {theirs:.1f} ms: {theirs / ours:.1f}x",
        target and theirs >= target * ours,
    )
    writer = multiprocessing.Process(target=write_steadily, args=(desk.endpoint, corpus.texts(3_000)))
    writer.start()
    busy = [milliseconds(call, "search", query=query) for query in corpus.queries(3_000)]
    writer.kill()
    report(
        f"The same under {WRITES_PER_SECOND} writes a second, p95",
        f"{p95(busy):.2f} ms",
        f"{p95(busy) / ours:.1f}x our p50",
        p95(busy) < 3 * ours,
    )
    report(
        "`context`, p50",
        f"{p50([milliseconds(call, 'context', query=q) for q in corpus.queries(200)]):.1f} ms",
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("memories", type=int, nargs="?", default=100_000)
    corpus = Corpus()
    texts = corpus.texts(parser.parse_args().memories)
    with throwaway_devices() as new:
        desk = new("desk", founds=True)
        desk.remember_all(texts)
        settle(desk)
        searching(desk, texts, corpus)


if __name__ == "__main__":
    main()
