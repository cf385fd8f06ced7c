"""A write reaches a whole hive in a few rounds, and crosses no link more than once each way."""

from fuzz.gossip import large_hive, repair_bytes_per_node, spread
from hivenode.node import limits

_FRAMING_BYTES = 20
_COMPARISON_BYTES = 64


def test_traffic_follows_the_links_and_not_the_hives_size():
    world = large_hive(40, seed=0)
    links_per_node = 2 * limits.DIALLED_LINKS
    for writers in (1, 5):
        result = spread(world, writers)
        assert 1 < result.rounds <= 3
        assert result.bytes_per_entry_per_node < links_per_node * (result.entry_bytes + _FRAMING_BYTES)
    assert 0 < repair_bytes_per_node(world) < links_per_node * _COMPARISON_BYTES
