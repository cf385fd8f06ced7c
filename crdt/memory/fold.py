"""One memory's view, as a pure function of its statements, the owner's rulings and today's authority."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from hivenode.crdt.bodies import Claim, Outcome, Recant, Support
from hivenode.crdt.entry import Position
from hivenode.crdt.governance import Authority
from hivenode.crdt.memory.confidence import device_weights, entry_weight
from hivenode.crdt.memory.corrections import awaits_review, live_corrections
from hivenode.crdt.memory.rulings import Ruling, Rulings
from hivenode.crdt.memory.statement import NOTHING, Statement
from hivenode.crdt.memory.text import folded
from hivenode.crdt.memory.view import WILLED_KINDS, Informed, MemoryView, Tally, Voice
from hivenode.crdt.memory.voices import first_of, fold_voices, tally

_Claims = Sequence[tuple[Statement, Claim]]


def fold_memory(
    subject: bytes, said: Sequence[Statement], rulings: Rulings, authority: Authority
) -> MemoryView | None:
    """`said` ascends by position. None stands for a memory that nobody has claimed."""
    claims = [(s, s.body) for s in said if isinstance(s.body, Claim)]
    if not claims:
        return None
    memory, kind, project = said[0].memory, claims[0][1].memory_kind, claims[0][1].project
    if rulings.is_forgotten:
        return MemoryView(memory, subject, "forgotten", project)

    verdicts = rulings.verdicts.get(memory, {})
    verdict = verdicts.get(None)
    recanted = {s.voice: s.position for s in said if isinstance(s.body, Recant)}
    heard = [s for s in said if _is_heard(s, verdicts, recanted)] if verdicts or recanted else said
    statements = [s for s in heard if not isinstance(s.body, Outcome)]
    # Rejecting the memory and approving its replacement both overrule its support.
    overruled = [
        ruling.seen for replacement, ruling in verdicts.items() if ruling.approves == bool(replacement)
    ]
    first_claims = first_of([statement for statement, _ in claims])
    first = first_claims[0]
    first_claim = next(claim for statement, claim in claims if statement is first)
    voices = fold_voices(statements, first_claims, kind, authority, overruled, recanted)
    belief = tally(voices, authority)
    support = device_weights(voices, "for", authority.settings)
    stands = any(voice.stands for voice in voices)

    backed = _backers_claims(claims, voices)
    current = [claim for _, claim in _newest_first(backed)]
    corrections = live_corrections(statements)
    approved = [new for new, ruling in verdicts.items() if new and ruling.approves]
    was_replaced = bool(approved) or any(statement.replacement for statement in statements)
    is_flagged = all(claim.held for claim in current) and not (verdict and verdict.approves)
    if is_flagged and stands:
        state = "refuted" if verdict else "held"
    elif not stands:
        state = "superseded" if was_replaced else "refuted"
    else:
        state = _standing_state(kind, belief, len(support))
    outcomes = [s for s in heard if isinstance(s.body, Outcome)] if kind == "decision" else []
    return MemoryView(
        id=memory,
        subject=subject,
        state=state,
        project=project,
        kind=kind,
        text=first_claim.text,
        origin=first_claim.origin,
        why=next((claim.why for _, claim in _last_giving("why", backed)), None),
        tags=tuple(sorted({tag for claim in current for tag in claim.tags})),
        entities=_one_spelling_each(entity for claim in current for entity in claim.entities),
        key=next((claim.key for _, claim in _last_giving("key", claims)), None),
        volatile=all(claim.volatile for claim in current),
        pinned=memory in rulings.pinned,
        created_ms=first.time_ms,
        valid_from_ms=_if_all(min, [claim.valid_from_ms for claim in current]),
        valid_until_ms=_if_all(max, [claim.valid_until_ms for claim in current]),
        gaps=tuple(_gaps(current)),
        belief=belief,
        # An outcome is an observation, so it is weighed as a fact is.
        outcome=tally(fold_voices(outcomes, [], "fact", authority), authority) if outcomes else None,
        importance_hint=next(
            (claim.importance for s, claim in _last_giving("importance", claims) if s.voice == first.voice), 0
        ),
        outside_weight=sum(weight for device, weight in support.items() if device != first.device),
        replaces=_ids(old for _, claim in _last_giving("replaces", claims) for old in claim.replaces),
        replaced_by=_ids(
            [*(s.replacement for s in corrections), *(() if stands or corrections else approved)]
        ),
        informed=tuple(
            Informed(s.device, claim.agent, s.role, claim.informed)
            for s, claim in (_last_giving("informed", claims) if kind == "decision" else ())
        ),
        instead=next((claim.instead for _, claim in _last_giving("instead", backed)), None),
        held=current[0].held if is_flagged else None,
        reverses=current[0].reverses if state == "held" else None,
        disputed_by=_ids(
            s.replacement
            for s in corrections
            if awaits_review(s, statements, voices, verdicts, kind, authority)
        ),
    )


def fold_lone_claim(subject: bytes, said: Statement, authority: Authority) -> MemoryView | None:
    """A shortcut for a plain claim that is alone under its subject, as most are. It equals `fold_memory`."""
    claim = said.body
    if not isinstance(claim, Claim) or claim.memory_kind == "idea" or claim.held or claim.informed:
        return None
    kind, settings = claim.memory_kind, authority.settings
    weight = entry_weight(said.role, said.channel, kind, settings)
    voice = Voice(
        said.device, claim.agent, "for", weight, True, said.id, said.role, said.channel, said.time_ms
    )
    return MemoryView(
        id=said.memory,
        subject=subject,
        state="active" if kind in WILLED_KINDS else "asserted" if weight else "ungrounded",
        project=claim.project,
        kind=kind,
        text=claim.text,
        why=claim.why or None,
        tags=tuple(sorted(set(claim.tags))),
        entities=_one_spelling_each(claim.entities) if claim.entities else (),
        key=claim.key,
        volatile=claim.volatile,
        created_ms=said.time_ms,
        valid_from_ms=claim.valid_from_ms,
        valid_until_ms=claim.valid_until_ms,
        # One voice is below any device's cap.
        belief=Tally((voice,), weight, settings.principal_cap if weight else None),
        importance_hint=claim.importance,
        replaces=_ids(claim.replaces) if claim.replaces else (),
        instead=claim.instead,
        origin=claim.origin,
    )


def _is_heard(
    statement: Statement,
    verdicts: Mapping[bytes | None, Ruling],
    recanted: Mapping[tuple[bytes, str], Position],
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


def _standing_state(kind: str, belief: Tally, supporters: int) -> str:
    if belief.net < 0:
        return "refuted"
    if any(voice.stance == "against" and voice.weight for voice in belief.voices):
        return "contested"
    if kind in WILLED_KINDS:
        return "active"
    return "ungrounded" if supporters == 0 else "asserted" if supporters == 1 else "corroborated"


def _backers_claims(claims: _Claims, voices: Sequence[Voice]) -> _Claims:
    """Those of the standing backers, or else of all backers."""
    standing = {(voice.device, voice.agent) for voice in voices if voice.stands}
    backers = {(voice.device, voice.agent) for voice in voices if voice.is_backer}
    return [pair for pair in claims if pair[0].voice in standing] or [
        pair for pair in claims if pair[0].voice in backers
    ]


def _newest_first(claims: _Claims) -> _Claims:
    """Each voice's last claim."""
    if len(claims) < 2:
        return claims
    latest = {pair[0].voice: pair for pair in claims}.values()
    return sorted(latest, key=lambda pair: (pair[0].time_ms, pair[0].position), reverse=True)


def _last_giving(field: str, claims: _Claims) -> _Claims:
    """Each voice's last claim that gives one of the `LASTING_FIELDS`."""
    return _newest_first([pair for pair in claims if getattr(pair[1], field)])


def _if_all(widest: Callable[[list[int]], int], bounds: list[int | None]) -> int | None:
    """A bound holds only if every claim has one."""
    given = [bound for bound in bounds if bound is not None]
    return widest(given) if given and len(given) == len(bounds) else None


def _gaps(claims: Sequence[Claim]) -> Iterator[tuple[int, int]]:
    covered_ms = None
    for claim in sorted(claims, key=lambda claim: claim.valid_from_ms or 0):
        if covered_ms is not None and covered_ms < (start_ms := claim.valid_from_ms or 0):
            yield covered_ms, start_ms
        if claim.valid_until_ms is None:
            return
        covered_ms = max(covered_ms or 0, claim.valid_until_ms)


def _one_spelling_each(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({folded(name): name for name in sorted(names, reverse=True)}.values()))


def _ids(ids: Iterable[bytes | None]) -> tuple[bytes, ...]:
    return tuple(sorted({memory for memory in ids if memory}))
