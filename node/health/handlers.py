"""Checking and copying the node."""

import tempfile
from pathlib import Path

import lmdb

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access import tokens
from hivenode.node.handlers import admin_handler
from hivenode.node.health import derived, entries, model, surroundings
from hivenode.node.hive import Hive
from hivenode.node.home.locks import is_locked
from hivenode.node.peers import invites
from hivenode.node.peers.listener import Listener
from hivenode.node.schema.health import (
    Checkup,
    Doctor,
    Reindex,
    Reindexed,
    Snapshot,
    Snapshotted,
)
from hivenode.node.store.tables import DATA_FILE


@admin_handler
async def doctor(request: Doctor, hive: Hive, listener: Listener) -> Checkup:
    findings, count = await entries.check(hive)
    # Views of a damaged set cannot be judged, and rebuilding them would mend nothing.
    if not any(finding.severity == "error" for finding in findings):
        findings += await derived.check(hive, fix=request.fix)
    findings += await surroundings.check(hive, listener, fix=request.fix)
    findings += model.check(hive)
    findings.sort(key=lambda finding: ("error", "warning", "note").index(finding.severity))
    return Checkup(
        ok=all(f.fixed or f.severity == "note" for f in findings), findings=findings, entries=count
    )


@admin_handler
async def reindex(request: Reindex, hive: Hive) -> Reindexed:
    await hive.rebuild(views=False)
    return Reindexed(hive.search.index.catalog.live_count)


@admin_handler
async def snapshot(request: Snapshot, hive: Hive) -> Snapshotted:
    def describe() -> Snapshotted:
        with hive.store.read() as replica:
            held = replica.entries
            return Snapshotted(
                file=str(folder / DATA_FILE), entries=len(held), set_digest=held.digest().hex()
            )

    if request.scratch and not is_locked(hive.home.path / request.scratch):
        raise HivenodeError(
            "invalid", "`scratch` names no locked folder in the home; lock it, or leave it out"
        )
    parent = hive.home.path / request.scratch if request.scratch else hive.home.snapshot_folder
    try:
        parent.mkdir(mode=0o700, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=parent))
        # Tokens and invites are left out, because a restore would bring back those that have since been
        # revoked or used.
        return await hive.store.copy_to(folder, describe, (tokens.PREFIX, invites.PREFIX))
    except (OSError, lmdb.Error) as error:
        raise HivenodeError(
            "unavailable",
            f"the store could not be copied ({error}); free as much space in the home as it takes",
        ) from error
