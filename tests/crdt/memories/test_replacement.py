import pytest

from fuzz import checks
from hivenode.crdt.errors import HivenodeError


def test_a_chain_links_each_value_to_the_next(world, a1):
    first = a1.remember("The port is 1").id
    second = a1.remember("The port is 2", replaces=(first,)).id
    third = a1.remember("The port is 3", replaces=(second,)).id
    assert [(v.state, v.replaces, v.replaced_by) for v in map(a1.view, (first, second, third))] == [
        ("superseded", (), (second,)),
        ("superseded", (first,), (third,)),
        ("asserted", (second,), ()),
    ]
    checks.check_order_is_irrelevant(world, a1)


def test_a_correction_points_from_the_old_memory_while_its_backer_stands(a1, b1):
    old = a1.remember("The port is 1").id
    b1.take_from(a1)
    new = b1.remember("The port is 2", replaces=(old,)).id
    a1.take_from(b1)
    assert (a1.view(old).state, a1.view(old).replaced_by) == ("contested", (new,))
    assert a1.view(new).state == "asserted"
    assert a1.retract(old).state == "superseded"


def test_concurrent_replacements_conflict_until_one_follows_both(world, a1, a2, b1):
    old = a1.remember("The port is 1").id
    world.share()
    two = a2.remember("The port is 2", replaces=(old,)).id
    three = b1.remember("The port is 3", replaces=(old,)).id
    world.share()
    assert set(a1.view(old).replaced_by) == {two, three}
    assert a1.view(two).state == a1.view(three).state == "asserted"
    a1.remember("The port is 3", replaces=(old,))
    assert a1.view(old).replaced_by == (three,)
    checks.check_order_is_irrelevant(world, a1)


def test_going_back_to_the_old_value_makes_no_loop(a1):
    old = a1.remember("The port is 1").id
    new = a1.remember("The port is 2", replaces=(old,)).id
    back = a1.remember("The port is 1", replaces=(new,))
    assert (back.id, back.state, back.replaced_by) == (old, "asserted", ())
    assert (a1.view(new).state, a1.view(new).replaced_by) == ("superseded", (old,))


def test_saying_it_again_does_not_cut_a_memory_from_what_it_replaced(a1):
    old = a1.remember("The port is 1").id
    a1.remember("The port is 2", replaces=(old,))
    assert a1.remember("The port is 2", tags=("db",)).replaces == (old,)


def test_a_principals_correction_withdraws_only_the_support_that_it_saw(world, a1, a2):
    world.set(a1, "replace_authority", "principal")
    old = a1.remember("The port is 1").id
    world.share()
    a2.remember("The port is 2", replaces=(old,))
    a1.support(old, agent="codex")
    world.share()
    stances = {voice.agent: voice.stance for voice in a2.view(old).belief.voices if voice.device == a1.key}
    assert stances == {"cli": "withdrawn", "codex": "for"}
    assert a2.view(old).state == "contested"


def test_an_objection_on_the_lesser_side_of_a_fork_still_withdraws_what_it_saw(world, a1, a2):
    world.set(a1, "replace_authority", "principal")
    memory = a2.remember("The port is 1").id
    twin = world.clone(a2)
    a1.remember("The port is 1")
    a2.take_from(a1)
    a2.retract(memory)
    twin.remember("Something else")
    twin.retract(memory)
    a1.take_from(a2, twin)
    assert a1.retract(memory, agent="idle", channel=None).state == "refuted"
    checks.check_views_match_rebuild(a1)


def test_a_replacement_that_is_refused_writes_nothing(world, a1):
    old = a1.remember("The port is 1").id
    hidden = a1.remember("The port is 9").id
    world.forget(a1, "The port is 9")
    before = a1.storage.dump()
    for text, replaces, code in [
        ("the port is 1.", (old,), "invalid"),
        ("The port is 2", (old, bytes(16)), "not_found"),
        ("The port is 2", (old, hidden), "forgotten"),
    ]:
        with pytest.raises(HivenodeError) as refusal:
            a1.remember(text, replaces=replaces)
        assert refusal.value.code == code
    assert a1.storage.dump() == before
