"""The slowest hook while each heavy operation runs: `python -m tests.bench.stalls [MEMORIES]`.

A second thread runs the real `hivenode-hook`, over and over, for as long as the operation lasts. It
alternates between opening a session and answering a prompt, and each run is timed as a whole process.
"""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import msgspec

from tests.bench.corpus import Corpus
from tests.bench.rig import Caller, milliseconds, report, settle
from tests.harness import HIVENODE, throwaway_devices

TARGET_MS = 250
# A quick operation is repeated until it has overlapped this many hooks.
_FEWEST_HOOKS = 10


class Hooks:
    def __init__(self, device, prompts):
        self._device, self._prompts, self._numbers = device, prompts, count()

    def run_one(self):
        number = next(self._numbers)
        event = "prompt" if number % 2 else "session-start"
        given = {
            "session_id": f"bench {number // 2 % 5}",
            "prompt": self._prompts[number % len(self._prompts)],
        }
        done = subprocess.run(
            [f"{HIVENODE}-hook", event, "--home", self._device.path],
            input=msgspec.json.encode(given),
            cwd=self._device.path.parent,
            capture_output=True,
            check=True,
        )
        assert not done.stderr and b"not answering" not in done.stdout, done


def times_during(operation, probe):
    """How long each of an unbroken series of probes took while the operation ran."""
    times, has_ended = [], threading.Event()

    def keep_probing():
        while not has_ended.is_set():
            times.append(milliseconds(probe))

    with ThreadPoolExecutor(1) as pool:
        probing = pool.submit(keep_probing)
        try:
            operation()
            while len(times) < _FEWEST_HOOKS and not probing.done():
                operation()
        finally:
            has_ended.set()
        probing.result()
    return times


def heavy_operations(desk, new, corpus):
    """Each one's name and action. What an action needs is set up just before it is given out."""
    call, numbers = Caller(desk.endpoint), count()
    yield "nothing", lambda: threading.Event().wait(0.2)
    pasted = " ".join(corpus.queries(250))
    yield "`search` for a pasted page", lambda: call("search", query=pasted, limit=1_000, explain=True)
    yield "`search` for a phrase", lambda: call("search", query='"of the in"', as_of="2999-01-01", limit=1)
    yield "`context` of a million characters", lambda: call("context", query=pasted, budget=1_000_000)
    yield "`feed`", lambda: call("feed", limit=1_000)
    yield "`audit`", lambda: call("audit")
    yield "`export`", lambda: desk.cli("export", str(desk.path.parent / f"{next(numbers)}.jsonl"))
    yield "`backup`", lambda: desk.cli("backup", str(desk.path.parent / f"{next(numbers)}.zip"))
    yield "`doctor`", lambda: call("doctor")

    yield "`remember_many` of 1,000", lambda: desk.remember_all(corpus.texts(1_000), tags=["bulk"])

    def import_batch():
        items = [{"text": text} for text in corpus.texts(1_000)]
        call("import_many", items=items, tag="bulk", channel="told")

    yield "`import` of 1,000", import_batch
    yield "`retract` in bulk", lambda: call("retract_many", tags=["bulk"], yes=True)

    def write_long_texts():
        texts = corpus.texts(300)
        desk.remember_all(f"{first} {' '.join(texts)}"[:32_000] for first in texts[:100])
        call("search")

    yield "`remember_many` of 100 texts of ten pages", write_long_texts

    def write_note():
        call("note_write", name="manual", text="\n".join(corpus.texts(4_000))[:245_000])

    def rewrite_note():
        write_note()
        call("note_history", name="manual")
        call("search", query=pasted, kind="note")

    write_note()
    yield "Rewriting and searching a note of 245,000 characters", rewrite_note

    for number in range(20):
        call("note_write", name=f"part {number}", text="\n".join(corpus.texts(1_000)) + " café")
    yield "`search` of 20 long notes", lambda: call("search", query=pasted, kind="note", limit=50)

    argued = call("remember", text="the staging database is on port 5433", channel="sense")["id"]
    for number in range(199):
        call("support", id=argued, channel="sense", agent=f"agent {number}")
    yield "`history` of a memory with 200 voices", lambda: call("history", id=argued, limit=1_000)

    sessions = [{"session": f"editor {number}", "project": "app"} for number in range(50)]
    for session in sessions:
        files, edited = (
            [f"src/{kind}/part{n % 20}/file{n}.py" for n in range(200)] for kind in ("old", "new")
        )
        call("here", **session, worktree=f"/work/{session['session']}", files=files, edited=edited)
    yield "`who` with 50 sessions of 400 paths", lambda: call("who")
    for session in sessions:
        call("here", **session, leave=True)

    def change_weight():
        desk.cli("owner", "set", "principal_cap", f"0.{601 + next(numbers)}")
        call("search")

    yield "`owner set` of a weight", change_weight
    yield "`reindex`", lambda: call("reindex")

    def erase():
        needle = f"needle{next(numbers):04}"
        call("remember", text=f"the hidden word is {needle}", channel="sense")
        desk.cli("owner", "erase", "--containing", "--yes", stdin=needle)

    yield "`owner erase --containing`", erase

    def serve_first_sync():
        joiner = desk.admit(new(f"joiner{next(numbers)}"))
        joiner.stop()

    yield "Serving a first sync", serve_first_sync


def stalling(desk, new, corpus, only=""):
    hooks, slowest = Hooks(desk, corpus.queries(100)), (0, "")
    for name, operation in heavy_operations(desk, new, corpus):
        if only not in name:
            continue
        times = times_during(operation, hooks.run_one)
        slowest = max(slowest, (max(times), name))
        report(f"The slowest hook during: {name}", f"{max(times):.0f} ms", f"of {len(times):,} hooks")
        if name.startswith("`owner set`"):
            call = Caller(desk.endpoint)
            writes = times_during(operation, lambda call=call: call("remember", text=corpus.texts(1)[0]))
            report(f"The slowest write during: {name}", f"{max(writes):.0f} ms", f"of {len(writes):,} writes")
        settle(desk)
    milliseconds_taken, name = slowest
    report(
        "The slowest hook during any heavy operation",
        f"{milliseconds_taken:.0f} ms, during {name}",
        f"target {TARGET_MS}",
        milliseconds_taken < TARGET_MS,
    )


def main():
    corpus = Corpus()
    with throwaway_devices() as new:
        desk = new("desk", founds=True)
        desk.remember_all(corpus.texts(int(sys.argv[1]) if sys.argv[1:] else 100_000))
        settle(desk)
        stalling(desk, new, corpus)


if __name__ == "__main__":
    main()
