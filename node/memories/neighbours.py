"""Tells a writer about the memories that are near to its own, and how to settle each.

The writer knows what it meant, so it is the best judge at hand of whether it has restated or corrected one.
"""

from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.memories.presenter import MemoryPresenter, within_budget
from hivenode.node.relations.corroboration import Outcome
from hivenode.node.relations.matching import JUDGED_KINDS, Finding
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.memories import Author, Neighbour

ECHO = (
    "This session had been shown that memory, so saying it again adds no weight. "
    "If you have checked it yourself, `support` it."
)

# For each judgement, the relation that most likely settles it, and when that is right.
_SETTLED_BY = {
    "same": ("distinct", "if it does not say the same"),
    "conflicts": ("replaces", "if yours corrects it; distinct if both hold"),
    "exception": ("distinct", "if this project is an exception; replaces would end it in every project"),
    "near": ("same", "if it says the same; replaces if yours corrects it"),
}


def named_neighbours(
    presenter: MemoryPresenter, view: MemoryView, findings: list[Finding]
) -> list[Neighbour]:
    """The nearest live memories that nobody has already related to this one."""
    reader = presenter.reader
    projects = reader.with_global([view.project]) if view.project else reader.readable
    judged: dict[bytes, str] = {finding.other.id: finding.suspicion or "near" for finding in findings}
    others = [
        other
        for other in reader.each(judged)
        if other.is_live and is_among(other.project, projects) and not _is_settled(reader, view, other)
    ]
    return [
        _neighbour(presenter, view, other, judged[other.id])
        for other in within_budget(others[: limits.NEIGHBOURS])
    ]


def _is_settled(reader: ScopedReader, view: MemoryView, other: MemoryView) -> bool:
    signed = reader.relation_between(view.id, other.id)
    return bool(signed and (signed.is_confirmed or signed.relation != "same"))


def _neighbour(presenter: MemoryPresenter, view: MemoryView, other: MemoryView, judged: str) -> Neighbour:
    is_exception = judged == "conflicts" and view.project and not other.project
    relation, advice = _SETTLED_BY["exception" if is_exception else judged]
    can_relate = view.kind in JUDGED_KINDS and other.kind != "task"
    first = min(other.belief.voices, key=lambda voice: (not voice.is_backer, voice.time_ms))
    return presenter.present(
        other,
        Neighbour,
        judged=judged,
        author=Author(first.agent, presenter.reader.authority.devices[first.device].name),
        age_days=round(max(presenter.at_ms - other.stated_ms, 0) / DAY_MS, 3),
        command=f"hivenode relate {_short(view)} {_short(other)} {relation}" if can_relate else None,
        advice=advice if can_relate else None,
    )


def _short(view: MemoryView) -> str:
    return view.id.hex()[:SHORT_ID]


def remarks_on(view: MemoryView, neighbours: list[Neighbour], outcome: Outcome) -> list[str]:
    judged = {each.judged: each.id[:SHORT_ID] for each in reversed(neighbours)}
    remarks = []
    if "same" in judged:
        counted = ", and counts as your support of it" if outcome == "counted" else ""
        remarks += [f"It says the same as {judged['same']}{counted}.", *([ECHO] if outcome == "echo" else [])]
    if "conflicts" in judged:
        given = "only that one" if view.state == "held" else "both"
        remarks.append(
            f"It may contradict {judged['conflicts']}. Readers get {given} until you `relate` the two."
        )
    elif "same" not in judged and any(each.command for each in neighbours):
        remarks.append("If it restates or corrects a similar memory, say so with `relate`.")
    return remarks
