"""A hive's homes, owner keys and network. The seed decides every key, salt and nonce."""

from itertools import permutations
from random import Random

from fuzz.home import Clock, Home
from fuzz.link import dial, settle
from hivenode.crdt.governance.bodies import (
    Admit,
    Appoint,
    Approve,
    ChangeSetting,
    Erase,
    Forget,
    Pin,
    Reject,
    Revoke,
    Unforget,
    Unpin,
)
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, verify
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import ActSlot, Author, found_hive

_DIALLING_ROUNDS = 20


class World:
    """Each name makes a device whose principal is the name's first letter. All start in agreement."""

    def __init__(self, *names, seed=0, signers=None):
        """`signers` has, by name, the keys of the devices that are already in another hive."""
        self._signers = dict(signers or {})
        self.random = Random(seed)
        self.owner_clock = Clock()
        self.root = self.new_author()
        owner = self.new_author()
        # Every owner key there has been, for a thief may hold any of them.
        self.owners = {owner.key: owner}
        first, signer = names[0], self._signer_for(names[0])
        founding = found_hive(self.root, owner, first[0], signer.key, first)
        self.hive_id = founding[0].id
        self.homes = [self._home(first, signer)]
        self.homes[0].ingest(founding)
        for name in names[1:]:
            self.join(name, self.homes[0])
        self.share()

    def new_signer(self):
        return Signer(self.random.randbytes(32))

    def _signer_for(self, name):
        return self._signers.pop(name, None) or self.new_signer()

    def new_author(self):
        return Author(self.new_signer(), self.owner_clock, self.random.randbytes)

    def _home(self, name, signer, storage=None):
        return Home(name, self.hive_id, signer, self.random.randbytes, storage)

    def outsider(self, name="outsider"):
        """An empty home that nobody has admitted."""
        return self._home(name, self._signer_for(name))

    def join(self, name, sponsor, replaces=None):
        home = self.outsider(name)
        self.admit(sponsor, home, name[0], replaces)
        home.take_from(sponsor)
        self.homes.append(home)
        return home

    def clone(self, home):
        """A second process with a copy of the home, key included."""
        twin = self._home(f"{home.name}'", home.author.signer, home.storage.copy())
        twin.clock.now_ms = home.clock.now_ms
        twin.start(home.release)
        self.homes.append(twin)
        return twin

    def emptied(self, home):
        """The same device after it has lost its store. It is not among `homes`."""
        return self._home(home.name, home.author.signer)

    def share(self):
        """Give every home every entry, without the network."""
        first, *others = self.homes
        first.take_from(*others)
        for home in others:
            home.take_from(first)

    def replayed(self, entries, batch_size=1, refolded_at_once=None):
        """A new home that was given these entries in a random order, parents first.

        With `refolded_at_once`, entries keep meeting subjects that a change of authority has yet to reach.
        """
        home, ordered = self.outsider("replay"), shuffled(entries, self.random)
        home.hive.refolded_at_once = refolded_at_once
        for start in range(0, len(ordered), batch_size):
            assert home.ingest(ordered[start : start + batch_size]) == 0
        home.finish_backlog()
        return home

    # The owner, at one home.

    def govern(self, home, body, subject=AUTHORITY_SUBJECT, owner=None):
        """Sign with the key that this home believes is in force, unless given another."""
        owner = owner or self.owners[home.authority.lineage[0].owner]
        slot = home.release.authoring.next_act_slot(home.read(), subject)
        act = owner.act(slot, home.release.known_part(body))
        assert home.ingest([act]) == 0
        return act

    def appoint(self, home, principal="A", after=None):
        """Appoint a new owner key. Naming an act as `after` disowns all but it and its ancestors."""
        owner = self.new_author()
        self.owners[owner.key] = owner
        self.owner_clock.now_ms = max(self.owner_clock.now_ms, home.authority.lineage[0].time_ms + 1)
        slot = (
            ActSlot(after.seq + 1, (after.id,))
            if after
            else home.release.authoring.next_act_slot(home.read())
        )
        act = self.root.act(slot, Appoint(owner=owner.key, principal=principal))
        assert home.ingest([act]) == 0
        return act

    def admit(self, home, device, principal=None, replaces=None):
        old = replaces and replaces.key
        return self.govern(
            home, Admit(device=device.key, name=device.name, principal=principal, replaces=old)
        )

    def revoke(self, home, device, keep=None):
        """By default, keep what this home holds."""
        keep = home.read().entries.heads(device.key) if keep is None else keep
        return self.govern(home, Revoke(device=device.key, keep=tuple(keep)))

    def set(self, home, key, value):
        return self.govern(home, ChangeSetting(key=key, value=str(value)))

    def forget(self, home, text):
        return self.govern(home, Forget(), home.subject(text))

    def unforget(self, home, text):
        return self.govern(home, Unforget(), home.subject(text))

    def pin(self, home, view):
        return self.govern(home, Pin(memory=view.id), view.subject)

    def unpin(self, home, view):
        return self.govern(home, Unpin(memory=view.id), view.subject)

    def approve(self, home, view, replacement=None):
        return self.govern(home, Approve(memory=view.id, replacement=replacement), view.subject)

    def reject(self, home, view, replacement=None):
        return self.govern(home, Reject(memory=view.id, replacement=replacement), view.subject)

    def erase(self, home, texts=(), entries=()):
        views = home.read().views
        subjects = [(s, tuple(view.id for view in views.under(s))) for s in map(home.subject, texts)]
        return self.govern(home, Erase(subjects=tuple(subjects), entries=tuple(e.id for e in entries)))

    # The network.

    @property
    def links(self):
        return list(dict.fromkeys(end.link for home in self.homes for end in home.ends))

    def link_between(self, one, other):
        return next((end.link for end in one.ends if end.peer.home is other), None)

    def connect(self, dialler, listener):
        """The link between two homes, or None if the greeting fails."""
        return self.link_between(dialler, listener) or dial(dialler, listener, self.random.randbytes)

    def settle(self):
        return settle(*self.links)

    def repair(self):
        """A tick of every session's repair timer."""
        for link in self.links:
            for end in link.ends:
                end.session.repair()
        self.settle()

    def connect_all(self):
        """Everyone dials everyone, until a round teaches nobody anything."""
        for _ in range(_DIALLING_ROUNDS):
            before = [home.set_digest() for home in self.homes]
            for dialler, listener in permutations(self.homes, 2):
                self.connect(dialler, listener)
            self.settle()
            if before == [home.set_digest() for home in self.homes]:
                return
        raise AssertionError("the sets never stop changing")


def shuffled(entries, random):
    """The entries, verified, in a random order in which parents come first."""
    children = {entry.id: [] for entry in entries}
    missing = {entry.id: len(entry.parents) for entry in entries}
    for entry in entries:
        for parent in entry.parents:
            children[parent].append(entry)
    ready, ordered = [entry for entry in entries if not entry.parents], []
    while ready:
        entry = ready.pop(random.randrange(len(ready)))
        ordered.append(verify(entry))
        for child in children[entry.id]:
            missing[child.id] -= 1
            if not missing[child.id]:
                ready.append(child)
    return ordered
