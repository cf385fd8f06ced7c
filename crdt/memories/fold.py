"""One memory's view, as a pure function of its statements, the owner's rulings and today's authority.

Theory of operation
-------------------

A memory is never edited. Agents add *statements* about it, and its view is worked out from all of them. A
claim states its text, a support agrees with it, a retract objects to it and may name a replacement, a recant
takes back what its writer said, and an outcome says how a decision turned out. For example, with an agent on
each of two devices that reports what it has observed:

    statement                                 desk       laptop     state
    desk claims "The staging port is 5433"    for                   asserted
    laptop supports it                        for        for        corroborated
    laptop retracts it                        for        against    contested
    desk retracts it, naming a replacement    against    against    superseded

`fold_memories` sorts a subject's entries by memory, and reads each as a `Statement` (`statement.py`). Then
`fold_memory` does this for each memory:

1. It stops early if nobody has claimed the memory, which then has no view, or if the owner has forgotten it.
2. It drops the objections and outcomes that their writers have recanted, and the objections that the owner
   has dismissed. The owner dismisses them by approving the memory, or by rejecting the correction.
3. It finds where each voice stands and with what weight, and so who backs the memory (`voices.py`).
4. It takes the text, tags, key and other attributes from the backers' claims (`attributes.py`).
5. It finds the replacements, and those of them that wait for the owner (`corrections.py`).
6. It chooses the state. If no backer stands, the memory is superseded if it was replaced and otherwise
   refuted. If the write guard holds it, it is held, or refuted if the owner or one of the owner's policies
   rejects it. In any other case the weights decide.

The owner's verdict reaches only the statements that the owner had seen, so an agent can still support or
object afterwards. The fold never reads the clock: confidence, decay and expiry are worked out from the view
when it is read (`confidence.py`, and `MemoryView.state_at`). docs/trust.md gives these rules for users.
"""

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
from hivenode.crdt.memories.statement import Statement, VoiceName, read_statement, still_relevant
from hivenode.crdt.memories.text import NORMALISATION, subject_of
from hivenode.crdt.memories.voices import fold_voices, independent_claims, tally
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.naming import casefolded, memory_id
from hivenode.crdt.views.view import MemoryView, Tally, Voice


def subject_for(hive: bytes, entry: Entry, body: MemoryBody) -> bytes | None:
    """The subject that a body belongs under, or None for a claim that is empty or cannot be read.

    A claim belongs under the hash of its text. Any other statement goes where its memory is.
    """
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
    """Add a view for each memory under the subject. One text is a memory in each project and kind."""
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
            still_matter = still_relevant(statements, inputs.rulings.verdicts.get(memory, ()))
            view = fold_memory(inputs.subject, statements, inputs.rulings, inputs.authority)
        fold.kept_by_memory[memory] = [statement.id for statement in still_matter]
        if view:
            fold.views.append(view)
    return fold


def fold_memory(
    subject: bytes, all_statements: Sequence[Statement], rulings: Rulings, authority: Authority
) -> MemoryView | None:
    """One memory's view, or None if nobody has claimed it. `all_statements` ascends by position."""
    claims = [(s, s.body) for s in all_statements if isinstance(s.body, Claim)]
    if not claims:
        return None
    memory, kind, project = all_statements[0].memory, claims[0][1].memory_kind, claims[0][1].project
    if rulings.is_forgotten:
        return MemoryView(memory, subject, "forgotten", project)

    verdicts = rulings.verdicts.get(memory, {})
    # The verdict on the memory itself. The others are on its corrections.
    verdict = verdicts.get(None)
    # The position of each voice's last recant.
    recanted = {s.voice: s.position for s in all_statements if isinstance(s.body, Recant)}
    in_effect = (
        [s for s in all_statements if _is_in_effect(s, verdicts, recanted)]
        if verdicts or recanted
        else all_statements
    )
    statements = [s for s in in_effect if not isinstance(s.body, Outcome)]
    # The owner overrules the support that they saw by rejecting the memory or approving a replacement.
    overruled = [
        ruling.seen for replacement, ruling in verdicts.items() if ruling.approves == bool(replacement)
    ]
    first_claims = independent_claims([statement for statement, _ in claims])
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
        is_against_policy = all(authority.has_policy(claim.policy) for claim in backing.latest_claims)
        state = "refuted" if verdict or is_against_policy else "held"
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
        text=backing.text(),
        origin=original.claim.origin,
        # The guard may have held a claim because of its `why`. That text stays hidden even if another claim
        # passes the guard.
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
        reverses=hold.reverses if hold and stands and not verdict else None,
        disputed_by=_ids(
            s.replacement
            for s in corrections
            if awaits_review(s, statements, voices, verdicts, kind, authority)
        ),
    )


def fold_lone_claim(subject: bytes, statement: Statement, authority: Authority) -> MemoryView | None:
    """The view that `fold_memory` would give for a claim that is alone under its subject, as most are.

    This is only a shortcut. It returns None for anything but a plain claim, which then takes the full fold.
    """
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
    """Whether a statement is neither recanted nor dismissed by the owner.

    The owner dismisses an objection by approving the memory, or by rejecting the replacement that it names,
    after seeing it. Claims and supports always pass here, because `fold_voices` withdraws those.
    """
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
    """The state of a memory that is not held, and for which some backer stands."""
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
    """The names in order. Of those that differ only in case or spacing, the first to sort is kept."""
    return tuple(sorted({casefolded(name): name for name in sorted(names, reverse=True)}.values()))


def _ids(ids: Iterable[bytes | None]) -> tuple[bytes, ...]:
    return tuple(sorted({memory for memory in ids if memory}))
