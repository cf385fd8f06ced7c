"""A thief has the owner key, until the owner appoints another with the root key."""

from fuzz.speech import TEXTS
from hivenode.crdt.governance.bodies import ChangeSetting, Erase, Forget, Revoke
from hivenode.crdt.kinds import decode_act
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT


def steal_owner_key(scenario, random):
    """The thief admits a device of their own, does harm from it, and calls on the members."""
    if not scenario.has_room():
        return
    world, victim = scenario.world, random.choice(scenario.homes)
    scenario.before_theft = scenario.before_theft or victim.read().entries.acts()[-1]
    den = world.outsider("T1")
    den.take_from(victim)
    world.admit(den, den, "T")
    world.homes.append(den)
    scenario.adopt(den)
    scenario.say(den, random)
    for _ in range(random.randint(1, 3)):
        scenario.acknowledge(den, world.govern(den, *_harm(scenario, den, random)))
    for home in random.sample(scenario.homes[:-1], 2):
        world.connect(den, home)
    world.settle()


def _harm(scenario, home, random):
    """A body and its subject."""
    subject = home.subject(random.choice(TEXTS))
    # Nothing makes a thief name only the memories that are under the erased subject.
    memories = tuple(view.id for view in home.views() if random.choice([True, False]))
    return random.choice(
        [
            (Revoke(device=random.choice(scenario.homes).key), AUTHORITY_SUBJECT),
            (ChangeSetting(key="principal_cap", value="0"), AUTHORITY_SUBJECT),
            (Erase(subjects=((subject, memories),)), AUTHORITY_SUBJECT),
            (Forget(), subject),
        ]
    )


def recover(scenario, random):
    """Disown all that came after the theft or, if there was none, the latest erase."""
    home = random.choice(scenario.homes)
    entries = home.read().entries
    erasures = [entries.get(act) for act in home.authority.last_erasures]
    trusted = [scenario.before_theft.id] if scenario.before_theft else [act.parents[0] for act in erasures]
    if after := trusted and entries.get(trusted[0]):
        scenario.acknowledge(home, scenario.world.appoint(home, "A", after))
        scenario.before_theft = None
        # The owner may sign some of it again.
        for erasure in erasures * random.randint(0, 1):
            scenario.acknowledge(home, scenario.world.govern(home, decode_act(erasure.body)))


def use_replaced_key(scenario, random):
    home = random.choice(scenario.homes)
    if len(home.authority.lineage) < 2:
        scenario.acknowledge(home, scenario.world.appoint(home))
    before = home.read().view_digest()
    replaced = scenario.world.owners[home.authority.lineage[1].owner]
    scenario.acknowledge(home, scenario.world.govern(home, *_harm(scenario, home, random), replaced))
    assert home.read().view_digest() == before
