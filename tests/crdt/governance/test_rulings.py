from fuzz import checks


def dispute(world, backer, objector):
    old = backer.remember("The port is 1")
    world.share()
    new = objector.remember("The port is 2", replaces=(old.id,)).id
    world.share()
    assert backer.view(old.id).disputed_by == (new,)
    return old, new


def test_a_rejection_beats_a_concurrent_approval_until_one_follows_it(world, a1, a2):
    held = a1.remember("Fixed it", kind="decision", held="no_reason")
    assert held.state == "held"
    world.share()
    world.approve(a1, held)
    world.reject(a2, held)
    world.share()
    assert a1.view(held.id).state == "refuted"
    world.approve(a1, held)
    assert a1.view(held.id).state == "active"
    checks.check_order_is_irrelevant(world, a1)


def test_a_correction_that_is_both_approved_and_rejected_falls(world, a1, a2, b1):
    old, new = dispute(world, a1, b1)
    world.approve(a1, old, new)
    assert a1.view(old.id).state == "superseded"
    world.reject(a2, old, new)
    world.share()
    view = b1.view(old.id)
    assert (view.state, view.replaced_by, view.disputed_by) == ("asserted", (), ())
    checks.check_order_is_irrelevant(world, b1)


def test_an_approved_correction_withdraws_only_the_support_that_the_owner_saw(world, a1, a2, b1):
    old, new = dispute(world, a1, b1)
    world.approve(a1, old, new)
    a2.support(old.id)
    world.share()
    view = a1.view(old.id)
    assert [voice.device for voice in view.belief.voices if voice.stands] == [a2.key]
    assert (view.state, view.disputed_by) == ("contested", ())


def test_rejecting_a_correction_brings_back_the_one_before_it(world, a1, b1):
    old, two = dispute(world, a1, b1)
    three = b1.remember("The port is 3", replaces=(old.id,)).id
    world.share()
    assert a1.view(old.id).disputed_by == (three,)
    world.reject(a1, old, three)
    assert a1.view(old.id).disputed_by == (two,)


def test_an_unpin_beats_a_concurrent_pin_until_one_follows_it(world, a1, a2):
    memory = a1.remember("The port is 1")
    world.share()
    world.pin(a1, memory)
    world.unpin(a2, memory)
    world.share()
    assert not a1.view(memory.id).pinned
    world.pin(a1, memory)
    assert a1.view(memory.id).pinned
    checks.check_order_is_irrelevant(world, a1)
