"""One memory's view, as a pure function of its statements, the owner's rulings and today's authority."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.rulings import Ruling, Rulings
from hivenode.crdt.governance.seen import NOTHING
from hivenode.crdt.log.entry import Entry, Position
from hivenode.crdt.memories.attributes import Backing
from hivenode.crdt.memories.bodies import (
    BELIEF_KINDS,
    CLAIM_KINDS,
    Claim,
    MemoryBody,
    Outcome,
    Recant,
    Support,
)
from hivenode.crdt.memories.confidence import device_weights, entry_weight
from hivenode.crdt.memories.corrections import awaits_review, live_corrections
from hivenode.crdt.memories.statement import Statement, VoiceName, essential, read_statement
from hivenode.crdt.memories.text import NORMALISATION, folded, memory_id, subject_of
from hivenode.crdt.memories.voices import first_of, fold_voices, tally
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.view import MemoryView, Tally, Voice


def subject_for(hive: bytes, entry: Entry, body: MemoryBody) -> bytes | None:
    """A claim belongs under the hash of its text. Any other statement goes where its memory is."""
    if not isinstance(body, Claim):
        return entry.subject
    subject = subject_of(hive, body.text)
    is_readable = body.normalisation == NORMALISATION and body.memory_kind in CLAIM_KINDS
    return subject if is_readable and subject != subject_of(hive, "") else None


def memory_of(entry: Entry, body: MemoryBody) -> bytes:
    if isinstance(body, Claim):
        return memory_id(entry.subject, body.memory_kind, body.project, entry.id)
    return body.memory


def title_of(body: MemoryBody) -> str:
    return body.text if isinstance(body, Claim) else ""


def fold_memories(inputs: FoldInput, decoded: Sequence[tuple[Entry, MemoryBody]], fold: Fold) -> Fold:
    """One text is a separate memory in each project and kind, so a subject can hold many."""
    by_memory: dict[bytes, list[Statement]] = defaultdict(list)
    for entry, body in decoded:
        statement = read_statement(inputs, memory_of(entry, body), entry, body)
        by_memory[statement.memory].append(statement)
        fold.awaited |= statement.unknown
    for memory, statements in sorted(by_memory.items()):
        if len(inputs.counted) == 1 and (
            view := fold_lone_claim(inputs.subject, statements[0], inputs.authority)
        ):
            still_matter = statements
        else:
            statements.sort(key=lambda statement: statement.position)
            still_matter = essential(statements, inputs.rulings.verdicts.get(memory, ()))
            view = fold_memory(inputs.subject, statements, inputs.rulings, inputs.authority)
        fold.kept_by_memory[memory] = [statement.id for statement in still_matter]
        if view:
            fold.views.append(view)
    return fold


def fold_memory(
    subject: bytes, all_statements: Sequence[Statement], rulings: Rulings, authority: Authority
) -> MemoryView | None:
    """`said` ascends by position. None stands for a memory that nobody has claimed."""
    claims = [(s, s.body) for s in all_statements if isinstance(s.body, Claim)]
    if not claims:
        return None
    memory, kind, project = all_statements[0].memory, claims[0][1].memory_kind, claims[0][1].project
    if rulings.is_forgotten:
        return MemoryView(memory, subject, "forgotten", project)

    verdicts = rulings.verdicts.get(memory, {})
    verdict = verdicts.get(None)
    recanted = {s.voice: s.position for s in all_statements if isinstance(s.body, Recant)}
    in_effect = (
        [s for s in all_statements if _is_in_effect(s, verdicts, recanted)]
        if verdicts or recanted
        else all_statements
    )
    statements = [s for s in in_effect if not isinstance(s.body, Outcome)]
    # Rejecting the memory and approving its replacement both overrule its support.
    overruled = [
        ruling.seen for replacement, ruling in verdicts.items() if ruling.approves == bool(replacement)
    ]
    first_claims = first_of([statement for statement, _ in claims])
    voices = fold_voices(statements, first_claims, kind, authority, overruled, recanted)
    belief = tally(voices, authority)
    support = device_weights(voices, "for", authority.settings)
    stands = any(voice.stands for voice in voices)

    backing = Backing(statements, first_claims, voices)
    original, window = backing.original, backing.window()
    is_approved = bool(verdict and verdict.approves)
    hold = None if is_approved else backing.hold()
    corrections = live_corrections(statements)
    approved = [new for new, ruling in verdicts.items() if new and ruling.approves]
    was_replaced = bool(approved) or any(statement.replacement for statement in statements)
    if hold and stands:
        state = "refuted" if verdict else "held"
    elif not stands:
        state = "superseded" if was_replaced else "refuted"
    else:
        state = _standing_state(kind, belief, len(support))
    outcomes = [s for s in in_effect if isinstance(s.body, Outcome)] if kind == "decision" else []
    return MemoryView(
        id=memory,
        subject=subject,
        state=state,
        project=project,
        kind=kind,
        text=original.claim.text,
        origin=original.claim.origin,
        # The guard may have held a claim for its reason, which another claim's passing does not clear.
        why=backing.why(includes_held=is_approved or bool(hold)),
        tags=tuple(sorted({tag for claim in backing.latest_claims for tag in claim.tags})),
        entities=_one_spelling_each({name for claim in backing.latest_claims for name in claim.entities}),
        key=backing.key(),
        volatile=all(claim.volatile for claim in backing.latest_claims),
        pinned=memory in rulings.pinned,
        created_ms=first_claims[0].time_ms,
        valid_from_ms=window.from_ms,
        valid_until_ms=window.until_ms,
        gaps=window.gaps,
        belief=belief,
        # An outcome is an observation, so it is weighed as a fact is.
        outcome=tally(fold_voices(outcomes, [], "fact", authority), authority) if outcomes else None,
        importance_hint=backing.importance(),
        outside_weight=sum(
            weight for device, weight in support.items() if device != original.statement.device
        ),
        replaces=_ids(backing.replaces()),
        replaced_by=_ids(
            [*(s.replacement for s in corrections), *(() if stands or corrections else approved)]
        ),
        informed=backing.informed() if kind == "decision" else (),
        instead=backing.instead(),
        held=hold.held if hold else None,
        reverses=hold.reverses if hold and state == "held" else None,
        disputed_by=_ids(
            s.replacement
            for s in corrections
            if awaits_review(s, statements, voices, verdicts, kind, authority)
        ),
    )


def fold_lone_claim(subject: bytes, statement: Statement, authority: Authority) -> MemoryView | None:
    """A shortcut for a plain claim that is alone under its subject, as most are. It equals `fold_memory`."""
    claim = statement.body
    if not isinstance(claim, Claim) or claim.memory_kind == "idea" or claim.held or claim.informed:
        return None
    kind, settings = claim.memory_kind, authority.settings
    weight = entry_weight(statement.role, statement.channel, kind, settings)
    voice = Voice(
        statement.device,
        claim.agent,
        "for",
        weight,
        True,
        statement.id,
        statement.role,
        statement.channel,
        statement.time_ms,
    )
    return MemoryView(
        id=statement.memory,
        subject=subject,
        state="active" if kind not in BELIEF_KINDS else "asserted" if weight else "ungrounded",
        project=claim.project,
        kind=kind,
        text=claim.text,
        why=claim.why or None,
        tags=tuple(sorted(set(claim.tags))),
        entities=_one_spelling_each(claim.entities) if claim.entities else (),
        key=claim.key,
        volatile=claim.volatile,
        created_ms=statement.time_ms,
        valid_from_ms=claim.valid_from_ms,
        valid_until_ms=claim.valid_until_ms,
        # One voice is below any device's cap.
        belief=Tally((voice,), weight, settings.principal_cap if weight else None),
        importance_hint=claim.importance,
        replaces=_ids(claim.replaces) if claim.replaces else (),
        instead=claim.instead,
        origin=claim.origin,
    )


def _is_in_effect(
    statement: Statement,
    verdicts: Mapping[bytes | None, Ruling],
    recanted: Mapping[VoiceName, Position],
) -> bool:
    """Objections go if the owner, having seen them, approved the memory or rejected the correction."""
    if isinstance(statement.body, (Claim, Support)):
        return True
    if statement.position <= recanted.get(statement.voice, NOTHING):
        return False
    return isinstance(statement.body, Outcome) or not any(
        ruling.approves == (replacement is None)
        and statement.position <= ruling.seen.get(statement.device, NOTHING)
        for replacement in {None, statement.replacement}
        if (ruling := verdicts.get(replacement))
    )


def _standing_state(kind: str, belief: Tally, supporting_devices: int) -> str:
    if belief.net < 0:
        return "refuted"
    if any(voice.stance == "against" and voice.weight for voice in belief.voices):
        return "contested"
    if kind not in BELIEF_KINDS:
        return "active"
    return (
        "ungrounded" if supporting_devices == 0 else "asserted" if supporting_devices == 1 else "corroborated"
    )


def _one_spelling_each(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({folded(name): name for name in sorted(names, reverse=True)}.values()))


def _ids(ids: Iterable[bytes | None]) -> tuple[bytes, ...]:
    return tuple(sorted({memory for memory in ids if memory}))
