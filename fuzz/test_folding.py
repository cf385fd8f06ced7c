"""One memory is argued over at length by devices whose logs fork, while the owner rules on it.

A write folds only the entries that the last fold kept. The invariant: whatever order the entries and their
bodies arrive in, that gives the view that folding all of them gives, and the reference agrees with it.
"""

from contextlib import suppress
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz import checks
from fuzz.caches import cached_decoding, remembered_signatures
from fuzz.home import HOUR_MS, without_body
from fuzz.speech import attributes, importer
from fuzz.world import World, shuffled
from hivenode.crdt.errors import HivenodeError

TEXT = "The cache is Redis"
DEEDS = ["remember", "support", "retract", "replace"] * 3 + [
    "import",
    "import",
    "import a correction",
    "restore",
    "recant",
    "outcome",
    "verdict",
    "verdict",
    "erase",
]


def argue(world, random):
    """Plain random choices, because the cases that matter need many steps that all differ."""
    kind = random.choice(["fact", "fact", "decision", "idea"])
    first = world.homes[0]
    who = random.choice([{"channel": "sense"}, {"channel": None}, importer(random)])
    memory = first.remember(TEXT, kind=kind, **who, **attributes(random, []))
    corrections = [first.remember(text) for text in ("It is Valkey", "It is gone")]
    world.share()
    for home in random.sample(world.homes, 2):
        world.clone(home)
    if random.random() < 0.3:
        world.join("A9", first, replaces=world.homes[1])
    agents = random.choice([["claude"], ["claude", "codex"]])
    for _ in range(random.randint(5, 30)):
        home = random.choice(world.homes)
        if random.random() < 0.5:
            home.take_from(random.choice(world.homes))
        home.clock.now_ms += random.choice([2, 2, -3]) * HOUR_MS
        speaker = {
            "agent": random.choice(agents),
            "role": random.choice(["primary"] * 4 + ["cron"]),
            "channel": random.choice(["sense"] * 4 + [None]),
        }
        # An erase can leave nothing to speak of, and only a decision has outcomes.
        with suppress(HivenodeError):
            take_turn(world, home, memory, random.choice(corrections), speaker, random)


def take_turn(world, home, memory, correction, speaker, random):
    match random.choice(DEEDS):
        case "remember":
            fields = attributes(random, [correction.id])
            home.remember(random.choice([TEXT, TEXT.lower()]), kind=memory.kind, **speaker, **fields)
        case "import":
            home.remember(TEXT, kind=memory.kind, **importer(random), **attributes(random, [correction.id]))
        case "import a correction":
            home.remember(correction.text, replaces=(memory.id,), **importer(random))
        case "support":
            home.support(memory.id, **speaker)
        case "retract":
            home.retract(memory.id, **speaker)
        case "recant":
            home.recant(memory.id, **speaker)
        case "replace":
            home.remember(correction.text, replaces=(memory.id,), **speaker)
        case "restore":
            home.remember(TEXT, kind=memory.kind, replaces=(correction.id,), **speaker)
        case "outcome":
            home.outcome(memory.id, good=random.choice([True, False]), **speaker)
        case "verdict":
            random.choice([world.approve, world.reject])(home, memory, random.choice([None, correction.id]))
        case "erase":
            said = [entry for entry in home.entries() if entry.subject == memory.subject]
            world.erase(home, entries=[random.choice(said)])


@settings(max_examples=settings().max_examples * 2 // 3)
@given(seed=st.integers(0, 2**32), replace_authority=st.sampled_from(["principal", "device"]))
def test_kept_entries_fold_as_all_entries_do(seed, replace_authority):
    with remembered_signatures(), cached_decoding():
        random = Random(seed)
        world = World("A1", "A2", "B1", seed=seed)
        first, *_ = world.homes
        world.set(first, "replace_authority", replace_authority)
        argue(world, random)
        for home in world.homes:
            checks.check_views_match_rebuild(home)
            checks.check_against_reference(home)
        first.take_from(*world.homes)
        checks.check_views_match_rebuild(first)
        checks.check_against_reference(first)
        assert arrive_late(world, first.entries(), random).digests() == first.digests()


def arrive_late(world, entries, random):
    late, entries = world.outsider(), shuffled(entries, random)
    # With every header held, bodies can arrive in any order at all.
    if random.random() < 0.5:
        late.ingest(map(without_body, entries))
        random.shuffle(entries)
    for entry in entries:
        late.ingest([entry])
        checks.check_views_match_rebuild(late)
    return late
