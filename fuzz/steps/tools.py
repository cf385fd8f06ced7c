"""Tools make and withdraw their own links."""

from functools import partial

from fuzz.relating import a_pair
from hivenode.crdt.tools.bodies import Link
from hivenode.crdt.tools.verbs import write_link
from hivenode.crdt.tools.view import link_subject


def link_or_unlink(scenario, random):
    """Several devices speak about one link, some having heard the others and some not."""
    pair, tool = a_pair(random.choice(scenario.homes), random), random.choice(["planner", "tracker"])
    for _ in range(random.randint(2, 4) if pair else 0):
        for _ in range(random.randint(1, 3)):
            scenario.say(scenario.up_to_date_home(random), random, partial(_toggle, pair, tool))
        if random.choice([True, False]):
            scenario.world.settle()


def _toggle(pair, tool, home, random):
    body = Link(agent=tool, memory=pair[0], other=pair[1], name="blocks", withdraws=random.random() < 0.5)
    with home.write() as replica:
        if random.randrange(10):
            write_link(replica, home.author, body)
        else:
            # No verb links a memory to itself, and no fold may read such a link.
            body = Link(agent=tool, memory=pair[0], other=pair[0], name="blocks")
            home.author.append(replica, link_subject(home.hive.id, pair[0], pair[0], tool, "blocks"), body)
