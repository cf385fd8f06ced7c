import pytest

from fuzz.home import START_MS
from hivenode.node.access.reader import ScopedReader

TEXT = "The cache is Redis"


@pytest.fixture
def memory(world, a1, b1):
    """Claimed at 0, corroborated at 10, and taken back by its author at 20."""
    memory = a1.remember(TEXT).id
    b1.clock.now_ms += 10
    b1.remember(TEXT)
    a1.clock.now_ms += 20
    a1.retract(memory)
    world.share()
    world.owner_clock.now_ms += 1_000
    return memory


def state_at(home, memory, offset_ms):
    view = ScopedReader(home.read()).as_of(home.view(memory), START_MS + offset_ms)
    return view and view.state


def test_only_entries_dated_up_to_the_time_are_folded(a1, memory):
    states = [state_at(a1, memory, offset_ms) for offset_ms in (-1, 0, 9, 10, 20)]
    assert states == [None, "asserted", "asserted", "corroborated", "contested"]
    assert ScopedReader(a1.read()).as_of(a1.view(memory), START_MS + 20) == a1.view(memory)


def test_todays_forget_and_unforget_apply(world, a1, memory):
    world.forget(a1, TEXT)
    assert ScopedReader(a1.read()).as_of(a1.view(memory), START_MS + 10).text == ""
    world.owner_clock.now_ms += 1_000
    world.unforget(a1, TEXT)
    assert state_at(a1, memory, 1_500) == "contested"


def test_todays_revokes_apply(world, a1, b1, memory):
    world.revoke(a1, b1, keep=[])
    assert state_at(a1, memory, 10) == "asserted"


def test_todays_settings_apply(world, a1, memory):
    world.set(a1, "principal_cap", 0.1)
    assert ScopedReader(a1.read()).as_of(a1.view(memory), START_MS).belief.cap == 100
