"""Checks of the set itself: every signature, hash and link, and the bodies that have no effect."""

import struct
from collections import Counter
from contextlib import suppress
from functools import partial

from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.kinds import BODY_KINDS, decode_act
from hivenode.crdt.log.entry import Entry, parse, verify
from hivenode.crdt.log.entryset import Place
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.proposals.bodies import ProposalEvent
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.replica import Replica
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.hive import Hive
from hivenode.node.schema.health import Diagnosis
from hivenode.node.store.scans import visit_entries

_RESTORE = "restore a backup, or join again from a new home with `invite --replace`; peers hold the entries"


class _Survey:
    def __init__(self) -> None:
        self.count = 0
        self.unlinked: list[bytes] = []
        self.forged: list[bytes] = []
        # By author: how many entries have no effect, the latest date of any entry, and how far the clock once
        # stepped back.
        self.skipped: Counter[bytes] = Counter()
        self.latest_ms: dict[bytes, int] = {}
        self.stepped_back_ms: dict[bytes, int] = {}

    def visit(self, replica: Replica, placed: tuple[Place, Entry]) -> None:
        place, entry = placed
        self.count += 1
        if not _is_genuine(entry):
            self.forged.append(entry.id)
        entries = replica.entries
        parents = [parent for parent in map(entries.get, entry.parents) if parent]
        seq = 1 + max((p.seq for p in parents if p.log == entry.log), default=-1 if entry.is_act else 0)
        if entries.place(entry.id) != place or len(parents) < len(entry.parents) or entry.seq != seq:
            self.unlinked.append(entry.id)
        elif replica.counts(entry):
            self.skipped[entry.author] += entry.body is not None and _is_skipped(replica, entry)
            if not entry.is_act:
                self.latest_ms[entry.author] = max(entry.time_ms, self.latest_ms.get(entry.author, 0))
                if entry.seq > 1 and parents[0].time_ms - entry.time_ms > DAY_MS:
                    self.stepped_back_ms[entry.author] = parents[0].time_ms - entry.time_ms


def _is_skipped(replica: Replica, entry: Entry) -> bool:
    if entry.is_act:
        return decode_act(entry.body) is None
    body = BODY_KINDS.read(replica.hive.id, entry)
    if body is None:
        return True
    if isinstance(body, (Handoff, ProposalEvent)):
        return entry.id not in replica.views.kept(entry.subject, only=())
    if isinstance(body, Claim) or (memory := replica.memory_of(entry)) is None:
        return False
    try:
        view = replica.views.get(memory)
    except ValueError:
        # The check of the views reports one that cannot be read.
        return False
    return view is None or view.subject != entry.subject


def _is_genuine(entry: Entry) -> bool:
    try:
        return verify(parse(entry.encode())).id == entry.id
    except (PeerFault, UpgradeNeeded):
        return False


async def check(hive: Hive) -> tuple[list[Diagnosis], int]:
    """The findings, and how many entries were read."""
    survey = _Survey()
    with hive.store.read() as replica:
        expected = len(replica.entries)
    # A record that cannot be read leaves the count short.
    with suppress(struct.error, AssertionError):
        await visit_entries(hive.store, survey.visit)
    oddities = await hive.store.read_in_thread(partial(_oddities, survey))
    return [*_damage(survey, expected), *oddities], survey.count


def _damage(survey: _Survey, expected: int) -> list[Diagnosis]:
    problems = [
        ("signatures", survey.forged, "entries whose signature or hash is wrong"),
        ("chains", survey.unlinked, "entries that do not follow their parents"),
    ]
    findings = [
        Diagnosis(
            check=name,
            severity="error",
            message=f"{what}: {len(ids):,}, such as {ids[0].hex()[:12]}",
            advice=_RESTORE,
        )
        for name, ids, what in problems
        if ids
    ]
    if survey.count < expected:
        message = f"only {survey.count:,} of {expected:,} entries can be read"
        findings.append(Diagnosis(check="chains", severity="error", message=message, advice=_RESTORE))
    return findings


def _oddities(survey: _Survey, replica: Replica) -> list[Diagnosis]:
    devices, entries = replica.authority.devices, replica.entries
    findings = []

    def report(check: str, severity: str, message: str, advice: str) -> None:
        findings.append(Diagnosis(check=check, severity=severity, message=message, advice=advice))

    for author, count in (+survey.skipped).items():
        name = devices[author].name if author in devices else "the owner"
        message = f"entries from {name} are skipped as unknown, malformed or about nothing: {count:,}"
        report(
            "skipped_bodies",
            "note",
            message,
            f"if {name} runs a later release, upgrade; they are still relayed",
        )
    for key, device in devices.items():
        if (branches := len(entries.heads(key))) > 1:
            message = f"{device.name}'s log has forked into {branches} branches, after a restore or a copy"
            report(
                "forks",
                "note",
                message,
                "nothing is lost; if two copies still run, stop one and let it join as a new device",
            )
        if survey.latest_ms.get(key, 0) > now_ms() + DAY_MS:
            message = (
                f"clock skew: {device.name} has dated entries up to {to_iso(survey.latest_ms[key])[:10]}"
            )
            report(
                "skew",
                "warning",
                message,
                "set its clock, or this one; until then they are stale unless others support them",
            )
        if key in survey.stepped_back_ms:
            days = survey.stepped_back_ms[key] / DAY_MS
            message = f"clock skew: {device.name}'s clock once stepped back {days:,.0f} days"
            report("skew", "note", message, "nothing is lost, since order never depends on dates")
    if wanted := len(replica.wanted()):
        advice = "run `hivenode sync` while their authors are online; until then they have no effect"
        report("wanted_bodies", "warning", f"entries are held without their bodies: {wanted:,}", advice)
    return findings
