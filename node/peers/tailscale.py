"""This machine's Tailscale addresses, from the `tailscale` command."""

import asyncio
import ipaddress
import logging
import os
import shutil
import subprocess

import msgspec

_MACOS_APP = "/Applications/Tailscale.app/Contents/MacOS/Tailscale"
_ANSWER_SECONDS = 3

log = logging.getLogger(__name__)


class _Status(msgspec.Struct, rename="pascal"):
    backend_state: str = ""
    addresses: list[str] | None = msgspec.field(default=None, name="TailscaleIPs")
    has_interface: bool = msgspec.field(default=True, name="TUN")


class Tailnet(msgspec.Struct, frozen=True):
    hosts: tuple[str, ...] = ()
    # In userspace mode there is nothing to bind: Tailscale forwards connections to loopback.
    has_interface: bool = True


async def own_tailnet() -> Tailnet | None:
    """None if the command failed to answer, which says nothing about the addresses."""
    chosen = os.environ.get("HIVENODE_TAILSCALE")
    command = None if chosen == "off" else chosen or shutil.which("tailscale") or shutil.which(_MACOS_APP)
    if command is None:
        return Tailnet()
    try:
        # Without this variable the macOS app may open its window instead of answering.
        environment = {**os.environ, "TAILSCALE_BE_CLI": "1"}
        arguments = [command, "status", "--json", "--peers=false"]
        output = await asyncio.to_thread(
            subprocess.check_output,
            arguments,
            env=environment,
            timeout=_ANSWER_SECONDS,
            stderr=subprocess.DEVNULL,
        )
        status = msgspec.json.decode(output, type=_Status)
        hosts = tuple(str(ipaddress.ip_address(host)) for host in status.addresses or ())
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        log.debug("tailscale did not answer: %s", error)
        return None
    return Tailnet(hosts, status.has_interface) if status.backend_state == "Running" else Tailnet()
