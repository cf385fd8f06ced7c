"""Speed on real nodes: `python -m tests.bench.speed [MEMORIES] [--hive-ai PYTHON]`. It needs Linux."""

import argparse
import subprocess
import sys
import time

from prometheus_client.parser import text_string_to_metric_families

from tests.bench import baselines
from tests.bench.corpus import Corpus
from tests.bench.rig import Caller, cpu_seconds, milliseconds, p50, private_megabytes, report, settle
from tests.bench.searching import searching
from tests.bench.stalls import stalling
from tests.bench.syncing import first_sync
from tests.bench.writing import writing
from tests.harness import HIVENODE, eventually, synced, throwaway_devices


def propagation(desk, laptop, write_ms):
    here, there = Caller(desk.endpoint), Caller(laptop.endpoint)

    def write_and_find(word):
        here("remember", text=f"the beacon is {word}", channel="sense")
        while not there("search", query=word)["results"]:
            pass

    ours = p50([milliseconds(write_and_find, f"{number}q{number}") for number in range(300)])
    report(
        "Write to searchable on a peer, p50",
        f"{ours:.2f} ms",
        f"{ours / write_ms:.1f}x a write",
        ours <= 5 * write_ms,
    )


def comparing(new):
    """What is sent does not depend on how long the logs are, so these are short."""
    hive = [new("one", founds=True)]
    hive += [hive[0].admit(new(name)) for name in ("two", "three", "four", "five")]
    for device in hive:
        device.remember_all(f"{device.name} {n}" for n in range(200))
    synced(*hive)
    time.sleep(2)

    def traffic():
        families = text_string_to_metric_families(hive[0].metrics())
        return sum(
            s.value for family in families for s in family.samples if s.name == "hivenode_peer_bytes_total"
        )

    before = traffic()
    hive[0].post("sync")
    size = traffic() - before
    report(
        "Comparing equal replicas: one device with four", f"{size:,.0f} bytes", "target 2,000", size < 2_000
    )
    for device in hive:
        device.stop()


def starting(desk, empty):
    def start_ms(device):
        device.stop()
        return milliseconds(lambda: device.start().post("search", query="how is the cache configured?"))

    ours, least = (p50([start_ms(device) for _ in range(5)]) for device in (desk, empty))
    report(
        "Start to first answer",
        f"{ours:.0f} ms",
        f"empty {least:.0f} ms: {ours / least:.2f}x",
        ours <= 2 * least,
    )


def command_line(desk, corpus):
    folder = desk.path.parent
    (folder / "app.py").write_text(baselines.TYPER_APP)
    options = {"env": desk.environment(), "cwd": folder, "stdout": subprocess.DEVNULL, "check": True}
    commands = ([HIVENODE, "search"], [sys.executable, "app.py"])
    pairs = [
        [milliseconds(subprocess.run, [*command, query], **options) for command in commands]
        for query in corpus.queries(40)
    ]
    ours, least = map(p50, zip(*pairs, strict=True))
    report(
        "`hivenode search`, whole process",
        f"{ours:.0f} ms",
        f"Typer {least:.0f} ms: {ours / least:.2f}x",
        ours <= 1.25 * least,
    )


def idling(device):
    before = cpu_seconds(device)
    time.sleep(30)
    report("CPU of an idle node with a peer", f"{(cpu_seconds(device) - before) / 30:.2%}")


def long_note(device, corpus):
    call, lines = Caller(device.endpoint), [text[:45] for text in corpus.texts(5_000)]
    times = [milliseconds(call, "note_append", name="log", text=line) for line in lines]
    first = f"{p50(times[:100]):.1f} ms at first"
    report("Appending to a note with 5,000 edits, p50", f"{p50(times[-100:]):.1f} ms", first)
    report(
        "Reading it, p50", f"{p50([milliseconds(call, 'note_read', name='log') for _ in range(50)]):.1f} ms"
    )
    text = device.post("note_read", name="log")["text"]
    writes = [milliseconds(call, "note_write", name="log", text=f"{n}{text}") for n in range(10)]
    report("Rewriting it, p50", f"{p50(writes):.0f} ms", f"private memory {private_megabytes(device):.0f} MB")
    device.stop()
    cold = milliseconds(Caller(device.start().endpoint), "note_append", name="log", text="one more")
    report("The first append after a restart", f"{cold:.0f} ms")


def on_disk(device):
    size = sum(path.stat().st_size for path in device.path.rglob("*"))
    each = size / device.status()["memories"] / 1_000
    report("The home on disk", f"{size / 1e6:.0f} MB", f"{each:.2f} kB a memory", each <= 1.5)


def beside_hive_ai(device, python, corpus):
    texts, queries = corpus.texts(10_000), corpus.queries(50)
    device.remember_all(texts)
    settle(device)
    call = Caller(device.endpoint)
    ours, theirs = (
        p50([milliseconds(call, "search", query=q) for q in queries]),
        p50(baselines.hive_ai_times(python, texts, queries)),
    )
    report("Search at 10,000, p50", f"{ours:.2f} ms", f"hive-ai {theirs:.0f} ms, in process")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("memories", type=int, nargs="?", default=100_000)
    parser.add_argument("--hive-ai")
    options, corpus = parser.parse_args(), Corpus()
    with throwaway_devices() as new:
        desk, small, empty = (new(name, founds=True) for name in ("desk", "small", "empty"))
        texts = corpus.texts(options.memories)
        load_ms = milliseconds(desk.remember_all, texts)
        report(f"Loading {len(texts):,} memories", f"{len(texts) / load_ms * 1_000:,.0f} a second")
        most = private_megabytes(desk)
        small.remember_all(corpus.texts(1_000))
        settle(desk)
        searching(desk, texts, corpus)
        command_line(desk, corpus)
        write_ms = writing(desk, small, corpus)
        settle(desk)
        laptop = new("laptop")
        most = max(most, private_megabytes(desk), first_sync(desk, laptop))
        report("Private memory, the most seen", f"{most:.0f} MB", "target 150", most <= 150)
        settle(laptop)
        eventually(lambda: desk.status()["peers"][0]["connected"])
        propagation(desk, laptop, write_ms)
        idling(desk)
        laptop.stop()
        starting(desk, empty)
        on_disk(desk)
        to_erase = desk.post("search", query=texts[0])["results"][0]["id"]
        report(
            "`owner erase`", f"{milliseconds(desk.cli, 'owner', 'erase', to_erase, '--yes') / 1_000:.0f} s"
        )
        stalling(desk, new, corpus)
        comparing(new)
        long_note(small, corpus)
        if options.hive_ai:
            beside_hive_ai(empty, options.hive_ai, corpus)


if __name__ == "__main__":
    main()
