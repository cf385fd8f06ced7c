"""How a connection starts, inside TLS whose certificate key the dialler has already pinned.

    listener: Challenge
    dialler:  Hello, signing the challenge, the hive and the listener's key
    listener: Welcome for a member; Waiting for a join request; otherwise Unknown
    dialler:  after Unknown, Entries with the acts that would admit it, then Presented
    listener: Welcome or Refused

Presenting lets a device that was admitted elsewhere, or that holds a newer appointment, reach a listener
that has not heard. Without it, a hive whose owner key was stolen could stay split for good. It also
lets any member reach a listener that has lost its store, because the hive's id is the id of its genesis.
"""

from collections.abc import Iterator

from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.log.body import introduced_by
from hivenode.crdt.log.entry import GOVERNANCE_LOG, Verified, parse, verify
from hivenode.crdt.log.keys import Signer, is_signed
from hivenode.crdt.sync.frames import OLDEST_PROTOCOL, PROTOCOL, Challenge, Entries, Hello
from hivenode.crdt.sync.session import take_batch
from hivenode.crdt.views.replica import Replica


def challenge(nonce: bytes) -> Challenge:
    return Challenge(nonce, PROTOCOL, OLDEST_PROTOCOL)


def answer(challenge: Challenge, signer: Signer, hive: bytes, listener: bytes, instance: bytes) -> Hello:
    if challenge.oldest_protocol > PROTOCOL:
        raise UpgradeNeeded(f"the peer needs protocol {challenge.oldest_protocol}, and this is {PROTOCOL}")
    proof = signer.sign("hello", challenge.nonce + hive + listener + instance)
    return Hello(signer.key, proof, instance, min(challenge.protocol, PROTOCOL))


def check_hello(hello: Hello, challenge: Challenge, hive: bytes, listener: bytes) -> None:
    """Covering the listener's key stops one listener from replaying the proof to another."""
    if not is_signed(hello.device, hello.proof, "hello", challenge.nonce + hive + listener + hello.instance):
        raise PeerFault("the dialler did not prove its key for this hive")
    if not OLDEST_PROTOCOL <= hello.protocol <= PROTOCOL:
        raise PeerFault("the dialler chose a protocol that was not offered")


def credentials(replica: Replica, device: bytes) -> Iterator[Entries]:
    """The appointment in force, the device's admission, and their ancestors."""
    authority = replica.authority
    wanted = [appointment.id for appointment in authority.lineage[:1]]
    if device in authority.devices:
        wanted.append(authority.devices[device].admission)
    acts = (act for _, act in replica.entries.between({}, replica.entries.reach(GOVERNANCE_LOG, wanted)))
    while batch := take_batch(acts):
        yield Entries(batch)


class NotConvinced(Exception):
    """The presented acts neither admit the dialler nor change the appointment. Abort the transaction."""


class Presentation:
    """Acts from a dialler that is not known to be a member, held aside until they prove their worth."""

    def __init__(self, dialler: bytes) -> None:
        self._dialler = dialler
        self._acts: dict[bytes, Verified] = {}
        self._root: bytes | None = None
        self._owners: set[bytes | None] = set()

    def __bool__(self) -> bool:
        return bool(self._acts)

    def add(self, replica: Replica, frame: Entries) -> None:
        """Only this hive's root and owner keys can make it hold anything."""
        entries = replica.entries
        self._root = self._root or entries.root_key()
        for act in map(parse, frame.entries):
            if not act.is_act:
                raise PeerFault("a dialler presented something other than acts")
            if entries.place(act.id) or act.id in self._acts:
                continue
            if act.id == replica.hive.id:
                self._root = act.author
            is_by_root = act.author == self._root
            if not is_by_root and act.author not in self._owners and not entries.appointing(act.author):
                raise PeerFault("a dialler presented an act that no owner of this hive signed")
            self._acts[act.id] = verify(act)
            if is_by_root:
                self._owners.add(introduced_by(act.body)[0])

    def ingest(self, replica: Replica) -> None:
        before = replica.authority.lineage[:1]
        replica.ingest(list(self._acts.values()))
        if not replica.authority.is_member(self._dialler) and replica.authority.lineage[:1] == before:
            raise NotConvinced
        # To a listener that held nothing every appointment is new, and a stranger may have a copy of one.
        if not before and not replica.authority.is_member(self._dialler):
            raise NotConvinced
