"""Three to five replicas write, fork and govern across a faulty network, and then it heals.

After every step, on each replica:

1. The views, kept up entry by entry, are those that a rebuild gives.
2. A forgotten subject has no text, and every other memory has.
3. A refused write has changed nothing.
4. A link that kept its frames in order has delivered no entry before its parents.

While healing:

5. A link that kept its frames in order brings its ends to one set by pushes alone. Any other link does
   so after repair, without reconnecting.

After healing:

6. Two replicas that would both be members if they pooled their acts are linked, provided that one knows to
   dial the other.
7. Linked replicas have equal set digests and view digests, and so has a new replica that is given the
   same entries in another order.
8. A replica holds every write that it or a linked replica acknowledged, with its body if it counts. Only
   restoring a backup can lose a write.
"""

import sys
from itertools import combinations

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from fuzz import checks
from fuzz.home import HOUR_MS
from fuzz.strategies import choices, hive_settings, pick, principals, say, statements, texts
from fuzz.world import World
from hivenode.crdt.bodies import Forget, Revoke, Set
from hivenode.crdt.entry import AUTHORITY_SUBJECT, verify
from hivenode.crdt.errors import HivenodeError

MOST_HOMES = 5
YEAR_MS = 365 * 24 * HOUR_MS

speeches = st.lists(st.tuples(choices, statements), min_size=1, max_size=6)


class Convergence(RuleBasedStateMachine):
    world = None

    @initialize(
        names=st.sampled_from(["A1 A2 B1", "A1 A2 A3", "A1 A2 B1 B2"]),
        seed=st.integers(0, 255),
        is_connected=st.booleans(),
        speech=speeches,
    )
    def found(self, names, seed, is_connected, speech):
        self.world = World(*names.split(), seed=seed)
        self.acknowledged = {home: set() for home in self.world.homes}
        self.backups = {}
        self.checked = {}
        for home in self.world.homes:
            self._back_up(home)
        self.write(speech)
        self.world.share()
        if is_connected:
            self.world.connect_all()

    def home(self, choice):
        return pick(self.world.homes, choice)

    def end(self, choice):
        return pick([end for link in self.world.links for end in link.ends], choice)

    def has_links(self):
        return bool(self.world.links)

    def has_room(self):
        return len(self.world.homes) < MOST_HOMES

    # Agents.

    @rule(speech=speeches)
    def write(self, speech):
        for at, statement in speech:
            self._say(self.home(at), statement)

    @rule(at=choices, said=st.lists(statements, min_size=2, max_size=8))
    def write_at_one_home(self, at, said):
        for statement in said:
            self._say(self.home(at), statement)

    @rule(speech=speeches)
    def converse(self, speech):
        """Each writer has heard the one before, if a link allows it."""
        for at, statement in speech:
            self._say(self.home(at), statement)
            self.world.settle()

    def _say(self, home, statement):
        before = home.digests()
        try:
            say(home, statement)
        except HivenodeError as error:
            assert error.code in ("forgotten", "invalid", "unauthorized")
            assert home.digests() == before
        else:
            self.acknowledged[home].add(home.head().id)
        home.clock.now_ms += 1_000

    @rule(at=choices, jump_ms=st.sampled_from([2 * HOUR_MS, -2 * HOUR_MS, YEAR_MS, -YEAR_MS // 12]))
    def jump_clock(self, at, jump_ms):
        self.home(at).clock.now_ms += jump_ms

    # The network.

    @rule(dialler=choices, listener=choices, flights=st.integers(0, 4))
    def connect(self, dialler, listener, flights):
        dialler = self.home(dialler)
        listener = pick([home for home in self.world.homes if home is not dialler], listener)
        if link := self.world.connect(dialler, listener):
            for _ in range(flights):
                link.fly()

    @rule()
    def connect_all(self):
        self.world.connect_all()

    @precondition(has_links)
    @rule(side=st.sets(choices, min_size=1, max_size=2))
    def partition(self, side):
        side = {self.home(choice) for choice in side}
        for link in self.world.links:
            if len(side.intersection(link.homes)) == 1:
                link.close()

    @precondition(has_links)
    @rule(
        moves=st.lists(
            st.tuples(choices, st.sampled_from(["deliver", "overtake", "repeat", "drop", "repair"])),
            min_size=1,
            max_size=8,
        )
    )
    def carry_frames(self, moves):
        for choice, move in moves:
            if self.has_links():
                self._carry(self.end(choice), move)

    def _carry(self, end, move):
        if move == "repair":
            end.session.repair()
        end.send()
        if not end.in_flight or move == "repair":
            return
        end.link.is_damaged |= move != "deliver"
        if move == "drop":
            del end.in_flight[0]
            return
        if move == "repeat":
            end.in_flight.append(end.in_flight[0])
        end.deliver(-1 if move == "overtake" else 0)

    @rule(source=choices, to=choices)
    def relay_without_bodies(self, source, to):
        self.home(to).take_from(self.home(source), bodies=False)

    # Forks, and new devices.

    @rule(at=choices)
    def back_up(self, at):
        self._back_up(self.home(at))

    def _back_up(self, home):
        self.backups[home] = home.storage.copy(), set(self.acknowledged[home])

    @rule(at=choices, statement=statements)
    def restore_and_write(self, at, statement):
        home = self.home(at)
        storage, acknowledged = self.backups[home]
        home.restore(storage)
        self.acknowledged[home] = set(acknowledged)
        self._say(home, statement)

    @precondition(has_room)
    @rule(at=choices, first=statements, second=statements)
    def clone_and_write(self, at, first, second):
        home = self.home(at)
        twin = self._adopt(self.world.clone(home))
        self._say(home, first)
        self._say(twin, second)

    @precondition(has_room)
    @rule(at=choices, name=st.sampled_from(["A9", "C9"]))
    def join(self, at, name):
        self._adopt(self.world.join(name, self.home(at)))

    def _adopt(self, home):
        self.acknowledged[home] = set()
        self._back_up(home)
        return home

    # The owner, at any home and so often concurrently.

    def _acknowledge(self, at, act):
        self.acknowledged[self.home(at)].add(act.id)

    @rule(at=choices, principal=st.sampled_from("AB"), disown=st.none() | choices)
    def appoint(self, at, principal, disown):
        home = self.home(at)
        # Counting back from the newest act usually leaves some device admitted.
        acts = sorted((e for e in home.entries() if e.is_act), key=lambda act: act.position, reverse=True)
        after = None if disown is None else pick(acts[:4], disown)
        self._acknowledge(at, self.world.appoint(home, principal, after))

    @rule(at=choices, device=choices, principal=principals)
    def admit(self, at, device, principal):
        self._acknowledge(at, self.world.admit(self.home(at), self.home(device), principal))

    @rule(
        at=choices, device=choices, cut=st.sampled_from(["held", "earlier", "unseen", "nothing"]), to=choices
    )
    def revoke(self, at, device, cut, to):
        home, device = self.home(at), self.home(device)
        if sum(home.authority.is_member(other.key) for other in self.world.homes) < 3:
            return
        log = [e.position for e in (device if cut == "unseen" else home).entries() if e.log == device.key]
        keep = None if cut == "held" else [pick(log, to)] if log and cut != "nothing" else []
        self._acknowledge(at, self.world.revoke(home, device, keep))

    @rule(at=choices, setting=hive_settings)
    def change_setting(self, at, setting):
        self._acknowledge(at, self.world.set(self.home(at), *setting))

    @rule(at=choices, text=texts, forgets=st.booleans())
    def forget_or_unforget(self, at, text, forgets):
        verb = self.world.forget if forgets else self.world.unforget
        self._acknowledge(at, verb(self.home(at), text))

    @rule(at=choices, device=choices, text=texts, deed=choices)
    def use_replaced_key(self, at, device, text, deed):
        home = self.home(at)
        if replaced := home.authority.lineage[1:]:
            body, subject = pick(
                [
                    (Revoke(device=self.home(device).key), AUTHORITY_SUBJECT),
                    (Set(key="principal_cap", value="0"), AUTHORITY_SUBJECT),
                    (Forget(), home.subject(text)),
                ],
                deed,
            )
            before = home.read().view_digest()
            self.world.govern(home, body, subject, self.world.owners[replaced[0].owner])
            assert home.read().view_digest() == before

    # The invariants.

    @invariant()
    def each_replica_is_sound(self):
        for home in self.world.homes:
            if self.checked.get(home) != home.commits:
                self.checked[home] = home.commits
                checks.check_views_match_rebuild(home)
                checks.check_forgotten_is_hidden(home)
            assert not any(end.orphans for end in home.ends if not end.link.is_damaged)

    def teardown(self):
        # Healing after a failed step would bury that failure under its consequences.
        if self.world and sys.exception() is None:
            self._heal()
            self.each_replica_is_sound()
            self._check_nobody_is_cut_off()
            self._check_agreement()

    def _heal(self):
        world = self.world
        world.settle()
        self._check_sets_are_equal([link for link in world.links if not link.is_damaged])
        # The first tick asks, the second sees that nothing moved, and the third covers what that set off.
        for _ in range(3):
            world.repair()
        self._check_sets_are_equal(world.links)
        # A body is asked for once a connection, so only a new connection makes up for a lost request.
        for link in world.links:
            if link.is_damaged:
                link.close()
        world.connect_all()

    def _check_sets_are_equal(self, links):
        for one, other in (link.homes for link in links):
            assert one.set_digest() == other.set_digest()

    def _check_nobody_is_cut_off(self):
        for one, other in combinations(self.world.homes, 2):
            would_dial = one.authority.is_member(other.key) or other.authority.is_member(one.key)
            if would_dial and not self.world.link_between(one, other):
                pooled = self.world.outsider()
                pooled.ingest(verify(entry) for entry in one.entries() + other.entries() if entry.is_act)
                assert not (pooled.authority.is_member(one.key) and pooled.authority.is_member(other.key))

    def _check_agreement(self):
        for one, other in (link.homes for link in self.world.links):
            assert one.views() == other.views()
            assert one.digests() == other.digests()
            assert one.ids() == other.ids()
        for home in self.world.homes:
            replica = home.read()
            for writer in [home, *(end.peer.home for end in home.ends)]:
                for entry_id in self.acknowledged[writer]:
                    assert replica.entries.get(entry_id) and not replica.is_wanted(entry_id)
        for home in {home.digests(): home for home in self.world.homes}.values():
            checks.check_order_is_irrelevant(self.world, home, self.world.random.choice([1, 3, 500]))


TestConvergence = Convergence.TestCase
