"""Agents write."""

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


def collaborate(scenario, random):
    for _ in range(random.randint(2, 6)):
        scenario.say(random.choice(scenario.homes), random, work)
        if random.choice([True, False]):
            scenario.world.settle()
