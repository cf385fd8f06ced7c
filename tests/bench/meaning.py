"""Search with the model: `python -m tests.bench.meaning [MEMORIES] [--home HOME [--derive-from HOME]]`.

It needs Linux. It measures a real node's speed and private memory, and how much of the exact top ten it
finds.

Embedding 100,000 memories takes minutes. `--home` uses a copy of a stopped home with the benchmarks' corpus,
which may have its vectors already. With `--derive-from`, the vectors that it lacks are not made by the model,
but mixed from those of that other stopped home.
"""

import asyncio
import shutil
import threading
import time
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mean

import numpy as np

from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.stored import project_code
from hivenode.node.home.layout import Home
from hivenode.node.search.semantic.model import DEFAULT, Model
from hivenode.node.search.semantic.vectors import Vectors, quantised
from hivenode.node.store.commits import Store
from tests.bench.corpus import Corpus
from tests.bench.homes import end_background_pass, size_or_home
from tests.bench.rig import Caller, milliseconds, p50, private_megabytes, report, settle
from tests.harness import edit_store, throwaway_devices

QUERIES, COMPARED_QUERIES, RUN = 400, 200, 20
# Only a small share of the memories pass it.
FILTER = "file OR string"


@contextmanager
def watching_memory(device, seen):
    """Add the node's private memory to a list, twenty times a second."""
    has_ended = threading.Event()

    def watch():
        while not has_ended.wait(0.05):
            seen.append(private_megabytes(device))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        has_ended.set()
        watcher.join()


def await_vectors(device):
    while (semantic := device.status()["semantic"])["state"] != "ready":
        assert semantic["state"] != "off", semantic
        time.sleep(1)


def stored_vectors(home, model):
    """A stopped home's memories in the order of their writing, each with its view's text and its vector."""

    async def read():
        store = Store(home.store_folder, home.identity().hive)
        with store.read() as replica:
            memories = dict.fromkeys(change.memory for change in replica.views.changes_after(0))
            found = [
                (memory, replica.views.get(memory).text, stored[len(model.id) :])
                for memory in memories
                if (stored := replica.storage.get(Table.VECTORS, memory))
            ]
        await store.close()
        return found

    return asyncio.run(read())


def derive_vectors(device, source, model):
    """A text that the source has gets its real vector, and any other a blend of two real ones with noise."""
    by_text = {text: vector for _, text, vector in stored_vectors(source, model)}
    real = np.frombuffer(b"".join(by_text.values()), np.int8).reshape(len(by_text), -1).astype(np.float32)
    real /= np.linalg.norm(real, axis=1, keepdims=True)
    chance = np.random.default_rng(1)

    def blend():
        one, other = real[chance.integers(len(real), size=2)]
        return quantised(one + 0.6 * other + chance.normal(0, 0.5 / len(one) ** 0.5, len(one)))

    def fill(after, replica):
        views = list(islice(replica.views.all(after), 100_000))
        for view in views:
            replica.storage.put(Table.VECTORS, view.id, model.id + (by_text.get(view.text) or blend()))
        return views[-1].id if views else None

    last = None
    while last := edit_store(device, partial(fill, last)):
        pass


def cpu_milliseconds(device):
    threads = Path(f"/proc/{device.pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in threads) / 1e6


def speed(device, model, queries):
    call, most = Caller(device.endpoint), 2 if device.status()["memories"] < 1_000_000 else 4
    ours, theirs, ours_cpu, theirs_cpu = [], [], [], []
    # In alternating runs, so that a slow spell of the machine falls on both alike.
    for run in (queries[at : at + RUN] for at in range(0, len(queries), RUN)):
        before = cpu_milliseconds(device)
        ours += [milliseconds(call, "search", query=query) for query in run]
        ours_cpu.append((cpu_milliseconds(device) - before) / len(run))
        before = time.thread_time()
        theirs += [milliseconds(model.embed, query) for query in run]
        theirs_cpu.append((time.thread_time() - before) * 1_000 / len(run))
    for measure, search, alone in (
        ("Search with the model over HTTP, p50", p50(ours), p50(theirs)),
        ("The node's CPU time for one, as the mean of the median run", p50(ours_cpu), p50(theirs_cpu)),
    ):
        baseline = f"embedding {alone:.2f} ms: {search / alone:.2f}x"
        report(measure, f"{search:.2f} ms", baseline, search <= most * alone)


def top_tens(device, queries, **fields):
    call = Caller(device.endpoint)
    return [{each["id"] for each in call("search", query=query, **fields)["results"]} for query in queries]


def report_share(measure, found, exact):
    share = mean(len(ours & best) / len(best) for ours, best in zip(found, exact, strict=True) if best)
    report(f"The share of the exact top ten, {measure}", f"{share:.1%}", "target 95%", share >= 0.95)


def start_without_faiss(device):
    """Such a node compares a query with every vector."""
    folder = device.path.with_name("without-faiss")
    folder.mkdir()
    (folder / "faiss.py").write_text("raise ImportError('the benchmark wants exact results')")
    device.cli("start", env={"PYTHONPATH": str(folder)})
    await_vectors(device)


def nearest_by_project(stored, model, queries):
    """The vectors alone, in this process. The memories are dealt into projects, or grouped by subject."""
    ids = [memory for memory, _, _ in stored]
    matrix = np.frombuffer(b"".join(vector for _, _, vector in stored), np.int8).reshape(len(ids), -1)
    subject = np.einsum("ij,j->i", matrix, model.embed("network sockets and connections"))
    projects = np.random.default_rng(2).choice(["half", "tenth", "other"], len(ids), p=[0.5, 0.1, 0.4])
    projects[subject > np.quantile(subject, 0.95)] = "topic"
    exact, sketched = Vectors(model), Vectors(model)
    codes = np.array(list(map(project_code, projects.tolist())), np.uint64)
    for at in range(0, len(ids), 10_000):
        for vectors in (exact, sketched):
            vectors.put_all(*(column[at : at + 10_000] for column in (ids, codes, matrix)))
        asyncio.run(sketched.update_sketch())
    embedded = list(map(model.embed, queries))
    for label, chosen in (
        ("in all projects", None),
        ("in a project with half of them", frozenset(["half"])),
        ("in one with a tenth", frozenset(["tenth"])),
        ("in one with the twentieth that is closest to a subject", frozenset(["topic"])),
    ):
        # A search asks for 200, and a write for 16.
        for asker, count, asked in (
            ("a query", 200, [each - exact.centre(chosen) for each in embedded]),
            ("a write", 16, embedded),
        ):
            tops = [
                [set(vectors.nearest(each, chosen, count)[:10]) for each in asked]
                for vectors in (sketched, exact)
            ]
            report_share(f"by cosine alone for {asker}, {label}", *tops)


def main():
    parser = size_or_home()
    parser.add_argument("--derive-from", type=Path)
    options, corpus, seen = parser.parse_args(), Corpus(), []
    with throwaway_devices(DEFAULT) as new:
        desk = new("desk", founds=not options.home)
        if options.home:
            shutil.copytree(options.home, desk.path)
        desk.cli("model", "fetch")
        model = Model(DEFAULT)
        if options.derive_from:
            derive_vectors(desk, Home(options.derive_from), model)
        with watching_memory(desk.start(), seen):
            desk.remember_all(corpus.texts(0 if options.home else options.memories))
            await_vectors(desk)
        end_background_pass(desk, model)

        started = time.monotonic()
        with watching_memory(desk.start(), seen):
            await_vectors(desk)
            count, seconds = desk.status()["memories"], time.monotonic() - started
            report(f"From a start until {count:,} vectors are loaded", f"{seconds:.0f} s")
            settle(desk)
            speed(desk, model, corpus.queries(QUERIES))
            queries = corpus.queries(COMPARED_QUERIES)
            filters = {"of a search": {}, "of a search with a filter": {"where": FILTER}}
            found = {label: top_tens(desk, queries, **fields) for label, fields in filters.items()}
        most = max(seen)
        report(
            "Private memory, the most seen",
            f"{most:.0f} MB",
            "target 350",
            most <= 350 if count < 200_000 else None,
        )
        desk.stop()
        start_without_faiss(desk)
        for label, fields in filters.items():
            report_share(label, found[label], top_tens(desk, queries, **fields))
        desk.stop()
        nearest_by_project(stored_vectors(desk.home, model), model, queries[:50])


if __name__ == "__main__":
    main()
