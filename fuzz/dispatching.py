"""Agents dispatch one task, offer it, decline it and claim it, as nodes do, while others do the same."""

from fuzz.home import claim
from hivenode.crdt.memories import verbs as memory_verbs
from hivenode.crdt.tasks import verbs
from hivenode.crdt.tasks.bodies import Close, Decline, Lease, Reopen, Routing, Terms, Wanted, WorkerName
from hivenode.crdt.tasks.routing import routing_subject

TASKS = ["Renew the certificates", "Move the nightly jobs"]
AGENTS = ["claude", "codex"]


def _sign(home, text, agent, body, **fields):
    with home.write() as replica:
        task = memory_verbs.remember(replica, home.author, claim(text, kind="task"))
        home.author.append(replica, task.subject, body(memory=task.id, agent=agent, **fields))


def _some_seat(home, random):
    return home.authority.seat(random.choice(sorted(home.authority.devices) or [home.key])).device


def dispatch(text, home, random):
    limits = random.choice([{}, {}, {"agent": "codex"}, {"devices": (_some_seat(home, random),)}])
    _sign(
        home,
        text,
        random.choice(AGENTS),
        Terms,
        wanted=Wanted(offer_seconds=random.choice([1, 60]), **limits),
    )


def keep_for_a_person(text, home, random):
    _sign(home, text, "cli", Terms, person="owner", parent=random.choice([None, bytes(16)]))


def offer(text, home, random):
    with home.write() as replica:
        task = memory_verbs.remember(replica, home.author, claim(text, kind="task"))
        to = WorkerName(_some_seat(home, random), random.choice(AGENTS), random.choice([None, "one", "two"]))
        verbs.offer(replica, home.author, task.id, to, ["it is present"], {"agent": "dispatch"})


def answer(text, home, random):
    body, fields = random.choice(
        [(Lease, {"seconds": 2})] * 2 + [(Decline, {})] * 2 + [(Close, {}), (Reopen, {})]
    )
    _sign(home, text, random.choice(AGENTS), body, **fields)


def set_policy(text, home, random):
    body = Routing(
        agent="cli", project="shop", allowed_agents=tuple(random.sample(AGENTS, random.randint(0, 2)))
    )
    with home.write() as replica:
        home.author.append(replica, routing_subject(home.hive.id, "shop"), body)


MOVES = [dispatch] * 3 + [offer] * 7 + [answer] * 4 + [keep_for_a_person, set_policy]
