"""`owner settle`: mixed verdicts on items of several hives, as the dashboard's inbox copies them.

The command may be pasted late, twice, or on another device than the one that showed it. So it names nothing
by a device's own name for a hive, leaves alone what is settled already, and does what this device's keys
allow before it reports the rest.
"""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.admission import admit_device, describe_request
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.rulings import acts_of
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner
from hivenode.cli.peers.devices import find_device
from hivenode.cli.render import preview
from hivenode.cli.terminal import counted, hint
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Revoke
from hivenode.node.home.layout import FIRST
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.governance import PrepareVerdicts
from hivenode.node.schema.health import Sync
from hivenode.node.schema.hives import HiveList
from hivenode.node.schema.memories import Show
from hivenode.node.schema.peers import Device, Devices

_DONE = {"approve": "approved", "reject": "rejected", "admit": "admitted", "refuse": "refused"}
_REASONS_NAMED = 3


class _Item(NamedTuple):
    verb: str
    hive: str
    # The whole id of a memory or a device.
    id: str
    # What the owner is shown of it.
    label: str
    device: Device | None = None


@dataclass
class _Report:
    done: list[_Item] = field(default_factory=list)
    already_settled: list[_Item] = field(default_factory=list)
    # Why each of the others could not be settled here, by its id.
    left: dict[str, HivenodeError] = field(default_factory=dict)


def settle(
    run: Invocation,
    approve: Annotated[list[str] | None, Option(metavar="IDS", help="Items to approve, with commas.")] = None,
    reject: Annotated[list[str] | None, Option(metavar="IDS", help="Items to reject.")] = None,
    admit: Annotated[
        list[str] | None, Option(metavar="DEVICES", help="Requests to join to accept, each as [HIVE:]DEVICE.")
    ] = None,
    refuse: Annotated[
        list[str] | None, Option(metavar="DEVICES", help="Requests to join to turn down, for good.")
    ] = None,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Give several verdicts at once, in any of this device's hives.

    The dashboard's inbox writes this command for you. It leaves alone what is settled already, so it is safe
    to run twice, or on each device that has an owner key.

    \b
    Examples:
      hivenode owner settle --approve 3fa85f64,9c1e07b2 --reject 57b0e838
      hivenode owner settle --admit team:laptop
    """
    given = {"approve": approve, "reject": reject, "admit": admit, "refuse": refuse}
    asked = [
        (verb, name.strip())
        for verb, values in given.items()
        for name in ",".join(values or ()).split(",")
        if name.strip()
    ]
    if not asked:
        raise HivenodeError("invalid", "give ids from `hivenode review` with --approve or --reject")
    report, typed = _Report(), list[str]()
    for hive, items in _by_hive(run, asked, report).items():
        try:
            _settle_in(run.in_hive(None if hive == FIRST else hive), items, report, passphrase_file, typed)
        except HivenodeError as error:
            reason = HivenodeError(error.code, f"in the hive {hive}, {error.message}")
            dealt_with = {item.id for item in (*report.done, *report.already_settled)}
            report.left |= {item.id: reason for item in items if item.id not in dealt_with}
    _reply(run, report)


def _by_hive(run: Invocation, asked: list[tuple[str, str]], report: _Report) -> dict[str, list[_Item]]:
    """Find every item before anything is signed. One that is missing may still be on its way from a peer."""
    found: dict[tuple[str, str], _Item] = {}
    has_synced = False
    for verb, name in asked:
        find = _find_request if verb in ("admit", "refuse") else _find_memory
        try:
            try:
                item = find(run, verb, name)
            except HivenodeError as error:
                if error.code != "not_found" or has_synced:
                    raise
                has_synced = True
                with suppress(HivenodeError):
                    run.in_hive(None).call(Sync())
                item = find(run, verb, name)
        except HivenodeError as error:
            if error.code == "forgotten":
                report.already_settled.append(_Item(verb, FIRST, name, name))
            elif error.code == "not_found":
                report.left[name] = error
            else:
                raise
            continue
        if found.setdefault((item.hive, item.id), item).verb != verb:
            raise HivenodeError("invalid", f"{name} is given two verdicts; keep one. Nothing was changed")
    by_hive = defaultdict(list)
    for item in found.values():
        by_hive[item.hive].append(item)
    return by_hive


def _find_memory(run: Invocation, verb: str, name: str) -> _Item:
    memory = run.call(Show(id=name))
    return _Item(verb, memory.hive, memory.id, f"{memory.id[:SHORT_ID]}  {preview(memory.text)}")


def _find_request(run: Invocation, verb: str, name: str) -> _Item:
    choice, _, reference = name.rpartition(":")
    hive = _name_of_hive(run, choice or run.hive or FIRST)
    devices = run.in_hive(hive).call(Devices()).devices
    try:
        device = find_device(devices, reference)
    except HivenodeError as error:
        if error.code != "not_found":
            raise
        device = None
    if device is None or device not in devices:
        raise HivenodeError(
            "not_found",
            f"no request from {reference} waits in the hive {hive}: it was refused, has expired, or has not "
            "arrived from the device that invited it",
        )
    return _Item(verb, hive, device.device, f"{device.device[:12]}  {device.name}", device)


def _name_of_hive(run: Invocation, choice: str) -> str:
    hives = run.in_hive(None).call(HiveList()).hives
    is_id = re.fullmatch("[0-9a-f]{8,}", choice)
    return next((hive.name for hive in hives if is_id and hive.id.startswith(choice)), choice)


def _settle_in(
    run: Invocation, items: list[_Item], report: _Report, passphrase_file: Path | None, typed: list[str]
) -> None:
    # The verdicts are prepared before the passphrase is asked for, so that nothing is judged unseen.
    verdicts = [
        run.call(PrepareVerdicts(ids=ids, approve=verb == "approve", only_waiting=True))
        for verb in ("approve", "reject")
        if (ids := [item.id for item in items if item.verb == verb])
    ]
    judged = [item for item in items if any(item.id in each.ids for each in verdicts)]
    requests = [(item, item.device) for item in items if item.device and item.device.membership == "waiting"]
    waiting = {item.id for item in judged} | {item.id for item, _ in requests}
    report.already_settled += [item for item in items if item.id not in waiting]
    if not waiting:
        return
    hint(f"In the hive {run.hive or FIRST}: {counted(len(waiting), 'verdict')} to sign.")
    for item, device in requests:
        hint(
            describe_request(device)
            if item.verb == "admit"
            else f"{device.name!r} will be shut out for good."
        )
    owner = UnlockedOwner(run, passphrase_file, typed=typed)
    owner.sign([act for each in verdicts for act in acts_of(each)])
    report.done += judged
    for item, device in requests:
        if item.verb == "admit":
            admitted = admit_device(owner, run.call(Devices()).devices, device, None, None)
            item = item._replace(label=f"{device.device[:12]}  {admitted.name}, for {admitted.principal}")
        else:
            owner.sign([(AUTHORITY, Revoke(device=bytes.fromhex(device.device), keep=()))])
        report.done.append(item)


def _reply(run: Invocation, report: _Report) -> None:
    ids = {done: [item.id for item in report.done if item.verb == verb] for verb, done in _DONE.items()}
    lines = [f"{_DONE[item.verb].capitalize():<9}{item.label}" for item in report.done]
    lines += [f"Settled already, and left as it is: {item.label}" for item in report.already_settled]
    if lines:
        already = [item.id for item in report.already_settled]
        run.reply({**ids, "already_settled": already, "left": list(report.left)}, lines)
    if errors := list(report.left.values()):
        reasons = list(dict.fromkeys(error.message for error in errors))[:_REASONS_NAMED]
        raise HivenodeError(
            errors[0].code, f"{counted(len(errors), 'item')} left unsettled: {'. '.join(reasons)}"
        )
