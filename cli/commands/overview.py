"""What `hivenode` prints when it is given no command: how this device stands, and the next step.

It asks a node that is running, and waits only briefly for it. It never starts one, and never creates a home.
"""

import os
from contextlib import suppress
from typing import Literal, TypeVar

from msgspec import Struct

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.remote import TOKEN_VARIABLE
from hivenode.cli.terminal import counted, table
from hivenode.cli.transport import post
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.home.layout import Endpoint, Home
from hivenode.node.schema.operation import Request

_ANSWER_SECONDS = 2
_NOTES = 2

R = TypeVar("R")
State = Literal[
    "no_hive", "remote", "damaged", "stopped", "no_answer", "waiting", "revoked", "outdated", "join_request",
    "review", "no_agent", "warning", "no_peer", "well",
]  # fmt: skip

_CONNECT = "`hivenode setup` connects your agents."


class Overview(Struct, kw_only=True):
    """The reply with `--json`. A null stands for something that only a running node can tell."""

    version: str = VERSION
    home: str
    # The first thing that needs doing, and what to do about it.
    state: State = "well"
    next: str = ""
    name: str | None = None
    running: bool = False
    service: str | None = None
    agents: list[str] = []
    memories: int | None = None
    peers: int | None = None
    connected_peers: int | None = None
    review: int | None = None
    warnings: list[str] = []


def overview(run: Invocation) -> None:
    found = Overview(home=str(run.home.path))
    try:
        found.state, found.next = _look(run.home, found)
    except HivenodeError as error:
        found.state, found.next = "damaged", error.message
    rows = table(_rows(found)) if found.name else []
    title = f"hivenode {VERSION}: " + (
        f"there is no hive in {found.home} yet" if found.state == "no_hive" else found.home
    )
    run.reply(found, [title, *rows, "", f"Next: {found.next}", "`hivenode --help` lists the commands."])


def _look(home: Home, found: Overview) -> tuple[State, str]:
    """Fill in what can be learned of the device, and choose the next step."""
    if remote := daemon.remote_of(home):
        return "remote", f"commands here go to the node at {remote.url}. `hivenode status` asks it."
    if not home.identity_file.exists():
        return "no_hive", "`hivenode init` starts a hive, and `hivenode join CODE` joins one."
    from hivenode.cli.service.managers import installed_services
    from hivenode.cli.setup.upgrades import connected_clients

    found.name, found.running = home.identity().name, home.is_running()
    found.service = next((service.manager for service in installed_services(home)), None)
    found.agents = connected_clients(home)
    if found.running:
        return _ask_node(home, found)
    if found.service:
        return "stopped", "`hivenode service install` starts the service again."
    starts = "`hivenode start` starts the node, as does any command that needs it."
    return "stopped", starts if found.agents else f"{_CONNECT} {starts}"


def _ask(home: Home, request: Request[R]) -> R | None:
    """The running node's reply, or None if it is starting, is busy or refuses."""
    with suppress(HivenodeError, OSError):
        if endpoint := home.read(home.endpoint_file, Endpoint):
            return post(endpoint, request, _ANSWER_SECONDS, os.environ.get(TOKEN_VARIABLE))
    return None


def _ask_node(home: Home, found: Overview) -> tuple[State, str]:
    from hivenode.cli.setup.upgrades import outdated_clients
    from hivenode.node.schema.health import Status
    from hivenode.node.schema.review import Review

    with suppress(HivenodeError):
        if (endpoint := home.read(home.endpoint_file, Endpoint)) and daemon.is_older(endpoint):
            return "outdated", f"the node still runs {endpoint.version}. `hivenode start` replaces it."
    if not (node := _ask(home, Status())):
        return "no_answer", "the node has not answered, and may be starting. `hivenode status` waits for it."
    found.name, found.memories = node.name, node.memories
    found.peers, found.connected_peers = len(node.peers), sum(peer.connected for peer in node.peers)
    if node.membership == "waiting":
        admit = f"`hivenode owner admit {node.device}`"
        return "waiting", f"this device waits for admission. On the owner's device, run {admit}."
    if node.membership == "revoked":
        return "revoked", "this device was revoked. To come back, run `hivenode join CODE` in a new home."
    if queue := _ask(home, Review(limit=1)):
        found.review = len(queue.items) + queue.omitted
    if node.join_requests:
        return "join_request", f"{node.join_requests[0]}."
    found.warnings = node.warnings + [each.message for each in outdated_clients(home)]
    if found.review:
        return "review", "`hivenode review` shows what waits for the owner."
    if not found.agents:
        return "no_agent", _CONNECT
    if found.warnings:
        return "warning", "`hivenode doctor` checks this device, and says what to do."
    if node.peers and not found.connected_peers:
        return "no_peer", "no other device is connected. If one should be, `hivenode sync` says why."
    if node.peers:
        return "well", "nothing, all is well. `hivenode ui` shows what your agents believe."
    return "well", "nothing, all is well. `hivenode invite --admit` adds a device."


def _rows(found: Overview) -> list[tuple[str, str]]:
    node = "running" if found.running else "stopped"
    rows = [
        ("device", found.name or ""),
        ("node", f"{node}, with a {found.service} service" if found.service else node),
        ("agents", ", ".join(found.agents) or "none connected"),
    ]
    if found.memories is not None:
        waits = f", {found.review:,} waiting for review" if found.review else ""
        rows.append(("holds", counted(found.memories, "memory", "memories") + waits))
    if found.peers:
        rows.append(("peers", f"{found.connected_peers} of {found.peers} connected"))
    return rows + [("note", warning) for warning in found.warnings[:_NOTES]]
