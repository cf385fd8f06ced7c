from datetime import UTC, datetime, timedelta

import pytest

from hivenode.cli.client import Client
from hivenode.crdt.errors import HivenodeError


def test_client_starts_the_node_and_covers_the_daily_verbs(desk):
    desk.stop()
    hive = Client(desk.path, agent="deploy-bot", project="shop")
    old = hive.remember("staging db port is 5433", channel="sense", tags=["db"])
    new, anywhere = hive.remember_many(
        [
            {"text": "staging db port is 6543", "channel": "sense", "replaces": old.id},
            {"text": "ports below 1024 need root", "channel": "told", "project": None},
        ]
    )
    assert (new.project, anywhere.project) == ("shop", None)
    assert [memory.id for memory in hive.search("staging port").results] == [new.id, anywhere.id]
    assert hive.search("staging", state="superseded", tags=["db"]).results[0].id == old.id

    other = Client(desk.path, agent="reviewer")
    assert other.support(new.id, channel="act").confidence == pytest.approx(0.5818, abs=1e-3)
    assert {evidence.agent for evidence in hive.show(new.id).evidence} == {"deploy-bot", "reviewer"}
    assert hive.show(new.id, as_of=datetime.now(UTC) + timedelta(days=400)).stale
    assert other.retract(anywhere.id, channel="sense", why="not with capabilities").state == "refuted"
    assert hive.sync().set_digest == hive.status().set_digest


def test_refusal_is_one_exception_with_a_code(desk, tmp_path):
    for attempt, code in [
        (lambda: Client(desk.path).show("abcdef"), "not_found"),
        (lambda: Client(desk.path).remember("x", channel="guess"), "invalid"),
        (lambda: Client(tmp_path / "empty").status(), "not_found"),
    ]:
        with pytest.raises(HivenodeError) as refusal:
            attempt()
        assert refusal.value.code == code
