"""Acts and entries as the owner reads and names them."""

import re

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import (
    Admit,
    Appoint,
    ChangeSetting,
    Erase,
    Grant,
    Pin,
    Revoke,
    SetPolicy,
    Unpin,
    Verdict,
)
from hivenode.crdt.governance.policies import policy_id
from hivenode.crdt.kinds import decode_act
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.views.replica import Replica
from hivenode.node.clock import to_iso
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.governance import Act


def find_entry(replica: Replica, prefix: str, *, act: bool) -> Entry:
    noun, source = ("act", "`hivenode owner log`") if act else ("entry", "`hivenode show --json`")
    wanted = prefix.strip().lower()
    if not re.fullmatch("[0-9a-f]{1,64}", wanted):
        raise HivenodeError("invalid", f"{prefix!r} is not an {noun}'s id; {source} shows ids")
    matches = (entry for entry in replica.entries.starting_with(wanted) if entry.is_act == act)
    entry = next(matches, None)
    if entry is None:
        raise HivenodeError("not_found", f"no {noun}'s id starts with {wanted}; {source} shows ids")
    if next(matches, None):
        raise HivenodeError("invalid", f"several ids start with {wanted}; give more of it")
    return entry


def present_act(replica: Replica, act: Entry) -> Act:
    body = decode_act(act.body)
    return Act(
        id=act.id.hex(),
        seq=act.seq,
        time=to_iso(act.time_ms),
        kind=str(body.__struct_config__.tag) if body else "unknown",
        about=_about(replica, act),
        signer="root" if act.author == replica.entries.root_key() else act.author.hex()[:12],
        counts=replica.counts(act),
    )


def _about(replica: Replica, act: Entry) -> str:
    """What an act does, in a few words. Memories appear as ids, so that forgotten text is never shown."""
    match body := decode_act(act.body):
        case Appoint():
            return f"owner key {body.owner.hex()[:12]}, for {body.principal}"
        case Admit():
            reinstall = f", replacing {body.replaces.hex()[:12]}" if body.replaces else ""
            return f"{body.name} ({body.device.hex()[:12]}), for {body.principal or 'the owner'}{reinstall}"
        case Revoke():
            device = replica.authority.devices.get(body.device)
            kept = f"up to entry {max(body.keep)[0]:,}" if body.keep else "nothing"
            return f"{device.name if device else 'a device'} ({body.device.hex()[:12]}), keeping {kept}"
        case Grant():
            device = replica.authority.devices.get(body.device)
            holder = f"{body.agent} on {device.name if device else body.device.hex()[:12]}"
            return f"{holder} is {'no longer ' * body.withdraws}{body.role}"
        case ChangeSetting():
            return f"{body.key} = {body.value}"
        case SetPolicy():
            name = policy_id(body.reason, body.project).hex()[:SHORT_ID]
            place = f"in {body.project}" if body.project else "with no project"
            return f"{name}: {'no longer ' * body.ends}reject writes {place} that are held for {body.reason}"
        case Erase():
            return f"subjects: {len(body.subjects):,}, single entries: {len(body.entries):,}"
        case Verdict(replacement=bytes(replacement)):
            return f"{replacement.hex()[:SHORT_ID]} replacing {body.memory.hex()[:SHORT_ID]}"
        case Verdict() | Pin() | Unpin():
            return body.memory.hex()[:SHORT_ID]
    return ", ".join(view.id.hex()[:SHORT_ID] for view in replica.views.under(act.subject))
