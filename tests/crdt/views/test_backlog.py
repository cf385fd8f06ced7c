"""A change of authority reaches the views a few at a time, and writers need not wait for it."""

import pytest

from fuzz import checks
from hivenode.crdt.notes.verbs import NoteEditor

FACTS = 30


@pytest.fixture
def behind(world, a1):
    """A home whose memories were all written before a new cap, which has reached five of them."""
    for number in range(FACTS):
        a1.remember(f"fact {number}")
    a1.hive.refolded_at_once = 5
    world.set(a1, "principal_cap", 0.1)
    return a1


def capped(home):
    return sum(view.belief.cap == 100 for view in home.views())


def finish(home):
    with home.write() as replica:
        replica.refold_backlog(None)
    checks.check_views_match_rebuild(home)


def test_the_act_itself_refolds_only_a_few(behind):
    assert capped(behind) == 5 and behind.read().backlog
    finish(behind)
    assert capped(behind) == FACTS and not behind.read().backlog


def test_a_write_is_folded_under_the_new_authority(behind):
    assert behind.remember("a new fact").belief.cap == 100
    assert behind.remember(f"fact {FACTS - 1}", agent="other").belief.cap == 100


def test_the_backlog_outlives_a_restart(behind):
    behind.restore(behind.storage)
    finish(behind)
    assert capped(behind) == FACTS


def test_an_erase_does_not_wait_its_turn(world, behind):
    world.erase(behind, texts=[f"fact {FACTS - 1}"])
    assert behind.read().backlog and f"fact {FACTS - 1}" not in behind.texts()


def test_a_recovery_leaves_no_backlog(world, behind):
    world.appoint(behind)
    assert not behind.read().backlog


def test_an_append_does_not_build_on_an_edit_that_a_revoke_has_just_cut(world, a1, b1):
    def append(home, line):
        with home.write() as replica:
            return NoteEditor(replica, "plan", None).append(home.author, line, {"agent": "cli"}).text

    append(a1, "kept")
    world.share()
    append(b1, "vandalism")
    world.share()
    a1.hive.refolded_at_once = 0
    world.revoke(a1, b1, keep=[])
    assert append(a1, "later") == "kept\nlater\n"
    finish(a1)
