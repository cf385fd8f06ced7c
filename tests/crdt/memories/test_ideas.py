import pytest

from fuzz.world import World
from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.units import DAY_MS

TEXT = "The flake is a race"


@pytest.fixture
def idea(world, a1):
    view = a1.remember(TEXT, kind="idea")
    world.share()
    return view


def test_an_idea_starts_at_zero_and_its_own_device_cannot_raise_it(a1, idea):
    assert (idea.state, idea.belief.net) == ("ungrounded", 0)
    assert a1.support(idea.id, agent="codex").belief.net == 0


def test_two_agents_with_one_hypothesis_make_two_ideas(a1, idea):
    other = a1.remember(TEXT, kind="idea", agent="codex")
    assert other.id != idea.id and other.subject == idea.subject


def test_support_counts_only_from_another_principal(a2, b1, idea):
    assert a2.support(idea.id).state == "ungrounded"
    view = b1.support(idea.id)
    assert view.state == "asserted"
    assert decayed(view, b1.clock() + 90 * DAY_MS).confidence == pytest.approx(0.225)


def test_another_device_will_do_only_while_the_hive_has_one_principal():
    world = World("A1", "A2")
    a1, a2 = world.homes
    idea = a1.remember(TEXT, kind="idea").id
    world.share()
    assert a2.support(idea).state == "asserted"
    guest = world.join("B1", a2)
    assert a2.view(idea).state == "ungrounded"
    world.revoke(a2, guest)
    assert a2.view(idea).state == "asserted"


def test_anyone_can_object_to_an_idea(a1, a2, idea):
    assert a2.retract(idea.id).state == "contested"
    assert a1.retract(idea.id).state == "refuted"
