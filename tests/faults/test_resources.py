"""Requests past each limit under a memory cap."""

import json
import resource
import sys

import pytest

from hivenode.node import limits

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
