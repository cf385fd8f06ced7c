"""The `sync` command, and the wait for peers that some owner commands share with it."""

from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import counted, progress
from hivenode.node.schema.health import Status, Sync, Synced
from hivenode.node.schema.hives import HiveSummary


def wait_for_sync(run: Invocation, doing: str = "syncing") -> Synced:
    def so_far() -> str:
        if not run.home.endpoint_file.exists():
            return "waiting for the node"
        node = run.call_quietly(Status())
        return f"{doing}: {node.entries or 0:,} entries held, {node.unindexed or 0:,} to index"

    with progress(so_far):
        return run.call_quietly(Sync(), timeout_seconds=None)


def missing_hives(run: Invocation) -> list[HiveSummary]:
    """The hives that this node should have and cannot use."""
    listed = run.call(Status()).hives if run.home.hive_homes() else []
    return [each for each in listed if each.is_missing]


def sync(run: Invocation) -> None:
    """Wait until this node and every reachable peer hold the same entries.

    Nodes sync by themselves. Use this when you must know that it has happened.

    \b
    Example:
      hivenode sync && hivenode stop
    """

    done = wait_for_sync(run)
    entries = counted(done.entries, "entry", "entries")
    names = ", ".join(peer.name for peer in done.synced)
    lines = [
        f"In sync with {names}: {entries}." if names else f"No peer was reached. This node holds {entries}."
    ]
    lines += [
        f"Not reached: {peer.name}" + (f" ({peer.problem})" if peer.problem else "")
        for peer in done.unreachable
    ]
    lines += [f"Not synced: {hive.problem}." for hive in missing_hives(run)]
    if done.unconfirmed:
        lines.append(f"Yet to confirm an erase: {', '.join(done.unconfirmed)}.")
    if done.wanted_bodies:
        lines.append(
            f"No reachable peer has {counted(done.wanted_bodies, 'body', 'bodies')} that this node lacks."
        )
    run.reply(done, lines)
