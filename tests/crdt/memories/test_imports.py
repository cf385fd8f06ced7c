"""Imports made apart weigh what they would have if the devices had been in touch."""

import pytest

from fuzz.home import HOUR_MS
from hivenode.crdt.log.body import Origin
from hivenode.crdt.memories.confidence import ONE, decayed
from tests.crdt.memories.test_attributes import TEXT, agreed

IMPORT = {"agent": "import", "channel": "told", "origin": Origin("notes.md")}
CAPTURE = {"agent": "git", "role": "cron", "channel": "act", "origin": Origin("commit 1a2b3c4")}


def test_three_imports_are_one_and_the_later_ones_do_not_refresh_it(world, a1, a2, b1):
    alone = a1.remember(TEXT, **IMPORT)
    for home in (a2, b1):
        home.clock.now_ms += 1_000 * HOUR_MS
        home.remember(TEXT, **IMPORT)
    view = agreed(world, alone.id)
    assert (view.state, view.outside_weight) == ("asserted", 0)
    assert decayed(view, b1.clock()) == decayed(alone, b1.clock())


def test_one_commit_captured_on_two_devices_weighs_once(world, a1, b1):
    alone = a1.remember(TEXT, kind="decision", **CAPTURE)
    b1.remember(TEXT, kind="decision", **CAPTURE)
    view = agreed(world, alone.id)
    assert (view.belief.net, view.outside_weight) == (alone.belief.net, 0)


def test_the_strongest_import_is_the_one_that_counts(world, a1, b1):
    memory = a1.remember(TEXT, **IMPORT | {"channel": None}).id
    a1.remember(TEXT, **CAPTURE)
    b1.clock.now_ms += HOUR_MS
    b1.remember(TEXT, **IMPORT)
    assert agreed(world, memory).belief.net == ONE


def test_undoing_one_import_leaves_the_other_its_weight(world, a1, b1):
    memory = a1.remember(TEXT, **IMPORT).id
    b1.clock.now_ms += HOUR_MS
    b1.remember(TEXT, **IMPORT)
    world.share()
    a1.recant(memory, agent="import")
    view = agreed(world, memory)
    assert (view.state, view.belief.net) == ("asserted", ONE)


@pytest.mark.parametrize("has_synced", [True, False])
def test_seeing_what_was_imported_corroborates_it(world, a1, a2, b1, has_synced):
    memory = a1.remember(TEXT, **IMPORT).id
    a2.clock.now_ms += HOUR_MS
    a2.remember(TEXT, **IMPORT)
    if has_synced:
        world.share()
    b1.clock.now_ms += HOUR_MS
    b1.remember(TEXT)
    view = agreed(world, memory)
    assert (view.state, view.belief.net) == ("corroborated", 2 * ONE)


def test_importing_what_was_already_seen_adds_nothing_until_the_witness_leaves(world, a1, b1):
    seen = a1.remember(TEXT)
    b1.clock.now_ms += HOUR_MS
    b1.remember(TEXT, **IMPORT)
    view = agreed(world, seen.id)
    assert (view.state, view.belief.net, view.origin) == ("asserted", ONE, None)
    a1.recant(seen.id)
    view = agreed(world, seen.id)
    assert (view.state, view.belief.net, view.origin) == ("asserted", ONE, IMPORT["origin"])


def test_a_voice_that_saw_it_keeps_its_weight_when_it_imports_too(world, a1, b1):
    memory = a1.remember(TEXT, **IMPORT).id
    b1.clock.now_ms += HOUR_MS
    b1.remember(TEXT, agent="import", channel="told")
    b1.remember(TEXT, **IMPORT)
    assert agreed(world, memory).state == "corroborated"


def test_one_correction_imported_twice_cannot_refute_what_a_third_device_saw(world, a1, a2, b1):
    old = b1.remember(TEXT).id
    for home in (a1, a2):
        home.remember(TEXT, **IMPORT)
        home.remember("The cache is Valkey", replaces=(old,), **IMPORT)
    view = agreed(world, old)
    assert (view.state, view.belief.net) == ("contested", 0)
