"""Offers between devices that are sometimes apart."""

import pytest

from fuzz import checks
from hivenode.crdt import limits
from hivenode.crdt.tasks import verbs
from hivenode.crdt.tasks.bodies import Close, Decline, Lease, Reopen, Terms, Wanted, WorkerName
from hivenode.crdt.tasks.holders import awaiting_offer, holders, running_offer
from hivenode.crdt.tasks.view import task_detail

TEXT = "Renew the certificates"


@pytest.fixture
def task(world, a1):
    made = a1.remember(TEXT, kind="task").id
    sign(a1, made, Terms, wanted=Wanted(offer_seconds=60))
    world.share()
    yield made
    world.share()
    for home in world.homes:
        checks.check_views_match_rebuild(home)
        checks.check_against_reference(home)
    checks.check_order_is_irrelevant(world, a1)


def sign(home, task, body, agent="cli", **fields):
    with home.write() as replica:
        home.author.append(replica, home.subject(TEXT), body(memory=task, agent=agent, **fields))


def offer(home, task, agent, at=None):
    with home.write() as replica:
        return verbs.offer(
            replica, home.author, task, WorkerName((at or home).key, agent), [], {"agent": "dispatch"}
        )


def offered(home, task):
    found = running_offer(home.view(task), home.clock())
    return found and found.to.agent


def test_offers_made_apart_resolve_to_one_and_a_claim_beats_both(world, a1, a2, b1, task):
    assert offer(a1, task, "claude") and offer(a2, task, "codex")
    world.share()
    assert len({offered(home, task) for home in world.homes}) == 1 and not offer(b1, task, "gemini")
    a1.clock.now_ms += 61_000
    assert offer(a1, task, "gemini")
    sign(b1, task, Lease, agent="late", seconds=600)
    world.share()
    for home in world.homes:
        assert offered(home, task) is None and holders(home.view(task), home.clock())[0].by.agent == "late"


def test_nobody_is_asked_twice_and_the_offers_end(a1, task):
    for number in range(limits.OFFERS):
        assert offer(a1, task, f"agent {number}") and not offer(a1, task, "another")
        if number % 2:
            sign(a1, task, Decline, agent=f"agent {number}")
        else:
            a1.clock.now_ms += 60_000
        assert not offer(a1, task, "agent 0")
    assert awaiting_offer(a1.view(task), a1.clock()) is None and a1.view(task).is_live
    sign(a1, task, Terms, wanted=Wanted())
    assert offer(a1, task, "agent 0")


def test_a_released_task_goes_on_to_another_and_an_abandoned_one_may_go_back(a1, task):
    sign(a1, task, Lease, agent="claude", seconds=5)
    assert not offer(a1, task, "codex")
    a1.clock.now_ms += 5_000
    assert offer(a1, task, "claude")
    sign(a1, task, Lease, agent="claude", seconds=5)
    sign(a1, task, Reopen, agent="claude")
    assert not offer(a1, task, "claude") and offer(a1, task, "codex")


def test_a_finished_task_is_not_sent_out_again(a1, task):
    sign(a1, task, Close)
    sign(a1, task, Reopen)
    assert a1.view(task).is_live and not offer(a1, task, "claude")


def test_terms_written_apart_lose_neither_the_dispatch_nor_the_parent(world, a1, a2, task):
    sign(a1, task, Terms, wanted=Wanted(agent="codex"))
    sign(a2, task, Terms, person="owner", parent=bytes(16))
    world.share()
    detail = task_detail(a2.view(task))
    assert (detail.dispatch.wanted.agent, detail.person, detail.parent) == ("codex", None, bytes(16))


def test_a_named_device_is_still_meant_once_it_is_reinstalled(world, a1, a2, task):
    sign(a1, task, Terms, wanted=Wanted(devices=(a2.key,)))
    again = world.join("A3", a1, replaces=a2)
    assert not offer(again, task, "claude", at=a1) and offer(again, task, "claude")
    assert offered(again, task) == "claude"


def test_a_replaced_install_signs_no_offer_that_would_not_stand(world, a1, a2, task):
    again = world.join("A3", a1, replaces=a2)
    sign(again, task, Lease, seconds=1)
    world.share()
    a2.clock.now_ms = again.clock.now_ms = again.clock.now_ms + 2_000
    assert awaiting_offer(a2.view(task), a2.clock()) and not offer(a2, task, "claude", at=again)
    assert offer(again, task, "claude") and offered(again, task) == "claude"
