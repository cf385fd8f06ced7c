"""Which relation stands between two memories, and the support that a restatement gives."""

import pytest

from fuzz import checks
from hivenode.crdt.memories.bodies import Support
from hivenode.crdt.relations import verbs
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.relations.view import RelationLookup, relation_between, relations_under


@pytest.fixture
def pair(world, a1, b1):
    old, new = a1.remember("the port is 5433").id, b1.remember("it listens on 5433").id
    world.share()
    return new, old


def say(home, pair, relation, matched=False):
    body = Relate(memory=pair[0], other=pair[1], relation=relation, matched=matched, agent="claude")
    with home.write() as replica:
        verbs.relate(replica, home.author, body)


def vouch(home, pair):
    support = Support(memory=pair[1], restatement=pair[0], agent="claude", channel="sense")
    with home.write() as replica:
        return verbs.vouch(replica, home.author, support, home.clock())


def take_back(home, pair):
    with home.write() as replica:
        verbs.take_back(replica, home.author, pair[1], pair[0])


def standing(world, pair):
    world.share()
    found = {relation_between(home.read().views, home.read().hive.id, *pair) for home in world.homes}
    [view] = found
    return view.relation, view.is_confirmed


def test_what_someone_said_outranks_a_match_whichever_came_first(world, a1, b1, pair):
    say(a1, pair, "distinct")
    world.share()
    say(b1, pair, "same", matched=True)
    assert standing(world, pair) == ("distinct", True)
    checks.check_order_is_irrelevant(world, a1)


@pytest.mark.parametrize("cautious", ["contradicts", "distinct", "extends", "of a later release"])
def test_the_cautious_one_of_concurrent_relations_stands_until_another_follows_it(
    world, a1, a2, b1, pair, cautious
):
    say(a1, pair, "same")
    say(b1, pair[::-1], cautious)
    assert standing(world, pair) == (cautious, True)
    say(a2, pair, "same")
    assert standing(world, pair) == ("same", True)


def test_saying_a_relation_again_writes_nothing(a1, pair):
    say(a1, pair, "same")
    before = a1.digests()
    say(a1, pair[::-1], "same")
    assert a1.digests() == before


def test_a_device_learns_that_its_match_was_told_apart_until_it_answers(world, a1, b1, pair):
    def to_undo():
        world.share()
        return list(relations_under(b1.read().views, RelationLookup.UNDONE, b1.key))

    say(b1, pair, "same", matched=True)
    assert to_undo() == []
    say(a1, pair, "distinct")
    assert [view.relation for view in to_undo()] == ["distinct"]
    say(b1, pair, "distinct", matched=True)
    assert to_undo() == []


def test_a_restatement_counts_once_and_can_be_taken_back(b1, pair):
    assert vouch(b1, pair) and not vouch(b1, pair)
    assert b1.view(pair[1]).state == "corroborated"
    take_back(b1, pair)
    assert b1.view(pair[1]).state == "asserted"
    assert vouch(b1, pair)


def test_taking_back_spares_a_voice_that_has_since_stated_the_memory_itself(b1, pair):
    vouch(b1, pair)
    b1.remember("the port is 5433")
    take_back(b1, pair)
    assert b1.view(pair[1]).state == "corroborated"
