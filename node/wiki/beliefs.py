"""What the hive believes about an entity, and what it has ruled out. A page never stores this."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from hivenode.crdt.memories.bodies import BELIEF_KINDS, CLAIM_KINDS
from hivenode.crdt.memories.confidence import base_score, decayed
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.clock import to_iso
from hivenode.node.memories.presenter import DIGITS, MemoryPresenter
from hivenode.node.relations.corrections import rivals, successors
from hivenode.node.schema.kinds import shown_kind
from hivenode.node.schema.wiki import WikiBelief
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import label_term
from hivenode.node.search.mentions import candidates
from hivenode.node.search.ranking import Filter
from hivenode.node.text.entities import mention_of

_LISTED, _CANDIDATES = 25, 400
_BELIEVED = frozenset(product(set(CLAIM_KINDS) - {"dead_end", "task"}, set(LIVE_STATES) - {"ungrounded"}))
_RULED_OUT = frozenset(
    [
        *product(set(CLAIM_KINDS) - {"dead_end", "task"}, ("superseded", "refuted")),
        *product(["dead_end"], LIVE_STATES),
    ]
)


class Beliefs(NamedTuple):
    believed: list[WikiBelief]
    ruled_out: list[WikiBelief]
    # Whether the hive has more than are listed.
    has_more: bool = False


def beliefs_about(
    reader: ScopedReader, catalog: Catalog, title: str, projects: Projects, at_ms: int | None
) -> Beliefs:
    """The memories that name an entity under any alias, or mention it.

    Without `at_ms` nothing depends on the clock or on this node's suspicions: confidence is not decayed, and
    a memory that holds only for a time says so in its text.
    """
    names = reader.aliases("entity").group(casefolded(title))
    mention = mention_of(title, *sorted(names - {casefolded(title)}))

    def about(shown: frozenset[tuple[str, str]]) -> Iterator[MemoryView]:
        labels = [label_term("entity", name) for name in names]
        among = Filter(projects=projects, shown=shown)
        found, _ = candidates(catalog, among, labels, names, most=_CANDIDATES)
        for view in filter(None, (reader.get(each.memory) for each in found)):
            is_named = not names.isdisjoint(map(casefolded, view.entities)) or mention.search(view.text)
            if is_named and (view.kind, view.state) in shown:
                yield view

    def holds(view: MemoryView) -> bool:
        return is_among(view.project, projects) and (at_ms is None or view.state_at(at_ms) != "expired")

    ruled_out = list(islice(about(_RULED_OUT), _LISTED + 1))
    # A correction such as "It is now 6543" need not repeat the name.
    corrections = [
        new for old in ruled_out for new in successors(old, reader.get) if (new.kind, new.state) in _BELIEVED
    ]
    believed = {view.id: view for view in filter(holds, corrections)}
    believed |= {view.id: view for view in islice(filter(holds, about(_BELIEVED)), _LISTED + 1)}
    return Beliefs(
        [_belief(reader, view, projects, at_ms) for view in islice(believed.values(), _LISTED)],
        [_belief(reader, view, projects, at_ms) for view in ruled_out[:_LISTED]],
        max(len(believed), len(ruled_out)) > _LISTED,
    )


def _belief(reader: ScopedReader, view: MemoryView, projects: Projects, at_ms: int | None) -> WikiBelief:
    text = view.text
    if at_ms is None:
        confidence = base_score(view.belief) if view.kind in BELIEF_KINDS else None
        opposed = rivals(reader, view, view.created_ms)
        for word, time_ms in (("from", view.valid_from_ms), ("until", view.valid_until_ms)):
            text += "" if time_ms is None else f" (valid {word} {to_iso(time_ms)[:10]})"
    else:
        confidence = decayed(view, at_ms).confidence
        links = MemoryPresenter(reader, at_ms).links(view, rivals(reader, view, at_ms))
        opposed = [link.other for link in links if link.relation == "conflicts"]
    return WikiBelief(
        id=view.id.hex(),
        kind=shown_kind(view),
        text=text,
        state=view.state if at_ms is None else view.state_at(at_ms),
        confidence=None if confidence is None else round(confidence, DIGITS),
        stated=to_iso(view.stated_ms),
        why=view.why,
        conflicts=[other.id.hex() for other in opposed if is_among(other.project, projects)],
        replaced_by=[new.id.hex() for new in reader.each(view.replaced_by)],
    )
