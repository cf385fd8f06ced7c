import pytest

from fuzz import checks
from fuzz.home import START_MS
from fuzz.world import World
from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.units import DAY_MS
from tests.crdt import cases

TEXT = "The cache is Redis"


def day(number):
    return START_MS + number * DAY_MS


def play(case):
    names = list(dict.fromkeys(step["device"] for step in case["evidence"]))
    world = World(*names)
    homes = dict(zip(names, world.homes, strict=True))
    for key, value in case.get("settings", {}).items():
        world.set(world.homes[0], key, value)
    memory = None
    for step in case["evidence"]:
        world.share()
        home = homes[step["device"]]
        home.clock.now_ms = day(step.get("day", 0))
        speaker = {
            "agent": step.get("agent", "cli"),
            "role": step.get("role", "primary"),
            "channel": step.get("channel"),
        }
        if step["do"] == "remember":
            memory = home.remember(TEXT, volatile=case.get("volatile", False), **speaker).id
        elif step["do"] == "retract":
            home.retract(memory, **speaker)
        else:
            assert step["do"] == "replace"
            home.remember("The cache is Valkey", replaces=(memory,), **speaker)
    world.share()
    return world, memory


@pytest.mark.parametrize("case", cases.load("confidence")["cases"], ids=lambda case: case["name"])
def test_the_table(case):
    world, memory = play(case)
    for home in world.homes:
        view = home.view(memory)
        assert view.state == case["state"]
        confidence = decayed(view, day(case.get("day", 0))).confidence
        assert confidence == pytest.approx(case["confidence"], abs=1e-6)
        checks.check_views_match_rebuild(home)
    for batch_size in (1, 1, 2, 100):
        checks.check_order_is_irrelevant(world, world.homes[0], batch_size)


@pytest.mark.parametrize(("fields", "days"), [({}, 360), ({"volatile": True}, 28)])
def test_a_memory_is_stale_after_two_half_lives(a1, fields, days):
    view = a1.remember(TEXT, **fields)
    assert not decayed(view, day(days) - 1).is_stale
    assert decayed(view, day(days)).is_stale


def test_a_memory_dated_only_far_ahead_is_stale_and_does_not_decay(a1):
    a1.clock.now_ms = day(365)
    assert decayed(a1.remember(TEXT), day(0)) == (0.45, 0, 180, True)


def test_a_clock_that_steps_back_does_not_reorder_a_log(a1):
    memory = a1.remember(TEXT).id
    a1.clock.now_ms = day(-30)
    assert a1.retract(memory).state == "refuted"


def test_unknown_roles_and_channels_weigh_the_least(a1):
    assert a1.remember("one", role="oracle").belief.net == a1.remember("two", role="cron").belief.net
    assert a1.remember("three", channel="dream").state == "ungrounded"


@pytest.mark.parametrize("kind", ["decision", "task"])
def test_an_act_of_will_has_no_confidence_and_needs_no_channel(a1, b1, kind):
    view = a1.remember(TEXT, kind=kind, channel=None)
    assert (view.state, decayed(view, day(0)).confidence) == ("active", None)
    b1.take_from(a1)
    assert b1.retract(view.id, channel=None).state == "contested"


def test_relabelling_a_device_lifts_the_principal_cap(world, a1, a2):
    memory = a1.remember(TEXT).id
    a2.remember(TEXT)
    a1.take_from(a2)
    assert a1.view(memory).belief.cap == 700
    world.admit(a1, a2, "C")
    assert a1.view(memory).belief.cap is None


def test_a_setting_reweighs_what_was_said_before_it(world, a1):
    memory = a1.remember(TEXT, channel="introspect").id
    world.set(a1, "introspect_weight", 1)
    assert a1.view(memory).state == "asserted"


def test_a_cloned_home_is_one_device(world, a1):
    twin = world.clone(a1)
    memory = a1.remember(TEXT).id
    twin.remember(TEXT)
    a1.take_from(twin)
    assert (a1.view(memory).state, decayed(a1.view(memory), day(0)).confidence) == ("asserted", 0.45)
