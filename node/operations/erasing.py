"""What an erase would destroy. The owner signs the plan, and `purging` clears the files afterwards."""

import re

from hivenode.crdt import limits
from hivenode.crdt.bodies import Claim, decode_device_body, texts_in
from hivenode.crdt.entry import Entry
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.text import folded, subject_of
from hivenode.crdt.replica import Replica
from hivenode.node.access.lens import Lens
from hivenode.node.access.proofs import require_proof
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.node import Node
from hivenode.node.presenting.acts import find_entry
from hivenode.node.schema.owner import Doomed, ErasurePlan, PlanErasure
from hivenode.node.store.scans import every_entry

_PREVIEWED = 100
_PREVIEW_CHARS = 200


@handler
async def plan_erasure(node: Node, request: PlanErasure) -> ErasurePlan:
    with node.store.read() as replica:
        require_proof(request, replica, node.author.key, now_ms())
        subjects = dict.fromkeys(Lens(replica).resolve(prefix).subject for prefix in request.ids)
        entries = {
            e.id: e.subject for e in (find_entry(replica, prefix, act=False) for prefix in request.entries)
        }
    needle = None if request.containing is None else folded(request.containing)
    if needle is not None and len(needle) < limits.SHORTEST_NEEDLE:
        raise HivenodeError("invalid", f"the string must have at least {limits.SHORTEST_NEEDLE} characters")
    if not (subjects or entries or needle):
        raise HivenodeError("invalid", "nothing is named; give an id, an entry or a string")

    acts = []
    if needle:
        async for entry in every_entry(node.store):
            if not entry.body or not any(needle in folded(text) for text in texts_in(entry.body)):
                continue
            if entry.is_act:
                acts.append(entry.id.hex())
            elif _states(node.store.hive.id, entry, needle):
                subjects[entry.subject] = None
            else:
                entries[entry.id] = entry.subject

    singles = [entry_id for entry_id, subject in entries.items() if subject not in subjects]
    with node.store.read() as replica:
        preview = [_doomed_subject(replica, subject, needle) for subject in list(subjects)[:_PREVIEWED]]
        preview += [_doomed_entry(replica, entry_id, needle) for entry_id in singles[:_PREVIEWED]]
        named = [(subject, [view.id for view in replica.views.under(subject)]) for subject in subjects]
    return ErasurePlan(subjects=named, entries=singles, preview=preview, acts=acts)


def _states(hive: bytes, entry: Entry, needle: str) -> bool:
    """Whether the string is in a memory's own text, so that every statement of it must go."""
    body = decode_device_body(entry.body)
    return (
        isinstance(body, Claim)
        and needle in folded(body.text)
        and subject_of(hive, body.text) == entry.subject
    )


def _text_under(replica: Replica, subject: bytes, needle: str | None) -> str:
    """The string is left out, because a terminal's history or an agent's transcript would keep it."""
    bodies = (decode_device_body(entry.body) for entry in replica.entries.under(subject))
    text = " ".join(next((body.text for body in bodies if isinstance(body, Claim)), "").split())
    if needle and needle in folded(text):
        text = re.sub(re.escape(needle), "[the string]", folded(text))
    return text[:_PREVIEW_CHARS]


def _doomed_subject(replica: Replica, subject: bytes, needle: str | None) -> Doomed:
    views = replica.views.under(subject)
    return Doomed(
        id=views[0].id.hex() if views else subject.hex(),
        what="memory",
        text=_text_under(replica, subject, needle),
        effect="destroyed in every kind and project, and refused from then on",
    )


def _doomed_entry(replica: Replica, entry_id: bytes, needle: str | None) -> Doomed:
    entry = replica.entries.get(entry_id)
    assert entry is not None
    body = decode_device_body(entry.body)
    effect = f"{body.agent}'s {body.__struct_config__.tag} loses its effect" if body else "it has no effect"
    if isinstance(body, Claim):
        effect += ", and the memory goes if nobody else stated it"
    return Doomed(
        id=entry_id.hex(),
        what="entry",
        text=_text_under(replica, entry.subject, needle),
        effect=effect.replace(needle, "[the string]") if needle else effect,
    )
