"""The `doctor` and `reindex` commands, which check a node and rebuild its search index."""

from typing import Annotated

from typer import Exit, Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import counted, progress
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.health import Checkup, Diagnosis, Doctor, Reindex


def doctor(
    run: Invocation,
    fix: Annotated[
        bool,
        Option(
            "--fix", help="Repair the views, the index and permissions, and stop waiting for a lost store."
        ),
    ] = False,
) -> None:
    """Find what is wrong with this device.

    It checks every entry and view, the index, the files, the clocks, the peers and agents' clients. It says
    what to do about each finding, and exits 1 if damage remains.

    \b
    Example:
      hivenode doctor --fix
    """
    from hivenode.cli.setup.upgrades import outdated_clients

    daemon.require_own_node(run.home)
    with daemon.reachable(run.home):
        run.home.identity()
    try:
        with progress(lambda: "checking"):
            checkup = daemon.call(run.home, Doctor(fix), timeout_seconds=None)
    except HivenodeError as error:
        if error.code == "unauthorized":
            raise
        failure = Diagnosis(
            check="node", severity="error", message="the node cannot check itself", advice=error.message
        )
        checkup = Checkup(ok=False, findings=[failure], entries=0)
    if outdated := outdated_clients(run.home):
        checkup.findings += outdated
        checkup.ok = False
    lines = []
    for finding in checkup.findings:
        lines.append(f"{'fixed' if finding.fixed else finding.severity}: {finding.message}")
        lines += [] if finding.fixed else [f"  {finding.advice}"]
    verdict = "All is well" if checkup.ok else "Something needs attention"
    run.reply(checkup, [*lines, f"{verdict}; checked {counted(checkup.entries, 'entry', 'entries')}."])
    if any(finding.severity == "error" and not finding.fixed for finding in checkup.findings):
        raise Exit(1)


def reindex(run: Invocation) -> None:
    """Build the search index again. The node does this by itself when it finds damage.

    \b
    Example:
      hivenode reindex
    """
    with progress(lambda: "indexing"):
        done = daemon.call(run.home, Reindex(), timeout_seconds=None)
    run.reply(done, [f"Indexed {counted(done.memories, 'memory', 'memories')}."])
