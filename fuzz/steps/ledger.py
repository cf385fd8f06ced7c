"""The proposal ledger."""

from functools import partial

from fuzz.proposing import (
    AGENT,
    carry_on,
    contest_a_supersession,
    proposals,
    propose,
    some_event,
    submit_another,
)
from hivenode.crdt.governance.bodies import Grant
from hivenode.crdt.proposals.bodies import LifecycleEvent


def grant_or_withdraw(scenario, random):
    home, holder = random.choice(scenario.homes), random.choice(scenario.homes)
    withdraws = random.randrange(3) == 0
    keep = tuple(home.read().entries.heads(holder.key)) if withdraws else ()
    # After a recovery a grant names the lost ones that it signs again.
    repeats = random.choice([(), (), (random.randbytes(32),)])
    for role in random.choice([["evaluator"], ["decider"], ["evaluator", "decider"]]):
        grant = Grant(
            device=holder.key, agent=AGENT, role=role, withdraws=withdraws, keep=keep, repeats=repeats
        )
        scenario.acknowledge(home, scenario.world.govern(home, grant))
    # The holder goes on working until it hears of a withdrawal.
    for _ in range(3 if withdraws else 0):
        scenario.say(holder, random, propose)
    scenario.world.settle()


def work_on_proposals(scenario, random):
    for _ in range(random.randint(2, 6)):
        home = random.choice(scenario.homes)
        scenario.say(home, random, propose)
        if random.randrange(3) == 0 and (views := proposals(home)):
            view = random.choice(views)
            if isinstance(event := some_event(home, view, random), LifecycleEvent):
                scenario.acknowledge(home, scenario.world.govern(home, event, view.id))
        if random.choice([True, False]):
            scenario.world.settle()


def decide_what_is_superseded(scenario, random):
    home = random.choice(scenario.homes)
    # One grant in three is as 0.1.0 signed them.
    grant = Grant(device=home.key, agent=AGENT, role="decider", spares_superseded=random.randrange(3) > 0)
    scenario.acknowledge(home, scenario.world.govern(home, grant))
    scenario.say(home, random, contest_a_supersession)


def see_a_proposal_through(scenario, random):
    """One device has both roles, so that its proposal gets past the draft."""
    home = random.choice(scenario.homes)
    for role in ("evaluator", "decider"):
        grant = Grant(device=home.key, agent=AGENT, role=role, spares_superseded=role == "decider")
        scenario.acknowledge(home, scenario.world.govern(home, grant))
    scenario.say(home, random, submit_another)
    for view in proposals(home)[:1]:
        for _ in range(4):
            scenario.say(home, random, partial(carry_on, view.id))


def limit_proposals(scenario, random):
    """The owner sets a low limit, and a device runs into it."""
    home = scenario.up_to_date_home(random)
    setting = random.choice(["proposal_drafts", "proposal_writes_per_hour"])
    scenario.acknowledge(home, scenario.world.set(home, setting, 2))
    for _ in range(3):
        scenario.say(home, random, submit_another)
    scenario.acknowledge(home, scenario.world.set(home, setting, 1_000))
