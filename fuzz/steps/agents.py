"""Agents write."""

from functools import partial

from fuzz import dispatching, relating
from fuzz.speech import TEXTS, TOPICS, say_about, speaker
from fuzz.work import work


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


def collaborate(scenario, random):
    for _ in range(random.randint(2, 6)):
        scenario.say(random.choice(scenario.homes), random, work)
        if random.choice([True, False]):
            scenario.world.settle()


def relate(scenario, random):
    """Several devices speak about one pair of memories, some having heard the others and some not."""
    pair = relating.a_pair(random.choice(scenario.homes), random)
    for _ in range(random.randint(2, 6) if pair else 0):
        scenario.say(random.choice(scenario.homes), random, partial(random.choice(relating.MOVES), pair))
        if random.choice([True, False]):
            scenario.world.settle()


def dispatch(scenario, random):
    """Several devices work on one dispatched task, some having heard the others and some not."""
    text = random.choice(dispatching.TASKS)
    for move in (dispatching.dispatch, *random.choices(dispatching.MOVES, k=random.randint(3, 8))):
        scenario.say(random.choice(scenario.homes), random, partial(move, text))
        if random.randrange(3):
            scenario.world.settle()
