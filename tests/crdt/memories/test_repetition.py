import pytest

from fuzz.home import HOUR_MS
from hivenode.crdt.errors import HivenodeError

TEXT = "The cache is Redis"


def test_repeating_within_the_hour_adds_no_entry(a1):
    view = a1.remember(TEXT, session="one")
    a1.clock.now_ms += HOUR_MS - 1
    assert a1.remember("the cache is redis.", session="two") == view
    assert a1.head().seq == 1


def test_repeating_later_restarts_the_clock_and_adds_no_weight(a1):
    first = a1.remember(TEXT)
    a1.clock.now_ms += HOUR_MS
    again = a1.remember(TEXT)
    assert (again.belief.net, again.created_ms) == (first.belief.net, first.created_ms)
    assert [voice.time_ms for voice in again.belief.voices] == [a1.clock()]


def test_a_clock_that_ran_ahead_does_not_block_the_repetition_that_corrects_it(a1):
    a1.remember(TEXT)
    a1.clock.now_ms -= 1_000 * HOUR_MS
    assert [voice.time_ms for voice in a1.remember(TEXT).belief.voices] == [a1.clock()]


def test_repeated_support_adds_no_entry(a1, b1):
    memory = a1.remember(TEXT).id
    b1.take_from(a1)
    assert b1.support(memory) == b1.support(memory)
    assert b1.head().seq == 1


@pytest.mark.parametrize(
    "change", [{"agent": "codex"}, {"channel": "told"}, {"role": "cron"}, {"tags": ("db",)}, {"why": "logs"}]
)
def test_saying_something_new_is_not_repetition(a1, change):
    a1.remember(TEXT)
    a1.remember(TEXT, **change)
    assert a1.head().seq == 2


def test_a_withdrawn_voice_can_speak_again_at_once(a1):
    memory = a1.remember(TEXT).id
    assert a1.retract(memory, agent="codex").state == "refuted"
    assert a1.remember(TEXT).state == "contested"


def test_a_revoked_device_is_not_told_that_its_repetition_succeeded(world, a1):
    a1.remember(TEXT)
    world.revoke(a1, a1)
    with pytest.raises(HivenodeError, match="not a member"):
        a1.remember(TEXT)
