import pytest

from tests.node.hives.people import create_hive, join_hive, own_hive


@pytest.fixture
def colleague(desk, new_device):
    """Someone with a hive of their own, who has joined the hive `team` of `desk` for the project `shop`."""
    create_hive(desk, "team", "shop")
    return join_hive(desk, "team", own_hive(new_device("colleague")))
