"""Finds the few memories that are nearest to one memory, by meaning and by words, for the judge."""

from itertools import islice
from typing import NamedTuple

from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.ranking import Filter
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.search.similar import sharing_rare_words
from hivenode.node.text.analyser import terms

# A replaced memory is a neighbour too, because whatever restates it is at odds with its replacement.
_STATES = (*LIVE_STATES, "superseded")
# Tasks are judged by nobody, but a writer is told of a task that is like its own.
_SHOWN = frozenset((kind, state) for kind in CLAIM_KINDS for state in _STATES)
_BY_MEANING, _BY_WORDS = 4, 2
# Some of the nearest turn out to be notes, refuted or out of scope, so this many are read.
_READ = 16
_READ_CHARS = 2_000


class Neighbour(NamedTuple):
    view: MemoryView
    # The cosine of the two memories' stored vectors, if both have one.
    cosine: float | None


def neighbours_of(
    reader: ScopedReader, catalog: Catalog, vectors: Vectors | None, view: MemoryView
) -> list[Neighbour]:
    """The nearest memories that are seen together with this one: in its project, or global."""
    projects = reader.with_global([view.project]) if view.project else reader.readable

    def usable(memories: list[bytes], most: int) -> list[MemoryView]:
        found = (reader.get(memory) for memory in memories if memory != view.id)
        fitting = (
            other
            for other in found
            if other and (other.kind, other.state) in _SHOWN and is_among(other.project, projects)
        )
        return list(islice(fitting, most))

    by_meaning = usable(vectors.nearest_to(view.id, projects, _READ), _BY_MEANING) if vectors else []
    most = _BY_WORDS + _BY_MEANING - len(by_meaning)
    found = {other.id: other for other in (*by_meaning, *usable(_by_words(catalog, view, projects), most))}
    return [
        Neighbour(other, vectors.cosine(view.id, other.id) if vectors else None) for other in found.values()
    ]


def _by_words(catalog: Catalog, view: MemoryView, projects: Projects) -> list[bytes]:
    """The memories that have most of this one's rarest words, best first."""
    admits = Filter(projects=projects, shown=_SHOWN).population(catalog).admits
    return sharing_rare_words(catalog, set(terms(view.text[:_READ_CHARS])), admits, _READ)
