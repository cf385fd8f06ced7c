"""What one memory is linked to: the signed relations, and what this node suspects where there is none.

Memories that say the same form a *group*, which is read as one result. Each keeps its own id, voices and
confidence. For example, the desk says "The staging port is 5433", and the laptop says "Staging listens on
5433". The two are a group. If "The staging port is 6543" then seems to conflict with either, it is an
*opponent* of both.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

from hivenode.crdt.memories.confidence import base_score
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.relations.corrections import successors

Relation = Literal["same", "conflicts", "supports", "extends"]

_SHOWN_AS: dict[str, Relation] = {
    "same": "same",
    "contradicts": "conflicts",
    "supports": "supports",
    "extends": "extends",
}


class Link(NamedTuple):
    other: MemoryView
    relation: Relation
    is_confirmed: bool
    # Whether it is the other memory that supports or extends this one.
    is_incoming: bool = False


def direct_links(reader: ScopedReader, memory: bytes, *, with_hidden: bool = False) -> list[Link]:
    """The links that name a memory itself, whatever the state of either end."""
    return reader.once(("links", memory, with_hidden), partial(_read_links, reader, memory, with_hidden))


def _read_links(reader: ScopedReader, memory: bytes, with_hidden: bool) -> list[Link]:
    links, get = [], reader.get_even_if_hidden if with_hidden else reader.get
    for signed in islice(reader.relations_of(memory), limits.RELATIONS):
        if (relation := _SHOWN_AS.get(signed.relation)) and (other := get(signed.end_opposite(memory))):
            is_incoming = relation in ("supports", "extends") and signed.other == memory
            links.append(Link(other, relation, signed.is_confirmed, is_incoming))
    for other_id, suspicion in islice(reader.suspicions_about(memory), limits.RELATIONS):
        if not reader.relation_between(memory, other_id) and (other := get(other_id)):
            links.append(Link(other, suspicion, is_confirmed=False))
    return links


def restatements(reader: ScopedReader, view: MemoryView, *, with_hidden: bool = False) -> list[MemoryView]:
    """The other memories of this one's group, live or not, nearest first.

    A chain of matches never joins two memories that someone has told apart, or of which one corrects the
    other.
    """
    group = [view]
    for member in group:
        for link in direct_links(reader, member.id, with_hidden=with_hidden):
            is_new = link.relation == "same" and all(link.other.id != each.id for each in group)
            if is_new and len(group) < limits.RESTATEMENTS and not _is_apart(reader, link.other, group):
                group.append(link.other)
    return group[1:]


def _is_apart(reader: ScopedReader, view: MemoryView, group: Iterable[MemoryView]) -> bool:
    return any(
        is_correction(view, member)
        or ((signed := reader.relation_between(view.id, member.id)) and signed.relation != "same")
        for member in group
    )


def is_correction(one: MemoryView, other: MemoryView) -> bool:
    """Whether either memory replaces the other."""
    return other.id in (*one.replaces, *one.replaced_by) or one.id in (*other.replaces, *other.replaced_by)


def links_of(reader: ScopedReader, view: MemoryView, at_ms: int) -> list[Link]:
    """All that a reader should know to be linked to a memory: its group first, then its opponents.

    A conflict is listed only while both sides are open. A correction, a retraction or an expiry ends it.
    """
    direct = direct_links(reader, view.id)
    if not direct and not view.replaces:
        return []
    mates = restatements(reader, view) if any(link.relation == "same" for link in direct) else []
    confirmed = {link.other.id for link in direct if link.is_confirmed}
    links = {mate.id: Link(mate, "same", mate.id in confirmed) for mate in mates}
    for other in _opposed(reader, view, direct, mates) if _is_open(view, at_ms) else ():
        signed = reader.relation_between(view.id, other.id)
        is_settled = other.id == view.id or (signed and signed.relation != "contradicts")
        if _is_open(other, at_ms) and not is_settled and not is_correction(view, other):
            links.setdefault(other.id, Link(other, "conflicts", bool(signed)))
    for link in direct:
        if link.relation in ("supports", "extends"):
            links.setdefault(link.other.id, link)
    return list(links.values())[: limits.RELATIONS]


def _opposed(
    reader: ScopedReader, view: MemoryView, direct: list[Link], mates: list[MemoryView]
) -> Iterable[MemoryView]:
    """The memories that may conflict with this one, some of them more than once."""
    for links in (direct, *(direct_links(reader, mate.id) for mate in mates)):
        for link in links:
            if link.relation == "conflicts":
                for other in (link.other, *restatements(reader, link.other)):
                    if not _are_told_apart(reader, [view, *mates], [link.other, other]):
                        yield other
    # A correction can miss a restatement, which may have been written later or on an earlier release. That
    # restatement and the correction then oppose each other.
    for mate in mates:
        yield from successors(mate, reader.get)
    for old in reader.each(view.replaces):
        yield from restatements(reader, old) if view.id in old.replaced_by else ()


def _are_told_apart(reader: ScopedReader, ours: list[MemoryView], theirs: list[MemoryView]) -> bool:
    """Whether someone has settled a suspicion between two groups, which they need do for only one pair."""
    pairs = (reader.relation_between(one.id, other.id) for one in ours for other in theirs)
    return any(signed and signed.relation != "contradicts" for signed in pairs)


def _is_open(view: MemoryView, at_ms: int) -> bool:
    """Whether a memory can still be one side of a conflict. A decision that is held as a reversal can."""
    if view.state == "held":
        return view.held == "reversal"
    return view.state_at(at_ms) in LIVE_STATES and not view.replaced_by


def opponents(
    reader: ScopedReader, view: MemoryView, at_ms: int, admits: Callable[[MemoryView], bool]
) -> list[MemoryView]:
    """The newest few memories that conflict with this one and that `admits` lets in, one from each group."""
    links = links_of(reader, view, at_ms)
    found = [link.other for link in links if link.relation == "conflicts" and admits(link.other)]
    chosen: list[MemoryView] = []
    covered: set[bytes] = set()
    for other in sorted(found, key=standing, reverse=True):
        if other.id not in covered:
            chosen.append(other)
            covered.update(mate.id for mate in restatements(reader, other))
    return newest_first(chosen)[: limits.OPPONENTS]


def standing(view: MemoryView) -> tuple[bool, float, bool, int, int]:
    """A key that is greatest for a group's best wording: pinned, best backed, no import, fullest, oldest."""
    return view.pinned, round(base_score(view.belief), 3), not view.origin, len(view.text), -view.created_ms


def newest_first(views: Iterable[MemoryView]) -> list[MemoryView]:
    return sorted(views, key=lambda view: (view.stated_ms, view.id), reverse=True)
