"""Agents dispatch one task, offer it, decline it and claim it, as nodes do, while others do the same."""

from fuzz.home import HOUR_MS, claim
from hivenode.crdt.memories import verbs as memory_verbs
from hivenode.crdt.tasks import verbs
from hivenode.crdt.tasks.bodies import Close, Decline, Lease, Reopen, Routing, Terms, Wanted, WorkerName
from hivenode.crdt.tasks.routing import routing_subject
from hivenode.crdt.tasks.view import task_detail

TASKS = ["Renew the certificates", "Move the nightly jobs"]
AGENTS = ["claude", "codex"]


def _sign(home, text, agent, body, **fields):
    with home.write() as replica:
        task = home.release.memory_verbs.remember(
            replica, home.author, home.release.body(claim(text, kind="task"))
        )
        home.author.append(replica, task.subject, body(memory=task.id, agent=agent, **fields))


def _some_seat(home, random):
    return home.authority.seat(random.choice(sorted(home.authority.devices) or [home.key])).device


def dispatch(text, home, random):
    seats = (_some_seat(home, random),)
    limits = random.choice(
        [
            {},
            {},
            {"agent": "codex"},
            {"devices": seats},
            {"not_devices": seats},
            {"work_class": "qa", "system": "linux"},
        ]
    )
    _sign(
        home,
        text,
        random.choice(AGENTS),
        Terms,
        wanted=Wanted(offer_seconds=random.choice([1, 60]), **limits),
    )


def keep_for_a_person(text, home, random):
    fields = {"parent": random.choice([None, bytes(16)]), "wanted": random.choice([None, Wanted()])}
    _sign(home, text, "cli", Terms, person="owner", **fields)


def offer(text, home, random):
    with home.write() as replica:
        task = memory_verbs.remember(replica, home.author, claim(text, kind="task"))
        to = WorkerName(_some_seat(home, random), random.choice(AGENTS), random.choice([None, "one", "two"]))
        if verbs.offer(replica, home.author, task.id, to, ["it is present"], {"agent": "dispatch"}):
            _check_offer_was_due(home, task_detail(task), to)


def _check_offer_was_due(home, detail, to):
    """Nobody held the task or was being asked, and the worker is allowed and has not had a turn."""
    now_ms, wanted = home.clock(), detail.dispatch.wanted
    periods = [*detail.leases, *(each for each in detail.dispatch.offers if not each.is_declined)]
    assert not any(each.by.time_ms - 24 * HOUR_MS <= now_ms < each.until_ms for each in periods)
    assert to not in detail.dispatch.passed and wanted.agent in (None, to.agent)
    assert to.device not in {home.authority.seat(each).device for each in wanted.not_devices}
    assert to.device in {home.authority.seat(each).device for each in wanted.devices or [to.device]}


def hold(text, home, random):
    body, fields = random.choice(
        [(Lease, {"seconds": random.choice([2, 60])})] * 2 + [(Close, {}), (Reopen, {})]
    )
    _sign(home, text, random.choice(AGENTS), body, **fields)


def decline(text, home, random):
    _sign(home, text, random.choice(AGENTS), Decline)


def set_policy(text, home, random):
    body = Routing(
        agent="cli",
        project="shop",
        preferred_device=random.choice([None, _some_seat(home, random)]),
        allowed_agents=tuple(random.sample(AGENTS, random.randint(0, 2))),
    )
    with home.write() as replica:
        home.author.append(replica, routing_subject(home.hive.id, "shop"), body)


MOVES = [dispatch] * 3 + [offer] * 7 + [hold] * 5 + [decline] * 2 + [keep_for_a_person] * 2 + [set_policy] * 2
