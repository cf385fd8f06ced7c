"""One side of one connection between two members.

Theory of operation
-------------------

The session keeps a record of what the peer is known to hold, and `poll` returns the next piece of what the
peer lacks. So a first sync, a push and a relay are the same thing, no entries queue up, and a slow peer only
slows itself. Both sides run the same code. The session does no I/O: the node gives it the peer's frames
(`receive`, then `finish_frame`), tells it of each commit (`notice`), and asks it what to send (`poll`).

For example, take two logs, A and B. The desk holds a1 a2 a3 and b1, and the laptop holds a1 and b1 b2:

    the desk sends          the laptop sends
    Heads A: a3, B: b1      Heads A: a1, B: b2     each tells the other where its logs end
    Probe B: b1             Probe A: a1            each lacks one of the other's heads
    Entries a2 a3           Entries b2             each sends what lies beyond the head that it holds
    Compare 1               Compare 1              each has nothing left to send
    Compared 1, digest      Compared 1, digest     the digests are equal

If the desk then writes a4, it sends that at once, because its record says that the laptop holds up to a3.

Entries
-------

If this side holds all of the peer's heads in a log, the peer lacks exactly what is not among their ancestors.
If it lacks one, it cannot tell what the peer holds there. It then *holds back* that log, sending none of its
entries, and sends a Probe with ids from further and further back in its own copy. The wait ends in one of two
ways:

- This side was merely behind, as in the example. The peer sends the missing heads, and needs no Probe.
- The log has forked, so that each side lacks a head of the other's, and both send a Probe. Each takes the
  probed ids that it holds as common ground, and sends everything else. That can repeat entries that the peer
  has, which is harmless.

The governance log goes first, because a device's first entry follows an act. While that log is held back, no
entries are sent at all. Within a log, parents go before children.

Bodies
------

An entry can arrive without its body. If the body could affect a view, this side asks for it with a Want. The
peer sends the entry again with its body, at once or whenever it gets the body itself.

Rounds
------

A *round* is one Compare and the Compared that answers it. Each is sent only when its sender has nothing else
to send, and frames arrive in order. So the answer shows that each side has stored what the other held when
the round began. It carries a digest of the set, which covers entries and not their bodies.

What is sent when
-----------------

`poll` returns the first of these that is due:

    Heads       at the start, when the peer asks for them, and to trade heads again
    Probe       after Heads that named entries which this side lacks
    Entries     once the peer's heads are known: what the peer lacks, and then the bodies that it asked for
    Want        when a body is wanted; this and the next two wait until no log is held back
    Compared    after the peer's Compare
    Compare     after a call to `compare` or `repair`, or a Want that came during a round

Why it ends, and why the sets converge
--------------------------------------

An entry goes into the record as it is sent or received, so it is not sent again unless the peer asks for its
body or sends new Heads. A body is asked for once, unless another owner key comes into force. Heads draw at
most one Probe and one Heads in reply, and a reply asks for no reply. So when writes stop, both sides run out
of things to send. Each has by then sent all that the other lacked, and both hold the union of their sets.

That relies on the record being right, so any sign that it may be wrong makes this side *trade heads*: it
sends its own and asks for the peer's, and each side starts its record afresh. The signs are an entry whose
parent is missing, a digest that differs, and a round that has stalled (see `repair`).

Give a session only committed state: it must never pass on an entry that a crash could take back.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.log.entry import GOVERNANCE_LOG, Entry, parse
from hivenode.crdt.log.entryset import EntrySet, Reach
from hivenode.crdt.sync.frames import Compare, Compared, Entries, Frame, Heads, Probe, Want
from hivenode.crdt.views.replica import Arrivals, Replica


class SyncSession:
    def __init__(self) -> None:
        # The last round that the peer answered, and whether the two sets were equal then.
        self.answered_round = 0
        self.agreed = False
        # How many entries have been sent and received, which shows that a long sync is moving.
        self.entries_moved = 0

        # The record of what the peer holds, or has been sent, in each log. None until its Heads come.
        self._peer_holds: dict[bytes, Reach] | None = None
        # The logs that may have entries beyond that record.
        self._unsent_logs: set[bytes] = set()
        # The logs that are held back, each with those of the peer's heads that this side lacks.
        self._held_back: dict[bytes, list[bytes]] = {}
        # The ids in the Entries frame that is being stored, by log. They join the record once they are held.
        self._incoming: dict[bytes, list[bytes]] = {}
        # Whether to send Heads, and whether they ask for the peer's in return.
        self._heads_due = True
        self._heads_want_reply = False
        # The logs to name in the next Probe.
        self._probes_due: list[bytes] = []

        # The entries whose bodies this side has asked the peer for, so that it does not ask twice.
        self._asked: set[bytes] = set()
        # Entries that are held without a body, and have yet to be checked for whether it is wanted.
        self._absent_to_check: set[bytes] = set()
        # Whether to check every absent body, as at the start and after a change of authority.
        self._rescan_due = True
        # The entries whose bodies the peer has asked for, and has not been sent.
        self._owed: set[bytes] = set()
        # Those of them to look up next, because the request or the body has just arrived.
        self._owed_to_check: set[bytes] = set()
        # Those of them that this side did not hold at all when they were asked for.
        self._unknown_wants: set[bytes] = set()

        # The last round that this side started.
        self._round = 0
        # Answers to rounds before this one are ignored, because the peer asked for bodies during them.
        self._first_valid_round = 0
        # Whether the Compare for `_round` has yet to be sent.
        self._compare_due = False
        # The round of the peer's latest Compare, until it is answered.
        self._round_to_answer: int | None = None
        # `entries_moved` at the last call to `repair`, which tells a stalled round from a slow one.
        self._moved_at_repair = -1

    def notice(self, arrivals: Arrivals) -> None:
        """Take note of what the replica has committed, whether it came from this peer or elsewhere."""
        self._unsent_logs |= arrivals.logs
        self._absent_to_check |= arrivals.absent
        self._rescan_due |= arrivals.authority_changed
        if arrivals.reappointed:
            # A recovery may have undone an erase, so bodies that came and were destroyed are wanted again.
            self._asked.clear()
        self._owed_to_check |= self._owed & arrivals.bodies

    def compare(self) -> int:
        """Start a round, and return its number.

        Once `answered_round` reaches that number, each side holds what the other held before this call.
        """
        self._round += 1
        self._compare_due = True
        return self._round

    def repair(self) -> None:
        """Start a round, to find whatever a push missed. The node calls this now and then.

        If the last round is unanswered and no entry has moved since the last call, heads are traded too.
        """
        if self.answered_round < self._round and self.entries_moved == self._moved_at_repair:
            self._trade_heads()
        self._moved_at_repair = self.entries_moved
        self.compare()

    def _trade_heads(self) -> None:
        self._heads_due = self._heads_want_reply = True

    def receive(self, replica: Replica, frame: Frame) -> list[Entry]:
        """Handle one frame, and return any entries that the caller must verify and ingest.

        Call `finish_frame` after that, and before the next frame.
        """
        entries = replica.entries
        match frame:
            case Entries():
                return self.receive_entries(entries, [parse(data) for data in frame.entries])
            case Heads():
                self._receive_heads(entries, frame)
            case Probe():
                for log, ids in frame.logs.items():
                    self._note_peer_holds(entries, log, ids)
                    self._held_back.pop(log, None)
            case Want():
                self._receive_want(entries, frame)
                if self.answered_round < self._round:
                    # The peer may answer the open round before it gets these bodies, so that answer is
                    # ignored and a new round starts.
                    self._first_valid_round = self.compare()
            case Compare():
                self._round_to_answer = frame.round
            case Compared() if frame.round < self._first_valid_round:
                pass
            case Compared():
                self.answered_round = max(self.answered_round, min(frame.round, self._round))
                self.agreed = frame.digest == entries.digest()
                if not self.agreed:
                    self._trade_heads()
            case _:
                raise PeerFault(f"a {type(frame).__name__} frame came after the greeting")
        return []

    def finish_frame(self, replica: Replica, orphans: int) -> None:
        """Finish with the last frame. `orphans` is how many of its entries lacked a parent."""
        self._note_incoming(replica.entries)
        self._incoming = {}
        if orphans:
            self._trade_heads()

    def receive_entries(self, entries: EntrySet, parsed: list[Entry]) -> list[Entry]:
        """Do what `receive` does with an Entries frame, for a caller that has parsed its entries already."""
        self.entries_moved += len(parsed)
        # The ids are noted before they are stored, or a poll between the commit and `finish_frame` would
        # send the entries back.
        for entry in parsed:
            self._incoming.setdefault(entry.log, []).append(entry.id)
        return [entry for entry in parsed if entries.is_news(entry)]

    def _receive_want(self, entries: EntrySet, frame: Want) -> None:
        """Remember the bodies that the peer asks for.

        The size of the set bounds the requests for entries that it holds, so only the others need a limit.
        """
        for entry_id in set(frame.ids) - self._owed:
            if entries.place(entry_id) is None:
                if len(self._unknown_wants) == limits.UNKNOWN_WANTS:
                    continue
                self._unknown_wants.add(entry_id)
            self._owed.add(entry_id)
            self._owed_to_check.add(entry_id)

    def _receive_heads(self, entries: EntrySet, frame: Heads) -> None:
        """Start the record of what the peer holds afresh, from its heads."""
        self._peer_holds, self._held_back = {}, {}
        self._unsent_logs = set(entries.logs())
        for log, heads in frame.logs.items():
            self._note_peer_holds(entries, log, heads)
            if lacking := [head for head in heads if entries.place(head) is None]:
                self._held_back[log] = lacking
        self._probes_due = sorted(self._held_back)
        self._heads_due |= frame.wants_reply

    def _note_peer_holds(self, entries: EntrySet, log: bytes, ids: Iterable[bytes]) -> None:
        """Record that the peer holds these entries and their ancestors. Ids not held here are ignored."""
        if self._peer_holds is not None and (reach := entries.reach(log, ids)):
            peer_holds = self._peer_holds.setdefault(log, {})
            peer_holds.update({chain: seq for chain, seq in reach.items() if seq > peer_holds.get(chain, -1)})

    def _note_incoming(self, entries: EntrySet) -> None:
        for log, ids in self._incoming.items():
            self._note_peer_holds(entries, log, ids)

    def poll(self, replica: Replica) -> Frame | None:
        """The next frame to send, or None if there is none. Ask only when the connection has room for it."""
        entries = replica.entries
        if self._heads_due:
            logs = _fit_in_frame({log: (head for _, head in entries.heads(log)) for log in entries.logs()})
            heads = Heads(logs, self._heads_want_reply)
            self._heads_due = self._heads_want_reply = False
            return heads
        if self._probes_due:
            probed, self._probes_due = self._probes_due, []
            return Probe(_fit_in_frame({log: _probe_ids(entries, log) for log in probed}))
        if self._peer_holds is None:
            return None
        if batch := take_batch(self._unsent(entries, self._peer_holds)):
            self.entries_moved += len(batch)
            return Entries(batch)
        if self._held_back:
            return None
        # By this point the peer has been sent every entry that a Want could name, so it will remember each
        # request.
        if (ids := self._next_wanted(replica)) or self._absent_to_check:
            # An empty Want asks for nothing, but lets the caller do other work before the search goes on.
            return Want(ids)
        if self._round_to_answer is not None:
            answered, self._round_to_answer = self._round_to_answer, None
            return Compared(answered, entries.digest())
        if self._compare_due:
            self._compare_due = False
            return Compare(self._round)
        return None

    def _next_wanted(self, replica: Replica) -> list[bytes]:
        """Check up to a frame's worth of the absent bodies, and return the ids of those to ask for."""
        if self._rescan_due:
            self._rescan_due = False
            self._absent_to_check.update(set(replica.entries.absent()) - self._asked)
        ids: list[bytes] = []
        for _ in range(min(len(self._absent_to_check), limits.WANT_IDS)):
            entry_id = self._absent_to_check.pop()
            if entry_id not in self._asked and replica.is_wanted(entry_id):
                ids.append(entry_id)
        self._asked.update(ids)
        return sorted(ids)

    def _unsent(self, entries: EntrySet, peer_holds: dict[bytes, Reach]) -> Iterator[Entry]:
        """The entries that the peer lacks, and then the bodies that it has asked for.

        Each counts as sent the moment that it is taken from the iterator.
        """
        self._note_incoming(entries)
        for log, heads in list(self._held_back.items()):
            if all(entries.place(head) for head in heads):
                self._note_peer_holds(entries, log, self._held_back.pop(log))
        if GOVERNANCE_LOG in self._held_back:
            return
        # The governance log's name sorts first.
        for log in sorted(self._unsent_logs - self._held_back.keys()):
            reach = peer_holds.setdefault(log, {})
            for chain, entry in entries.between(dict(reach), entries.whole(log)):
                reach[chain] = entry.seq
                yield entry
            self._unsent_logs.discard(log)
        while self._owed_to_check:
            owed = entries.get(self._owed_to_check.pop())
            if owed and owed.body is not None:
                self._owed.discard(owed.id)
                self._unknown_wants.discard(owed.id)
                yield owed


def take_batch(entries: Iterator[Entry]) -> list[bytes]:
    """Encode as many entries as belong in one frame."""
    batch: list[bytes] = []
    size = 0
    for entry in entries:
        batch.append(entry.encode())
        size += len(batch[-1])
        if len(batch) == limits.BATCH_ENTRIES or size >= limits.BATCH_BYTES:
            break
    return batch


def is_full(frame: Entries) -> bool:
    """Whether `take_batch` had no room for another entry, so that more frames are likely to follow."""
    return len(frame.entries) >= limits.BATCH_ENTRIES or sum(map(len, frame.entries)) >= limits.BATCH_BYTES


def _probe_ids(entries: EntrySet, log: bytes) -> Iterator[bytes]:
    """Each chain's last id, those 1, 2, 4, ... seqs behind it, and its first."""
    for number, chain in reversed(entries.chains(log).items()):
        length = chain.last_seq - chain.first_seq
        for distance in sorted({0, length, *(1 << power for power in range(length.bit_length()))}):
            yield entries.at((number, chain.last_seq - distance)).id


def _fit_in_frame(ids: dict[bytes, Iterator[bytes]]) -> dict[bytes, list[bytes]]:
    """Give each log an equal share of a frame, so that a log with endless forks cannot overflow it."""
    share = max(limits.HEAD_IDS // max(len(ids), 1), 1)
    return {log: list(islice(log_ids, share)) for log, log_ids in ids.items()}
