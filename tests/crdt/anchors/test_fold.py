"""Whose anchors a memory carries."""

from fuzz import checks
from hivenode.crdt.anchors.anchor import Anchor
from hivenode.crdt.anchors.bodies import Anchors
from hivenode.crdt.anchors.view import anchor_sets

TEXT = "uploads are retried three times"


def anchor(home, view, path):
    with home.write() as replica:
        body = Anchors(memory=view.id, anchors=(Anchor(path=path),), agent="claude")
        home.author.append(replica, view.subject, body)


def paths(world, view):
    world.share()
    [sets] = {anchor_sets(home.view(view.id)) for home in world.homes}
    return {anchor.path for each in sets for anchor in each.anchors}


def test_each_backing_device_keeps_its_last_anchors(world, a1, b1):
    view = a1.remember(TEXT)
    b1.remember(TEXT)
    anchor(a1, view, "first.py")
    anchor(a1, view, "second.py")
    anchor(b1, view, "other_branch.py")
    assert paths(world, view) == {"second.py", "other_branch.py"}
    checks.check_order_is_irrelevant(world, a1)


def test_a_device_that_does_not_back_a_memory_cannot_anchor_it(world, a1, b1):
    view = a1.remember(TEXT)
    world.share()
    anchor(b1, view, "nowhere.py")
    assert paths(world, view) == set()
    b1.remember(TEXT)
    assert paths(world, view) == {"nowhere.py"}
