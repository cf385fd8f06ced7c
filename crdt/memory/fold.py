"""A subject's memories, as a pure function of its counted entries and today's authority."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hivenode.crdt.bodies import Claim, Forget, Unforget, decode_act
from hivenode.crdt.entry import Entry
from hivenode.crdt.entryset import EntrySet
from hivenode.crdt.governance import Authority, latest_acts
from hivenode.crdt.memory.confidence import device_weights, net_weight
from hivenode.crdt.memory.statement import NOTHING, Statement, essential, read_statement
from hivenode.crdt.memory.view import WILLED_KINDS, MemoryView, Voice
from hivenode.crdt.memory.voices import first_of, fold_voices


class Fold(NamedTuple):
    memories: list[MemoryView]
    # Folding these entries with any later ones gives what folding every entry would.
    kept: list[bytes]


def fold_subject(entries: EntrySet, authority: Authority, counted: Sequence[Entry]) -> Fold:
    acts = [entry for entry in counted if entry.is_act]
    by_memory: dict[bytes, list[Statement]] = defaultdict(list)
    for entry in counted:
        if not entry.is_act and (statement := read_statement(entries, entry)):
            by_memory[statement.memory].append(statement)

    forgotten = is_forgotten(entries, acts)
    fold = Fold([], [act.id for act in acts])
    for memory, statements in sorted(by_memory.items()):
        statements.sort(key=lambda statement: statement.position)
        fold.kept.extend(statement.id for statement in essential(statements))
        claims = [(s, s.body) for s in statements if isinstance(s.body, Claim)]
        if claims and forgotten:
            fold.memories.append(MemoryView(memory, counted[0].subject, "forgotten"))
        elif claims:
            fold.memories.append(_fold_memory(counted[0].subject, statements, claims, authority))
    return fold


def is_forgotten(entries: EntrySet, counted_acts: Sequence[Entry]) -> bool:
    if not counted_acts:
        return False
    said = {act.id: decode_act(act.body) for act in counted_acts}
    relevant = [act for act in counted_acts if isinstance(said[act.id], (Forget, Unforget))]
    return any(isinstance(said[act.id], Forget) for act in latest_acts(entries, relevant))


def _fold_memory(
    subject: bytes, statements: list[Statement], claims: list[tuple[Statement, Claim]], authority: Authority
) -> MemoryView:
    first_claims = first_of([statement for statement, _ in claims])
    original = next(claim for statement, claim in claims if statement is first_claims[0])
    voices = fold_voices(statements, first_claims, original.memory_kind, authority)
    support = device_weights(voices, "for", authority.settings)
    against = device_weights(voices, "against", authority.settings)
    net = net_weight(voices, support, against)
    has_one_principal = len({authority.devices[device].principal for device in support}) == 1
    current = _current_claims(claims, voices)
    was_replaced = any(statement.replacement for statement in statements)
    return MemoryView(
        id=statements[0].memory,
        subject=subject,
        state=_state(original.memory_kind, voices, net, len(support), bool(against), was_replaced),
        kind=original.memory_kind,
        project=original.project,
        text=original.text,
        why=next((claim.why for claim in current if claim.why), None),
        tags=tuple(sorted({tag for claim in current for tag in claim.tags})),
        volatile=all(claim.volatile for claim in current),
        created_ms=first_claims[0].time_ms,
        net=net,
        cap=authority.settings.principal_cap if has_one_principal else None,
        voices=tuple(voices),
        replaces=tuple(sorted({old for _, claim in _last_replacing(claims) for old in claim.replaces})),
        replaced_by=_replacements(statements) if was_replaced else (),
    )


def _state(
    kind: str, voices: list[Voice], net: int, supporters: int, is_opposed: bool, was_replaced: bool
) -> str:
    if not any(voice.stands for voice in voices):
        return "superseded" if was_replaced else "refuted"
    if net < 0:
        return "refuted"
    if is_opposed:
        return "contested"
    if kind in WILLED_KINDS:
        return "active"
    return "ungrounded" if supporters == 0 else "asserted" if supporters == 1 else "corroborated"


def _current_claims(claims: list[tuple[Statement, Claim]], voices: list[Voice]) -> list[Claim]:
    """The standing backers' latest claims, or else all backers', newest first."""
    latest = {statement.voice: (statement, claim) for statement, claim in claims}
    backers = [
        (voice.stands, latest[key])
        for voice in voices
        if voice.is_backer and (key := (voice.device, voice.agent)) in latest
    ]
    chosen = [pair for stands, pair in backers if stands] or [pair for _, pair in backers]
    chosen.sort(key=lambda pair: (pair[0].time_ms, pair[0].position), reverse=True)
    return [claim for _, claim in chosen]


def _last_replacing(claims: list[tuple[Statement, Claim]]) -> list[tuple[Statement, Claim]]:
    """Each voice's latest claim that replaced something: saying a thing again does not cut its history."""
    return list(
        {statement.voice: (statement, claim) for statement, claim in claims if claim.replaces}.values()
    )


def _replacements(statements: list[Statement]) -> tuple[bytes, ...]:
    """The replacements that no other follows and whose writers have not come round. Two are a conflict."""
    last_support = {s.voice: s.position for s in statements if not s.is_against}
    written = [s for s in statements if s.replacement]
    last_on_device = {s.device: s for s in written}.values()
    heads = [s for s in last_on_device if not any(other.is_after(s) for other in written)] or last_on_device
    live = {s.replacement for s in heads if s.replacement and s.position > last_support.get(s.voice, NOTHING)}
    return tuple(sorted(live))
