"""One memory is argued over at length by devices whose logs fork.

A write folds only the entries that the last fold kept. The invariant: whatever order the entries and their
bodies arrive in, that gives the view that folding all of them gives.
"""

from random import Random

from hypothesis import given
from hypothesis import strategies as st

from fuzz import checks
from fuzz.home import HOUR_MS, without_body
from fuzz.world import World, shuffled

TEXT = "The cache is Redis"


def argue(world, random):
    """Plain random choices, because the cases that matter need many steps that all differ."""
    memory = world.homes[0].remember(TEXT, channel=random.choice(["sense", None])).id
    world.share()
    for home in random.sample(world.homes, 2):
        world.clone(home)
    agents = random.choice([["claude"], ["claude", "codex"]])
    for _ in range(random.randint(5, 25)):
        home = random.choice(world.homes)
        if random.random() < 0.5:
            home.take_from(random.choice(world.homes))
        home.clock.now_ms += random.choice([2, 2, -3]) * HOUR_MS
        speaker = {
            "agent": random.choice(agents),
            "role": random.choice(["primary"] * 4 + ["cron"]),
            "channel": random.choice(["sense"] * 4 + [None]),
        }
        match random.choice(["remember", "support", "retract", "replace", "restore"]):
            case "remember":
                home.remember(random.choice([TEXT, TEXT.lower()]), tags=(random.choice("xy"),), **speaker)
            case "support":
                home.support(memory, **speaker)
            case "retract":
                home.retract(memory, **speaker)
            case "replace":
                home.remember(random.choice(["It is Valkey", "It is gone"]), replaces=(memory,), **speaker)
            case "restore":
                home.remember(TEXT, replaces=(home.remember("It is gone", **speaker).id,), **speaker)


@given(seed=st.integers(0, 2**32), replace_authority=st.sampled_from(["principal", "device"]))
def test_kept_entries_fold_as_all_entries_do(seed, replace_authority):
    random = Random(seed)
    world = World("A1", "A2", "B1", seed=seed)
    first, *_ = world.homes
    world.set(first, "replace_authority", replace_authority)
    argue(world, random)
    first.take_from(*world.homes)
    checks.check_views_match_rebuild(first)

    late = world.outsider()
    entries = shuffled(first.entries(), random)
    late.ingest(without_body(entry) for entry in entries if entry.is_act)
    # With every header held, bodies can arrive in any order at all.
    if random.random() < 0.5:
        late.ingest(map(without_body, entries))
        random.shuffle(entries)
    for entry in entries:
        late.ingest([entry])
        if not entry.is_act:
            checks.check_views_match_rebuild(late)
    assert late.digests() == first.digests()
