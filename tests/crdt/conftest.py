import pytest

from fuzz.world import World

pytest.register_assert_rewrite("fuzz.checks", "tests.crdt.history")


@pytest.fixture
def world():
    return World("A1", "A2", "B1")


@pytest.fixture
def a1(world):
    return world.homes[0]


@pytest.fixture
def a2(world):
    return world.homes[1]


@pytest.fixture
def b1(world):
    return world.homes[2]
