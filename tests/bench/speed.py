"""Speed on real nodes: `python -m tests.bench.speed [MEMORIES] [--hive-ai PYTHON]`. It needs Linux."""

import argparse
import asyncio
import multiprocessing
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import msgspec
from prometheus_client.parser import text_string_to_metric_families

from tests.bench import baselines
from tests.bench.corpus import Corpus
from tests.bench.rig import Caller, milliseconds, p50, p95, report, settle
from tests.bench.stalls import stalling
from tests.harness import HIVENODE, eventually, synced, throwaway_devices

WRITES_PER_SECOND = 100


def private_megabytes(device):
    status = Path(f"/proc/{device.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) / 1_000


def write_times(calls, corpus):
    """In alternating runs, so that a slow spell of the disk falls on all alike."""
    times = [[] for _ in calls]
    for _ in range(10):
        for call, own in zip(calls, times, strict=True):
            own += [milliseconds(call, "remember", text=text, channel="sense") for text in corpus.texts(50)]
    return list(map(p50, times))


def writes_per_second(endpoint, texts, clients=16):
    host, port = endpoint["url"].removeprefix("http://").split(":")
    head = (
        f"POST /v1/remember HTTP/1.1\r\nHost: {host}:{port}\r\nAuthorization: Bearer {endpoint['token']}\r\n"
    )

    async def client(own):
        reader, writer = await asyncio.open_connection(host, port)
        for text in own:
            body = msgspec.json.encode({"text": text, "channel": "sense"})
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            headers = await reader.readuntil(b"\r\n\r\n")
            assert headers.startswith(b"HTTP/1.1 200")
            await reader.readexactly(int(re.search(rb"Content-Length: (\d+)", headers)[1]))
        writer.close()

    async def run():
        await asyncio.gather(*(client(texts[number::clients]) for number in range(clients)))

    return len(texts) / milliseconds(asyncio.run, run()) * 1_000


def write_steadily(endpoint, texts):
    call = Caller(endpoint)
    for text in texts:
        call("remember", text=text, channel="sense")
        time.sleep(1 / WRITES_PER_SECOND)


def searching(desk, texts, corpus):
    queries, call, fts5 = corpus.queries(500), Caller(desk.endpoint), baselines.fts5(texts)
    ours, theirs = [], []
    # In alternating runs, so that a slow spell of the machine falls on both alike.
    for start in range(0, len(queries), 50):
        ours += [milliseconds(call, "search", query=query) for query in queries[start : start + 50]]
        theirs += [milliseconds(fts5, query) for query in queries[start : start + 50]]
    ours, theirs = p50(ours), p50(theirs)
    report(
        "Search over HTTP, p50",
        f"{ours:.2f} ms",
        f"FTS5 {theirs:.1f} ms: {theirs / ours:.1f}x",
        theirs >= 8 * ours,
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


def writing(desk, small, corpus):
    with baselines.bare_handler() as bare:
        ours, at_first, least = write_times(
            [Caller(each) for each in (desk.endpoint, small.endpoint, bare)], corpus
        )
        report(
            "Durable write, p50",
            f"{ours:.2f} ms",
            f"bare {least:.2f} ms: {ours / least:.1f}x",
            ours <= 3 * least,
        )
        report(
            "The same against 1,000 memories",
            f"{ours / at_first:.2f}x",
            f"{at_first:.2f} ms there",
            ours <= 1.5 * at_first,
        )
        most, rate = (writes_per_second(each, corpus.texts(5_000)) for each in (bare, desk.endpoint))
    report(
        "Writes from 16 clients",
        f"{rate:,.0f} a second",
        f"bare {most:,.0f}: {rate / most:.0%}",
        3 * rate >= most,
    )
    return ours


def first_sync(desk, laptop):
    entries, rate = desk.status()["entries"], baselines.verifies_per_second()
    laptop.cli("join", desk.post("invite")["code"], "--name", "laptop")
    desk.cli("owner", "admit", "laptop")
    call, started, done, most = Caller(laptop.endpoint), time.perf_counter(), {}, 0
    first = call("status")["entries"]
    while "searchable" not in done:
        time.sleep(0.2)
        status, most = call("status"), max(most, private_megabytes(laptop))
        if status["entries"] > entries:
            done.setdefault("stored", time.perf_counter() - started)
            if not status["unindexed"]:
                done["searchable"] = time.perf_counter() - started
    for stage, share in (("stored", 0.4), ("searchable", 0.2)):
        speed = (entries - first) / done[stage]
        report(
            f"First sync, {stage}",
            f"{speed:,.0f} a second",
            f"verify {rate:,.0f}: {speed / rate:.0%}",
            speed >= share * rate,
        )
    return most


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
    def seconds():
        fields = Path(f"/proc/{device.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = seconds()
    time.sleep(30)
    report("CPU of an idle node with a peer", f"{(seconds() - before) / 30:.2%}")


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
        report("Private memory, the most seen", f"{most:.0f} MB", "target 300", most < 300)
        settle(laptop)
        eventually(lambda: desk.status()["peers"][0]["connected"])
        propagation(desk, laptop, write_ms)
        idling(desk)
        laptop.stop()
        starting(desk, empty)
        report("The home on disk", f"{sum(p.stat().st_size for p in desk.path.rglob('*')) / 1e6:.0f} MB")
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
