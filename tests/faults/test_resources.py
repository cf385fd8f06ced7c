"""Requests past each limit under a memory cap."""

import json
import platform
import re
import resource
import sys
from pathlib import Path

import pytest

from hivenode.node import limits
from tests.faults.processes import status_of

pytestmark = pytest.mark.fresh_processes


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


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="is about glibc's allocator")
def test_no_thread_of_a_node_has_a_heap_of_its_own(shared):
    """Each would keep a few megabytes for good, so a node would grow whenever another thread found work."""
    shared.remember("this is committed in one thread")
    shared.post("note_list")
    assert status_of(shared.pid)["Threads"] > 2

    # glibc reserves a whole, aligned 64 MiB for such a heap, and locks the part that is not in use yet.
    spans = re.findall(r"^(\w+)-(\w+) ---p", Path(f"/proc/{shared.pid}/maps").read_text(), re.MULTILINE)
    locked = [(int(start, 16), int(end, 16)) for start, end in spans]
    assert [end for start, end in locked if end % (64 << 20) == 0 and end - start > 32 << 20] == []
