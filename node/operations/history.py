"""How one memory, or the answer to one search, has changed over time."""

import msgspec

from hivenode.crdt.bodies import Retract, Verdict, decode_act, decode_device_body
from hivenode.crdt.entry import Entry
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.history import timeline
from hivenode.crdt.memory.confidence import decayed
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.replica import Replica
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler, reader
from hivenode.node.clock import from_iso, now_ms, to_iso
from hivenode.node.node import Node
from hivenode.node.operations.reading import search
from hivenode.node.presenting.links import predecessors, successors
from hivenode.node.presenting.memories import DIGITS, Presenter
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.memories import Memory, Search
from hivenode.node.schema.recall import Diff, Difference, History, Shift, Step, Timeline

_LINKS_LISTED = 20


@reader
def history(lens: Lens, request: History) -> Timeline:
    view, presenter = lens.find(request.id), Presenter(lens, now_ms())
    if view.kind == "proposal":
        raise HivenodeError("invalid", "that is a proposal; `hivenode proposal show` has its history")
    if view.kind == "note":
        raise HivenodeError("invalid", "that is a note; use `hivenode note history NAME`")
    steps, omitted = timeline(lens.replica, view, bounded(request.limit))
    return Timeline(
        memory=presenter.memory(view),
        events=[_step(lens, entry, then) for entry, then in steps],
        omitted=omitted,
        earlier=presenter.memories(predecessors(view, lens.get, _LINKS_LISTED)),
        later=presenter.memories(successors(view, lens.get)[:_LINKS_LISTED]),
    )


def _step(lens: Lens, entry: Entry, then: MemoryView | None) -> Step:
    said = None if entry.is_act else decode_device_body(entry.body)
    body = said or decode_act(entry.body)
    assert body is not None
    replacement = body.replacement if isinstance(body, (Retract, Verdict)) else None
    confidence = decayed(then, entry.time_ms).confidence if then else None
    return Step(
        time=to_iso(entry.time_ms),
        action=str(body.__struct_config__.tag),
        device_name=lens.replica.authority.devices[entry.author].name if said else None,
        agent=said.agent if said else None,
        channel=said.channel if said else None,
        why=said.why if said else None,
        replacement=replacement.hex() if replacement and lens.get(replacement) else None,
        state=then.state_at(entry.time_ms) if then else None,
        confidence=None if confidence is None else round(confidence, DIGITS),
        entry=entry.id.hex(),
    )


@handler
async def diff(node: Node, request: Diff, scope: Scope) -> Difference:
    end = request.to or to_iso(now_ms())
    if from_iso(request.start) > from_iso(end):
        raise HivenodeError("invalid", "`from` is later than `to`; swap them")
    shared = ("query", "limit", "kind", "tags", "project", "all_projects", "is_global")
    fields = {field: getattr(request, field) for field in shared}
    before, after = [
        {memory.id: memory for memory in (await search(node, Search(as_of=time, **fields), scope)).results}
        for time in (request.start, end)
    ]
    old_ranks, new_ranks = ({key: rank for rank, key in enumerate(top, 1)} for top in (before, after))

    def compare(replica: Replica) -> Difference:
        lens = Lens(replica, scope)

        def at(key: str, time: str) -> Memory | None:
            view = lens.get(bytes.fromhex(key))
            then = lens.as_of(view, from_iso(time)) if view else None
            return Presenter(lens, from_iso(time)).memory(then) if then else None

        difference = Difference([], [], [])
        for key in {**after, **before}:
            was, now = before.get(key) or at(key, request.start), at(key, end)
            if now is None:
                continue
            shift = Shift(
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

    return await node.store.read_in_thread(compare)
