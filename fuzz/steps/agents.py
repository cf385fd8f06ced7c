"""Agents write."""

from functools import partial

from fuzz import dispatching, relating
from fuzz.speech import TEXTS, TOPICS, import_line, say_about, speaker
from fuzz.work import hand_over, work
from hivenode.crdt.views.naming import memory_id


def write(scenario, random):
    for _ in range(random.randint(1, 4)):
        scenario.say(random.choice(scenario.homes), random)


def write_at_one_home(scenario, random):
    home = random.choice(scenario.homes)
    for _ in range(random.randint(2, 6)):
        scenario.say(home, random)


def converse(scenario, random):
    """Each writer has heard the one before, if a link allows it."""
    for _ in range(random.randint(1, 4)):
        scenario.say(random.choice(scenario.homes), random)
        scenario.world.settle()


def dwell_on_one_memory(scenario, random):
    """A few voices keep stating and supporting one memory, some having heard the others and some not."""
    text, project = random.choice(TEXTS), random.choice([None, "app", "shop", "site"])
    voices = [(random.choice(scenario.homes), speaker(random)) for _ in range(random.randint(2, 3))]
    topic = random.choice(TOPICS)
    for _ in range(random.randint(3, 8)):
        home, who = random.choice(voices)
        scenario.say(home, random, partial(say_about, text, project, who, topic))
        if random.choice([True, False]):
            scenario.world.settle()


def import_an_edited_file(scenario, random):
    """Two devices import one file, and import it again once a line of it has changed."""
    old, new = random.sample(TEXTS[2:], 2)
    for home in random.sample(scenario.homes, 2):
        scenario.say(home, random, partial(import_line, old))
        replaces = (memory_id(home.subject(old), "fact", "docs"),)
        if home.view(*replaces):
            scenario.say(home, random, partial(import_line, new, replaces=replaces))


def collaborate(scenario, random):
    for _ in range(random.randint(2, 6)):
        scenario.say(random.choice(scenario.homes), random, work)
        if random.choice([True, False]):
            scenario.world.settle()


def hand_over_in_turn(scenario, random):
    """The second device has the first one's handoff, and a clock that may be behind."""
    one, other = random.sample(scenario.homes, 2)
    scenario.say(one, random, hand_over)
    other.take_from(one)
    scenario.say(other, random, hand_over)


def disagree_on_a_pair(scenario, random):
    """One device says that two memories are the same, and another may not have heard that."""
    if pair := relating.a_pair(random.choice(scenario.homes), random):
        for relation in ("same", random.choice(["distinct", "of a later release"])):
            scenario.say(
                scenario.up_to_date_home(random), random, partial(relating.state, pair, relation=relation)
            )


def relate(scenario, random):
    """Several devices speak about one pair of memories, some having heard the others and some not."""
    pair = relating.a_pair(random.choice(scenario.homes), random)
    for _ in range(random.randint(3, 7) if pair else 0):
        scenario.say(scenario.up_to_date_home(random), random, partial(random.choice(relating.MOVES), pair))
        if random.choice([True, False]):
            scenario.world.settle()


def dispatch(scenario, random):
    """Several devices work on one dispatched task, some having heard the others and some not."""
    text = random.choice(dispatching.TASKS)
    for move in (dispatching.dispatch, *random.choices(dispatching.MOVES, k=random.randint(3, 8))):
        # An agent on 0.1.0 sees an ordinary task, which it can claim, close and reopen.
        home = random.choice(scenario.homes) if move is dispatching.hold else scenario.up_to_date_home(random)
        scenario.say(home, random, partial(move, text))
        if random.randrange(3):
            scenario.world.settle()
