"""What a correction keeps, and which memory it replaces."""

import pytest

from tests.harness import Refusal, git, synced
from tests.node.hives.people import create_hive

KEPT = ("state", "valid_from", "valid_until", "volatile", "importance", "key", "tags", "entities")


def kept(memory):
    return {name: memory[name] for name in KEPT}


@pytest.fixture
def project(request):
    return request.node.name


@pytest.mark.parametrize(
    "given",
    [
        {"valid_from": "2999-01-01", "key": "opening"},
        {"valid_from": "2019-01-01", "valid_until": "2020-01-01"},
        {"valid_until": "2999-01-01", "tags": ["shop"], "entities": ["Leeds"]},
        {"volatile": True, "importance": 0.25},
    ],
)
def test_a_correction_keeps_what_it_does_not_give(shared, project, given):
    old = shared.remember("the shop opens at nine", project=project, **given)
    new = shared.cli("remember", "the shop opens at ten", "--channel", "told", "--replaces", old["id"])
    assert kept(new) == kept(old)
    assert new["in_context"] == old["in_context"]
    assert any("keeps the dates" in remark for remark in new["remarks"]) != old["in_context"]
    assert shared.post("show", id=old["id"])["state"] == "superseded"


def test_a_correction_can_move_or_remove_the_dates(shared, project):
    old = shared.remember("the sale is on", project=project, valid_until="2020-01-01", volatile=True)
    moved = shared.remember("the big sale is on", replaces=old["id"], valid_from="2021-01-01")
    assert (moved["state"], moved["valid_until"]) == ("asserted", None)
    lasting = shared.remember("a sale is always on", replaces=moved["id"], valid_from="", volatile=False)
    assert (lasting["valid_from"], lasting["volatile"]) == (None, False)
    with pytest.raises(Refusal, match="before it holds itself"):
        shared.remember("no sale is on", replaces=lasting["id"], valid_from="2999-01-01")


def test_a_dead_end_keeps_its_reason_and_a_change_of_kind_is_named(shared, project):
    chosen = shared.post("decide", text="Use Postgres for the job queue", why="one backup", project=project)
    old = shared.remember(
        "Redis streems", kind="dead_end", why="lost jobs", instead=chosen["id"], project=project
    )
    new = shared.remember("Redis streams", kind="dead_end", replaces=old["id"])
    assert (new["why"], new["instead"]) == ("lost jobs", chosen["id"])
    assert "unlike the dead_end" in str(
        shared.remember("Redis streams work now", replaces=new["id"])["remarks"]
    )


@pytest.mark.parametrize("kind", ["decision", "dead_end"])
def test_fixing_capitals_needs_no_kind_and_a_lost_kind_can_be_restored(shared, project, kind):
    old = shared.remember("use nats for events", kind=kind, why="it is small", project=project)
    fixed = shared.cli("remember", "Use NATS for events", "--channel", "told", "--replaces", old["id"])
    assert (fixed["id"], fixed["text"], fixed["why"]) == (old["id"], "Use NATS for events", "it is small")

    fact = shared.remember("Use NATS for all events", replaces=old["id"])
    assert f"and the kind {kind}, and its reason" in str(fact["remarks"])
    shared.remember("Use NATS for all events", replaces=old["id"], kind=kind, why="it is small")
    assert shared.found(project=project, kind=kind) == ["Use NATS for all events"]
    assert shared.found(project=project, kind="fact") == []


def test_correcting_a_replaced_memory_replaces_its_head(shared, project):
    first = shared.remember("the port is 1111", project=project)
    second = shared.remember("the port is 2222", replaces=first["id"], valid_until="2999-01-01")
    third = shared.remember("the port is 3333", replaces=first["id"])
    assert shared.found(project=project, kind="fact") == ["the port is 3333"]
    assert third["valid_until"] == second["valid_until"] and "the port is 2222" in third["remarks"][0]

    fourth = shared.remember("we listen on 4444", project=project)
    shared.post("relate", new=fourth["id"], old=first["id"], relation="replaces")
    assert shared.found(project=project, kind="fact") == ["we listen on 4444"]
    shared.remember("the port is 1111", replaces=first["id"])
    assert shared.found(project=project, kind="fact") == ["the port is 1111"]


def test_correcting_a_held_correction_carries_it_out(shared, project):
    old = shared.post("decide", text="Deploy from the main branch", why="simple", project=project)
    held = shared.post("decide", text="Deploy from release tags", replaces=old["id"])
    reworded = shared.post("decide", text="Deploy from signed tags", why="audit", replaces=held["id"])
    assert (held["state"], reworded["state"]) == ("held", "active")
    assert shared.found(project=project, kind="decision") == ["Deploy from signed tags"]


def test_the_same_words_amend_a_memory(shared, project):
    held = shared.post("decide", text="use postgres for billing", project=project)
    for text in ("Use Postgres for billing", "Use Postgres for Billing.", "Use Postgres for billing"):
        amended = shared.post("decide", text=text, why="one backup", replaces=held["id"])
        assert (amended["id"], amended["text"], amended["state"]) == (held["id"], text, "active")
    assert shared.post("decide", text="use postgres for billing", project=project)["text"] == text

    fact = shared.remember("the sale is on", project=project, agent="codex", why="the banner")
    ended = shared.remember("the sale is on", replaces=fact["id"], valid_until="2020-01-01")
    assert (ended["id"], ended["state"], ended["why"]) == (fact["id"], "expired", "the banner")


def test_another_device_can_fix_capitals_and_only_vote_against(desk, laptop):
    old = desk.remember("the queue is nats in leeds")
    synced(desk, laptop)
    assert not laptop.post("show", id=old["id"])["evidence"][0]["withdrawable"]
    assert "only a vote against" in laptop.post("retract", id=old["id"], channel="told")["remarks"][0]
    laptop.remember("The queue is NATS in Leeds", replaces=old["id"])
    synced(desk, laptop)
    shown = desk.post("show", id=old["id"])
    assert shown["text"] == "The queue is NATS in Leeds"
    assert {each["device_name"]: each["withdrawable"] for each in shown["evidence"]} == {
        "desk": True,
        "laptop": False,
    }


def test_anchors_and_dates_carry_over_without_a_checkout_and_across_hives(desk, tmp_path):
    (code := tmp_path / "code").mkdir()
    git(code, "init")
    (code / "retry.py").write_text("def retry():\n    return 3\n")
    old = desk.remember(
        "we retry thrice", project="shop", files=["retry.py"], worktree=str(code), volatile=True
    )
    new = desk.remember("we retry three times", replaces=old["id"], valid_until="2999-01-01")
    shown = desk.post("show", id=new["id"], any_checkout=True)
    assert (shown["checked_in"], [each["status"] for each in shown["anchors"]]) == (str(code), ["fresh"])

    create_hive(desk, "team", "shop")
    crossed = desk.remember("we retry four times", replaces=new["id"])
    assert (crossed["hive"], crossed["volatile"], crossed["valid_until"]) == (
        "team",
        True,
        new["valid_until"],
    )
    waiting = desk.remember("we never retry", replaces=crossed["id"], for_review=True, **{"global": True})
    assert (waiting["hive"], waiting["state"]) == ("first", "held")
    assert desk.found("retry") == ["we retry four times"]
