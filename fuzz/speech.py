"""What agents say. The pools are small, so that histories keep meeting on one memory."""

from fuzz.home import HOUR_MS, START_MS
from hivenode.crdt.log.body import Origin
from hivenode.crdt.views.naming import memory_id

TEXTS = [
    "The cache is Redis",
    "the cache is redis.",
    "THE CACHE IS REDIS!",
    "The cache is Valkey",
    "Chose tabs over spaces",
]
# Where validity windows begin and end: two before a history starts, and two after.
MOMENTS_MS = [START_MS + hours * HOUR_MS for hours in (-48, -24, 24, 48)]
_NAMES = ["staging", "the cache", "billing"]
_GROUNDS = [
    ("primary", "sense"),
    ("primary", "sense"),
    ("primary", "introspect"),
    ("subagent", "act"),
    ("cron", "told"),
    ("unheard of", None),
]
_KINDS = [{}] * 4 + [{"project": "app"}, {"kind": "idea"}, {"kind": "decision"}, {"kind": "dead_end"}]
_VERBS = ["remember"] * 3 + ["support", "retract", "replace"] * 2 + ["import", "recant", "outcome", "alias"]


def speaker(random):
    role, channel = random.choice(_GROUNDS)
    agent, session = random.choice(["claude", "codex"]), random.choice([None, "one"])
    return {"agent": agent, "role": role, "channel": channel, "session": session}


def _a_reason(random):
    return f"see ticket {random.randrange(10**6):06}"


def attributes(random, memories):
    """Some of a claim's optional fields. A reason is its own, so that an erase can be seen to remove it."""
    link = random.choice(memories) if memories else bytes(16)
    start_ms, end_ms = sorted(random.sample(MOMENTS_MS, 2))
    options = [
        {"tags": ("infrastructure",), "respells": True},
        {"tags": ("caching", "production"), "volatile": True},
        {"volatile": True},
        {"why": _a_reason(random)},
        *[{"key": random.choice(["cache/engine", "Cache/Port", "cache/port"])}] * 3,
        {"valid_from_ms": start_ms},
        {"valid_until_ms": end_ms},
        *[{"valid_from_ms": start_ms, "valid_until_ms": end_ms}] * 2,
        {"entities": random.choice([("Staging",), ("staging", "Billing")])},
        {"importance": random.choice([100, 900]), "respells": True},
        {"informed": (link,)},
        {"instead": link},
        {"held": random.choice(["no_reason", "capsule"])},
        {"held": "resembles_forgotten", "why": _a_reason(random)},
        {"held": "reversal", "reverses": link},
    ]
    chosen = [random.choice(options) for _ in range(random.randint(0, 3))]
    return {field: value for option in chosen for field, value in option.items()}


def importer(random):
    """The fields that `import` or `capture` gives a claim. Through the API any agent can import."""
    who = random.choice(
        [
            {"agent": "import", "role": "primary", "channel": "told"},
            {"agent": "import", "role": "primary", "channel": random.choice(["told", None])},
            {"agent": "git", "role": "cron", "channel": "act"},
            speaker(random),
        ]
    )
    return who | {
        "origin": random.choice([Origin("notes.md"), Origin("commit 1a2b3c4", "ann", MOMENTS_MS[0])])
    }


def say(home, random):
    """Write something. It can be refused, as an agent's write can."""
    verb, who, views = random.choice(_VERBS), speaker(random), home.views()
    who = importer(random) if verb == "import" else who
    memories = [view.id for view in views]
    decisions = [view.id for view in views if view.kind == "decision"]
    if verb == "alias":
        space = random.choice(["entity", "entity", "project"])
        home.alias(random.choice(_NAMES[:2]), random.choice([*_NAMES, None]), space=space, **who)
    elif verb == "outcome" and decisions:
        home.outcome(random.choice(decisions), good=random.choice([True, False]), **who)
    elif verb in ("support", "retract", "recant") and memories:
        getattr(home, verb)(random.choice(memories), **who)
    else:
        replaces = (random.choice(memories),) if verb == "replace" and memories else ()
        fields = random.choice(_KINDS) | attributes(random, memories)
        home.remember(random.choice(TEXTS), replaces=replaces, **who, **fields)


def _window(random):
    """Mostly two neighbouring moments, so that two windows often leave a gap."""
    at = random.choice([0, 0, 1, 2, 2])
    return {"valid_from_ms": MOMENTS_MS[at], "valid_until_ms": MOMENTS_MS[at + 1]}


# Each makes the fields of a claim. Voices that keep to one topic meet in the cases that matter to it.
TOPICS = [
    _window,
    lambda random: random.choice([{}, {"held": "capsule"}]),
    lambda random: random.choice([{}, {"origin": Origin("notes.md")}]),
    lambda random: {"key": random.choice(["cache/engine", "cache/port", None])},
    lambda random: {"respells": random.choice([True, False, False])},
    lambda random: {
        "importance": random.choice([0, 100, 900]),
        "instead": random.randbytes(16),
        "why": _a_reason(random),
    },
    lambda random: attributes(random, [random.randbytes(16)]),
]


def _respell(home, text, random, **fields):
    """A new spelling is never a mere repeat. One with a mark that reorders text must not be shown."""
    heads = home.read().entries.heads(home.key)
    home.remember(random.choice([text.swapcase(), text.title(), f"\u202e{text}"]), **fields)
    assert home.is_outdated or home.read().entries.heads(home.key) != heads


def say_about(text, project, who, topic, home, random):
    """Back one fact, or now and then leave it."""
    verb = random.choice(["remember"] * 8 + ["support"] * 3 + ["retract", "recant", "replace"])
    memory = memory_id(home.subject(text), "fact", project)
    if verb == "remember" or not home.view(memory):
        fields = topic(random)
        if fields.get("respells"):
            _respell(home, text, random, project=project, **who, **fields)
        else:
            home.remember(text, project=project, **who, **fields)
    elif verb == "replace":
        home.remember(random.choice(TEXTS), project=project, replaces=(memory,), **who)
    else:
        getattr(home, verb)(memory, **who)


def import_line(text, home, random, *, replaces=()):
    home.remember(
        text, agent="import", channel="told", project="docs", origin=Origin("notes.md"), replaces=replaces
    )
