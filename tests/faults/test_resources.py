"""A full disk, and requests past each limit under a memory cap."""

import json
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from hivenode.node import limits
from tests.harness import Device, Refusal, can_run, namespaces, synced

pytestmark = pytest.mark.fresh_processes


def test_full_disk_is_named_and_nothing_is_lost(tmp_path, new_device):
    if not can_run("unshare", "--map-root-user", "--mount"):
        pytest.skip("mount namespaces are not allowed here")
    with namespaces("unshare", "--map-root-user", "--mount") as holder:
        inside = ["nsenter", "--target", str(holder), "--user", "--mount", "--preserve-credentials"]
        subprocess.run([*inside, "mount", "-t", "tmpfs", "-o", "size=8m", "small", tmp_path], check=True)
        disk = Path(f"/proc/{holder}/root{tmp_path}")
        desk = Device(disk / "desk")
        desk.cli("init", "--name", "desk", cwd=tmp_path)
        try:
            desk.start()
            laptop = new_device("laptop")
            desk.admit(laptop).remember("from before")
            synced(desk, laptop)
            with suppress(OSError):
                (disk / "ballast").write_bytes(bytes(8 << 20))
            kept = []
            with pytest.raises(Refusal, match=r"unavailable.*nothing was stored.*free space"):
                for n in range(100):
                    kept.append(desk.remember(f"large {n} " + "x" * 30_000)["id"])
            laptop.remember("written meanwhile " + "y" * 30_000)
            assert desk.found("before") == ["from before"]
            assert desk.refused("backup", tmp_path / "backup.zip")["code"] == "unavailable"

            (disk / "ballast").unlink()
            kept.append(desk.remember("room again")["id"])
            synced(desk, laptop)
            assert desk.status()["memories"] == len(kept) + 2
            assert desk.post("doctor")["ok"]
        finally:
            desk.stop()


def many(item, size=limits.REQUEST_BYTES - 100):
    return ",".join([item] * (size // (len(item) + 1)))


PAST_THE_LIMITS = {
    "items": lambda: ("remember_many", '{"items": [' + many('{"text":"x"}') + "]}"),
    "fewer items": lambda: ("remember_many", '{"items": [' + many('{"text":"x"}', 3 << 20) + "]}"),
    "tags": lambda: ("remember", '{"text": "x", "tags": [' + many('"a\\\\"') + "]}"),
    "entities": lambda: ("remember", json.dumps({"text": "x", "entities": ["e"] * 65})),
    "text": lambda: ("remember", json.dumps({"text": "x" * (30 << 20)})),
    "reason": lambda: ("remember", json.dumps({"text": "x", "why": "x" * 8_001})),
    "name": lambda: ("remember", json.dumps({"text": "x", "agent": "x" * 201})),
    "links": lambda: ("decide", json.dumps({"text": "x", "informed": ["a"] * 65})),
    "query": lambda: ("search", json.dumps({"query": "word " * (1 << 20)})),
    "acts": lambda: ("submit_acts", json.dumps({"acts": ["AQID"] * 1_001})),
    "nesting": lambda: ("remember", '{"text": ' + "[" * (30 << 20)),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.parametrize("limit", PAST_THE_LIMITS)
def test_past_a_limit_the_node_refuses_within_300_megabytes(shared, limit):
    resource.prlimit(shared.pid, resource.RLIMIT_DATA, (300 << 20, 300 << 20))
    operation, body = PAST_THE_LIMITS[limit]()
    status, reply = shared.request("POST", f"/v1/{operation}", body)
    assert (status, reply["error"]["code"]) == (
        (400, "invalid") if limit == "nesting" else (413, "too_large")
    )
    assert shared.remember(f"still serving after {limit}")["state"] == "asserted"
