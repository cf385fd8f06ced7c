"""The set of entries, which only grows, and the index that answers questions about ancestry.

Theory of operation
-------------------

Every entry names its parents by their hashes, and is part of one *log*. The owner's acts form the governance
log, and each device has a log of its own, whose first entry follows an act that admits the device. An entry's
*seq* is its depth in its log. A *head* is an entry that has no child in its log.

A log is usually a straight line, but it can *fork*. Here a device wrote a to d, was restored from a backup
that ended at b, and then wrote x and y. Both branches belong to the set, so the log has two heads, d and y:

    seq    1     2     3     4
           a --- b --- c --- d      chain 1
                 |
                 +---- x --- y      chain 2, whose parent is at (1, 2)

A device's entry has one parent, so its forks never join. An act can have several, so the governance log can
also *merge*.

Sync and governance keep asking whether one entry is an ancestor of another. Walking the parents would cost as
much as the log is long, so each log is stored in a form that needs no such walk:

- A *chain* is a run of entries in which each is the only parent of the next. A new entry extends its parent's
  chain if it can. Otherwise it is a fork or a merge, and starts another chain.
- A *place* is (chain, seq), and is the key under which an entry is stored. Above, x is at (2, 3).
- A *reach* is a set of entries that includes all their ancestors in the log. Such a set holds an unbroken
  start of each chain that it touches, so it is written as the greatest seq on each chain.

Above, the reach of y is {1: 2, 2: 4}, and the whole log is {1: 4, 2: 4}. The entry c is no ancestor of y,
because its place (1, 3) lies beyond that reach. A peer whose only head is y lacks what is `between` the two
reaches, which is c and d. Finding a reach costs as much as the log has chains, however long they are.

Chains are numbered in the order in which this replica started them, across all logs. So a chain's number is
greater than those of its parents' chains, and reading chains in order gives parents before children. A
replica that received x before c would have other chains, so places and reaches never leave this replica.

What belongs
------------

Whether an entry belongs depends only on the entry and its ancestors, and never on the clock or on later acts.
So all replicas agree about it, and two sets merge by union. docs/format.md lists the rules. Whether an entry
*counts* is another question, which `governance/authority.py` answers.

An *orphan* is an entry with a parent that the set does not hold. It cannot be checked, so it is not stored,
and sync fetches it again after its parents. The set therefore holds every ancestor of every entry in it.

A device's entry can be held without its body, because the owner erased it or the sender lacked it. The header
is enough to place the entry, and the body can be added later. No entry is ever removed.
"""

import struct
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice

import msgspec

from hivenode.crdt.errors import PeerFault
from hivenode.crdt.log.body import introduced_by
from hivenode.crdt.log.entry import GOVERNANCE_LOG, Entry, Position, Verified, load
from hivenode.crdt.log.keys import digest
from hivenode.crdt.log.storage import Storage, Table

# (chain, seq): where an entry is stored.
Place = tuple[int, int]
# Some entries of one log with all their ancestors, as the greatest seq on each chain.
Reach = dict[int, int]

_PLACE = struct.Struct(">IQ")
_NUMBER = struct.Struct(">I")
_GREATEST_SEQ = 2**64 - 1
# Keys in the META table: how many chains have been started, and how many bodies destroyed.
_CHAIN_COUNT = b"chains"
_DESTROYED = b"destroyed"


class Chain(msgspec.Struct, array_like=True):
    """A run of entries in one log, in which each is the only parent of the next."""

    # The places of its first entry's parents, leaving out any in another log.
    parents: list[Place]
    first_seq: int
    last_seq: int
    last_id: bytes
    # Whether its last entry is a head. It is not if a merge has that entry among its parents.
    is_head: bool


class Addition(Enum):
    """What `EntrySet.add` did with an entry."""

    ADDED = auto()
    # The entry was already held without its body, and this copy supplied it.
    BODY_ADDED = auto()
    # The entry was already held, and nothing changed.
    KNOWN = auto()
    # A parent is missing, so nothing was stored.
    ORPHAN = auto()


_chain_decoder = msgspec.msgpack.Decoder(Chain)


class EntrySet:
    """One hive's entries, for the length of one transaction."""

    def __init__(self, hive: bytes, storage: Storage) -> None:
        self.hive = hive
        self._storage = storage
        # A cache of the CHAINS table, by log and then by number. Each log is read on first use.
        self._chains: dict[bytes, dict[int, Chain]] = {}

    def add(self, entry: Verified) -> Addition:
        """Store an entry, or raise PeerFault if it can never belong."""
        place = self.place(entry.id)
        if place is not None:
            return self._add_body(place, entry)
        parents = [place for parent in entry.parents if (place := self.place(parent))]
        if len(parents) < len(entry.parents):
            return Addition.ORPHAN
        if entry.is_act:
            self._check_act(entry, parents)
        else:
            self._check_device_entry(entry, parents[0])
        chain = self._link(entry, parents)
        key = _PLACE.pack(chain, entry.seq)
        self._storage.put(Table.ENTRIES, key, entry.id + entry.encode())
        self._storage.put(Table.PLACES, entry.id, key)
        # The seq is inverted, so that a scan meets each chain's newest entry first.
        self._storage.put(Table.SUBJECTS, entry.subject + _PLACE.pack(chain, _GREATEST_SEQ - entry.seq), b"")
        if entry.body is None:
            self._storage.put(Table.ABSENT, entry.id, b"")
        elif entry.is_act and (owner := introduced_by(entry.body)[0]) and entry.author == self.root_key():
            self._storage.put(Table.OWNERS, owner + entry.id, b"")
        return Addition.ADDED

    def _add_body(self, place: Place, entry: Entry) -> Addition:
        if entry.body is None or self._storage.get(Table.ABSENT, entry.id) is None:
            return Addition.KNOWN
        self._storage.put(Table.ENTRIES, _PLACE.pack(*place), entry.id + entry.encode())
        self._storage.delete(Table.ABSENT, entry.id)
        return Addition.BODY_ADDED

    def destroy_body(self, entry: Entry) -> None:
        """Drop the body of a device's entry. The header stays, so that the log still verifies."""
        place = self.place(entry.id)
        if place and entry.body is not None and not entry.is_act:
            self._storage.put(Table.ENTRIES, _PLACE.pack(*place), entry.id + entry.envelope)
            self._storage.put(Table.ABSENT, entry.id, b"")
            self._storage.put(Table.META, _DESTROYED, (self.destroyed() + 1).to_bytes(8))

    def destroyed(self) -> int:
        """How many bodies this replica has ever destroyed."""
        return int.from_bytes(self._storage.get(Table.META, _DESTROYED) or b"")

    def _check_act(self, act: Entry, parents: list[Place]) -> None:
        if not parents:
            if act.id != self.hive or introduced_by(act.body)[0] is None:
                raise PeerFault("a genesis is not this hive's")
            return
        if any(chain not in self.chains(GOVERNANCE_LOG) for chain, _ in parents):
            raise PeerFault("an act follows a device's entry")
        if act.seq != 1 + max(seq for _, seq in parents):
            raise PeerFault("an act's seq does not follow its parents'")
        if act.author != self.root_key():
            ancestors = self.reach(GOVERNANCE_LOG, act.parents)
            if not any(self.is_within(ancestors, appointment) for appointment in self.appointing(act.author)):
                raise PeerFault("an act's signer was not appointed before it")

    def _check_device_entry(self, entry: Entry, parent: Place) -> None:
        chain, parent_seq = parent
        if entry.seq > 1:
            if chain not in self.chains(entry.log) or parent_seq != entry.seq - 1:
                raise PeerFault("an entry does not follow its author's previous one")
        elif (
            chain not in self.chains(GOVERNANCE_LOG) or introduced_by(self.at(parent).body)[1] != entry.author
        ):
            raise PeerFault("a device's first entry does not follow its admission")

    def _link(self, entry: Entry, parents: list[Place]) -> int:
        """Put a new entry at the end of its only parent's chain, or start a chain. Returns its number."""
        chains = self.chains(entry.log)
        in_log = [(number, seq) for number, seq in parents if number in chains]
        tips = [number for number, seq in in_log if chains[number].last_seq == seq]
        if len(parents) == 1 and tips:
            number = tips[0]
            old = chains[number]
            chain = Chain(old.parents, old.first_seq, entry.seq, entry.id, is_head=True)
        else:
            for tip in tips:
                self._put_chain(entry.log, tip, msgspec.structs.replace(chains[tip], is_head=False))
            number = int.from_bytes(self._storage.get(Table.META, _CHAIN_COUNT) or b"")
            self._storage.put(Table.META, _CHAIN_COUNT, _NUMBER.pack(number + 1))
            chain = Chain(in_log, entry.seq, entry.seq, entry.id, is_head=True)
        self._put_chain(entry.log, number, chain)
        return number

    def _put_chain(self, log: bytes, number: int, chain: Chain) -> None:
        self._chains[log][number] = chain
        self._storage.put(Table.CHAINS, log + _NUMBER.pack(number), msgspec.msgpack.encode(chain))

    def place(self, entry_id: bytes) -> Place | None:
        key = self._storage.get(Table.PLACES, entry_id)
        return None if key is None else _PLACE.unpack(key)

    def at(self, place: Place) -> Entry:
        record = self.record_at(place)
        assert record is not None
        return load(record[:32], record[32:])

    def record_at(self, place: Place) -> bytes | None:
        """The entry at a place as it is stored: its id, and then its bytes."""
        return self._storage.get(Table.ENTRIES, _PLACE.pack(*place))

    def get(self, entry_id: bytes) -> Entry | None:
        place = self.place(entry_id)
        return None if place is None else self.at(place)

    def starting_with(self, hex_prefix: str) -> Iterator[Entry]:
        for entry_id, key in self._storage.scan(Table.PLACES, start=bytes.fromhex(hex_prefix.ljust(64, "0"))):
            if not entry_id.hex().startswith(hex_prefix):
                return
            yield self.at(_PLACE.unpack(key))

    def give_way(self) -> None:
        self._storage.give_way()

    def acts(self) -> list[Entry]:
        """The governance log, in order."""
        acts = [act for _, act in self.between({}, self.whole(GOVERNANCE_LOG))]
        return sorted(acts, key=lambda act: act.position)

    def is_news(self, entry: Entry) -> bool:
        """Whether adding the entry could change anything, so that it is worth a signature check."""
        if self.place(entry.id) is None:
            return True
        return entry.body is not None and self._storage.get(Table.ABSENT, entry.id) is not None

    def root_key(self) -> bytes | None:
        """The author of the genesis, or None until the genesis is held."""
        genesis = self.get(self.hive)
        return genesis.author if genesis else None

    def appointing(self, owner: bytes) -> list[bytes]:
        """Ids of the acts that appoint this owner key."""
        return [key[32:] for key, _ in self._storage.scan(Table.OWNERS, owner)]

    def absent(self) -> list[bytes]:
        """Ids of the entries whose bodies are not held."""
        return [entry_id for entry_id, _ in self._storage.scan(Table.ABSENT)]

    def logs(self) -> list[bytes]:
        return list(dict.fromkeys(key[:32] for key, _ in self._storage.scan(Table.CHAINS)))

    def chains(self, log: bytes) -> dict[int, Chain]:
        """A log's chains, each after those that it branches from."""
        if log not in self._chains:
            self._chains[log] = {
                int.from_bytes(key[32:]): _chain_decoder.decode(value)
                for key, value in self._storage.scan(Table.CHAINS, log)
            }
        return self._chains[log]

    def heads(self, log: bytes) -> list[Position]:
        """The log's entries that have no child in it, greatest first."""
        tips = [(chain.last_seq, chain.last_id) for chain in self.chains(log).values() if chain.is_head]
        return sorted(tips, reverse=True)

    def whole(self, log: bytes) -> Reach:
        """The reach that covers every entry of the log."""
        return {number: chain.last_seq for number, chain in self.chains(log).items()}

    def reach(self, log: bytes, ids: Iterable[bytes]) -> Reach:
        """These entries and their ancestors in the log. Ids that the log does not hold are ignored."""
        chains = self.chains(log)
        reach: Reach = {}
        pending = [place for entry_id in ids if (place := self.place(entry_id)) and place[0] in chains]
        while pending:
            number, seq = pending.pop()
            if number not in reach:
                pending += chains[number].parents
            reach[number] = max(seq, reach.get(number, seq))
        return reach

    def is_within(self, reach: Reach, entry_id: bytes) -> bool:
        place = self.place(entry_id)
        return place is not None and place[1] <= reach.get(place[0], -1)

    def between(self, lower: Reach, upper: Reach) -> Iterator[tuple[int, Entry]]:
        """The entries in `upper` and not in `lower`, parents first, each with its chain."""
        for number, last_seq in sorted(upper.items()):
            first_seq = lower.get(number, -1) + 1
            if first_seq > last_seq:
                continue
            for _, record in self._storage.scan(Table.ENTRIES, _NUMBER.pack(number), first_seq.to_bytes(8)):
                entry = load(record[:32], record[32:])
                if entry.seq > last_seq:
                    break
                yield number, entry

    def after(self, place: Place | None) -> Iterator[tuple[Place, Entry]]:
        """Every entry beyond a place, for a long scan that pauses between transactions."""
        start = b"" if place is None else _PLACE.pack(*place) + b"\0"
        for key, record in self._storage.scan(Table.ENTRIES, start=start):
            yield _PLACE.unpack(key), load(record[:32], record[32:])

    def under(self, subject: bytes) -> list[Entry]:
        """Every entry that is about the subject, whether or not it counts."""
        return [self.at(_subject_place(key)) for key, _ in self._storage.scan(Table.SUBJECTS, subject)]

    def places_under(self, subject: bytes, most: int) -> list[Place]:
        """The places of some of a subject's entries, or of them all if it has no more than `most`."""
        return [_subject_place(key) for key, _ in islice(self._storage.scan(Table.SUBJECTS, subject), most)]

    def newest_under(self, subject: bytes) -> dict[bytes, Entry]:
        """Each log's greatest entry under a subject, without reading the others."""
        newest: dict[bytes, Entry] = {}
        number = 0
        while pair := next(self._storage.scan(Table.SUBJECTS, subject, _NUMBER.pack(number)), None):
            place = _subject_place(pair[0])
            entry = self.at(place)
            if entry.log not in newest or entry.position > newest[entry.log].position:
                newest[entry.log] = entry
            number = place[0] + 1
        return newest

    def subjects(self, after: bytes | None = None) -> Iterator[bytes]:
        previous = after
        for key, _ in self._storage.scan(Table.SUBJECTS, start=after or b""):
            if key[:16] != previous:
                previous = key[:16]
                yield previous

    def count(self, log: bytes) -> int:
        return sum(chain.last_seq - chain.first_seq + 1 for chain in self.chains(log).values())

    def __len__(self) -> int:
        return sum(self.count(log) for log in self.logs())

    def digest(self) -> bytes:
        """A hash of every log's heads. They commit to their ancestors, so equal digests mean equal sets."""
        return digest("set", b"".join(sorted(head for log in self.logs() for _, head in self.heads(log))))


def _subject_place(key: bytes) -> Place:
    chain, inverted_seq = _PLACE.unpack_from(key, 16)
    return chain, _GREATEST_SEQ - inverted_seq
