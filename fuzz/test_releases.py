"""A simulated home on 0.1.0 runs that release's own code. These show what it makes of the later fields."""

from random import Random

import pytest

from fuzz import checks
from fuzz.proposing import AGENT, contest_a_supersession, proposals
from fuzz.releases import first_release
from fuzz.world import World
from hivenode.crdt.governance.bodies import Grant
from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.handoffs.fold import handoff_subject
from hivenode.crdt.handoffs.view import HandoffLookup
from tests.releases.conftest import require_history


@pytest.fixture
def mixed():
    """A world, a home on today's release and a home on 0.1.0."""
    require_history()
    world = World("A1", "A2")
    new, old = world.homes
    old.go_back_to(first_release())
    world.connect_all()
    return world, new, old


def test_it_neither_reads_nor_writes_a_respelling(mixed):
    world, new, old = mixed
    memory = new.remember("the cache is redis").id
    new.remember("The cache is Redis", respells=True)
    world.settle()
    assert (new.view(memory).text, old.view(memory).text) == ("The cache is Redis", "the cache is redis")
    old.remember("THE CACHE IS REDIS", respells=True)
    assert b"respells" not in old.head().body


def test_its_decider_revives_a_proposal_only_on_its_own_release(mixed):
    world, new, old = mixed
    world.govern(new, Grant(device=old.key, agent=AGENT, role="decider", spares_superseded=True))
    world.settle()
    # With this seed the decider first makes a conflict, and then ends it.
    contest_a_supersession(old, Random(0))
    world.settle()
    assert {view.detail.standing.status for view in proposals(old)} == {"draft", "rejected"}
    assert {view.detail.state.status for view in proposals(new)} == {"draft", "conflicted"}

    old.upgrade()
    old.finish_backlog()
    checks.check_views_match_rebuild(old)
    assert old.digests() == new.digests()


def test_an_upgrade_corrects_a_handoff_that_it_listed_with_the_wrong_project(mixed):
    world, _, old = mixed
    subject = handoff_subject(old.hive.id, old.key, bytes(16))
    with old.write() as replica:
        first, _ = (
            old.author.append(replica, subject, Handoff(agent="claude", nonce=bytes(16), project=project))
            for project in ("shop", "diary")
        )
    world.erase(old, entries=[first])
    old.upgrade()
    assert [each.project for each in old.read().views.listings(HandoffLookup.DAY)] == ["diary"]
