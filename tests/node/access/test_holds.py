"""Holds for reversals, judged directly on a node's store."""

from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.text import NORMALISATION
from hivenode.node.access.holds import Hold, Holds
from tests.harness import edit_store

STOP = Claim(
    text="Stop using Redis", why="cost", memory_kind="decision", normalisation=NORMALISATION, agent="tool"
)


def test_decisions_can_be_left_out(desk):
    first, second = (
        bytes.fromhex(desk.post("decide", text=f"Use Redis for {purpose}", why="speed")["id"])
        for purpose in ("sessions", "locks")
    )

    def judge(replica):
        return [Holds().judge(replica, STOP, [None], unless=ids) for ids in ([first], [first, second])]

    assert edit_store(desk, judge) == [Hold("reversal", second), None]
