"""This machine's place in the tailnet, from the `tailscale` command. Being listed there is not membership."""

import asyncio
import ipaddress
import logging
import os
import shutil
import subprocess

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.sync.cards import Card

_MACOS_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale"
# A node that a desktop program or a timer starts has a short PATH, which may lack these folders.
_USUAL_PLACES = ("/usr/local/bin/tailscale", "/opt/homebrew/bin/tailscale", "/snap/bin/tailscale")
_ANSWER_SECONDS = 3
_NAMESAKES = 4
_RANGES = (ipaddress.ip_network("100.64.0.0/10"), ipaddress.ip_network("fd7a:115c:a1e0::/48"))

_NOT_FOUND = (
    "this device has no `tailscale` command, so install Tailscale or set HIVENODE_TAILSCALE to its path"
)
_NO_ANSWER = "Tailscale does not answer on this device, so start it and try `tailscale status`"
_NOT_UP = "Tailscale is not connected on this device, so run `tailscale up`"
_STATE_PROBLEMS = {
    "NeedsLogin": "Tailscale is logged out on this device, so run `tailscale up`",
    "NeedsMachineAuth": "this device has yet to be approved in Tailscale, so ask the tailnet's administrator",
    "Starting": "Tailscale is still connecting on this device",
}

log = logging.getLogger(__name__)


class Machine(msgspec.Struct, frozen=True):
    id: str = msgspec.field(default="", name="ID")
    name: str = msgspec.field(default="", name="HostName")
    dns_name: str = msgspec.field(default="", name="DNSName")
    addresses: list[str] | None = msgspec.field(default=None, name="TailscaleIPs")


class _Status(msgspec.Struct, rename="pascal"):
    backend_state: str = ""
    addresses: list[str] | None = msgspec.field(default=None, name="TailscaleIPs")
    has_interface: bool = msgspec.field(default=True, name="TUN")
    own: Machine | None = msgspec.field(default=None, name="Self")
    peer: dict[str, Machine] | None = None


class Tailnet(msgspec.Struct, frozen=True):
    hosts: tuple[str, ...] = ()
    # In userspace mode there is nothing to bind: Tailscale forwards connections to loopback.
    has_interface: bool = True
    own: Machine = Machine()
    others: tuple[Machine, ...] = ()
    # Why this machine cannot use Tailscale now, with what to do about it.
    problem: str | None = None

    def hosts_of(self, card: Card, device_name: str) -> list[str]:
        """The Tailscale addresses at which a device may be, found by its machine's id or else by its name.

        Names are not unique. That is safe, because a machine that lacks the device's key is sent nothing.
        """
        name = (card.tailscale_name or device_name).casefold()
        found = [machine for machine in self.others if machine.id and machine.id == card.tailscale_id] or [
            machine
            for machine in self.others
            if name in (machine.name.casefold(), machine.dns_name.partition(".")[0].casefold())
        ]
        return [host for machine in found[:_NAMESAKES] for host in (machine.addresses or ())[:2]]


_latest = Tailnet()


def is_tailscale_host(host: str) -> bool:
    """Whether a host looks like one of Tailscale's.

    Other networks use the same IPv4 range, so the answer must never be a reason to trust a host.
    """
    try:
        return any(ipaddress.ip_address(host) in network for network in _RANGES)
    except ValueError:
        return host.rstrip(".").endswith(".ts.net")


def tailscale_command() -> str | None:
    chosen = os.environ.get("HIVENODE_TAILSCALE")
    if chosen:
        return None if chosen == "off" else chosen
    return next(filter(None, map(shutil.which, ("tailscale", _MACOS_APP, *_USUAL_PLACES))), None)


def command_environment() -> dict[str, str]:
    # Without this variable the macOS app may open its window instead of answering.
    return {**os.environ, "TAILSCALE_BE_CLI": "1"}


def latest_tailnet() -> Tailnet:
    """What `read_tailnet` last returned. It describes the machine, so the whole process shares it."""
    return _latest


async def read_tailnet(*, with_others: bool) -> Tailnet:
    global _latest
    try:
        _latest = await _ask(with_others)
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        log.debug("tailscale did not answer: %s", error)
        # A command that fails says nothing about the addresses, so the last known ones stand.
        _latest = msgspec.structs.replace(_latest, problem=_NO_ANSWER)
    return _latest


async def _ask(with_others: bool) -> Tailnet:
    command = tailscale_command()
    if command is None:
        return Tailnet(problem=None if os.environ.get("HIVENODE_TAILSCALE") == "off" else _NOT_FOUND)
    output = await asyncio.to_thread(
        subprocess.check_output,
        [command, "status", "--json", *([] if with_others else ["--peers=false"])],
        env=command_environment(),
        timeout=_ANSWER_SECONDS,
        stderr=subprocess.DEVNULL,
    )
    status = msgspec.json.decode(output, type=_Status)
    if status.backend_state != "Running":
        return Tailnet(problem=_STATE_PROBLEMS.get(status.backend_state, _NOT_UP))
    own = status.own or Machine()
    hosts = tuple(str(ipaddress.ip_address(host)) for host in status.addresses or own.addresses or ())
    own = Machine(own.id[: limits.ADDRESS_CHARS], own.name[: limits.ADDRESS_CHARS])
    return Tailnet(hosts, status.has_interface, own, tuple((status.peer or {}).values()))
