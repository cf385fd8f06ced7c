"""What agents and owners say. The pools are small, so that histories keep meeting on one memory."""

from hypothesis import strategies as st

TEXTS = [
    "The cache is Redis",
    "the cache is redis.",
    "THE CACHE IS REDIS!",
    "The cache is Valkey",
    "Use tabs",
]
SETTINGS = [
    ("replace_authority", "principal"),
    ("replace_authority", "device"),
    ("introspect_weight", "0.5"),
    ("introspect_weight", "0"),
    ("same_device_weight", "1"),
    ("device_cap", "1"),
    ("principal_cap", "0.5"),
    ("min_version", "0.0.1"),
    ("device_cap", "nonsense"),
]

# A choice among things that exist only once the history is running; see `pick`.
choices = st.integers(0, 59)
texts = st.sampled_from(TEXTS)
principals = st.sampled_from(["A", "B", None])
hive_settings = st.sampled_from(SETTINGS)
speakers = st.sampled_from(
    [
        {"agent": agent, "role": role, "channel": channel}
        for agent in ("claude", "codex")
        for role, channel in [
            ("primary", "sense"),
            ("primary", "sense"),
            ("primary", "introspect"),
            ("subagent", "act"),
            ("cron", "told"),
            ("unheard of", None),
        ]
    ]
)
attributes = st.sampled_from(
    [
        {},
        {"tags": ("infra",)},
        {"tags": ("cache", "prod"), "volatile": True},
        {"why": "saw it in the logs", "volatile": True},
        {"project": "app"},
        {"kind": "idea"},
        {"kind": "idea", "project": "app"},
        {"kind": "decision", "why": "it is faster"},
    ]
)
statements = st.tuples(
    st.sampled_from(["remember", "support", "retract", "replace"]), texts, choices, speakers, attributes
)


def pick(options, choice):
    return options[choice % len(options)]


def say(home, statement):
    """Write one of `statements`. It can be refused, as an agent's can."""
    verb, text, choice, speaker, fields = statement
    memories = [view.id for view in home.views()]
    if verb == "remember" or not memories:
        return home.remember(text, **speaker, **fields)
    memory = pick(memories, choice)
    if verb == "replace":
        return home.remember(text, replaces=(memory,), **speaker, **fields)
    return home.support(memory, **speaker) if verb == "support" else home.retract(memory, **speaker)
