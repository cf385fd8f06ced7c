"""A write costs the same however much came before it. Reads are counted, because times vary."""

import pytest

from fuzz.home import HOUR_MS, claim
from fuzz.link import settle
from fuzz.world import World
from hivenode.crdt.log.body import encode as encode_body
from hivenode.crdt.memories.bodies import Retract, Support
from tests.crdt import forge

TEXT = "The cache is Redis"
FEW, MANY = 20, 2_000


def reads(home, action):
    before = home.storage.reads
    action()
    return home.storage.reads - before


def fill(home, said):
    """Append (text, body) pairs in one transaction."""
    entries = [home.head()]
    for text, body in said:
        entries.append(
            forge.device_entry(home.author.signer, entries[-1], encode_body(body), home.subject(text))
        )
    home.ingest(entries[1:])


def argued_subject(world, size):
    a1, b1 = world.homes
    memory = a1.remember(TEXT).id
    b1.take_from(a1)
    b1.support(memory)
    fill(a1, [(TEXT, claim(TEXT, agent=f"agent {number % 3}")) for number in range(size // 2)])
    seen = [entry.id for entry in a1.entries() if not entry.is_act][1:]
    stances = [Support, Retract] * size
    fill(
        b1,
        [
            (TEXT, stance(memory=memory, agent="cli", channel="sense", saw=(entry_id,)))
            for stance, entry_id in zip(stances, seen, strict=False)
        ],
    )


def many_subjects(world, size):
    a1, b1 = world.homes
    a1.remember(TEXT)
    b1.remember(TEXT)
    fill(a1, [(f"fact {number}", claim(f"fact {number}")) for number in range(size)])


def costs(prepare, size):
    world = World("A1", "B1")
    a1, b1 = world.homes
    prepare(world, size)
    world.share()
    link = world.connect(a1, b1)
    settle(link)
    a1.clock.now_ms += HOUR_MS
    return {
        "write": reads(a1, lambda: a1.remember(TEXT)),
        "receive": reads(b1, lambda: settle(link)),
        "new subject": reads(a1, lambda: a1.remember("Use tabs")),
        "push": reads(a1, lambda: settle(link)),
        "compare": reads(a1, world.repair),
        "digests": reads(a1, a1.digests),
        "forget": reads(a1, lambda: world.forget(a1, TEXT)),
        "admit": reads(a1, lambda: world.admit(a1, world.outsider())),
        "revoke": reads(a1, lambda: world.revoke(a1, b1)),
    }


@pytest.mark.parametrize("prepare", [argued_subject, many_subjects])
def test_reads_do_not_grow_with_history(prepare):
    few, many = costs(prepare, FEW), costs(prepare, MANY)
    assert many == few
    assert max(many.values()) < 200


def costs_beside_other_projects(count):
    world = World("A1", "B1")
    a1, b1 = world.homes
    a1.remember(TEXT)
    fill(a1, [(TEXT, claim(TEXT, project=f"project {number}")) for number in range(count)])
    world.share()
    link = world.connect(a1, b1)
    settle(link)
    memory = a1.remember(TEXT, project="first").id
    settle(link)
    return {
        "write": reads(a1, lambda: a1.remember(TEXT, project="second")),
        "receive": reads(b1, lambda: settle(link)),
        "support": reads(b1, lambda: b1.support(memory)),
        "replace": reads(b1, lambda: b1.remember("Use Valkey", project="first", replaces=(memory,))),
    }


def test_a_write_costs_the_same_however_many_projects_have_its_text():
    assert costs_beside_other_projects(MANY) == costs_beside_other_projects(FEW)


def cost_of_a_push_with_unmet_wants(count):
    world = World("A1", "A2", "B1")
    a1, a2, b1 = world.homes
    forge.chain(b1, count)
    for home in (a1, a2):
        home.take_from(b1, bodies=False)
    link = world.connect(a1, a2)
    settle(link)
    a1.remember(TEXT)
    return reads(a1, lambda: settle(link))


def test_a_commit_costs_the_same_however_many_bodies_a_peer_waits_for():
    assert cost_of_a_push_with_unmet_wants(MANY) == cost_of_a_push_with_unmet_wants(FEW)
