"""Checking, copying and stopping the node."""

import os
import tempfile
from pathlib import Path

import lmdb

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access import tokens
from hivenode.node.api.handlers import handler
from hivenode.node.health import derived, entries, surroundings
from hivenode.node.locks import is_locked
from hivenode.node.node import Node
from hivenode.node.peers import invites
from hivenode.node.schema.hive import (
    Stop,
    Stopping,
)
from hivenode.node.schema.running import (
    Checkup,
    Doctor,
    Reindex,
    Reindexed,
    Snapshot,
    Snapshotted,
)
from hivenode.node.store.tables import DATA_FILE


@handler
async def stop(node: Node, request: Stop) -> Stopping:
    node.restart = request if request.restart and node.is_foreground else None
    node.stopping.set()
    return Stopping(os.getpid(), node.restart is not None)


@handler
async def doctor(node: Node, request: Doctor) -> Checkup:
    findings, count = await entries.check(node)
    # Views of a damaged set cannot be judged, and rebuilding them would mend nothing.
    if not any(finding.severity == "error" for finding in findings):
        findings += await derived.check(node, fix=request.fix)
    findings += await surroundings.check(node, fix=request.fix)
    findings.sort(key=lambda finding: ("error", "warning", "note").index(finding.severity))
    return Checkup(
        ok=all(f.fixed or f.severity == "note" for f in findings), findings=findings, entries=count
    )


@handler
async def reindex(node: Node, request: Reindex) -> Reindexed:
    await node.rebuild(views=False)
    return Reindexed(node.index.catalog.live_count)


@handler
async def snapshot(node: Node, request: Snapshot) -> Snapshotted:
    def describe() -> Snapshotted:
        with node.store.read() as replica:
            held = replica.entries
            return Snapshotted(
                file=str(folder / DATA_FILE), entries=len(held), set_digest=held.digest().hex()
            )

    if request.scratch and not is_locked(node.home.path / request.scratch):
        raise HivenodeError(
            "invalid", "`scratch` names no locked folder in the home; lock it, or leave it out"
        )
    parent = node.home.path / request.scratch if request.scratch else node.home.snapshot_folder
    try:
        parent.mkdir(mode=0o700, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=parent))
        # Restoring these would bring back what has since been revoked or used.
        return await node.store.copy_to(folder, describe, (tokens.PREFIX, invites.PREFIX))
    except (OSError, lmdb.Error) as error:
        raise HivenodeError(
            "unavailable",
            f"the store could not be copied ({error}); free as much space in the home as it takes",
        ) from error
