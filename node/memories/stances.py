"""Supporting, retracting and recanting on a caller's behalf."""

from typing import Any

from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.memories import verbs
from hivenode.crdt.memories.bodies import Claim, Outcome, Recant, Retract, Support
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.writer import GuardedWriter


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
