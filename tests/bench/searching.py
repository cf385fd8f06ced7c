"""Search by words over HTTP, against SQLite FTS5 in process: `python -m tests.bench.searching [MEMORIES]`."""

import multiprocessing
import time

from tests.bench import baselines
from tests.bench.corpus import Corpus
from tests.bench.homes import idle_desk, size_or_home
from tests.bench.rig import Caller, milliseconds, p50, p95, private_megabytes, report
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
    options, corpus = size_or_home().parse_args(), Corpus()
    texts = corpus.texts(options.memories)
    with throwaway_devices() as new:
        desk = idle_desk(new, texts, options.home)
        searching(desk, texts, corpus)
        report("Private memory", f"{private_megabytes(desk):.0f} MB")


if __name__ == "__main__":
    main()
