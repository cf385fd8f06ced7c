"""When a memory holds, and how belief in it changed."""

import time
from datetime import UTC, datetime

import pytest

from hivenode.node.clock import now_ms, to_iso
from tests.harness import Refusal


def moment():
    time.sleep(0.005)
    now = to_iso(now_ms())
    time.sleep(0.005)
    return now


def test_validity_window(shared):
    past = shared.cli(
        "remember",
        "window: past",
        "--channel",
        "told",
        "--valid-from",
        "2020-01-01",
        "--valid-until",
        "2021-01-01",
    )
    shared.remember("window: future", valid_from="2999-01-01")
    shared.remember("window: always")
    assert (past["state"], past["not_in_context_because"]) == ("expired", "it is expired")
    assert shared.found("window") == ["window: always"]
    assert (shared.found("window", state="expired"), shared.found("window", state="upcoming")) == (
        ["window: past"],
        ["window: future"],
    )
    assert sorted(shared.found("window", valid_at="2020-06-01")) == ["window: always", "window: past"]
    assert shared.found("window", as_of="2020-06-01") == []
    assert shared.remember("window: past", agent="other")["state"] == "asserted"
    with pytest.raises(Refusal, match="not after"):
        shared.remember("backwards", valid_from="2021-01-01", valid_until="2020-01-01")


def test_replaced_value_held_until_its_replacement_began(shared):
    shared.remember("the office is in Leeds", key="office", valid_from="2019-01-01")
    shared.remember("the office is in York", key="office", valid_from="2024-01-01")
    assert [shared.found("office", valid_at=f"{year}-01-01") for year in (2018, 2022, 2025)] == [
        [],
        ["the office is in Leeds"],
        ["the office is in York"],
    ]
    with pytest.raises(Refusal, match="before it holds itself"):
        shared.remember("the office is in Hull", key="office", valid_from="2999-01-01")


def test_history_and_diff(shared):
    old = shared.remember("the quota is ten")
    second, first = shared.remember("the quota is per tenant"), shared.remember("the quota is per region")
    start = moment()
    shared.post("support", id=old["id"], agent="other", channel="act", why="hit it")
    shared.post("support", id=second["id"], agent="other", channel="act")
    moment()
    new = shared.remember("the limit on uploads is now twenty, by quota", replaces=old["id"])
    history = shared.cli("history", old["id"])
    steps = [(event["action"], event["state"], round(event["confidence"], 2)) for event in history["events"]]
    assert steps == [
        ("claim", "asserted", 0.45),
        ("support", "asserted", 0.58),
        ("retract", "superseded", -0.45),
    ]
    assert [memory["id"] for memory in history["later"]] == [new["id"]]
    last = shared.post("history", id=old["id"], limit=1)
    assert (last["events"], last["omitted"]) == (history["events"][2:], 2)

    diff = shared.cli("diff", "quota", "--from", start, "--to", moment())
    assert ([m["id"] for m in diff["added"]], [(m["id"], m["state"]) for m in diff["removed"]]) == (
        [new["id"]],
        [(old["id"], "superseded")],
    )
    # The replacement leads, in the place of what it replaced. Support has lifted one of the others.
    assert [(m["id"], m["previous_rank"], m["rank"]) for m in diff["changed"]] == [
        (second["id"], 3, 2),
        (first["id"], 2, 3),
    ]
    assert shared.refused("diff", "--from", "2999-01-01")["code"] == "invalid"


def test_separate_windows_leave_a_gap(desk):
    desk.remember("the office is shut", agent="a", valid_from="2020-01-01", valid_until="2020-02-01")
    desk.remember("the office is shut", agent="b", valid_from="2021-01-01", valid_until="2021-02-01")
    days = ["2020-01-15", "2020-07-01", "2021-01-15"]
    assert [len(desk.post("search", query="office", valid_at=day)["results"]) for day in days] == [1, 0, 1]
    assert desk.post("search", query="office", valid_at=days[1], state="expired")["results"]


def test_as_of_does_not_match_a_later_tag(desk):
    desk.remember("the queue is drained nightly")
    then = datetime.now(UTC).isoformat()
    time.sleep(0.01)
    desk.remember("the queue is drained nightly", tags=["rabbit"])
    assert desk.post("search", query="rabbit")["results"]
    assert not desk.post("search", query="rabbit", as_of=then)["results"]
