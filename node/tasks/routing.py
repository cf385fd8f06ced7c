"""Answers `route`, which ranks agents by their first-hand, recent knowledge of a task.

The task's text is used as a search. Each result that an agent stands for is a piece of evidence, scored by
its relevance, the agent's weight and its age. An agent's score adds up its pieces, and is raised if the agent
is present.
"""

from collections import defaultdict
from typing import NamedTuple

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.confidence import ONE, half_life_days
from hivenode.crdt.presence.beats import PresentSession
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.view import MemoryView, Voice
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import DIGITS
from hivenode.node.memories.searching import SearchRun
from hivenode.node.presence.presenter import PresencePresenter
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.fields import SHORT_ID, bounded
from hivenode.node.schema.memories import Search
from hivenode.node.schema.tasks import Candidate, Route, Routing
from hivenode.node.search.engine import SearchEngine
from hivenode.node.text.quoting import quoted

_MEMORIES = 200
# Each further piece of evidence counts this much of the one before, so volume cannot beat relevance.
_DIMINISHING = 0.7
_PRESENT_FACTOR = 1.5
_CITED = 3
_CITED_CHARS = 80


class _Evidence(NamedTuple):
    score: float
    view: MemoryView
    voice: Voice


@handler
async def route(request: Route, hive: ScopedHive, engine: SearchEngine, presence: PresenceTracker) -> Routing:
    if not request.text.strip():
        raise HivenodeError("invalid", "the task's text is empty; say what is to be done")
    await engine.index.caught_up()
    at_ms, (sessions, _) = now_ms(), presence.roster()
    search = Search(query=request.text, limit=_MEMORIES, **request.project_fields())
    with hive.reading() as reader:
        searching = SearchRun(
            reader, engine.index.catalog, engine.embedder.vectors, search, at_ms, for_prompt=_is_knowledge
        )
        evidence: dict[str, list[_Evidence]] = defaultdict(list)
        for view in searching.read_all(reader):
            strongest: dict[str, _Evidence] = {}
            for voice in sorted(view.belief.voices, key=lambda voice: (voice.weight, voice.time_ms)):
                if voice.stands and voice.weight:
                    decay = 0.5 ** (max(at_ms - voice.time_ms, 0) / DAY_MS / half_life_days(view))
                    score = searching.relevance(view) * voice.weight / ONE * decay
                    strongest[voice.agent] = _Evidence(score, view, voice)
            for agent, piece in strongest.items():
                evidence[agent].append(piece)
        present: dict[str, PresentSession] = {}
        for each in PresencePresenter(reader, sessions, reader.projects(request)).sessions:
            present.setdefault(each.activity.agent, each)
        ranked = [
            _candidate(reader, name, evidence[name], present.get(name), at_ms)
            for name in {*evidence, *present}
        ]
    ranked.sort(key=lambda candidate: (-candidate.score, candidate.agent))
    return Routing(ranked[: bounded(request.limit)])


def _is_knowledge(reader: ScopedReader, view: MemoryView) -> bool:
    """Whether a memory shows knowledge. A task does not, since asking is no sign of knowing how."""
    return view.kind in ("fact", "decision", "dead_end", "idea")


def _candidate(
    reader: ScopedReader, agent: str, evidence: list[_Evidence], present: PresentSession | None, at_ms: int
) -> Candidate:
    evidence = sorted(evidence, key=lambda piece: -piece.score)
    score = sum(piece.score * _DIMINISHING**rank for rank, piece in enumerate(evidence))
    reasons = [
        f"{view.kind} {view.id.hex()[:SHORT_ID]}, {max(at_ms - voice.time_ms, 0) // DAY_MS} days old: "
        + quoted(view.text[:_CITED_CHARS])
        for _, view, voice in evidence[:_CITED]
    ] or ["no relevant evidence"]
    reasons += [f"and {len(evidence) - _CITED} more"] if evidence[_CITED:] else []
    reasons.append(f"present, active {present.age_ms // 1_000} s ago" if present else "not present")
    devices, admitted = {piece.voice.device for piece in evidence}, reader.authority.devices
    devices |= {present.device} if present else set()
    return Candidate(
        agent=agent,
        score=round(score * (_PRESENT_FACTOR if present else 1), DIGITS),
        present=present is not None,
        devices=sorted(admitted[device].name for device in devices if device in admitted),
        evidence=[piece.view.id.hex() for piece in evidence[:_CITED]],
        reasons=reasons,
    )
