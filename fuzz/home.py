"""One node's home: a device key, a clock and a store, used the way the node uses them."""

from contextlib import contextmanager

from fuzz.releases import TODAY
from fuzz.storage import MemoryStorage
from hivenode.crdt.log.entry import parse, verify
from hivenode.crdt.memories.bodies import Claim, Outcome, Recant, Retract, Support
from hivenode.crdt.memories.text import NORMALISATION, subject_of
from hivenode.crdt.names.aliases import alias_subject
from hivenode.crdt.names.bodies import Alias
from hivenode.crdt.upgrades import upgrade_views
from hivenode.crdt.views import stored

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
        self._hive_id, self._signer, self._random = hive_id, signer, random
        self.start(TODAY)
        # The same device's homes in its other hives.
        self.siblings = []
        self.storage = storage or MemoryStorage()
        # This home's side of each open link.
        self.ends = []
        self.commits = 0
        # Faults. The frames for a home that this one cannot reach wait until it can.
        self.cannot_reach = set()
        self.withholds_bodies = False

    def __repr__(self):
        return f"<{self.name}>"

    def start(self, release):
        """Run a release on the store as it is, with nothing cached."""
        self.release = release
        self.author = release.Author(self._signer, self.clock, self._random)
        self.hive = release.context(self._hive_id)

    @property
    def is_outdated(self):
        return self.release is not TODAY

    def read(self):
        return self.release.Replica(self.hive, self.storage)

    @contextmanager
    def write(self):
        """One transaction. Sessions hear of it after the commit, and links to ex-members close."""
        with self.storage.transaction():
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
        """The replica as it would be if today's release rebuilt its views. Nothing is kept."""
        with self.storage.transaction(commit=False):
            # A new context has no folded authority to reuse.
            replica = TODAY.Replica(TODAY.context(self.hive.id), self.storage)
            replica.rebuild_views()
            yield replica

    def go_back_to(self, release):
        """Become the home that an earlier release would have made of the same entries."""
        entries = list(map(verify, self.entries()))
        self.restore(MemoryStorage(), release)
        assert self.ingest(entries) == 0
        with self.write() as replica:
            # A node stamps its views with their version as it first starts.
            replica.rebuild_views()

    def upgrade(self):
        """Restart on today's release, as `Store.prepare` does. The backlog is left for `finish_backlog`."""
        self.hang_up()
        self.start(TODAY)
        with self.write() as replica:
            if replica.views.totals().version < stored.OLDEST_READABLE_VERSION:
                replica.rebuild_views()
            else:
                upgrade_views(replica.views)
                replica.refold_everything_later()

    def finish_backlog(self):
        with self.write() as replica:
            replica.refold_backlog(None)

    def hang_up(self):
        for end in list(self.ends):
            end.link.close()

    def restore(self, backup, release=TODAY):
        self.hang_up()
        self.storage = backup.copy()
        self.start(release)
        self.commits += 1

    def ingest(self, entries):
        with self.write() as replica:
            return replica.ingest(list(map(self.release.taken_in, entries)))

    def take_from(self, *others, bodies=True):
        """Copy the entries that this home lacks, with no link and no greeting."""
        for other in others:
            news = filter(self.read().entries.is_news, other.entries())
            assert self.ingest(verify(entry) if bodies else without_body(entry) for entry in news) == 0

    def remember(self, text, **fields):
        with self.write() as replica:
            body = self.release.body(claim(text, **fields))
            return self.release.memory_verbs.remember(replica, self.author, body)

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
            return self.release.memory_verbs.take_stance(replica, self.author, self.release.body(stance))

    @property
    def authority(self):
        return self.read().authority

    def subject(self, text):
        return subject_of(self.hive.id, text)

    def entries(self):
        """Every entry, parents first."""
        held = self.read().entries
        entries = [entry for log in held.logs() for _, entry in held.between({}, held.whole(log))]
        return list(map(self.release.given_out, entries)) if self.is_outdated else entries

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
