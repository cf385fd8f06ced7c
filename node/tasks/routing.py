"""Answers `route`, which ranks agents by their knowledge of a task.

That of a present agent counts for more.
"""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.presence.beats import PresentSession
from hivenode.crdt.units import DAY_MS
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler
from hivenode.node.memories.presenter import DIGITS
from hivenode.node.presence.presenter import PresencePresenter
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.fields import SHORT_ID, bounded
from hivenode.node.schema.tasks import Candidate, Route, Routing
from hivenode.node.search.engine import SearchEngine
from hivenode.node.tasks.knowledge import Evidence, evidence_by_agent, strength
from hivenode.node.text.quoting import quoted

_PRESENT_FACTOR = 1.5
_CITED = 3
_CITED_CHARS = 80


@handler
async def route(request: Route, hive: ScopedHive, engine: SearchEngine, presence: PresenceTracker) -> Routing:
    if not request.text.strip():
        raise HivenodeError("invalid", "the task's text is empty; say what is to be done")
    await engine.index.caught_up()
    at_ms, (sessions, _) = now_ms(), presence.roster()
    with hive.reading() as reader:
        evidence = evidence_by_agent(reader, engine, request.text, request, at_ms)
        present: dict[str, PresentSession] = {}
        for each in PresencePresenter(reader, sessions, reader.projects(request)).sessions:
            present.setdefault(each.activity.agent, each)
        ranked = [
            _candidate(reader, name, evidence.get(name, []), present.get(name), at_ms)
            for name in {*evidence, *present}
        ]
    ranked.sort(key=lambda candidate: (-candidate.score, candidate.agent))
    return Routing(ranked[: bounded(request.limit)])


def _candidate(
    reader: ScopedReader, agent: str, evidence: list[Evidence], present: PresentSession | None, at_ms: int
) -> Candidate:
    score = strength(piece.score for piece in evidence)
    reasons = [
        f"{view.kind} {view.id.hex()[:SHORT_ID]}, {max(at_ms - voice.time_ms, 0) // DAY_MS} days old: "
        + quoted(view.text[:_CITED_CHARS])
        for *_, view, voice in evidence[:_CITED]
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
