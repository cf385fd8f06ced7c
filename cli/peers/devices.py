"""Listing devices for a person, and finding the one that a person means."""

import re
from collections.abc import Sequence

from hivenode.cli.terminal import table
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import is_sound
from hivenode.node.schema.peers import Device, DeviceList


def device_lines(listed: DeviceList) -> list[str]:
    """What `hivenode devices` prints."""
    if not listed.devices:
        return listed.notes
    heading = ("DEVICE", "NAME", "PRINCIPAL", "MEMBERSHIP", "ENTRIES", "RELEASE", "")
    lines = table([heading, *map(_row, listed.devices)])
    return [*lines, "", *listed.notes] if listed.notes else lines


def _row(device: Device) -> tuple[str, ...]:
    release = device.release or ("unknown" if device.membership == "member" else "-")
    return (
        device.device[:12],
        device.name,
        device.principal or "-",
        device.membership,
        f"{device.entries:,}",
        f"{release} (old)" if device.outdated else release,
        "this device" if device.this_device else "connected" if device.connected else "",
    )


def find_device(devices: Sequence[Device], reference: str) -> Device:
    """Find a device by its name, or by the start of its id. A whole id also names one that is not listed."""
    wanted = reference.strip().casefold()
    # A joiner chooses its own name, so a name must never outrank an id that it imitates.
    by_id = [device for device in devices if wanted and device.device.startswith(wanted)]
    named = [device for device in devices if device.name.casefold() == wanted]
    # A reinstall takes over the name of a device that is revoked.
    by_name = [device for device in named if device.membership != "revoked"] or named
    matches = {
        device.device: device for device in (*by_name, *(by_id if len(wanted) > 3 or not by_name else ()))
    }
    is_whole_id = re.fullmatch("[0-9a-f]{64}", wanted) and is_sound(bytes.fromhex(wanted))
    if is_whole_id:
        return matches.get(wanted) or Device(
            device=wanted, name=wanted[:12], principal=None, membership="waiting"
        )
    if not matches:
        raise HivenodeError("not_found", f"no device is called {reference!r}; `hivenode devices` lists them")
    if len(matches) > 1:
        ids = " or ".join(key[:16] for key in matches)
        raise HivenodeError("invalid", f"{reference!r} fits several devices; use an id: {ids}")
    return next(iter(matches.values()))
