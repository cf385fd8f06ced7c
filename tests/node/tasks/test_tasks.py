"""Tasks and routing on real nodes."""

import pytest

from tests.harness import Refusal, eventually, synced


def test_a_lease_is_exclusive_and_expires(desk):
    task = desk.cli("task", "add", "rotate the certificates")["id"]
    assert desk.cli("task", "claim", task, "--agent", "a", "--session", "one")["status"] == "claimed"
    for rival in (["--agent", "b"], ["--agent", "a", "--session", "two"]):
        assert desk.refused("task", "claim", task, *rival)["code"] == "conflict"
    desk.post("task_claim", id=task, agent="a", session="one", lease_seconds=1)
    eventually(lambda: desk.post("task_list")["tasks"][0]["status"] == "open")
    assert desk.post("task_claim", id=task, agent="b")["holder"]["agent"] == "b"

    assert desk.cli("task", "done", task, "--agent", "b", "--why", "all rotated")["result"] == "all rotated"
    assert desk.cli("task", "list")["tasks"] == desk.found("certificates") == []
    assert desk.cli("task", "list", "--all")["tasks"][0]["done_by"]["agent"] == "b"
    with pytest.raises(Refusal, match="is done"):
        desk.post("task_claim", id=task)
    assert desk.cli("task", "reopen", task)["status"] == "open"
    desk.post("task_done", id=task)
    assert desk.post("task_add", text="Rotate the certificates.")["status"] == "open"
    actions = [event["action"] for event in desk.post("history", id=task)["events"]]
    assert actions[:6] == ["claim", "lease", "lease", "lease", "close", "reopen"]


def test_concurrent_claims_have_one_winner_and_the_loser_is_told(desk, laptop):
    task = desk.post("task_add", text="rotate the certificates")["id"]
    synced(desk, laptop)
    laptop.stop()
    desk.post("task_claim", id=task, agent="desk")
    desk.stop()
    laptop.start().post("task_claim", id=task, agent="laptop")
    synced(desk.start(), laptop)
    (holder,) = {device.post("task_list")["tasks"][0]["holder"]["agent"] for device in (desk, laptop)}
    winner, loser = (desk, laptop) if holder == "desk" else (laptop, desk)
    winner.post("task_claim", id=task, agent=winner.name)
    synced(desk, laptop)
    assert "You lost your claim" in loser.post("context", agent=loser.name)["text"]
    assert "You lost your claim" in loser.run("task", "list", "--agent", loser.name).stdout
    assert "You lost" not in winner.post("context", agent=winner.name)["text"]
    assert loser.refused("task", "claim", task, "--agent", loser.name)["code"] == "conflict"
    winner.post("task_done", id=task, agent=winner.name)
    synced(desk, laptop)
    assert "has done it" in loser.post("context", agent=loser.name)["text"]


def test_route_ranks_by_evidence_and_presence(desk):
    for text in ("postgres backups run nightly", "postgres backups take an hour"):
        desk.remember(text, agent="dba")
    desk.remember("postgres backups are kept for a week", agent="ops")
    desk.remember("postgres backups are probably slow", agent="guesser", channel="introspect")
    desk.remember("the logo is blue", agent="designer", session="d")
    ranked = desk.cli("route", "speed up postgres backups")["agents"]
    assert [(each["agent"], each["present"]) for each in ranked] == [
        ("dba", False),
        ("ops", False),
        ("designer", True),
    ]
    assert "postgres backups" in ranked[0]["reasons"][0] and ranked[2]["score"] == 0
    desk.post("here", agent="ops")
    again = {
        each["agent"]: each["score"]
        for each in desk.post("route", text="speed up postgres backups")["agents"]
    }
    assert again["ops"] > ranked[1]["score"]
