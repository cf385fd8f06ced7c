"""What `doctor` finds after each fault, and what `--fix` mends."""

import json
import os
import shutil

import msgspec
import pytest

from hivenode.crdt.log.entry import parse, verify
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views.packing import packed_against
from tests.crdt import forge
from tests.harness import edit_store, eventually, synced

YEAR_NS = 365 * 86_400 * 10**9


def findings(device, **fields):
    return {finding["check"]: finding for finding in device.post("doctor", **fields)["findings"]}


def test_healthy_hive(desk, laptop):
    desk.remember("all is well")
    synced(desk, laptop)
    assert desk.cli("doctor") == {"ok": True, "findings": [], "entries": 4}


def rewrite(table, old, new):
    def job(replica):
        for key, value in list(replica.storage.scan(table)):
            replica.storage.put(table, key, value.replace(old, new))

    return job


def spoil_packed_views(replica):
    for memory, record in list(replica.storage.scan(Table.MEMORIES)):
        if packed_against(record[8:]):
            replica.storage.put(Table.MEMORIES, memory, record[:-20])


DERIVED = {
    "altered view": ("views", rewrite(Table.MEMORIES, b"5433", b"6543")),
    "unreadable view": ("views", rewrite(Table.MEMORIES, b"\xa8asserted", b"\xc1")),
    "unreadable packed view": ("views", spoil_packed_views),
    "lost marks": ("views", lambda replica: replica.storage.clear(Table.LOOKUPS)),
}


@pytest.mark.parametrize("damage", DERIVED)
def test_damaged_views_are_found_and_rebuilt(desk, damage):
    # A memory that is stated only once has a packed view, in which there is no text to alter.
    desk.post("support", id=desk.remember("the port is 5433", key="port")["id"], agent="other")
    desk.remember("said only once")
    before, (check, job) = desk.digests(), DERIVED[damage]
    edit_store(desk, job)
    done = desk.run("doctor", "--json")
    assert (done.returncode, json.loads(done.stdout)["findings"][0]["check"]) == (1, check)
    assert desk.cli("doctor", "--fix")["ok"]
    assert (findings(desk), desk.digests(), desk.found(key="port")) == ({}, before, ["the port is 5433"])


def test_index_and_permissions_are_fixed_under_a_running_node(desk):
    desk.remember_all(f"memory {n}" for n in range(2_100))
    desk.index_written()
    shutil.rmtree(desk.home.index_folder)
    desk.home.identity_file.chmod(0o644)
    assert findings(desk).keys() == findings(desk, fix=True).keys() == {"index", "permissions"}
    assert (findings(desk), desk.found("2099")) == ({}, ["memory 2099"])


def drop_an_entry(replica):
    key = next(key for key, value in replica.storage.scan(Table.ENTRIES) if b"5433" in value)
    replica.storage.delete(Table.ENTRIES, key)


@pytest.mark.parametrize(
    ("check", "job"), [("signatures", rewrite(Table.ENTRIES, b"5433", b"6543")), ("chains", drop_an_entry)]
)
def test_damaged_entries_are_reported_and_not_papered_over(desk, check, job):
    desk.remember_all(["the port is 5433", "and another"])
    edit_store(desk, job)
    finding = findings(desk.start(), fix=True)[check]
    assert (finding["severity"], finding["fixed"], "restore a backup" in finding["advice"]) == (
        "error",
        False,
        True,
    )


def test_store_that_does_not_open_is_a_finding(desk):
    desk.stop()
    (desk.home.store_folder / "data.mdb").write_bytes(os.urandom(65_536))
    done = desk.run("doctor")
    assert (done.returncode, "restore a backup" in done.stdout) == (1, True)


def test_a_peers_rubbish_is_skipped_and_counted_and_a_withheld_body_is_wanted(desk, laptop):
    memory = laptop.remember("before the rubbish")
    signer = Signer(laptop.home.identity().seed)
    bodies = [
        {"kind": "claim", "agent": "x", "text": 5, "normalisation": 1},
        {"kind": "from the future", "agent": "x"},
        {"kind": "support", "agent": "x", "memory": bytes(16)},
        {"kind": "withheld"},
    ]

    def write_rubbish(replica):
        entry = replica.entries.get(replica.entries.heads(signer.key)[0][1])
        for body in bodies:
            entry = forge.device_entry(signer, entry, msgspec.msgpack.encode(body))
            replica.ingest([verify(parse(entry.envelope)) if body is bodies[-1] else entry])

    edit_store(laptop, write_rubbish)
    laptop.start().remember("after the rubbish")
    synced(desk, laptop)
    found = findings(desk)
    assert (found["skipped_bodies"]["message"][-3:], found["wanted_bodies"]["message"][-3:]) == (": 3", ": 1")
    assert sorted(desk.found("rubbish")) == ["after the rubbish", memory["text"]]


def test_clock_a_year_ahead_and_then_back(desk, laptop, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        f"import time\nreal = time.time_ns\ntime.time_ns = lambda: real() + {YEAR_NS}\n"
    )
    laptop.stop()
    laptop.cli("remember", "from next year", "--channel", "sense", env={"PYTHONPATH": str(tmp_path)})
    desk.remember("from today")
    synced(desk, laptop)
    assert desk.found() == desk.found(sort="recency") == ["from today", "from next year"]
    messages = [f["message"] for f in desk.post("doctor")["findings"] if f["check"] == "skew"]
    assert "clock skew: laptop's clock is 365 days ahead of this one" in messages

    laptop.stop()
    laptop.start().remember("from today, again")
    synced(desk, laptop)
    assert len(desk.found(where="today OR year")) == 3
    assert "stepped back 365 days" in findings(desk)["skew"]["message"]


def test_silent_peer_and_how_far_behind_it_is(desk, laptop):
    desk.remember("both have this")
    eventually(lambda: desk.status()["peers"][0]["behind"] == 0)
    laptop.stop()
    desk.remember_all(["one", "two", "three"])
    desk.stop()
    [peer] = desk.cli("status")["peers"]
    assert (peer["behind"], peer["connected"], bool(peer["last_synced"])) == (3, False, True)
    assert "3 entries behind" in desk.run("status").stdout
    assert "laptop is silent" in findings(desk)["silent_peers"]["message"]
    laptop.start()
    eventually(lambda: desk.status()["peers"][0]["behind"] == 0)


def test_store_that_is_cut_short_or_missing_is_named(desk):
    desk.remember_all([f"note number {number}" for number in range(200)])
    desk.cli("stop")
    file = desk.home.store_folder / "data.mdb"
    os.truncate(file, file.stat().st_size // 2 & ~4095)
    assert "cut short" in desk.run("search", "note").stderr
    file.unlink()
    assert "the store was missing" in desk.run("doctor").stdout
