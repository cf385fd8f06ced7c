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
_ANSWER_SECONDS = 3
_NAMESAKES = 4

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

    def hosts_of(self, card: Card, device_name: str) -> list[str]:
        """Where a device may be now. Names are not unique, but a wrong machine is sent nothing."""
        name = (card.tailscale_name or device_name).casefold()
        found = [machine for machine in self.others if machine.id and machine.id == card.tailscale_id] or [
            machine
            for machine in self.others
            if name in (machine.name.casefold(), machine.dns_name.partition(".")[0].casefold())
        ]
        return [host for machine in found[:_NAMESAKES] for host in (machine.addresses or ())[:2]]


def tailscale_command() -> str | None:
    chosen = os.environ.get("HIVENODE_TAILSCALE")
    return None if chosen == "off" else chosen or shutil.which("tailscale") or shutil.which(_MACOS_APP)


async def read_tailnet(*, with_others: bool) -> Tailnet | None:
    """None if the command failed to answer, which says nothing about the addresses."""
    command = tailscale_command()
    if command is None:
        return Tailnet()
    try:
        # Without this variable the macOS app may open its window instead of answering.
        environment = {**os.environ, "TAILSCALE_BE_CLI": "1"}
        arguments = [command, "status", "--json", *([] if with_others else ["--peers=false"])]
        output = await asyncio.to_thread(
            subprocess.check_output,
            arguments,
            env=environment,
            timeout=_ANSWER_SECONDS,
            stderr=subprocess.DEVNULL,
        )
        status = msgspec.json.decode(output, type=_Status)
        own = status.own or Machine()
        hosts = tuple(str(ipaddress.ip_address(host)) for host in status.addresses or own.addresses or ())
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        log.debug("tailscale did not answer: %s", error)
        return None
    if status.backend_state != "Running":
        return Tailnet()
    own = Machine(own.id[: limits.ADDRESS_CHARS], own.name[: limits.ADDRESS_CHARS])
    return Tailnet(hosts, status.has_interface, own, tuple((status.peer or {}).values()))
