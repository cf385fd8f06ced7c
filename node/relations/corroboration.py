"""When a restatement adds its writer's voice to the memory that it restates, and how that is undone.

A device speaks only for its own agents. So it looks at the claims of the restatement that it signed itself,
and supports the older memory once for each, with that claim's agent, role and channel. These add nothing:

- An echo, which is a claim from a session that had been shown the older memory or any wording of it.
- An import or a captured commit, which repeats a document and is nobody's observation.
- A claim with no weight, an idea, and a claim that is held or that its voice has left.
- A claim that is older than an objection to the memory, which it must not seem to answer.
- A claim about a memory that holds for only a time, since a support has no dates and would lift the limit.
"""

from typing import Literal, NamedTuple

from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.memories.bodies import Claim, Support
from hivenode.crdt.relations import verbs
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.relations.view import RelationView
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.relations.links import restatements
from hivenode.node.schema.fields import DEFAULT_AGENT

Outcome = Literal["counted", "echo", "nothing"]


class OwnClaim(NamedTuple):
    body: Claim
    time_ms: int


def own_claims(writer: GuardedWriter, view: MemoryView) -> list[OwnClaim]:
    """The latest claim of each voice on this device that stands for a memory and that the caller may be."""
    reader = writer.reader
    seat = reader.authority.seat(writer.device).device
    agents = {voice.agent for voice in view.belief.voices if voice.device == seat and voice.stance == "for"}
    if reader.scope.agent:
        agents &= {reader.scope.agent}
    if not agents:
        return []
    entries = (entry for entry in reader.entries_of(view.id).kept() if entry.log == writer.device)
    claims = (
        OwnClaim(body, entry.time_ms)
        for entry in sorted(entries, key=lambda entry: entry.position)
        if isinstance(body := decode_device_body(entry.body), Claim) and body.agent in agents
    )
    return list({claim.body.agent: claim for claim in claims}.values())


def corroborate(writer: GuardedWriter, new: MemoryView, old: MemoryView, claims: list[OwnClaim]) -> Outcome:
    """Support `old` for each of these claims of `new` that is evidence for it."""
    if not (new.is_live and old.is_live) or has_window(new) or has_window(old):
        return "nothing"
    wordings = [each.id for each in (old, *restatements(writer.reader, old)) if each.id != new.id]
    objected_ms = max((v.time_ms for v in old.belief.voices if v.stance == "against"), default=0)
    outcome: Outcome = "nothing"
    for body, time_ms in claims:
        if body.origin or time_ms < objected_ms or not writer.weighs(body, old.kind):
            continue
        if writer.was_shown(body.session, wordings, time_ms):
            outcome = "echo" if outcome == "nothing" else outcome
            continue
        support = Support(
            memory=old.id,
            restatement=new.id,
            agent=body.agent,
            role=body.role,
            channel=body.channel,
            session=body.session,
        )
        outcome = "counted" if writer.run(verbs.vouch, support, time_ms) else outcome
    return outcome


def has_window(view: MemoryView) -> bool:
    return view.valid_from_ms is not None or view.valid_until_ms is not None


def take_back(writer: GuardedWriter, one: bytes, other: bytes) -> None:
    """Recant what this device signed for either of two memories because the other seemed to restate it."""
    for memory, restatement in ((one, other), (other, one)):
        view = writer.reader.get_even_if_hidden(memory)
        if view and writer.reader.is_writable(view.project):
            writer.run(verbs.take_back, memory, restatement)


def undo_matches(writer: GuardedWriter, undone: list[RelationView]) -> None:
    """Take back this device's side of matches that someone on another device has told apart."""
    for relation in undone:
        take_back(writer, relation.memory, relation.other)
        body = Relate(
            memory=relation.memory,
            other=relation.other,
            relation=relation.relation,
            matched=True,
            agent=DEFAULT_AGENT,
        )
        writer.run(verbs.relate, body)
