"""Checks of the set itself: every signature, hash and link, and the bodies that have no effect."""

import struct
from collections import Counter
from contextlib import suppress
from functools import partial

from hivenode.crdt.bodies import Alias, Claim, Edit, Event, Handoff, decode_act, decode_device_body
from hivenode.crdt.entry import Entry, parse, verify
from hivenode.crdt.entryset import Place
from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.memory.confidence import DAY_MS
from hivenode.crdt.memory.statement import read_statement
from hivenode.crdt.notes.edits import is_sound
from hivenode.crdt.replica import Replica
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.node import Node
from hivenode.node.schema.running import Diagnosis
from hivenode.node.store.scans import visit_entries

_RESTORE = "restore a backup, or join again from a new home with `invite --replace`; peers hold the entries"


class _Survey:
    def __init__(self) -> None:
        self.count = 0
        self.unlinked: list[bytes] = []
        self.forged: list[bytes] = []
        # By author.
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
    body = decode_device_body(entry.body)
    if isinstance(body, Edit):
        return not is_sound(replica.hive.id, entry, body)
    if isinstance(body, (Handoff, Event)):
        return entry.id not in replica.views.kept(entry.subject, only=())
    if body is None or isinstance(body, Alias):
        return body is None
    statement = read_statement(replica.entries, replica.authority, entry, body)
    if statement is None or isinstance(body, Claim):
        return statement is None
    view = replica.views.get(statement.memory)
    return view is None or view.subject != entry.subject


def _is_genuine(entry: Entry) -> bool:
    try:
        return verify(parse(entry.encode())).id == entry.id
    except (PeerFault, UpgradeNeeded):
        return False


async def check(node: Node) -> tuple[list[Diagnosis], int]:
    """The findings, and how many entries were read."""
    survey = _Survey()
    with node.store.read() as replica:
        expected = len(replica.entries)
    # A record that cannot be read leaves the count short.
    with suppress(struct.error, AssertionError):
        await visit_entries(node.store, survey.visit)
    oddities = await node.store.read_in_thread(partial(_oddities, survey))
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
