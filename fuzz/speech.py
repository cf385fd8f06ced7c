"""What agents say. The pools are small, so that histories keep meeting on one memory."""

TEXTS = [
    "The cache is Redis",
    "the cache is redis.",
    "THE CACHE IS REDIS!",
    "The cache is Valkey",
    "Chose tabs over spaces",
]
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
_VERBS = ["remember"] * 3 + ["support", "retract", "replace"] * 2 + ["recant", "outcome", "alias"]


def speaker(random):
    role, channel = random.choice(_GROUNDS)
    return {"agent": random.choice(["claude", "codex"]), "role": role, "channel": channel}


def attributes(random, memories):
    """Some of a claim's optional fields. A reason is its own, so that an erase can be seen to remove it."""
    link = random.choice(memories) if memories else bytes(16)
    options = [
        {"tags": ("infrastructure",)},
        {"tags": ("caching", "production"), "volatile": True},
        {"volatile": True},
        {"why": f"see ticket {random.randrange(10**6):06}"},
        {"key": random.choice(["cache/engine", "Cache/Port"])},
        {"entities": random.choice([("Staging",), ("staging", "Billing")])},
        {"importance": random.choice([100, 900])},
        {"informed": (link,)},
        {"instead": link},
        {"held": "no_reason"},
        {"held": "reversal", "reverses": link},
    ]
    chosen = [random.choice(options) for _ in range(random.randint(0, 3))]
    return {field: value for option in chosen for field, value in option.items()}


def say(home, random):
    """Write something. It can be refused, as an agent's write can."""
    verb, who, views = random.choice(_VERBS), speaker(random), home.views()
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
