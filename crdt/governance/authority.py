"""Which acts count, and the authority that they add up to.

- The appointment with the greatest (time, id) is in force. Only the root key signs appointments.
- An act counts if the key in force signed it and it descends from that appointment, or if it is an
  ancestor of that appointment and counts among those ancestors alone.
- Among counted acts on one thing, ancestors of another are dropped. The strictest that remains wins, and
  for plain values the greatest (seq, id). Nothing overrides a revoke or an erase.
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
    decode_governance,
)
from hivenode.crdt.governance.settings import SETTINGS, Settings, parse_setting
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, GOVERNANCE_LOG, Entry, Position
from hivenode.crdt.log.entryset import EntrySet, Reach
from hivenode.crdt.release import VERSION, release_order


class Appointment(msgspec.Struct, frozen=True):
    id: bytes
    time_ms: int
    owner: bytes
    principal: str


class AdmittedDevice(msgspec.Struct, frozen=True):
    name: str
    principal: str
    admission: bytes


class Seat(msgspec.Struct, frozen=True):
    """A device and its reinstalls are one seat, named after the newest, and so count as one device."""

    device: bytes
    generation: int = 0

    def position(self, entry: Entry) -> Position:
        """A reinstall's entries come after all of its predecessor's."""
        return (self.generation << 64) + entry.seq, entry.id


class GrantedRole(msgspec.Struct, frozen=True):
    device: bytes
    agent: str
    role: str
    # For each withdrawal that the grant does not come after, the last entries that it keeps.
    cuts: tuple[tuple[bytes, ...], ...] = ()


class Authority(msgspec.Struct, frozen=True):
    """The fold of the acts under the authority subject."""

    # The appointment in force, then the one in force among its ancestors, and so on to the genesis.
    lineage: tuple[Appointment, ...] = ()
    # Admitted devices, revoked ones included.
    devices: dict[bytes, AdmittedDevice] = {}
    # For each revoke of a device, the last entries that it keeps.
    revokes: dict[bytes, list[tuple[Position, ...]]] = {}
    settings: Settings = Settings()
    # Only devices that were reinstalled, or are reinstalls.
    seats: dict[bytes, Seat] = {}
    # Erased subjects with their memories' ids, erased entries with their acts, and the last of those acts.
    erased_subjects: dict[bytes, tuple[bytes, ...]] = {}
    erased_entries: dict[bytes, bytes] = {}
    last_erasures: tuple[bytes, ...] = ()
    # Nothing proves that an id is under the subject that an erase lists it with, so it is erased anywhere.
    erased_memories: dict[bytes, bytes] = {}
    # By the act that grants each.
    roles: dict[bytes, GrantedRole] = {}

    def seat(self, device: bytes) -> Seat:
        return self.seats.get(device) or Seat(device)

    def erases(self, entry: Entry) -> bool:
        return not entry.is_act and (entry.subject in self.erased_subjects or entry.id in self.erased_entries)

    def is_member(self, device: bytes) -> bool:
        return device in self.devices and device not in self.revokes

    def has_one_principal(self) -> bool:
        return len({device.principal for key, device in self.devices.items() if key not in self.revokes}) < 2

    def is_ahead_of_this_release(self) -> bool:
        return release_order(self.settings.min_version) > release_order(VERSION)


def fold_authority(entries: EntrySet) -> Authority:
    # Ascending order lets a later act overwrite an earlier one, and gives every replica the same dicts.
    acts = sorted(entries.under(AUTHORITY_SUBJECT), key=lambda act: act.position)
    lineage = _lineage(entries, acts)
    devices: dict[bytes, AdmittedDevice] = {}
    revokes: dict[bytes, list[tuple[Position, ...]]] = {}
    setting_acts: dict[str, list[tuple[Entry, int | str]]] = defaultdict(list)
    seat_devices: dict[bytes, list[bytes]] = {}
    erasures: list[tuple[Entry, Erase]] = []
    grants: list[tuple[Entry, Grant]] = []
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
    )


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
    return GrantedRole(*holder, tuple(cuts))


def _erased_subjects(erasures: Iterable[Erase]) -> dict[bytes, tuple[bytes, ...]]:
    """An id that is listed with several subjects stays with the first."""
    memories: dict[bytes, set[bytes]] = defaultdict(set)
    listed: set[bytes] = set()
    for erasure in erasures:
        for subject, ids in erasure.subjects:
            if subject != AUTHORITY_SUBJECT:
                memories[subject].update(set(ids) - listed)
                listed.update(ids)
    return {subject: tuple(sorted(ids)) for subject, ids in memories.items()}


def _lineage(entries: EntrySet, acts: Sequence[Entry]) -> tuple[Appointment, ...]:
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
    """Drop the acts that are ancestors of another."""
    acts = list(acts)
    ancestors = entries.reach(GOVERNANCE_LOG, [parent for act in acts for parent in act.parents])
    return [act for act in acts if not entries.is_within(ancestors, act.id)]


def _winning_value(entries: EntrySet, key: str, candidates: list[tuple[Entry, int | str]]) -> int | str:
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
