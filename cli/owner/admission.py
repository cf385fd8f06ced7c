"""Admitting a device, under a name and a principal that cannot be mistaken for another's."""

import itertools
from collections.abc import Sequence

import msgspec

from hivenode.cli.naming import checked_name
from hivenode.cli.owner.signing import AUTHORITY, Owner
from hivenode.crdt.bodies import ActBody, Admit, Revoke
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.hive import Device
from hivenode.node.schema.owner import PrepareAct, Target


def require_admissible(device: Device) -> None:
    if device.membership == "revoked":
        raise HivenodeError(
            "conflict", f"{device.name} was revoked, which is final; let it join from a new home"
        )


def admit_device(
    owner: Owner,
    devices: Sequence[Device],
    device: Device,
    name: str | None,
    principal: str | None,
    replaces: Device | None = None,
) -> Device:
    others = [other for other in devices if other.device != device.device and other.membership != "waiting"]
    taken = {other.name.casefold() for other in others if other.membership == "member" and other != replaces}
    asked = checked_name(name if name is not None else device.name)
    spellings = itertools.chain([asked], (f"{asked[:190]}-{number}" for number in itertools.count(2)))
    name = next(spelling for spelling in spellings if spelling.casefold() not in taken)
    principal = checked_name(principal if principal is not None else device.principal or owner.principal)
    # A second spelling of one person would count as a second principal, and lift the cap on confidence.
    known = {
        other.casefold(): other for other in (*(other.principal or "" for other in others), owner.principal)
    }
    principal = known.get(principal.casefold(), principal)
    old = bytes.fromhex(replaces.device) if replaces else None
    deeds: list[tuple[Target, ActBody]] = [
        (AUTHORITY, Admit(device=bytes.fromhex(device.device), name=name, principal=principal, replaces=old))
    ]
    if old and replaces and replaces.membership == "member":
        deeds.append((AUTHORITY, Revoke(device=old, keep=tuple(owner.run.call(PrepareAct(device=old)).keep))))
    owner.sign(deeds)
    return msgspec.structs.replace(device, name=name, principal=principal, membership="member")
