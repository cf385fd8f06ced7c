"""Acts on what the judge says about a memory and its neighbours.

The judge reads only the two texts. This module adds what the memories' other fields say, and then records the
result. For example, for a new fact with three neighbours:

    neighbour       the judge says    what is stored
    an older fact   same              a signed link and support, if this device wrote the new fact
    another         conflicts         a suspicion, on this node only
    a third         near              nothing, though a write's reply names it

A match with a memory that another device wrote is stored as a suspicion too. This node then shows the two as
one, and only that device can sign the support.
"""

from typing import NamedTuple

from hivenode.crdt.relations import verbs
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.judgements import Suspicion
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import now_ms
from hivenode.node.relations.corroboration import Outcome, corroborate, has_window, own_claims
from hivenode.node.relations.judging.judge import Judgement, surely_differ
from hivenode.node.relations.links import is_correction, restatements
from hivenode.node.text.analyser import terms

# These kinds say what is so, or what is to be done. Any of them can conflict with any other.
_ASSERTIONS = ("fact", "preference", "decision")
JUDGED_KINDS = (*_ASSERTIONS, "dead_end")
_CORRECTIONS_READ = 3


class Finding(NamedTuple):
    """One neighbour that is worth naming, and what is suspected of it, if anything."""

    other: MemoryView
    suspicion: Suspicion | None
    closeness: float


def findings_from(
    reader: ScopedReader, view: MemoryView, judged: list[tuple[MemoryView, Judgement]]
) -> list[Finding]:
    """The neighbours that are near or nearer, with the suspected ones first."""
    findings = [
        Finding(other, _suspicion(reader, view, other, judgement), judgement.closeness)
        for other, judgement in judged
        if judgement.verdict != "unrelated" and not is_correction(view, other)
    ]
    if view.reverses and view.state == "held" and (reversed_decision := reader.get(view.reverses)):
        findings = [finding for finding in findings if finding.other.id != view.reverses]
        findings.append(Finding(reversed_decision, "conflicts", 1))
    findings.sort(key=lambda finding: (finding.suspicion is None, -finding.closeness))
    conflicts = [finding for finding in findings if finding.suspicion == "conflicts"]
    surplus = {finding.other.id for finding in conflicts[limits.OPPONENTS :]}
    return [each._replace(suspicion=None) if each.other.id in surplus else each for each in findings]


def _suspicion(
    reader: ScopedReader, new: MemoryView, old: MemoryView, judgement: Judgement
) -> Suspicion | None:
    if new.kind not in JUDGED_KINDS or old.kind not in JUDGED_KINDS:
        return None
    # Whoever gave the two different slots has said that they are about different things.
    if new.key and old.key and casefolded(new.key) != casefolded(old.key):
        return None
    is_wrong_again = judgement.verdict == "near" and (
        _repeats_corrected_value(reader, new, old) or _repeats_corrected_value(reader, old, new)
    )
    if judgement.verdict == "conflicts" or is_wrong_again:
        can_conflict = new.kind == old.kind or (new.kind in _ASSERTIONS and old.kind in _ASSERTIONS)
        return "conflicts" if can_conflict and _overlap_in_time(new, old) else None
    projects = reader.project_aliases.group(new.project) if new.project else {None}
    is_alike = new.kind == old.kind and old.project in projects and not (has_window(new) or has_window(old))
    return "same" if judgement.verdict == "same" and is_alike and new.is_live else None


def _repeats_corrected_value(reader: ScopedReader, view: MemoryView, correction: MemoryView) -> bool:
    """Whether a memory has the very words that a correction took out, and none that it put in their place.

    After "The port is 5432" is corrected to "The port is 5433", a neighbour that says 5432 is suspect,
    however loosely it is worded.
    """
    if not correction.replaces:
        return False
    own, right = set(terms(view.text)), set(terms(correction.text))
    for replaced in reader.each(correction.replaces[:_CORRECTIONS_READ]):
        wrong = set(terms(replaced.text))
        taken_out, put_in = _values(wrong - right), _values(right - wrong)
        if taken_out and taken_out <= own and own.isdisjoint(put_in):
            return True
    return False


def _values(changed: set[str]) -> set[str]:
    """Of the words that a correction changed, those that hold a digit, or else all of them."""
    return {word for word in changed if any(map(str.isdigit, word))} or changed


def is_before(one: MemoryView, other: MemoryView) -> bool:
    """Whether a memory is the older of two. One dated in the future is already here, so it is older."""
    now = now_ms()
    return (one.created_ms <= now, one.created_ms, one.id) < (
        other.created_ms <= now,
        other.created_ms,
        other.id,
    )


def _overlap_in_time(one: MemoryView, other: MemoryView) -> bool:
    ends = [view.valid_until_ms for view in (one, other) if view.valid_until_ms is not None]
    return not ends or max(one.valid_from_ms or 0, other.valid_from_ms or 0) < min(ends)


def changes_anything(reader: ScopedReader, view: MemoryView, findings: list[Finding]) -> bool:
    """Whether `record` may have something to store. Most writes need no second commit."""
    known = dict(reader.suspicions_about(view.id))
    return any(each.suspicion == "same" or each.suspicion != known.get(each.other.id) for each in findings)


def record(writer: GuardedWriter, judged: MemoryView, findings: list[Finding]) -> Outcome:
    """Store the findings about one memory, and return what its restating another came to."""
    reader = writer.reader
    new = reader.get(judged.id)
    if new is None:
        return "nothing"
    matches = []
    for finding in findings:
        # The judge ran outside this transaction, so the neighbour may have been hidden or related since.
        other = reader.get(finding.other.id)
        signed = other and reader.relation_between(new.id, other.id)
        if other and not signed:
            writer.suspect(new.id, other.id, finding.suspicion)
        is_open = not signed or (signed.relation == "same" and signed.memory == new.id)
        if other and finding.suspicion == "same" and is_open and is_before(other, new):
            matches.append(other)
    claims = own_claims(writer, new)
    if not (claims and (original := _original(reader, new, matches))):
        return "nothing"
    link = Relate(memory=new.id, other=original.id, relation="same", matched=True, agent=claims[0].body.agent)
    writer.run(verbs.relate, link)
    return corroborate(writer, new, original, claims)


def _original(reader: ScopedReader, new: MemoryView, matches: list[MemoryView]) -> MemoryView | None:
    """The memory that a restatement counts for: the oldest wording of its match, so that voices add up."""
    group = {mate.id: mate for mate in restatements(reader, new)}
    best = next((match for match in matches if match.is_live and match.id in group), None)
    if best is None:
        return None
    earlier = [
        mate
        for mate in group.values()
        if mate.is_live
        and mate.created_ms < best.created_ms
        and (mate.kind, mate.project) == (best.kind, best.project)
        if not surely_differ(new.text, mate.text)
    ]
    return min(earlier, key=lambda mate: (mate.created_ms, mate.id), default=best)
