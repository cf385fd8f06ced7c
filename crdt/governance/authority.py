"""Which of the owner's acts count, and the authority that they add up to.

Theory of operation
-------------------

The *root key* exists only in the recovery code. It signs *appointments*, each of which names an *owner key*,
and the owner key signs every other act. The first appointment is the genesis. A *recovery* is a later one,
which replaces an owner key that was lost or stolen.

The set keeps every act that an appointed key ever signed, a thief's included. This module decides which of
them *count*, meaning that they have an effect. For example, a thief takes the owner key K1, admits a device
and revokes the desk. The owner then appoints K2, and gives that act the last good one as its parent:

    appoint K1 --- admit desk --- admit laptop --- admit thief --- revoke desk
                                       |
                                       +---------- appoint K2 ---- admit phone

The desk and the laptop stay admitted, because those acts are ancestors of the new appointment. The thief's
two acts are not, so they stop counting: the desk is a member again, and nothing that the thief's device wrote
has any effect. The thief can go on signing with K1, but a new act can never become an ancestor of the
appointment, and of its descendants only those that K2 signed count.

So a recovery keeps the earlier acts that it descends from, and undoes all others. The owner can sign an
undone act again with the new key. Undoing an erase brings back only the bodies that some member still holds.

Which acts count
----------------

The appointment with the greatest (time, id) is *in force*. This is the only place where a date decides
anything about authority, and only the root key can write that date. The *lineage* is the appointment in
force, then the one that is in force among its ancestors alone, and so on back to the genesis. Above, it is
(appoint K2, appoint K1). An act is compared with each appointment of the lineage in turn:

- If it is that appointment, it counts.
- If it descends from the appointment, it counts only if the appointed key signed it.
- If it is an ancestor of the appointment, the next appointment in the lineage decides.
- Otherwise it is concurrent with the appointment, and does not count.

What they add up to
-------------------

Counted acts can still be concurrent, because the owner can sign on two devices that are apart.

- Admissions: of several for one device, the greatest (seq, id) gives its name and principal.
- Settings: an act is dropped if it is an ancestor of another on the same setting. Of the rest the strictest
  value wins, if the setting has one, and otherwise the greatest (seq, id).
- Policies: likewise, and of concurrent acts one that ends the policy wins.
- Revokes: each names the last of the device's entries that it keeps. An entry counts only if every revoke of
  its device keeps it. No later admission undoes a revoke.
- Erases: they accumulate, and no act takes one back, short of a recovery.
- Grants: a withdrawal cuts short every grant of that role to that agent, except one that descends from it.

Acts about one subject, such as a forget or a pin, count by the same rules, and are read in `rulings.py`.

Seats
-----

A reinstalled device has a new key, and its admission names the device that it replaces. The two share a
*seat*, and the fold of memories treats a seat as one device. Otherwise a laptop could corroborate its own
memories by being reinstalled, and could not take back what it had said before.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from hivenode.crdt.governance.bodies import (
    Admit,
    Appoint,
    ChangeSetting,
    Erase,
    Grant,
    Revoke,
    SetPolicy,
    decode_governance,
)
from hivenode.crdt.governance.policies import Policy, policy_id
from hivenode.crdt.governance.settings import SETTINGS, Settings, parse_setting
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, GOVERNANCE_LOG, Entry, Position
from hivenode.crdt.log.entryset import EntrySet, Reach
from hivenode.crdt.release import VERSION, release_order


class Appointment(msgspec.Struct, frozen=True):
    """An act by which the root key names an owner key."""

    id: bytes
    time_ms: int
    owner: bytes
    # The owner's principal. The one in force also applies to each device that was admitted without one.
    principal: str


class AdmittedDevice(msgspec.Struct, frozen=True):
    name: str
    # The person or party behind the device.
    principal: str
    # The id of the act that last admitted it.
    admission: bytes


class Seat(msgspec.Struct, frozen=True):
    """One device's place among its reinstalls, which all count as one device."""

    # The key of the newest install, which names the seat.
    device: bytes
    # How many installs came before this one.
    generation: int = 0

    def position(self, entry: Entry) -> Position:
        """An entry's order in the seat, where a reinstall's entries follow all of its predecessor's."""
        return (self.generation << 64) + entry.seq, entry.id


class GrantedRole(msgspec.Struct, frozen=True):
    """A role in the proposal ledger, which the owner gave to one agent on one device."""

    device: bytes
    agent: str
    role: str
    # For each withdrawal that is not an ancestor of the grant, the ids of the last entries that it keeps. The
    # role covers an entry only if every cut keeps it.
    cuts: tuple[tuple[bytes, ...], ...] = ()
    spares_superseded: bool = False


class Authority(msgspec.Struct, frozen=True):
    """What the counted acts under the authority subject add up to."""

    # The appointment in force, then the one in force among its ancestors, and so on to the genesis.
    lineage: tuple[Appointment, ...] = ()
    # Admitted devices, revoked ones included.
    devices: dict[bytes, AdmittedDevice] = {}
    # By device, and then for each revoke of it, the last entries that the revoke keeps.
    revokes: dict[bytes, list[tuple[Position, ...]]] = {}
    settings: Settings = Settings()
    # The seats of the devices that were reinstalled or are reinstalls. `seat` answers for any device.
    seats: dict[bytes, Seat] = {}
    # Each erased subject, with the ids of its memories.
    erased_subjects: dict[bytes, tuple[bytes, ...]] = {}
    # Each entry that was erased by its id, with the id of an act that erases it.
    erased_entries: dict[bytes, bytes] = {}
    # The ids of the erase acts that no other erase descends from.
    last_erasures: tuple[bytes, ...] = ()
    # Each erased memory, with the subject that the erase lists it under. Nothing proves that the memory is
    # under that subject, so it is erased wherever it is.
    erased_memories: dict[bytes, bytes] = {}
    # Each role, by the id of the act that grants it, and by the ids of any acts that the grant repeats.
    roles: dict[bytes, GrantedRole] = {}
    # Each policy that the owner has signed, by its id. Those that have ended are here too.
    policies: dict[bytes, Policy] = {}

    def seat(self, device: bytes) -> Seat:
        return self.seats.get(device) or Seat(device)

    def erases(self, entry: Entry) -> bool:
        return not entry.is_act and (entry.subject in self.erased_subjects or entry.id in self.erased_entries)

    def has_policy(self, policy: bytes | None) -> bool:
        """Whether the policy with this id is in force."""
        return policy is not None and policy in self.policies and self.policies[policy].is_in_force

    def is_member(self, device: bytes) -> bool:
        return device in self.devices and device not in self.revokes

    def share_a_principal(self, one: bytes, other: bytes) -> bool:
        """Whether two devices were both admitted as one person's. Either may have been revoked since."""
        devices = self.devices
        return one in devices and other in devices and devices[one].principal == devices[other].principal

    def has_one_principal(self) -> bool:
        """Whether no two current members have different principals."""
        return len({device.principal for key, device in self.devices.items() if key not in self.revokes}) < 2

    def is_ahead_of_this_release(self) -> bool:
        """Whether the owner has set `min_version` to a release later than this one."""
        return release_order(self.settings.min_version) > release_order(VERSION)


def fold_authority(entries: EntrySet) -> Authority:
    # Ascending order lets a later act overwrite an earlier one, and gives every replica the same dicts.
    acts = sorted(entries.under(AUTHORITY_SUBJECT), key=lambda act: act.position)
    lineage = _lineage(entries, acts)
    devices: dict[bytes, AdmittedDevice] = {}
    revokes: dict[bytes, list[tuple[Position, ...]]] = {}
    setting_acts: dict[str, list[tuple[Entry, int | str]]] = defaultdict(list)
    # For each device that shares a seat, all of the seat's devices, oldest first. They share one list.
    seat_devices: dict[bytes, list[bytes]] = {}
    erasures: list[tuple[Entry, Erase]] = []
    grants: list[tuple[Entry, Grant]] = []
    policy_acts: dict[bytes, list[tuple[Entry, SetPolicy]]] = defaultdict(list)
    for act in acts:
        if not act_counts(entries, lineage, act):
            continue
        match decode_governance(act.body):
            case Admit(device=device, name=name, principal=principal, replaces=old):
                if old and old in devices and device not in devices:
                    seat_devices[device] = seat_devices.setdefault(old, [old])
                    seat_devices[device].append(device)
                devices[device] = AdmittedDevice(name, principal or lineage[0].principal, act.id)
            case Revoke(device=device, keep=keep):
                revokes.setdefault(device, []).append(keep)
            case Grant() as grant:
                grants.append((act, grant))
            case SetPolicy() as policy:
                policy_acts[policy_id(policy.reason, policy.project)].append((act, policy))
            case Erase() as erasure:
                erasures.append((act, erasure))
            case ChangeSetting(key=key, value=text) if (value := parse_setting(key, text)) is not None:
                setting_acts[key].append((act, value))
    chosen = {key: _winning_value(entries, key, candidates) for key, candidates in setting_acts.items()}
    erased_subjects = _erased_subjects(erasure for _, erasure in erasures)
    return Authority(
        lineage,
        devices,
        revokes,
        msgspec.structs.replace(Settings(), **chosen),
        seats={
            device: Seat(installs[-1], installs.index(device)) for device, installs in seat_devices.items()
        },
        erased_subjects=erased_subjects,
        erased_entries={entry_id: act.id for act, erasure in erasures for entry_id in erasure.entries},
        last_erasures=tuple(act.id for act in latest_acts(entries, (act for act, _ in erasures))),
        erased_memories={memory: subject for subject, ids in erased_subjects.items() for memory in ids},
        roles={
            name: _granted_role(entries, act, grant, grants)
            for act, grant in reversed(grants)
            if not grant.withdraws
            for name in (act.id, *grant.repeats)
        },
        policies={key: _standing_policy(entries, candidates) for key, candidates in policy_acts.items()},
    )


def _standing_policy(entries: EntrySet, candidates: Sequence[tuple[Entry, SetPolicy]]) -> Policy:
    bodies = {act.id: body for act, body in candidates}
    latest = latest_acts(entries, (act for act, _ in candidates))
    winner = max(latest, key=lambda act: (bodies[act.id].ends, act.position))
    body = bodies[winner.id]
    return Policy(body.reason, body.project, not body.ends, winner.seq, winner.time_ms)


def _granted_role(
    entries: EntrySet, act: Entry, grant: Grant, grants: Sequence[tuple[Entry, Grant]]
) -> GrantedRole:
    holder, ancestors = (grant.device, grant.agent, grant.role), entries.reach(GOVERNANCE_LOG, act.parents)
    cuts = [
        tuple(entry_id for _, entry_id in other.keep)
        for withdrawal, other in grants
        if other.withdraws
        and (other.device, other.agent, other.role) == holder
        and not entries.is_within(ancestors, withdrawal.id)
    ]
    return GrantedRole(*holder, tuple(cuts), grant.spares_superseded)


def _erased_subjects(erasures: Iterable[Erase]) -> dict[bytes, tuple[bytes, ...]]:
    """Each erased subject's memory ids. An id that is listed with several subjects stays with the first."""
    memories: dict[bytes, set[bytes]] = defaultdict(set)
    listed: set[bytes] = set()
    for erasure in erasures:
        for subject, ids in erasure.subjects:
            if subject != AUTHORITY_SUBJECT:
                memories[subject].update(set(ids) - listed)
                listed.update(ids)
    return {subject: tuple(sorted(ids)) for subject, ids in memories.items()}


def _lineage(entries: EntrySet, acts: Sequence[Entry]) -> tuple[Appointment, ...]:
    """The appointment in force, then the one in force among its ancestors, and so on to the genesis."""
    root = entries.root_key()
    candidates = [
        Appointment(act.id, act.time_ms, body.owner, body.principal)
        for act in acts
        if act.author == root and isinstance(body := decode_governance(act.body), Appoint)
    ]
    lineage = []
    while candidates:
        in_force = max(candidates, key=lambda appointment: (appointment.time_ms, appointment.id))
        lineage.append(in_force)
        ancestors = entries.reach(GOVERNANCE_LOG, [in_force.id])
        candidates = [c for c in candidates if c is not in_force and entries.is_within(ancestors, c.id)]
    return tuple(lineage)


def act_counts(entries: EntrySet, lineage: Sequence[Appointment], act: Entry) -> bool:
    """Whether an act has any effect under this lineage. The module's docstring gives the rule."""
    ancestors = entries.reach(GOVERNANCE_LOG, act.parents)
    for appointment in lineage:
        if act.id == appointment.id:
            return True
        if entries.is_within(ancestors, appointment.id):
            return act.author == appointment.owner
        if not entries.is_within(entries.reach(GOVERNANCE_LOG, [appointment.id]), act.id):
            break
    return False


def latest_acts(entries: EntrySet, acts: Iterable[Entry]) -> list[Entry]:
    """Those of the acts that no other of them descends from, in the order given."""
    acts = list(acts)
    ancestors = entries.reach(GOVERNANCE_LOG, [parent for act in acts for parent in act.parents])
    return [act for act in acts if not entries.is_within(ancestors, act.id)]


def _winning_value(entries: EntrySet, key: str, candidates: list[tuple[Entry, int | str]]) -> int | str:
    """The value that a setting takes, given the acts that set it in ascending order."""
    values = {act.id: value for act, value in candidates}
    remaining = [values[act.id] for act in latest_acts(entries, [act for act, _ in candidates])]
    strictest = SETTINGS[key].strictest
    return strictest if strictest in remaining else remaining[-1]


def counted_reach(entries: EntrySet, authority: Authority, device: bytes) -> Reach:
    """The part of a device's log that counts: all of it, less what any revoke does not keep."""
    if device not in authority.devices:
        return {}
    counted = entries.whole(device)
    for keep in authority.revokes.get(device, ()):
        kept = entries.reach(device, [entry_id for _, entry_id in keep])
        # Until a named entry arrives its ancestors are unknown, so every lower seq counts.
        floor = max((seq - 1 for seq, entry_id in keep if entries.place(entry_id) is None), default=0)
        counted = {chain: min(seq, max(kept.get(chain, 0), floor, 0)) for chain, seq in counted.items()}
    return counted
