"""Corrections and held writes, from the queue to the owner's verdict."""

import shlex

import pytest

from tests.harness import synced


def queue(device):
    return {item["id"]: item["reason"] for item in device.post("review")["items"]}


def state(device, memory):
    return device.post("show", id=memory["id"])["state"]


@pytest.fixture
def dispute(desk, laptop):
    old = desk.remember("staging db port is 5433")
    synced(desk, laptop)
    new = laptop.remember("we moved it to 6543", replaces=old["id"])
    synced(desk, laptop)
    assert desk.found("staging db port") == [new["text"], old["text"]]
    assert queue(desk) == queue(laptop) == {new["id"]: "correction"}
    return old, new


def test_approval_supersedes_everywhere_and_for_good(desk, laptop, dispute):
    old, new = dispute
    desk.cli("owner", "approve", new["id"][:8])
    synced(desk, laptop)
    assert (state(laptop, old), queue(laptop)) == ("superseded", {})
    desk.remember(old["text"])
    assert (state(desk, old), queue(desk)) == ("contested", {})


def test_rejection_restores_the_old_memory_for_good(desk, laptop, dispute):
    old, new = dispute
    desk.cli("owner", "reject", "--all")
    synced(desk, laptop)
    assert (state(laptop, old), state(laptop, new)) == ("asserted", "refuted")
    assert laptop.found("staging db port") == [old["text"]]
    laptop.remember(new["text"], replaces=old["id"])
    assert (state(laptop, old), queue(laptop)) == ("asserted", {})


def test_item_stays_while_the_backer_insists_and_leaves_when_it_comes_round(desk, dispute):
    old, new = dispute
    desk.post("support", id=old["id"], channel="sense")
    assert queue(desk) == {new["id"]: "correction"}
    desk.post("retract", id=old["id"], channel="sense")
    assert queue(desk) == {}
    desk.remember(old["text"])
    assert queue(desk) == {}


def test_held_writes_wait_and_replace_nothing_until_approved(desk, laptop):
    first = laptop.cli("decide", "chose Postgres over Mongo", "--why", "joins")
    reversal = laptop.cli("decide", "chose Mongo over Postgres", "--why", "documents")
    bare, vague = (
        laptop.post("decide", text="deploy on Mondays"),
        laptop.post("decide", text="fixed it", why="x"),
    )
    synced(desk, laptop)
    assert queue(desk) == {reversal["id"]: "reversal", bare["id"]: "no_reason", vague["id"]: "vague"}
    assert "held for review" in reversal["not_in_context_because"]
    assert (desk.found("mongo"), desk.found("mongo", state="held")) == ([first["text"]], [reversal["text"]])
    assert "old  " + first["id"][:10] in desk.run("review").stdout

    desk.cli("owner", "approve", reversal["id"], bare["id"])
    desk.cli("owner", "reject", vague["id"])
    synced(desk, laptop)
    assert [state(laptop, m) for m in (first, reversal, bare, vague)] == [
        "superseded",
        "active",
        "active",
        "refuted",
    ]
    assert laptop.post("decide", text="Fixed it.", why="y", agent="other")["state"] == "refuted"
    assert queue(laptop) == {}


def test_concurrent_heads_conflict_until_the_audits_command_is_run(desk, laptop):
    laptop.stop()
    here = desk.remember("staging listens on 5433", key="staging/db/port")
    desk.stop()
    there = laptop.start().remember("the port is 6543", key="Staging/DB/port")
    desk.start()
    synced(desk, laptop)
    assert desk.post("show", id=here["id"])["conflicts"] == [there["id"]]
    before = desk.digests()
    [finding] = desk.cli("audit")["findings"]
    assert (finding["problem"], desk.digests()) == ("conflict", before)
    desk.cli(*shlex.split(finding["command"])[1:])
    assert desk.cli("audit")["findings"] == []
    assert desk.found(key="staging/db/port") == [there["text"]]


def test_each_audit_command_settles_its_finding(desk, laptop, dispute):
    desk.remember_all(["builds need the office VPN", "the builds need our office VPN to run", "Use tabs"])
    desk.remember_all(f"the {name} service listens on port 8001" for name in ("auth", "billing"))
    doubted = desk.remember("the cache holds a week")
    synced(desk, laptop)
    laptop.post("retract", id=doubted["id"], channel="sense")
    synced(desk, laptop)
    findings = desk.cli("audit")["findings"]
    assert sorted(finding["problem"] for finding in findings) == ["contested", "contested", "near_duplicate"]
    for finding in findings:
        desk.cli(*shlex.split(finding["command"])[1:])
    assert desk.cli("audit")["findings"] == []


def test_verdict_needs_something_to_judge(shared):
    memory = shared.remember("nobody doubts this")
    assert shared.refused("owner", "approve")["code"] == "invalid"
    assert shared.refused("owner", "approve", memory["id"])["code"] == "not_found"
    assert shared.cli("owner", "approve", "--all") == {"approved": []}


def test_pin_keeps_a_memory_from_going_stale(shared):
    memory = shared.remember("never force-push to main")
    later = ("show", memory["id"], "--as-of", "2999-01-01")
    assert shared.cli(*later)["stale"]
    assert shared.cli("owner", "pin", memory["id"])["pinned"]
    assert shared.cli(*later)["in_context"]
    shared.cli("owner", "unpin", memory["id"])
    assert shared.cli(*later)["stale"]


def test_backer_can_later_make_the_correction_that_the_owner_rejected(desk, dispute):
    old, new = dispute
    desk.cli("owner", "reject", new["id"])
    desk.remember(new["text"], replaces=old["id"])
    assert (state(desk, old), state(desk, new)) == ("superseded", "asserted")


def test_value_can_go_back_and_forth_with_the_owners_approval(desk, laptop):
    desk.remember("pool size is 10", key="pool")
    for writer, size in ((laptop, 20), (desk, 10), (laptop, 20)):
        synced(desk, laptop)
        memory = writer.remember(f"pool size is {size}", key="pool")
        synced(desk, laptop)
        assert desk.cli("owner", "approve", "--all")["approved"] == [memory["id"]]
        [head] = desk.post("search", key="pool")["results"]
        assert (head["id"], head["state"], head["replaced_by"]) == (memory["id"], "asserted", [])


def test_retracting_a_correction_ends_its_dispute(laptop, dispute):
    old, new = dispute
    laptop.post("retract", id=new["id"], channel="sense")
    assert (state(laptop, old), queue(laptop)) == ("asserted", {})


def test_dispute_whose_correction_is_forgotten_can_be_dismissed(desk, dispute):
    old, new = dispute
    desk.cli("owner", "forget", new["id"])
    desk.cli("owner", "approve", old["id"])
    assert state(desk, old) == "asserted"
