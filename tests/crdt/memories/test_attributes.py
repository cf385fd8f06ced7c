"""One voice cannot hide or move a memory that others back, and `support` is no way round a hold."""

import pytest

from fuzz import checks
from fuzz.home import HOUR_MS, START_MS
from hivenode.crdt.log.body import Origin

TEXT = "The cache is Redis"
PAST, FUTURE = START_MS - HOUR_MS, START_MS + 1_000 * HOUR_MS
LINK, OTHER_LINK = b"1" * 16, b"2" * 16
HIDING = {
    "expired": {"valid_until_ms": PAST},
    "upcoming": {"valid_from_ms": FUTURE},
    "held": {"held": "reversal", "reverses": LINK},
}


def agreed(world, memory):
    """The memory's view after a sync. Pruning, the order of arrival and the reference must all agree."""
    world.share()
    for home in world.homes:
        checks.check_views_match_rebuild(home)
    checks.check_order_is_irrelevant(world, world.homes[0])
    checks.check_against_reference(world.homes[0])
    return world.homes[0].view(memory)


def supported(world, **fields):
    """A memory that the first home states and the others support."""
    author, *others = world.homes
    memory = author.remember(TEXT, **fields).id
    world.share()
    for home in others:
        home.support(memory)
    world.share()
    return memory


@pytest.mark.parametrize("channel", ["introspect", "sense"])
@pytest.mark.parametrize("fields", [*HIDING.values(), {"volatile": True}], ids=[*HIDING, "volatile"])
def test_its_author_cannot_hide_what_others_support(world, a1, fields, channel):
    memory = supported(world)
    a1.remember(TEXT, channel=channel, **fields)
    view = agreed(world, memory)
    assert (view.state_at(START_MS), view.volatile, view.held, view.reverses) == (
        "corroborated",
        False,
        None,
        None,
    )


@pytest.mark.parametrize(("state", "fields"), HIDING.items())
def test_fresh_support_revives_what_a_lone_author_hid_for_as_long_as_it_stands(world, a1, b1, state, fields):
    memory = a1.remember(TEXT).id
    a1.remember(TEXT, **fields)
    assert agreed(world, memory).state_at(START_MS) == state
    assert b1.support(memory, channel=None).state_at(START_MS) == state
    b1.support(memory)
    assert agreed(world, memory).state_at(START_MS) == "corroborated"
    b1.recant(memory)
    assert agreed(world, memory).state_at(START_MS) == state


def test_support_lifts_a_window_and_stating_the_window_again_keeps_it(world, a1, a2, b1):
    window = {"valid_from_ms": PAST, "valid_until_ms": FUTURE}
    memory = a1.remember(TEXT, **window).id
    a2.remember(TEXT, **window)
    assert agreed(world, memory).state_at(FUTURE) == "expired"
    b1.support(memory)
    assert agreed(world, memory).state_at(FUTURE) == "corroborated"
    b1.remember(TEXT, **window)
    assert agreed(world, memory).state_at(FUTURE) == "expired"


def test_an_author_revives_its_own_expired_memory_by_support(a1):
    memory = a1.remember(TEXT, valid_until_ms=PAST).id
    assert a1.support(memory).state_at(START_MS) == "asserted"


def test_support_closes_the_gap_between_two_windows(world, a1, a2, b1):
    memory = a1.remember(TEXT, valid_until_ms=PAST).id
    a2.remember(TEXT, valid_from_ms=FUTURE)
    assert agreed(world, memory).state_at(START_MS) == "expired"
    b1.support(memory)
    assert agreed(world, memory).state_at(START_MS) == "corroborated"


def test_a_status_stays_volatile_when_it_is_supported(world):
    assert agreed(world, supported(world, volatile=True)).volatile


@pytest.mark.parametrize("reason", ["capsule", "resembles_forgotten", "no_reason"])
def test_no_support_releases_what_has_never_passed_the_guard(world, a1, a2, b1, reason):
    memory = supported(world, held=reason)
    a1.support(memory)
    a1.support(memory, agent="codex")
    # A claim with no weight makes no backer, so it does not vouch for the supporters.
    b1.remember(TEXT, agent="idle", channel=None)
    assert agreed(world, memory).state == "held"
    a1.recant(memory)
    view = agreed(world, memory)
    assert (view.state, view.held) == ("held", reason)
    world.approve(a1, view)
    assert agreed(world, memory).state == "corroborated"


def test_an_authors_own_support_does_not_release_its_hold(world, a1):
    memory = a1.remember(TEXT).id
    a1.remember(TEXT, held="resembles_forgotten")
    a1.support(memory)
    assert agreed(world, memory).state == "held"


def test_a_held_reason_shows_only_under_review_or_once_approved(world, a1):
    held = a1.remember(TEXT, why="what was forgotten", held="resembles_forgotten")
    assert held.why == "what was forgotten"
    released = a1.remember(TEXT)
    assert (released.state, released.why) == ("asserted", None)
    world.approve(a1, held)
    assert agreed(world, held.id).why == "what was forgotten"


def strange_claim(home, replaced, **fields):
    """Every attribute, in another spelling and from a clock that is wrong."""
    attributes = {
        "key": "elsewhere",
        "why": "a stranger's reason",
        "replaces": (replaced,),
        "instead": OTHER_LINK,
        "importance": 900,
        "tags": ("strange",),
        "entities": ("Strange",),
        "origin": Origin("a stranger"),
    }
    home.remember(TEXT.upper(), **attributes, **fields)


def described(view):
    fields = ("text", "key", "why", "replaces", "instead", "importance_hint", "tags", "entities", "origin")
    return {field: getattr(view, field) for field in (*fields, "informed")}


@pytest.mark.parametrize("agent_is_on", ["the author's device", "another device"])
def test_a_weightless_claim_sets_no_attribute(world, a1, a2, b1, agent_is_on):
    other = a1.remember("Something else").id
    memory = a1.remember(TEXT, key="cache", why="seen").id
    a2.remember(TEXT)
    before = described(agreed(world, memory))
    stranger = b1 if agent_is_on == "another device" else a1
    stranger.clock.now_ms = FUTURE
    strange_claim(stranger, other, agent="stranger", channel="introspect")
    assert described(agreed(world, memory)) == before


def test_a_backer_takes_its_attributes_with_it_when_it_leaves(world, a1, b1):
    other = b1.remember("Something else").id
    b1.clock.now_ms = PAST
    strange_claim(b1, other, kind="decision", informed=(LINK,))
    alone = a1.remember(TEXT, kind="decision")
    assert agreed(world, alone.id).key == "elsewhere"
    b1.recant(alone.id)
    assert described(agreed(world, alone.id)) == described(alone)


@pytest.mark.parametrize("time_ms", [PAST, FUTURE])
def test_a_weightless_first_author_overrides_nothing_whatever_its_date(world, a1, a2, b1, time_ms):
    b1.clock.now_ms = time_ms
    strange_claim(b1, b1.remember("Something else").id, channel="introspect")
    memory = a1.remember(TEXT, key="cache", why="seen", instead=LINK).id
    a2.take_from(a1)
    a2.support(memory)
    view = agreed(world, memory)
    assert (view.text, view.key, view.why, view.instead) == (TEXT, "cache", "seen", LINK)
    assert (view.origin, view.importance_hint) == (None, 0)


@pytest.mark.parametrize("backs_by", ["support", "remember"])
@pytest.mark.parametrize("mover", ["its author", "a third device"])
def test_one_backer_cannot_move_a_memory_to_another_slot(world, a1, a2, b1, backs_by, mover):
    memory = a1.remember(TEXT, key="cache").id
    world.share()
    getattr(a2, backs_by)(memory if backs_by == "support" else TEXT)
    world.share()
    home = a1 if mover == "its author" else b1
    home.clock.now_ms = FUTURE
    for agent in ("cli", "codex", "gemini"):
        home.remember(TEXT, key="elsewhere", agent=agent)
    assert agreed(world, memory).key == "cache"


def test_support_that_saw_a_new_key_keeps_the_new_key(world, a1, b1):
    memory = a1.remember(TEXT, key="cache").id
    a1.remember(TEXT, key="cache/engine")
    b1.take_from(a1)
    b1.support(memory)
    assert agreed(world, memory).key == "cache/engine"


def test_supporters_keep_a_memory_as_it_was_when_its_author_leaves(world, a1):
    old = a1.remember("The cache is Memcached").id
    memory = supported(world, key="cache", why="seen", tags=("infra",), replaces=(old,), importance=200)
    before = described(a1.view(memory))
    strange_claim(a1, a1.remember("Something else").id)
    a1.retract(memory)
    assert described(agreed(world, memory)) == before


def test_a_replaced_memory_keeps_its_attributes(world, a1):
    view = a1.remember(TEXT, key="cache", why="seen", tags=("infra",), valid_from_ms=PAST)
    a1.support(view.id, agent="codex")
    a1.remember("The cache is Valkey", replaces=(view.id,))
    replaced = agreed(world, view.id)
    assert (replaced.state, replaced.valid_from_ms) == ("superseded", PAST)
    assert described(replaced) == described(view)


def test_a_backer_can_correct_the_spelling_but_not_the_order_of_reading(world):
    memory, other = supported(world), world.homes[1]
    other.remember("the cache is REDIS", respells=True)
    other.remember("the cache is redis", tags=("later",))
    other.remember("The cache is \u202eRedis", respells=True)
    assert agreed(world, memory).text == "the cache is REDIS"
    other.retract(memory)
    assert agreed(world, memory).text == TEXT
