"""The `devices` and `peers` commands, which list the hive's devices and manage their addresses."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.peers.devices import device_lines, find_device
from hivenode.cli.terminal import table
from hivenode.node.schema.peers import Addresses, Devices, PeersAdd, PeersList, PeersRemove

AddressArgument = Annotated[str, Argument(metavar="HOST:PORT")]


def _report(run: Invocation, found: Addresses) -> None:
    rows = [
        (p.name, "connected" if p.connected else "not connected", ", ".join(p.addresses)) for p in found.peers
    ]
    lines = table(rows) if rows else ["This device has no peers; `hivenode invite --admit` adds one."]
    run.reply(found, lines + ([f"Added by hand: {', '.join(found.added)}"] if found.added else []))


def peers_list(run: Invocation) -> None:
    """List the peers and the addresses at which they are dialled.

    \b
    Example:
      hivenode peers list
    """
    _report(run, run.call(PeersList()))


def peers_add(
    run: Invocation,
    address: AddressArgument,
    device: Annotated[
        str | None, Option(metavar="NAME", help="Who is there. By default, any member.")
    ] = None,
) -> None:
    """Dial a member at an address that it cannot tell this node itself.

    Use it when both devices have moved, or behind a forwarded port. It admits nobody.

    \b
    Example:
      hivenode peers add server.example.com:7421 --device server
    """
    key = None if device is None else find_device(run.call(Devices()).devices, device).device
    _report(run, run.call(PeersAdd(address=address, device=key)))


def peers_remove(run: Invocation, address: AddressArgument) -> None:
    """Stop dialling an address that was added.

    \b
    Example:
      hivenode peers remove server.example.com:7421
    """
    _report(run, run.call(PeersRemove(address)))


def devices(run: Invocation) -> None:
    """List the hive's devices, and requests to join.

    \b
    Example:
      hivenode devices
    """
    listed = run.call(Devices())
    run.reply(listed, device_lines(listed))
