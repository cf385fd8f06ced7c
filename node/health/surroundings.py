"""Checks of what is around the store: its files, its disk and its peers."""

import shlex
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.replica import Replica
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.hive import Hive
from hivenode.node.peers.listener import Listener
from hivenode.node.peers.membership import SHUT_OUT, SILENT_MS
from hivenode.node.peers.releases import release_gaps
from hivenode.node.schema.health import Diagnosis
from hivenode.node.store.tables import DATA_FILE

_SKEW_MS = 300_000


async def check(hive: Hive, listener: Listener, *, fix: bool) -> list[Diagnosis]:
    await hive.mesh.call_missing()
    lost_store = await _lost_store(hive, fix)
    with hive.store.read() as replica:
        return [
            *lost_store,
            *_files(hive.home.path, fix),
            *_space(hive),
            *_membership(hive, listener, replica),
            *_peers(hive, replica),
            *release_gaps(hive.card_store, replica),
            *_wide_grants(replica),
        ]


async def _lost_store(hive: Hive, fix: bool) -> list[Diagnosis]:
    """Report a store that was lost. With `fix`, a member that can reach no peer starts to take writes."""
    refill, mesh = hive.refill, hive.mesh
    if mesh.links:
        await refill.give_it_a_moment()
    if not refill.is_due and not refill.is_lost:
        return []
    gives_up = (
        fix and refill.is_due and hive.membership.is_member() and not mesh.links and not mesh.is_shut_out()
    )
    if gives_up:
        await refill.end()
        advice = "it now takes writes, and still refills when a peer is online"
    elif refill.is_due:
        with hive.store.read() as replica:
            advice = hive.membership.why_not_ready(replica)
    else:
        advice = "bring a peer online to refill it, if it has one, or restore a backup"
    message = "the store was missing when this node started"
    return [Diagnosis(check="store", severity="warning", message=message, advice=advice, fixed=gives_up)]


def _files(home: Path, fix: bool) -> Iterator[Diagnosis]:
    exposed = []
    for path in (home.resolve(), *home.rglob("*")):
        # The index replaces its files as it goes.
        with suppress(FileNotFoundError):
            mode = path.lstat().st_mode
            if mode & 0o077 and not stat.S_ISLNK(mode):
                exposed.append(path)
                if fix:
                    path.chmod(0o700 if stat.S_ISDIR(mode) else 0o600)
    if exposed:
        message = f"permissions let other users at {exposed[0]}" + (
            f" and {len(exposed) - 1} more" if exposed[1:] else ""
        )
        yield Diagnosis(
            check="permissions",
            severity="warning",
            message=message,
            advice="run `hivenode doctor --fix`",
            fixed=fix,
        )


def _space(hive: Hive) -> Iterator[Diagnosis]:
    free, store = shutil.disk_usage(hive.home.path).free, (hive.home.store_folder / DATA_FILE).stat().st_size
    if free < store:
        message = f"{free >> 20:,} MiB is free, and an erase or a backup needs {store >> 20:,} MiB"
        yield Diagnosis(check="disk", severity="warning", message=message, advice="free some space")


def _wide_grants(replica: Replica) -> Iterator[Diagnosis]:
    """The deciders that can still decide a superseded proposal, because 0.1.0 signed their grants."""
    authority = replica.authority
    holders = {
        (authority.devices[role.device].name, role.agent)
        for role in authority.roles.values()
        if role.role == "decider"
        and not (role.cuts or role.spares_superseded)
        and authority.is_member(role.device)
    }
    for device, agent in sorted(holders):
        command = shlex.join(["hivenode", "owner", "grant", device, agent, "decider"])
        yield Diagnosis(
            check="grants",
            severity="note",
            message=f"{agent} on {device} has a grant from 0.1.0, which lets it decide superseded proposals",
            advice=f"to leave those to the owner, run `{command} --withdraw` and then `{command}`",
        )


def _membership(hive: Hive, listener: Listener, replica: Replica) -> Iterator[Diagnosis]:
    authority = replica.authority
    problems = [
        ("listening", warning, "free the port, or use `hivenode start --listen`")
        for warning in listener.warnings
    ]
    if not authority.is_member(hive.author.key) and not hive.refill.is_due:
        problems.append(("membership", "this device is not a member", hive.membership.why_not_ready(replica)))
    elif hive.mesh.is_shut_out():
        problems.append(("membership", "this device is shut out", SHUT_OUT))
    if authority.is_ahead_of_this_release():
        problems.append(
            ("release", f"this hive needs hivenode {authority.settings.min_version}", "upgrade this device")
        )
    if names := [authority.devices[device].name for device in hive.purger.unconfirmed(replica)]:
        problems.append(("erasures", f"yet to confirm an erase: {', '.join(names)}", "bring them online"))
    for name, message, advice in problems:
        yield Diagnosis(check=name, severity="warning", message=message, advice=advice)


def _peers(hive: Hive, replica: Replica) -> Iterator[Diagnosis]:
    for key, device in replica.authority.devices.items():
        if key == hive.author.key or not replica.authority.is_member(key):
            continue
        progress = hive.mesh.progress.of[key]
        if progress.skew_ms and abs(progress.skew_ms) > _SKEW_MS:
            side = "ahead of" if progress.skew_ms > 0 else "behind"
            message = (
                f"clock skew: {device.name}'s clock is {_spelled(abs(progress.skew_ms))} {side} this one"
            )
            yield Diagnosis(
                check="skew", severity="warning", message=message, advice="set whichever clock is wrong"
            )
        # A peer that was never dialled, because enough others answer, has no problem to report.
        if problem := hive.mesh.problem(key):
            synced_ms = progress.synced_ms
            since = (
                f"last synced {to_iso(synced_ms)[:16]}Z" if synced_ms else "has never synced with this device"
            )
            yield Diagnosis(
                check="silent_peers",
                severity="warning" if synced_ms and now_ms() - synced_ms > SILENT_MS else "note",
                message=f"{device.name} is silent ({problem}), and {since}",
                advice="start its node, give its new address to `hivenode peers add`, or revoke it",
            )


def _spelled(span_ms: int) -> str:
    return f"{span_ms / DAY_MS:,.0f} days" if span_ms > 2 * DAY_MS else f"{span_ms / 60_000:,.0f} minutes"
