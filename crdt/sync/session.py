"""One side of one connection between two members.

The session tracks what the peer is known to hold, and `poll` returns the next piece of what it lacks. So a
first sync, a push and a relay are the same thing, nothing queues up, and a slow peer only slows itself.

    receive       then
    Heads         if I hold them all, the peer lacks whatever is not their ancestor;
                  if not, I send a Probe and hold that log back
    Probe         the peer lacks whatever is not an ancestor of an id that I hold
    Entries       the caller verifies and stores them; a missing parent trades heads again
    Want          I send those bodies, now or when they reach me. A Want follows the entries that it names.
    Compare       I answer Compared once I have nothing left to send
    Compared      a different digest trades heads again

Governance goes first, and parents before children. Give a session only committed state: it must never
pass on an entry that a crash could take back.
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
        # The last round that the peer answered, and whether our sets were equal then.
        self.answered_round = 0
        self.agreed = False
        # Entries sent and received, which shows that a long sync is moving.
        self.moved = 0

        self._peer_holds: dict[bytes, Reach] | None = None
        self._unsent_logs: set[bytes] = set()
        # Logs held back, each with the peer's heads that I lack.
        self._held_back: dict[bytes, list[bytes]] = {}
        self._incoming: dict[bytes, list[bytes]] = {}
        self._heads_due = True
        self._heads_want_reply = False
        self._probes_due: list[bytes] = []

        # Bodies that I lack: those that I have asked this peer for, and those that I have yet to consider.
        self._asked: set[bytes] = set()
        self._absent_to_check: set[bytes] = set()
        self._rescan_due = True
        # Bodies that the peer has asked for and I have not sent, and those of them that I may hold by now.
        self._owed: set[bytes] = set()
        self._owed_to_check: set[bytes] = set()
        # How many of the peer's requests named entries that I did not hold at all.
        self._unknown_wants = 0

        self._round = 0
        self._first_valid_round = 0
        self._compare_due = False
        self._round_to_answer: int | None = None
        self._moved_at_repair = -1

    def notice(self, arrivals: Arrivals) -> None:
        """The replica has committed something, from whatever source."""
        self._unsent_logs |= arrivals.logs
        self._absent_to_check |= arrivals.absent
        self._rescan_due |= arrivals.authority_changed
        if arrivals.reappointed:
            # An erase may have been disowned, so bodies that came and were destroyed are wanted again.
            self._asked.clear()
        self._owed_to_check |= self._owed & arrivals.bodies

    def compare(self) -> int:
        """Start a round. Once `answered_round` reaches it, each side holds what the other held before."""
        self._round += 1
        self._compare_due = True
        return self._round

    def repair(self) -> None:
        """Call this now and then, to find whatever a push missed."""
        if self.answered_round < self._round and self.moved == self._moved_at_repair:
            self._trade_heads()
        self._moved_at_repair = self.moved
        self.compare()

    def _trade_heads(self) -> None:
        self._heads_due = self._heads_want_reply = True

    def receive(self, replica: Replica, frame: Frame) -> list[Entry]:
        """Returns any entries to verify and ingest. Call `stored` after that, before the next frame."""
        entries = replica.entries
        match frame:
            case Entries():
                return self._receive_entries(entries, frame)
            case Heads():
                self._receive_heads(entries, frame)
            case Probe():
                for log, ids in frame.logs.items():
                    self._note_peer_holds(entries, log, ids)
                    self._held_back.pop(log, None)
            case Want():
                self._receive_want(entries, frame)
                if self.answered_round < self._round:
                    # The answer on its way was sent before these bodies can have arrived.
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

    def stored(self, replica: Replica, orphans: int) -> None:
        self._note_incoming(replica.entries)
        self._incoming = {}
        if orphans:
            self._trade_heads()

    def _receive_entries(self, entries: EntrySet, frame: Entries) -> list[Entry]:
        parsed = [parse(data) for data in frame.entries]
        self.moved += len(parsed)
        # Noted before they are stored, or a poll between the commit and `stored` would echo them.
        for entry in parsed:
            self._incoming.setdefault(entry.log, []).append(entry.id)
        return [entry for entry in parsed if entries.is_news(entry)]

    def _receive_want(self, entries: EntrySet, frame: Want) -> None:
        """The set's size bounds the requests for entries that I hold. Only the others need a limit."""
        for entry_id in set(frame.ids) - self._owed:
            if entries.place(entry_id) is None:
                if self._unknown_wants == limits.OWED_IDS:
                    continue
                self._unknown_wants += 1
            self._owed.add(entry_id)
            self._owed_to_check.add(entry_id)

    def _receive_heads(self, entries: EntrySet, frame: Heads) -> None:
        self._peer_holds, self._held_back = {}, {}
        self._unsent_logs = set(entries.logs())
        for log, heads in frame.logs.items():
            self._note_peer_holds(entries, log, heads)
            if lacking := [head for head in heads if entries.place(head) is None]:
                self._held_back[log] = lacking
        self._probes_due = sorted(self._held_back)
        self._heads_due |= frame.wants_reply

    def _note_peer_holds(self, entries: EntrySet, log: bytes, ids: Iterable[bytes]) -> None:
        """The peer holds these entries, and so their ancestors."""
        if self._peer_holds is not None and (reach := entries.reach(log, ids)):
            peer_holds = self._peer_holds.setdefault(log, {})
            peer_holds.update({chain: seq for chain, seq in reach.items() if seq > peer_holds.get(chain, -1)})

    def _note_incoming(self, entries: EntrySet) -> None:
        for log, ids in self._incoming.items():
            self._note_peer_holds(entries, log, ids)

    def poll(self, replica: Replica) -> Frame | None:
        """The next frame to send. Ask only when the connection has room for it."""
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
            self.moved += len(batch)
            return Entries(batch)
        if self._held_back:
            return None
        # Only now does the peer hold every entry that I could ask about, so it will remember each request.
        if (ids := self._next_wanted(replica)) or self._absent_to_check:
            # An empty one says nothing, but lets the caller do other work before I look further.
            return Want(ids)
        if self._round_to_answer is not None:
            answered, self._round_to_answer = self._round_to_answer, None
            return Compared(answered, entries.digest())
        if self._compare_due:
            self._compare_due = False
            return Compare(self._round)
        return None

    def _next_wanted(self, replica: Replica) -> list[bytes]:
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
        """What the peer lacks. Each entry counts as sent the moment it is taken."""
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
