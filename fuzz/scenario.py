"""Three to six replicas write, fork and govern across a faulty network, and then it heals.

After every step, on each replica:

1. The views and their tables, kept up entry by entry, are those that a rebuild gives.
2. A forgotten subject has no text, and every other memory has.
3. The store holds no erased body, nor any text that only erased bodies had.
4. Nothing that a counted verdict has seen waits for review.
5. A refused write has changed nothing.
6. A link that kept its frames in order has delivered no entry before its parents.
7. What counts, each memory's state, confidence, attributes, anchors and pin, each proposal's status, each
   relation, link and routing policy, and each task's holder, terms and offers are what the reference works
   out. The reference's confidence ignores relations, links and anchors, as 0.1.0 does.
8. A replica that runs 0.1.0 has views of its own. In place of the first and the last point, it must count the
   same entries as the reference, and agree with today's release as far as `mixed` says.

A scenario is one hive. Some of its devices can also be in a further hive, which is a scenario of its own.
`healing` says what holds in the end.
"""

from fuzz import checks, speech
from fuzz.expected import Expectations
from fuzz.placing import Person
from fuzz.releases import first_release
from fuzz.world import World
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Erase
from hivenode.crdt.kinds import decode_act

_FOUNDERS = ["A1 A2 B1", "A1 A2 B1", "A1 A2 A3", "A1 A2 B1 B2"]
_MOST_HOMES = 6


class Scenario:
    def __init__(self, random, world=None):
        self.world = world or World(*random.choice(_FOUNDERS).split(), seed=random.getrandbits(32))
        self.homes = self.world.homes
        # The ids that each home was told are written, and every body that was.
        self.acknowledged = {}
        self.bodies = {}
        # The subjects and ids that any erase has named, whether or not it counts.
        self.ever_erased = set()
        # The last act that the owner still trusts, while a thief has the key.
        self.before_theft = None
        self._backups = {}
        self._checked = {}
        self.expectations = Expectations(self.world.hive_id)
        # The scenario of the further hive and the person who is in both, once a step has needed them.
        self.further = self.person = None
        # Whether a home has ever run 0.1.0.
        self.is_mixed = False
        if random.randrange(4) and first_release():
            self.go_back(self.homes[-1])
        for home in self.homes:
            self.adopt(home)
        for _ in range(random.randint(1, 4)):
            self.say(random.choice(self.homes), random)
        self.world.share()
        if random.choice([True, False]):
            self.world.connect_all()

    def has_room(self):
        return len(self.homes) < _MOST_HOMES

    def with_further(self):
        return [self, self.further] if self.further else [self]

    def further_hive(self, random):
        """The first two devices found it, with their own keys and clocks, and admit a colleague."""
        if self.further is None:
            own = self.homes[:2]
            signers = {home.name: home.author.signer for home in own}
            world = World(*signers, "C1", seed=random.getrandbits(32), signers=signers)
            for home, sibling in zip(own, world.homes, strict=False):
                self._upgrade(home)
                # An older backup would take the device back to a release that has one hive.
                self.back_up(home)
                home.siblings, sibling.siblings, sibling.clock = [sibling], [home], home.clock
                sibling.start(sibling.release)
            self.further, self.person = Scenario(random, world), Person(self.homes[:3])
        return self.further

    def go_back(self, home):
        home.go_back_to(first_release())
        self.is_mixed = True

    def _upgrade(self, home):
        if home.is_outdated:
            home.upgrade()
            home.finish_backlog()

    def up_to_date_home(self, random):
        """A home that can write every kind. If all run 0.1.0, one is upgraded."""
        home = random.choice([home for home in self.homes if not home.is_outdated] or self.homes)
        self._upgrade(home)
        return home

    def adopt(self, home):
        self.acknowledged[home] = set()
        self.back_up(home)
        return home

    def back_up(self, home):
        self._backups[home] = home.storage.copy(), home.release, set(self.acknowledged[home])

    def restore(self, home):
        storage, release, acknowledged = self._backups[home]
        home.restore(storage, release)
        self.acknowledged[home] = set(acknowledged)

    def say(self, home, random, speak=speech.say):
        before = home.storage.dump()
        try:
            speak(home, random)
        except HivenodeError as error:
            assert error.code in ("forgotten", "invalid", "unauthorized", "stale", "conflict", "quota")
            assert home.storage.dump() == before
        else:
            # A replacement is two entries. A reinstall may have only repeated its predecessor.
            entries = home.read().entries
            for _, head in entries.heads(home.key)[:1]:
                self._acknowledge_back_from(home, entries, entries.get(head))
        home.clock.now_ms += 1_000

    def _acknowledge_back_from(self, home, entries, entry):
        while not entry.is_act and entry.id not in self.bodies:
            self.acknowledge(home, entry)
            entry = entries.get(entry.parents[0])

    def acknowledge(self, home, entry):
        self.acknowledged[home].add(entry.id)
        self.bodies[entry.id] = entry.body
        if entry.is_act and isinstance(erasure := decode_act(entry.body), Erase):
            self.ever_erased.update(erasure.entries, (subject for subject, _ in erasure.subjects))

    def check(self):
        # The homes on 0.1.0 go last, since they can use the views of another that holds the same entries.
        for home in sorted(self.homes, key=lambda home: home.is_outdated):
            if self._checked.get(home) != home.commits:
                self._checked[home] = home.commits
                checks.check_home(home, self.expectations.of(home), self.bodies)
            assert not any(end.orphans for end in home.ends if not end.link.is_damaged)
        if self.further:
            self.further.check()
