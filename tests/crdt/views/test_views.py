"""Attributes, forgetting, and the stored list of changes."""

import pytest

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.handoffs.fold import handoff_subject
from hivenode.crdt.handoffs.view import HandoffLookup
from hivenode.crdt.views.view import MemoryView

TEXT = "The cache is Redis"


def test_the_earliest_first_author_gives_the_spelling_and_the_date(world, a1, a2, b1):
    a2.clock.now_ms -= 1_000
    memory = a1.remember(TEXT).id
    a2.remember("the cache is redis.")
    world.share()
    b1.clock.now_ms -= 9_000
    b1.remember("THE CACHE IS REDIS")
    view = b1.view(memory)
    assert (view.text, view.created_ms) == ("the cache is redis.", a2.clock())


def test_attributes_come_from_the_standing_backers(world, a1, a2, b1):
    memory = a1.remember(TEXT, tags=("infra",), volatile=True).id
    world.share()
    b1.remember(TEXT, tags=("cache",))
    a2.remember(TEXT, tags=("echo",), channel=None)
    world.share()
    assert (b1.view(memory).tags, b1.view(memory).volatile) == (("cache", "infra"), False)
    view = b1.retract(memory)
    assert (view.tags, view.volatile) == (("infra",), True)
    a1.take_from(b1)
    assert a1.retract(memory).tags == ("cache", "infra")


def test_forgetting_hides_every_kind_project_spelling_and_restatement(world, a1, b1):
    a1.remember(TEXT, tags=("infra",), why="saw it")
    a1.remember(TEXT, kind="idea", project="app")
    world.forget(a1, TEXT)
    b1.remember("the cache is redis!", kind="decision")
    world.share()
    assert [
        MemoryView(view.id, a1.subject(TEXT), "forgotten", view.project) for view in b1.views()
    ] == b1.views()
    assert (len(b1.views()), b1.read().views.totals().visible) == (3, 0)
    world.unforget(b1, TEXT)
    assert (b1.texts(), b1.read().views.totals().visible) == ({TEXT, "the cache is redis!"}, 3)


def test_nothing_more_can_be_said_under_a_forgotten_subject(world, a1):
    memory = a1.remember(TEXT).id
    world.forget(a1, TEXT)
    for say in (
        lambda: a1.remember(TEXT, project="new"),
        lambda: a1.support(memory),
        lambda: a1.retract(memory),
    ):
        with pytest.raises(HivenodeError, match="forgotten"):
            say()


def test_changes_are_numbered_by_arrival_and_not_by_date(a1, b1):
    first = a1.remember(TEXT).id
    b1.clock.now_ms -= 10**10
    late = b1.remember("Use tabs").id
    a1.take_from(b1)
    a1.retract(first)
    views = a1.read().views
    assert [change[:3] for change in views.changes_after(1)] == [(2, late, 0), (3, first, 1)]
    assert [views.left_by(views.change(number)) for number in (1, 2, 3)] == [
        None,
        a1.view(late),
        a1.view(first),
    ]


def test_a_memory_whose_only_claim_stops_counting_is_removed(world, a1, b1):
    memory = b1.remember(TEXT).id
    a1.take_from(b1)
    a1.support(memory)
    world.revoke(a1, b1, keep=[])
    assert not a1.views()
    assert a1.read().views.checksum() == bytes(32)


def test_memories_are_found_by_the_start_of_their_id(a1):
    ids = sorted(a1.remember(f"fact {number}").id.hex() for number in range(40))
    for prefix in ["", *"0123456789abcdef", ids[7][:3], ids[7]]:
        found = [view.id.hex() for view in a1.read().views.starting_with(prefix)]
        assert found == [memory for memory in ids if memory.startswith(prefix)]


def test_a_view_that_changes_its_project_is_listed_under_the_new_one(world, a1):
    """A handoff's id does not depend on its project, so erasing its first entry can bring up another's."""
    subject = handoff_subject(a1.hive.id, a1.key, bytes(16))
    with a1.write() as replica:
        first, _ = (
            a1.author.append(replica, subject, Handoff(agent="claude", nonce=bytes(16), project=project))
            for project in ("shop", "diary")
        )
    world.erase(a1, entries=[first])
    assert [each.project for each in a1.read().views.listings(HandoffLookup.DAY)] == ["diary"]
