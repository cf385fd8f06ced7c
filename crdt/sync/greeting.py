"""How a connection starts: the dialler proves who it is, and the listener decides whether it is a member.

The greeting runs inside TLS. The listener's certificate carries its device key, which the dialler has already
checked, so only the dialler has something left to prove. This module has the steps' rules, and the node sends
the frames.

    listener: Challenge, with a nonce and the protocol versions that it speaks
    dialler:  Hello, signing the nonce, the hive's id, the listener's key and its own instance
    listener: Welcome for a member; Waiting for a join request; otherwise Unknown
    dialler:  after Unknown, Entries with the acts that would admit it, then Presented
    listener: Welcome or Refused

After Welcome, each side hands the connection to a `SyncSession`.

Presenting acts
---------------

Suppose that the owner admits a phone on the desk while the laptop is switched off, and the phone later dials
the laptop. The laptop has not heard of it, and answers Unknown. The phone then *presents* its `credentials`:
its admission, the appointment in force, and their ancestors. Those are signed by the hive's own keys, so the
laptop need not trust the phone in order to believe them. It stores them, finds that the phone is a member,
and answers Welcome.

The same step serves two other cases:

- A thief has used the owner key to revoke the dialler, and the owner has since recovered. The dialler
  presents the newer appointment, under which that revoke does not count. Without this, the hive could stay
  split for good.
- The listener has lost its store. It still knows the hive's id, which is the id of the genesis, so it can
  recognise the genesis and check the other acts from there.

The dialler may be a stranger, so a `Presentation` holds the acts aside, and takes only those that the root
key or an appointed owner key signed. The listener keeps them only if the dialler is then a member, or the
appointment in force has changed. A listener that held no appointment keeps them only in the first case.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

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
    """The dialler's Hello, in the newest protocol that both sides speak."""
    if challenge.oldest_protocol > PROTOCOL:
        raise UpgradeNeeded(f"the peer needs protocol {challenge.oldest_protocol}, and this is {PROTOCOL}")
    proof = signer.sign("hello", challenge.nonce + hive + listener + instance)
    return Hello(signer.key, proof, instance, min(challenge.protocol, PROTOCOL))


def check_hello(hello: Hello, challenge: Challenge, hive: bytes, listener: bytes) -> None:
    """Raise PeerFault unless the dialler has proved its key and chosen a protocol that was offered.

    The proof covers the listener's key, so that one listener cannot replay it to another.
    """
    if not is_signed(hello.device, hello.proof, "hello", challenge.nonce + hive + listener + hello.instance):
        raise PeerFault("the dialler did not prove its key for this hive")
    if not OLDEST_PROTOCOL <= hello.protocol <= PROTOCOL:
        raise PeerFault("the dialler chose a protocol that was not offered")


def hive_of(hello: Hello, challenge: Challenge, hives: Iterable[bytes], listener: bytes) -> bytes:
    """Which of the listener's hives a dialler wants. Raises PeerFault if it has proved its key for none.

    A hello does not name its hive, and the refusal is the same however many hives there are.
    """
    for hive in hives:
        with suppress(PeerFault):
            check_hello(hello, challenge, hive, listener)
            return hive
    raise PeerFault("the dialler did not prove its key for any hive here, in a protocol that was offered")


def credentials(replica: Replica, device: bytes) -> Iterator[Entries]:
    """The frames that a dialler presents: the appointment in force, its admission, and their ancestors."""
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
    """Acts from a dialler that is not known to be a member, held aside until all of them have come."""

    def __init__(self, dialler: bytes) -> None:
        self._dialler = dialler
        # The presented acts that the set lacks, by id, in the order in which they came.
        self._acts: dict[bytes, Verified] = {}
        # The root key, from the set or else from a presented genesis.
        self._root: bytes | None = None
        # The owner keys that the presented acts appoint. None comes from a root act that appoints nobody.
        self._owners: set[bytes | None] = set()

    def __bool__(self) -> bool:
        return bool(self._acts)

    def add(self, replica: Replica, frame: Entries) -> None:
        """Hold a frame's new acts aside. Raises PeerFault unless a root or owner key signed each."""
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
        """Add the acts to the replica, and raise NotConvinced if they must not be kept."""
        before = replica.authority.lineage[:1]
        replica.ingest(list(self._acts.values()))
        if not replica.authority.is_member(self._dialler) and replica.authority.lineage[:1] == before:
            raise NotConvinced
        # To a listener that held nothing every appointment is new, and a stranger may have a copy of one.
        if not before and not replica.authority.is_member(self._dialler):
            raise NotConvinced
