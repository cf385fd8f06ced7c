"""What each agent knows, at first hand, about a piece of work.

The work's text is used as a search. Each result that an agent stands for is a piece of evidence, scored by
its relevance, the agent's weight and its age.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hivenode.crdt.memories.confidence import ONE, half_life_days
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.view import MemoryView, Voice
from hivenode.node.access.reader import ScopedReader
from hivenode.node.memories.searching import SearchRun
from hivenode.node.schema.fields import ReadFields
from hivenode.node.schema.memories import Search
from hivenode.node.search.engine import SearchEngine

_MEMORIES = 200
# Each further piece of evidence counts this much of the one before, so volume cannot beat relevance.
_DIMINISHING = 0.7


class Evidence(NamedTuple):
    score: float
    # The same on a scale that does not depend on whether the model is on.
    closeness: float
    view: MemoryView
    voice: Voice


def evidence_by_agent(
    reader: ScopedReader, engine: SearchEngine, text: str, covered: ReadFields, at_ms: int
) -> dict[str, list[Evidence]]:
    """Each agent's evidence, the strongest first. This reads the index, so it must run on the event loop."""
    search = Search(query=text, limit=_MEMORIES, **covered.project_fields())
    searching = SearchRun(
        reader, engine.index.catalog, engine.embedder.vectors, search, at_ms, for_prompt=_is_knowledge
    )
    evidence: dict[str, list[Evidence]] = defaultdict(list)
    for view in searching.read_all(reader):
        strongest: dict[str, Evidence] = {}
        for voice in sorted(view.belief.voices, key=lambda voice: (voice.weight, voice.time_ms)):
            if voice.stands and voice.weight:
                decay = 0.5 ** (max(at_ms - voice.time_ms, 0) / DAY_MS / half_life_days(view))
                worth = voice.weight / ONE * decay
                strongest[voice.agent] = Evidence(
                    searching.relevance(view) * worth, searching.closeness(view) * worth, view, voice
                )
        for agent, piece in strongest.items():
            evidence[agent].append(piece)
    return {agent: sorted(pieces, key=lambda piece: -piece.score) for agent, pieces in evidence.items()}


def strength(scores: Iterable[float]) -> float:
    return sum(score * _DIMINISHING**rank for rank, score in enumerate(sorted(scores, reverse=True)))


def _is_knowledge(reader: ScopedReader, view: MemoryView) -> bool:
    """Whether a memory shows knowledge. A task does not, since asking is no sign of knowing how."""
    return view.kind in ("fact", "decision", "dead_end", "idea")
