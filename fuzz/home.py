"""One node's home: a device key, a clock and a store, used the way the node uses them."""

from contextlib import contextmanager, nullcontext

from fuzz.releases import earlier_release
from fuzz.storage import MemoryStorage
from hivenode.crdt.kinds import BODY_KINDS
from hivenode.crdt.log.entry import parse, verify
from hivenode.crdt.memories import verbs
from hivenode.crdt.memories.bodies import Claim, Outcome, Recant, Retract, Support
from hivenode.crdt.memories.text import NORMALISATION, subject_of
from hivenode.crdt.names.aliases import alias_subject
from hivenode.crdt.names.bodies import Alias
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.hive_context import HiveContext
from hivenode.crdt.views.replica import Replica

HOUR_MS = 3_600_000
START_MS = 1_800_000_000_000


class Clock:
    """It moves only when told to."""

    def __init__(self, now_ms=START_MS):
        self.now_ms = now_ms

    def __call__(self):
        return self.now_ms


def claim(text, *, agent="cli", channel="sense", kind="fact", **fields):
    return Claim(
        text=text, normalisation=NORMALISATION, agent=agent, channel=channel, memory_kind=kind, **fields
    )


def without_body(entry):
    return entry if entry.is_act else verify(parse(entry.envelope))


class Home:
    def __init__(self, name, hive_id, signer, random, storage=None):
        self.name = name
        self.key = signer.key
        self.clock = Clock()
        self.author = Author(signer, self.clock, random)
        self.hive = HiveContext(hive_id, BODY_KINDS)
        self.storage = storage or MemoryStorage()
        # This home's side of each open link.
        self.ends = []
        self.commits = 0
        # Faults. The frames for a home that this one cannot reach wait until it can.
        self.cannot_reach = set()
        self.withholds_bodies = False
        self.is_outdated = False

    def __repr__(self):
        return f"<{self.name}>"

    def read(self):
        return Replica(self.hive, self.storage)

    @contextmanager
    def write(self):
        """One transaction. Sessions hear of it after the commit, and links to ex-members close."""
        with self._release(), self.storage.transaction():
            replica = self.read()
            yield replica
        self.commits += 1
        for end in list(self.ends):
            if replica.authority.is_member(end.peer.home.key):
                end.session.notice(replica.arrivals)
            else:
                end.link.close()

    @contextmanager
    def rebuilt(self):
        """The replica as it would be with its views rebuilt. Nothing is kept."""
        with self._release(), self.storage.transaction(commit=False):
            # A new Hive has no folded authority to reuse.
            replica = Replica(HiveContext(self.hive.id, BODY_KINDS), self.storage)
            replica.rebuild_views()
            yield replica

    def _release(self):
        return earlier_release() if self.is_outdated else nullcontext()

    def install(self, *, is_outdated):
        """Restart on an earlier release or on this one, which rebuilds the views."""
        self.hang_up()
        self.is_outdated = is_outdated
        self.hive = HiveContext(self.hive.id, BODY_KINDS)
        with self.write() as replica:
            replica.rebuild_views()

    def hang_up(self):
        for end in list(self.ends):
            end.link.close()

    def restore(self, backup):
        self.hang_up()
        self.storage = backup.copy()
        self.hive = HiveContext(self.hive.id, BODY_KINDS)
        self.commits += 1

    def ingest(self, entries):
        with self.write() as replica:
            return replica.ingest(list(entries))

    def take_from(self, *others, bodies=True):
        """Copy the entries that this home lacks, with no link and no greeting."""
        for other in others:
            news = filter(self.read().entries.is_news, other.entries())
            assert self.ingest(verify(entry) if bodies else without_body(entry) for entry in news) == 0

    def remember(self, text, **fields):
        with self.write() as replica:
            return verbs.remember(replica, self.author, claim(text, **fields))

    def support(self, memory, *, agent="cli", channel="sense", **fields):
        return self._take_stance(Support(memory=memory, agent=agent, channel=channel, **fields))

    def retract(self, memory, *, agent="cli", channel="sense", **fields):
        return self._take_stance(Retract(memory=memory, agent=agent, channel=channel, **fields))

    def recant(self, memory, *, agent="cli", **fields):
        return self._take_stance(Recant(memory=memory, agent=agent, **fields))

    def outcome(self, memory, *, good, agent="cli", channel="sense", **fields):
        return self._take_stance(Outcome(memory=memory, good=good, agent=agent, channel=channel, **fields))

    def alias(self, name, target, *, space="entity", agent="cli", **fields):
        alias = Alias(space=space, name=name, target=target, agent=agent, **fields)
        with self.write() as replica:
            return self.author.append(replica, alias_subject(self.hive.id, space, name), alias)

    def _take_stance(self, stance):
        with self.write() as replica:
            return verbs.take_stance(replica, self.author, stance)

    @property
    def authority(self):
        return self.read().authority

    def subject(self, text):
        return subject_of(self.hive.id, text)

    def entries(self):
        """Every entry, parents first."""
        held = self.read().entries
        return [entry for log in held.logs() for _, entry in held.between({}, held.whole(log))]

    def ids(self):
        return {entry.id for entry in self.entries()}

    def head(self):
        """The entry that this device would extend."""
        held = self.read().entries
        return held.get(held.heads(self.key)[0][1])

    def view(self, memory):
        return self.read().views.get(memory)

    def views(self):
        return list(self.read().views.all())

    def texts(self):
        return {view.text for view in self.views() if not view.is_hidden}

    def set_digest(self):
        return self.read().entries.digest()

    def digests(self):
        return self.set_digest(), self.read().view_digest()
