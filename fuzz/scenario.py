"""Three to six replicas write, fork and govern across a faulty network, and then it heals.

After every step, on each replica:

1. The views and their tables, kept up entry by entry, are those that a rebuild gives.
2. A forgotten subject has no text, and every other memory has.
3. The store holds no erased body, nor any text that only erased bodies had.
4. Nothing that a counted verdict has seen waits for review.
5. A refused write has changed nothing.
6. A link that kept its frames in order has delivered no entry before its parents.
7. What counts, each memory's state, confidence, attributes and pin, each proposal's status, each relation
   and link, and each task's holder and offers are what the reference works out, unless the replica runs an
   earlier release. The reference's confidence ignores relations, links and anchors, as a release that skips
   them does.

`healing` says what holds in the end.
"""

from fuzz import checks, speech
from fuzz.reference.government import Government
from fuzz.world import World
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Erase
from hivenode.crdt.kinds import decode_act

_FOUNDERS = ["A1 A2 B1", "A1 A2 B1", "A1 A2 A3", "A1 A2 B1 B2"]
_MOST_HOMES = 6


class Scenario:
    def __init__(self, random):
        self.world = World(*random.choice(_FOUNDERS).split(), seed=random.getrandbits(32))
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
        for home in self.homes:
            self.adopt(home)
        for _ in range(random.randint(1, 4)):
            self.say(random.choice(self.homes), random)
        self.world.share()
        if random.choice([True, False]):
            self.world.connect_all()

    def has_room(self):
        return len(self.homes) < _MOST_HOMES

    def adopt(self, home):
        self.acknowledged[home] = set()
        self.back_up(home)
        return home

    def back_up(self, home):
        self._backups[home] = home.storage.copy(), home.is_outdated, set(self.acknowledged[home])

    def restore(self, home):
        storage, home.is_outdated, acknowledged = self._backups[home]
        home.restore(storage)
        self.acknowledged[home] = set(acknowledged)

    def say(self, home, random, speak=speech.say):
        before = home.storage.dump()
        try:
            speak(home, random)
        except HivenodeError as error:
            assert error.code in ("forgotten", "invalid", "unauthorized", "stale", "conflict")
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
        for home in self.homes:
            if self._checked.get(home) != home.commits:
                self._checked[home] = home.commits
                self.check_home(home)
            assert not any(end.orphans for end in home.ends if not end.link.is_damaged)

    def check_home(self, home):
        government = Government(home.entries())
        checks.check_views_match_rebuild(home)
        checks.check_forgotten_is_hidden(home, government)
        checks.check_erased_is_gone(home, government, self.bodies)
        checks.check_verdicts_close_reviews(home, government)
        if not home.is_outdated:
            checks.check_against_reference(home, government)
