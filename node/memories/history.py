"""How one memory, or the answer to one search, has changed over time."""

from functools import partial

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Verdict
from hivenode.crdt.kinds import decode_act, decode_device_body
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.memories.bodies import Retract
from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import from_iso, now_ms, to_iso
from hivenode.node.handlers import handler, read_handler
from hivenode.node.memories.finding import find_memories
from hivenode.node.memories.presenter import DIGITS, MemoryPresenter
from hivenode.node.relations.corrections import predecessors, successors
from hivenode.node.schema.fields import bounded, omitted_after
from hivenode.node.schema.history import Diff, Difference, History, RankChange, Step, Timeline
from hivenode.node.schema.memories import Memory, Search
from hivenode.node.search.engine import SearchEngine

_LINKS_LISTED = 20


@read_handler
def history(reader: ScopedReader, request: History) -> Timeline:
    view, presenter = reader.find(request.id), MemoryPresenter(reader, now_ms())
    if view.kind == "proposal":
        raise HivenodeError("invalid", "that is a proposal; `hivenode proposal show` has its history")
    if view.kind == "note":
        raise HivenodeError("invalid", "that is a note; use `hivenode note history NAME`")
    steps, total = reader.entries_of(view.id).timeline(partial(_places, request))
    return Timeline(
        memory=presenter.memory(view),
        events=[_step(reader, entry, then) for entry, then in steps],
        omitted=omitted_after(total, request.offset, len(steps)),
        earlier=presenter.memories(predecessors(view, reader.get, _LINKS_LISTED)),
        later=presenter.memories(successors(view, reader.get)[:_LINKS_LISTED]),
    )


def _places(request: History, total: int) -> list[int]:
    """The places, among all of a memory's events, of those that the request asks for."""
    end, limit = max(total - request.offset, 0), bounded(request.limit)
    if request.spread and 1 < limit < end:
        return [round(step * (end - 1) / (limit - 1)) for step in range(limit)]
    return list(range(max(end - limit, 0), end))


def _step(reader: ScopedReader, entry: Entry, then: MemoryView | None) -> Step:
    """Describe one entry of a timeline. `then` is the memory as that entry left it."""
    said = None if entry.is_act else decode_device_body(entry.body)
    body = said or decode_act(entry.body)
    assert body is not None
    replacement = body.replacement if isinstance(body, (Retract, Verdict)) else None
    confidence = decayed(then, entry.time_ms).confidence if then else None
    return Step(
        time=to_iso(entry.time_ms),
        action=str(body.__struct_config__.tag),
        device_name=reader.authority.devices[entry.author].name if said else None,
        agent=said.agent if said else None,
        channel=said.channel if said else None,
        why=said.why if said else None,
        replacement=replacement.hex() if replacement and reader.get(replacement) else None,
        state=then.state_at(entry.time_ms) if then else None,
        confidence=None if confidence is None else round(confidence, DIGITS),
        entry=entry.id.hex(),
    )


@handler
async def diff(request: Diff, hive: ScopedHive, engine: SearchEngine) -> Difference:
    end = request.to or to_iso(now_ms())
    if from_iso(request.start) > from_iso(end):
        raise HivenodeError("invalid", "`from` is later than `to`; swap them")
    shared = ("query", "limit", "kind", "tags", "project", "all_projects", "is_global")
    fields = {field: getattr(request, field) for field in shared}
    before, after = [
        {
            memory.id: memory
            for memory in (await find_memories(Search(as_of=time, **fields), hive, engine)).results
        }
        for time in (request.start, end)
    ]
    old_ranks, new_ranks = ({key: rank for rank, key in enumerate(top, 1)} for top in (before, after))

    def compare(reader: ScopedReader) -> Difference:
        def at(key: str, time: str) -> Memory | None:
            view = reader.get(bytes.fromhex(key))
            then = reader.as_of(view, from_iso(time)) if view else None
            return MemoryPresenter(reader, from_iso(time), is_of_the_past=True).memory(then) if then else None

        difference = Difference([], [], [])
        for key in {**after, **before}:
            was, now = before.get(key) or at(key, request.start), at(key, end)
            if now is None:
                continue
            shift = RankChange(
                **msgspec.structs.asdict(now),
                rank=new_ranks.get(key),
                previous_rank=old_ranks.get(key),
                previous_state=was.state if was else None,
                previous_confidence=was.confidence if was else None,
            )
            if shift.rank is None or shift.previous_rank is None:
                (difference.removed if shift.rank is None else difference.added).append(shift)
            elif (shift.rank, shift.state) != (shift.previous_rank, shift.previous_state):
                difference.changed.append(shift)
        return difference

    return await hive.read_in_thread(compare)
