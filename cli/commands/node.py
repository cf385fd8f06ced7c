"""The commands that run the node and report on it: `serve`, `start`, `stop` and `status`."""

import os
from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.commands.environment import saved_rows, unapplied_hints
from hivenode.cli.commands.remote_api import RemoteApiOptions
from hivenode.cli.invocation import Invocation
from hivenode.cli.render import local_time
from hivenode.cli.terminal import counted, hint, progress, table
from hivenode.node.peers.address import split_address
from hivenode.node.schema.health import Semantic, Status
from hivenode.node.schema.peers import Peer
from hivenode.node.search.semantic.files import DECLINED_REASON

SHORT_KEY = 12

ListenOption = Annotated[
    str | None,
    Option(
        metavar="HOST:PORT",
        help="Where peers reach this node, instead of loopback and the Tailscale addresses. Port 0 finds a "
        "free one. The choice is kept until `--listen default`.",
    ),
]


def _checked(listen: str | None) -> str | None:
    if listen is not None and listen != "default":
        split_address(listen)
    return listen


def serve(
    run: Invocation,
    remote_api: RemoteApiOptions,
    listen: ListenOption = None,
    take_over: Annotated[bool, Option("--take-over", help="First stop a node that is running.")] = False,
) -> None:
    """Run the node in the foreground, until Ctrl-C.

    \b
    Examples:
      hivenode serve
      hivenode serve --listen 192.168.1.5:7421
    """
    listen = _checked(listen)
    with daemon.reachable(run.home):
        run.home.identity()
        if settings := remote_api.request():
            run.home.write(run.home.api_listen_file, settings)
    if take_over:
        daemon.stop(run.home)
    flags = ["--foreground", *(["--json"] if run.as_json else [])]
    arguments, environment = daemon.node_command(run.home, listen, *flags)
    # The node replaces this process, so that no passphrase in this one's environment reaches it.
    os.execve(arguments[0], arguments, environment)


def start(
    run: Invocation,
    remote_api: RemoteApiOptions,
    listen: ListenOption = None,
    restart: Annotated[
        bool, Option("--restart", help="Start a running node afresh. A service stays in charge of it.")
    ] = False,
) -> None:
    """Start the node in the background.

    Other commands do this by themselves when they need it.

    \b
    Examples:
      hivenode start
      hivenode start --listen 0.0.0.0:7421    # on a network without Tailscale
      hivenode start --api-listen 100.64.0.7:7422    # for a CI job on the tailnet
    """
    settings = remote_api.request()
    with progress(lambda: "starting the node"):
        # A new `listen` restarts the node in any case.
        if restart and not listen and run.home.is_running():
            daemon.require_own_node(run.home)
            with daemon.paused(run.home):
                pass
        endpoint = daemon.start(run.home, _checked(listen))
    if settings:
        run.call(settings)
    node = run.call(Status())
    lines = [
        f"The node is running (pid {node.pid}). API: {endpoint.url}. Peers: {', '.join(node.addresses)}."
    ]
    if node.remote_api:
        lines.append(
            f"Other machines reach it at {node.remote_api}, with a token from `hivenode token create`."
        )
    reply = {"running": True, "pid": node.pid, "url": endpoint.url, "addresses": node.addresses}
    run.reply({**reply, "remote_api": node.remote_api}, lines)
    hint(*unapplied_hints(run.home))


def stop(run: Invocation) -> None:
    """Stop the node.

    \b
    Example:
      hivenode stop
    """
    with progress(lambda: "stopping the node"):
        was_running = daemon.stop(run.home)
    run.reply({"running": False}, ["The node has stopped." if was_running else "The node is not running."])


def _standing(peer: Peer) -> str:
    parts = [peer.name, "connected" if peer.connected else "not connected"]
    if peer.last_synced:
        parts.append(f"last synced {local_time(peer.last_synced)}")
    if peer.behind is not None:
        parts.append(f"{counted(peer.behind, 'entry', 'entries')} behind" if peer.behind else "up to date")
    return ", ".join(parts) + (f" ({peer.problem})" if peer.problem else "")


def _search_mode(semantic: Semantic) -> str:
    if semantic.reason == DECLINED_REASON:
        return f"by words alone: {semantic.reason}; `hivenode model fetch` turns the model on"
    if semantic.state in ("off", "loading"):
        return f"by words alone: {semantic.reason or f'{semantic.model} is loading'}"
    pending = f", {semantic.pending:,} changes yet to embed" if semantic.pending else ""
    return f"by words and meaning, with {semantic.model}{pending}"


def status(run: Invocation) -> None:
    """Show this node, its digests and its peers.

    Two nodes with equal digests hold the same entries and believe the same things.

    \b
    Example:
      hivenode status --json
    """
    node, remote = run.call(Status()), daemon.remote_of(run.home)
    holds = counted(node.memories, "memory", "memories")
    holds += (
        " in this token's scope"
        if node.entries is None
        else f" in {counted(node.entries, 'entry', 'entries')}"
    )
    digests = f"set {node.set_digest or '-':.{SHORT_KEY}}, view {node.view_digest or '-':.{SHORT_KEY}}"
    rows = [
        (
            "device",
            f"{node.name} ({node.device[:SHORT_KEY]}), {node.membership} in hive {node.hive[:SHORT_KEY]}",
        ),
        (
            "node",
            f"hivenode {node.version}, pid {node.pid}, "
            + (f"at {remote.url}" if remote else f"in {run.home.path}"),
        ),
        ("listens", ", ".join(node.addresses) or "nowhere"),
        *([("api", f"{node.remote_api}, for other machines")] if node.remote_api else []),
        ("holds", holds + (f", {node.unindexed:,} not yet searchable" if node.unindexed else "")),
        ("search", _search_mode(node.semantic)),
        ("digests", digests),
        *saved_rows(run.home),
        *(("peer", _standing(peer)) for peer in node.peers),
        *(
            ("hive", f"{each.name}, {each.membership}: {', '.join(each.projects) or '-'}")
            for each in node.hives[1:]
        ),
        *(("note", warning) for warning in node.warnings),
    ]
    run.reply(node, table(rows))
