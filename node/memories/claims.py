"""Turning a request into a claim: its project, its slot, what it replaces, and whether it is held."""

from typing import Any

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.settings import THOUSAND
from hivenode.crdt.memories import verbs
from hivenode.crdt.memories.bodies import BELIEF_KINDS, Claim, Retract
from hivenode.crdt.memories.text import NORMALISATION
from hivenode.crdt.views.naming import casefolded, memory_id
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node.access.holds import FOR_REVIEW, MINED, TAUGHT, TUNABLE
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.advice import with_hive_option
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.home.layout import FIRST
from hivenode.node.memories.inheritance import (
    default_kind,
    live_replacements,
    remark_on_inheritance,
    remark_on_replacements,
    with_attributes_of,
    with_reasons_of,
)
from hivenode.node.memories.neighbours import ECHO
from hivenode.node.memories.stances import corrections_here, recant, remark_on_reach
from hivenode.node.memories.volatility import reports_status
from hivenode.node.relations.corrections import in_slot
from hivenode.node.relations.groups import reached_with, separate
from hivenode.node.relations.links import restatements
from hivenode.node.schema.events import MINING_AGENT
from hivenode.node.schema.fields import SHORT_ID, ProjectWriteFields
from hivenode.node.schema.kinds import KIND_TAGS, shown_kind, stored_kind, without_kind_tags
from hivenode.node.schema.memories import NewMemoryFields
from hivenode.node.schema.tags import split_tags


def write_claim(
    writer: GuardedWriter, request: NewMemoryFields, kind: str | None, **imported: Any
) -> MemoryView:
    """Build a claim from a request, apply the write guard, store it, and return the memory's view.

    An importer passes the claim's `origin`, `held` and `replaces` in `imported`, and those override the
    values that are worked out here.
    """
    reader, asked = writer.reader, request
    named = reader.find_writable(request.replaces) if request.replaces is not None else None
    project = _project(writer, request, named)
    corrected = [named, *live_replacements(writer, named, project)] if named else []
    # The latest of them gives the defaults.
    old = corrected[-1] if corrected else None
    request = with_attributes_of(old, request) if old else request
    if old and "task" in (kind, old.kind) and kind != old.kind:
        raise HivenodeError("invalid", "only a task replaces a task, and nothing else; use `task done`")
    text = writer.clean(request.text) or ""
    named_kind = kind or default_kind(old, text)
    is_kind_given, kind = bool(kind), stored_kind(named_kind)
    subject = writer.subject_for(text)
    existing = _existing(writer, subject, kind, project)
    # Tasks are terse by nature, and an import has no writer at hand to reword what is refused.
    if reader.authority.settings.gate == "on" and not (kind == "task" or imported or _has_passed(existing)):
        # Its patterns take a while to compile, which a hive that leaves it off need not pay for.
        from hivenode.node.access.gate import require_substance

        require_substance(text, kind)
    key = _key(writer, request, kind, old, existing)
    replaces = _replaced(writer, corrected, key, project, existing)
    if named_kind == "fact" and not is_kind_given:
        # An instruction or an artifact stays one when it is said again, or when its slot gets a new value.
        earlier = [existing] if existing else reader.each(replaces)
        named_kind = next((own for own in map(shown_kind, earlier) if own in KIND_TAGS), named_kind)
    tags = _tags(writer, request.tags) or without_kind_tags(old.tags if old else ())
    if named_kind in KIND_TAGS:
        if len(tags) >= limits.TAGS:
            writer.remark(f"An {named_kind} has at most {limits.TAGS - 1} tags, so the last is left out.")
        tags = sorted({*tags[: limits.TAGS - 1], KIND_TAGS[named_kind]})
    claim = Claim(
        text=text,
        normalisation=NORMALISATION,
        memory_kind=kind,
        # A memory that exists under an alias of the project is stated there, so that its support adds up.
        project=existing.project if existing else project,
        tags=tuple(tags[: limits.TAGS]),
        entities=_names(writer, request.entities) or (old.entities[: limits.TAGS] if old else ()),
        key=key,
        volatile=named_kind == "fact" and reports_status(text)
        if request.volatile is None
        else request.volatile,
        importance=round(request.importance * THOUSAND),
        replaces=replaces,
        **_links(writer, request, kind),
        **_window(request),
        **writer.common_fields,
    )
    # A correction with the memory's own words changes only its spelling, its reason or its dates.
    amends = bool(existing and old and existing.id == old.id)
    claim = with_reasons_of(old, claim, is_same_memory=amends) if old else claim
    if imported:
        claim = msgspec.structs.replace(claim, **imported)
    elif existing and _is_echo(writer, claim, existing):
        claim = msgspec.structs.replace(claim, channel="introspect")
        writer.remark(ECHO)
    if not imported and (reason := _reason_for_review(writer, request, claim)):
        if not (existing and existing.is_live):
            claim = msgspec.structs.replace(claim, held=reason)
        elif request.for_review:
            writer.remark("The hive has this already, so it was not held for review.")
    if existing and amends:
        return _amend(
            writer, msgspec.structs.replace(claim, respells=text != existing.text), project, existing
        )
    view = store_claim(writer, claim, project, existing)
    if named and old and not view.is_unreleased:
        remark_on_replacements(writer, named, [each for each in corrected[1:] if each.id != view.id])
        remark_on_inheritance(writer, asked, old, view)
    if old and not is_kind_given and old.kind != view.kind:
        writer.remark(
            f"It is a fact, unlike the {old.kind} that it replaces. If that is wrong, `remember` it "
            f"again with the same `replaces` and the kind {old.kind}{', and its reason' * bool(old.why)}."
        )
    return view


def _amend(writer: GuardedWriter, claim: Claim, project: str | None, existing: MemoryView) -> MemoryView:
    """State a memory again in place of correcting it, since the correction has the same words."""

    def lifetime(of: Claim | MemoryView) -> tuple[int | None, int | None, bool]:
        return of.valid_from_ms, of.valid_until_ms, of.volatile

    # A memory holds for as long as any backer says, so this device's earlier word must be withdrawn first.
    if lifetime(claim) != lifetime(existing) and existing.is_live and writer.weighs(claim, existing.kind):
        fields: dict[str, Any] = {**writer.common_fields, "why": None}
        writer.run(verbs.take_stance, Retract(memory=existing.id, **fields))
    view = store_claim(writer, claim, project, existing)
    writer.remark("It has the same words, so it stays the same memory.")
    if lifetime(claim) != lifetime(view):
        writer.remark("It holds for as long as any backer says, so its dates or volatility are not yours.")
    return view


def _has_passed(existing: MemoryView | None) -> bool:
    """Whether a memory has passed the guard or the owner, so that saying it again is not judged."""
    return existing is not None and (existing.is_live or existing.state == "closed")


def _reason_for_review(writer: GuardedWriter, request: NewMemoryFields, claim: Claim) -> str | None:
    if request.for_review:
        return MINED if claim.agent == MINING_AGENT else FOR_REVIEW
    is_taught = claim.channel == "told" and claim.session and claim.memory_kind != "task"
    return TAUGHT if is_taught and writer.reader.authority.settings.review_teaching == "on" else None


def _is_echo(writer: GuardedWriter, claim: Claim, existing: MemoryView) -> bool:
    """Whether a voice that is new to a belief only repeats what its session was shown."""
    if claim.replaces or not (claim.session and existing.is_live and existing.kind in BELIEF_KINDS):
        return False
    seat = writer.reader.authority.seat(writer.device).device
    own = (voice for voice in existing.belief.voices if (voice.device, voice.agent) == (seat, claim.agent))
    if any(voice.is_backer or voice.stance == "against" for voice in own):
        return False
    wordings = [existing.id, *(mate.id for mate in restatements(writer.reader, existing))]
    return writer.was_shown(claim.session, wordings, now_ms())


def store_claim(
    writer: GuardedWriter, claim: Claim, project: str | None, existing: MemoryView | None
) -> MemoryView:
    """Apply the write guard to a claim, store it with the corrections that it makes, and return its view.

    `existing` is the memory that the claim states again, if there is one.
    """
    reader = writer.reader
    # An importer corrects only what it imported itself.
    if claim.replaces and not claim.origin:
        claim = _reaching_restatements(writer, claim, existing)
    # Replacing a memory is a write to it, whether it was named by its id, by its slot or by an importer.
    for replaced in reader.each(claim.replaces):
        reader.require_writable(replaced.project)
    if any(_leaves_a_gap(claim, replaced) for replaced in reader.each(claim.replaces)):
        raise HivenodeError(
            "invalid",
            "it would replace the old memory before it holds itself; leave out `replaces` and `key`, and "
            "state the old one again with `valid_until`",
        )
    if not _has_passed(existing) and (hold := writer.hold_for(claim, project, existing)):
        policy = _policy_against(writer, claim, hold.reason, existing)
        claim = msgspec.structs.replace(claim, held=hold.reason, reverses=hold.reverses, policy=policy)
    if existing and claim.replaces and not claim.held:
        # An old value is being stated again, so this device's other agents recant their corrections of it.
        for agent in corrections_here(writer, existing).keys() - {claim.agent}:
            recant(writer, existing, agent)
    view = writer.run(verbs.remember, claim)
    if claim.held:
        _remark_on_hold(writer, claim, view)
    return view


def _leaves_a_gap(claim: Claim, replaced: MemoryView) -> bool:
    """Whether a claim that does not hold yet would end a memory that holds now."""
    now = now_ms()
    return (claim.valid_from_ms or 0) > now and replaced.state_at(now) in LIVE_STATES


def _remark_on_hold(writer: GuardedWriter, claim: Claim, view: MemoryView) -> None:
    approving, hive = f"`hivenode owner approve {view.id.hex()[:SHORT_ID]}`", writer.reader.scope.hive
    approving = approving if hive == FIRST else with_hive_option(approving, hive)
    # What the owner has rejected in person stays so without the policy.
    if claim.policy and view.is_turned_down and not writer.reader.entries_of(view.id).ruling():
        writer.remark(
            "The owner nearly always rejects such writes here, so the policy "
            f"{claim.policy.hex()[:SHORT_ID]} did so at once. The write is kept, and {approving} can still "
            "release it."
        )
        if view.reverses:
            writer.remark(f"The decision that it reverses is {view.reverses.hex()[:SHORT_ID]}.")
    elif view.kind == "task" and view.state == "held":
        writer.remark(f"The task is held, and nobody can claim it until the owner runs {approving}.")


def _policy_against(
    writer: GuardedWriter, claim: Claim, reason: str, existing: MemoryView | None
) -> bytes | None:
    """The id of the policy that rejects a held claim, if one does.

    None rejects what a person is meant to look at: a write that was submitted for review, one that is in the
    queue already, or an import.
    """
    if claim.held or claim.origin or reason not in TUNABLE or (existing and existing.state == "held"):
        # A claim that `relate` signs again keeps the policy that it had.
        return claim.policy
    policies = writer.reader.policies_for(reason, claim.project)
    return next((key for key, policy in policies.items() if policy.is_in_force), None)


def _reaching_restatements(writer: GuardedWriter, claim: Claim, existing: MemoryView | None) -> Claim:
    """The claim, as a correction also of whatever says the same as the memories that it replaces."""
    reader = writer.reader
    replaced = reader.each(claim.replaces)
    if existing:
        # A memory that corrects another cannot be the same as it, whatever they were matched as.
        own_group = {mate.id for mate in restatements(reader, existing)}
        for old in replaced:
            if old.id in own_group and old.id not in existing.replaces:
                separate(writer, existing, old, "replaces")
    named = {*claim.replaces, *([existing.id] if existing else [])}
    mates = {mate.id: mate for old in replaced for mate in reached_with(reader, old) if mate.id not in named}
    reached = [mate for mate in mates.values() if not _leaves_a_gap(claim, mate)]
    reached = reached[: limits.LINKS - len(claim.replaces)]
    remark_on_reach(writer, reached)
    return msgspec.structs.replace(claim, replaces=(*claim.replaces, *(mate.id for mate in reached)))


def _key(
    writer: GuardedWriter,
    request: NewMemoryFields,
    kind: str,
    old: MemoryView | None,
    existing: MemoryView | None,
) -> str | None:
    """The slot to fill: the one asked for, or else that of the replaced memory or of a held earlier write."""
    if kind == "idea" and old and old.kind != "idea":
        raise HivenodeError("invalid", f"an idea cannot replace a {old.kind}; leave out `replaces`")
    if kind in ("idea", "dead_end"):
        if request.key:
            raise HivenodeError("invalid", "an idea or a dead end cannot fill a slot; use an entity or a tag")
        return None
    held = existing if existing and existing.is_unreleased else None
    return writer.clean(request.key) or next((view.key for view in (old, held) if view and view.key), None)


def _project(writer: GuardedWriter, request: ProjectWriteFields, old: MemoryView | None) -> str | None:
    """The project to write in. By default, a correction goes where the memory that it replaces is."""
    project = writer.project(request, old.project if old else None)
    if old:
        remark_on_scope(writer, project, old)
    return project


def remark_on_scope(writer: GuardedWriter, project: str | None, replaced: MemoryView) -> None:
    if project and replaced.project not in writer.reader.project_aliases.group(project):
        writer.remark(
            f"It replaces a memory of {replaced.project or 'every project'}, and is seen only in {project}."
        )


def _existing(writer: GuardedWriter, subject: bytes, kind: str, project: str | None) -> MemoryView | None:
    """The memory with this text and kind, if the project has it under any of its names."""
    aliases = sorted(writer.reader.project_aliases.group(project) - {project}) if project else []
    found = writer.reader.each(memory_id(subject, kind, name) for name in (project, *aliases))
    return found[0] if found else None


def _replaced(
    writer: GuardedWriter,
    corrected: list[MemoryView],
    key: str | None,
    project: str | None,
    existing: MemoryView | None,
) -> tuple[bytes, ...]:
    """The ids that the claim replaces: the memories that it corrects, and whatever fills its slot."""
    named = [each.id for each in corrected]
    # Correcting a held memory, or stating it again, also carries out the replacement that was held with it.
    for held in corrected or ([existing] if existing else []):
        waiting = writer.reader.each(held.replaces) if held.is_unreleased else []
        named += [view.id for view in waiting if view.is_live and view.project == held.project]
    named = [memory for memory in dict.fromkeys(named) if not existing or memory != existing.id]
    if key is None:
        return tuple(named[: limits.LINKS])
    if existing and existing.is_live and existing.key and casefolded(existing.key) != casefolded(key):
        raise HivenodeError(
            "conflict",
            f"that text already fills the slot {existing.key}; say in the text which thing it is about",
        )
    slot = [
        view.id for view in in_slot(writer.reader, key, project) if not existing or view.id != existing.id
    ]
    return tuple(dict.fromkeys([*named, *slot]))[: limits.LINKS]


def _links(writer: GuardedWriter, request: NewMemoryFields, kind: str) -> dict[str, Any]:
    if request.informed and kind != "decision":
        raise HivenodeError("invalid", "only a decision is informed by memories; use `decide`")
    instead = writer.reader.find(request.instead) if request.instead is not None else None
    if instead and (kind != "dead_end" or instead.kind != "decision"):
        raise HivenodeError("invalid", "`instead` goes on a dead_end, and names a decision; check both kinds")
    return {
        "informed": tuple(sorted({writer.reader.find(prefix).id for prefix in request.informed})),
        "instead": instead.id if instead else None,
    }


def _names(writer: GuardedWriter, names: list[str]) -> tuple[str, ...]:
    return tuple(sorted({name for name in map(writer.clean, names) if name}))


def _tags(writer: GuardedWriter, typed: list[str]) -> tuple[str, ...]:
    # Redaction comes first, because a comma could cut a secret in two.
    tags = split_tags(_names(writer, typed))
    if len(tags) > limits.TAGS:
        raise HivenodeError("too_large", f"`tags` has more than {limits.TAGS} items; give fewer")
    return tuple(sorted(tags))


def _window(request: NewMemoryFields) -> dict[str, Any]:
    start, end = (
        max(from_iso(text), 0) if text else None for text in (request.valid_from, request.valid_until)
    )
    if start is not None and end is not None and end <= start:
        raise HivenodeError("invalid", "`valid_until` is not after `valid_from`; check both")
    return {"valid_from_ms": start, "valid_until_ms": end}
