"""Supporting, retracting and recanting on a caller's behalf."""

from typing import Any

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.memories import verbs
from hivenode.crdt.memories.bodies import Claim, Outcome, Recant, Retract, Support
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.relations.groups import reached_with
from hivenode.node.schema.fields import SHORT_ID

WEIGHTLESS = "With no channel this weighs nothing; say how you know: sense, act or told."


def warnings(hive: ScopedHive) -> list[str]:
    """What the reply to any write must say."""
    reason = hive.status.why_writes_reach_nobody()
    return [f"Warning: {reason}."] if reason else []


def retract_with_restatements(writer: GuardedWriter, view: MemoryView) -> MemoryView:
    mates = reached_with(writer.reader, view)
    retracted = take_stance(writer, Retract, view)
    for mate in mates:
        take_stance(writer, Retract, mate)
    remark_on_reach(writer, mates)
    _remark_on_backers(writer, view, retracted)
    return retracted


def _remark_on_backers(writer: GuardedWriter, before: MemoryView, after: MemoryView) -> None:
    """Say so if a retraction was only a vote, because other devices stand for the memory."""
    authority = writer.reader.authority
    standing = [voice for voice in after.belief.voices if voice.stands]
    elsewhere = {voice.device for voice in standing} - {authority.seat(writer.device).device}
    if elsewhere:
        names = ", ".join(sorted(authority.devices[device].name for device in elsewhere))
        has_withdrawn = len(standing) < sum(voice.stands for voice in before.belief.voices)
        writer.remark(
            f"That {'withdrew your support, and is' if has_withdrawn else 'is only'} a vote against it. "
            f"You cannot withdraw what was said on {names}."
        )


def withdrawable_from(authority: Authority, device: bytes) -> set[bytes]:
    """The devices whose support a retraction from this one withdraws, if it has weight."""
    seat = authority.seat(device).device
    if authority.settings.replace_authority != "principal" or seat not in authority.devices:
        return {seat}
    return {each for each in authority.devices if authority.share_a_principal(each, seat)}


def remark_on_reach(writer: GuardedWriter, mates: list[MemoryView]) -> None:
    if mates:
        ids = ", ".join(mate.id.hex()[:SHORT_ID] for mate in mates)
        writer.remark(f"That also reaches what says the same in other words: {ids}.")


def take_stance(
    writer: GuardedWriter, body: type[Support | Retract | Recant | Outcome], view: MemoryView, **fields: Any
) -> MemoryView:
    writer.reader.require_writable(view.project)
    stance = body(memory=view.id, **{**writer.common_fields, **fields})
    # Taking back a correction ends the dispute that it began.
    for old in writer.reader.each(_replaced_from_here(writer, view)) if body is Retract else ():
        is_own_correction = corrections_here(writer, old).get(stance.agent) == view.id
        if old.is_live and is_own_correction and writer.reader.is_writable(old.project):
            recant(writer, old, stance.agent)
    return writer.run(verbs.take_stance, stance)


def _replaced_from_here(writer: GuardedWriter, view: MemoryView) -> list[bytes]:
    """The ids of the memories that this one replaces, according to its view or to this device's claims.

    The view alone is not enough, because it lists only what the memory's backers say.
    """
    own = (e for e in writer.reader.entries_of(view.id).kept() if e.log == writer.device)
    claims = (body for entry in own if isinstance(body := decode_device_body(entry.body), Claim))
    return sorted({*view.replaces, *(old for claim in claims for old in claim.replaces)})


def corrections_here(writer: GuardedWriter, view: MemoryView) -> dict[str, bytes]:
    """Map each agent on this device whose correction stands against a memory to the replacement's id."""
    objections = [v for v in view.belief.voices if v.stance == "against" and v.device == writer.device]
    bodies = (writer.reader.entries_of(view.id).body(voice.entry) for voice in objections)
    return {body.agent: body.replacement for body in bodies if isinstance(body, Retract) and body.replacement}


def recant(writer: GuardedWriter, view: MemoryView, agent: str) -> None:
    writer.run(verbs.take_stance, Recant(memory=view.id, agent=agent))
