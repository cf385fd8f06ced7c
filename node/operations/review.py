"""The review queue, and the acts that take an item out of it.

An item is a new memory that waits: because the guard held it, or because it corrects a memory that another
voice still stands for. So an item's id is that memory's.
"""

from typing import NamedTuple

from hivenode.crdt import limits
from hivenode.crdt.authoring import saw
from hivenode.crdt.entry import GOVERNANCE_LOG
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.marks import Mark
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.replica import Replica
from hivenode.node.access.lens import Lens, is_among
from hivenode.node.api.handlers import handler, reader
from hivenode.node.clock import now_ms
from hivenode.node.node import Node
from hivenode.node.presenting.links import successors
from hivenode.node.presenting.memories import Presenter, size_of
from hivenode.node.schema.fields import SHORT_ID, bounded
from hivenode.node.schema.owner import PrepareVerdicts, Target, Verdicts
from hivenode.node.schema.upkeep import Review, ReviewItem, ReviewQueue


class _Item(NamedTuple):
    view: MemoryView
    # The memories that it corrects, and whose backers resist.
    disputed: list[MemoryView]


def _queue(lens: Lens) -> dict[bytes, _Item]:
    items: dict[bytes, _Item] = {}
    for view in lens.marked(Mark.REVIEW):
        if view.state == "held":
            items.setdefault(view.id, _Item(view, []))
        for new in lens.each(view.disputed_by):
            items.setdefault(new.id, _Item(new, [])).disputed.append(view)
    return dict(sorted(items.items(), key=lambda pair: (pair[1].view.created_ms, pair[0])))


def _opposed(lens: Lens, item: _Item) -> list[MemoryView]:
    """All that approving it would replace."""
    view = item.view
    meant = (
        lens.each([*view.replaces, *([view.reverses] if view.reverses else [])])
        if view.state == "held"
        else []
    )
    return list(
        {old.id: old for old in (*item.disputed, *meant) if old.is_live or old in item.disputed}.values()
    )


@reader
def review(lens: Lens, request: Review) -> ReviewQueue:
    projects, presenter = lens.projects(request), Presenter(lens, now_ms())
    waiting = [item for item in _queue(lens).values() if is_among(item.view.project, projects)]
    items: list[ReviewItem] = []
    room = limits.RESULT_CHARS
    for item in waiting[: bounded(request.limit)]:
        against = _opposed(lens, item)
        room -= sum(map(size_of, (item.view, *against)))
        if room < 0 and items:
            break
        items.append(
            ReviewItem(
                id=item.view.id.hex(),
                reason=(item.view.state == "held" and item.view.held) or "correction",
                memory=presenter.memory(item.view),
                against=presenter.memories(against),
            )
        )
    return ReviewQueue(items, len(waiting) - len(items))


@handler
async def prepare_verdicts(node: Node, request: PrepareVerdicts) -> Verdicts:
    def read(replica: Replica) -> Verdicts:
        lens = Lens(replica)
        queue = _queue(lens)
        if request.ids is None:
            items = list(queue.values())
        else:
            views = {view.id: view for view in map(lens.find, request.ids)}.values()
            items = [queue.get(view.id) or _outside_queue(lens, view, request.approve) for view in views]
        targets = [target for item in items for target in _targets(lens, item, request.approve)]
        return Verdicts([item.view.id.hex() for item in items], targets)

    return await node.store.read_in_thread(read)


def _outside_queue(lens: Lens, view: MemoryView, approve: bool) -> _Item:
    """The owner can also overrule the voices on a memory that does not wait."""
    if corrections := lens.each(view.disputed_by):
        raise HivenodeError(
            "invalid",
            f"that memory is disputed by {corrections[0].id.hex()[:SHORT_ID]}; give the verdict on that one",
        )
    if not (view.state in ("contested", "refuted") if approve else view.is_live):
        raise HivenodeError(
            "not_found", f"that memory is {view.state}, and needs no such verdict; see `hivenode review`"
        )
    return _Item(view, [])


def _targets(lens: Lens, item: _Item, approve: bool) -> list[Target]:
    new = item.view
    corrected = _opposed(lens, item) if approve else item.disputed
    # A rejected correction falls with its dispute, unless a device that took no part also stands for it.
    objectors = {v.device for old in item.disputed for v in old.belief.voices if v.stance == "against"}
    stands_alone = all(voice.device in objectors for voice in new.belief.voices if voice.stands)
    judges_itself = new.state == "held" or not item.disputed or (not approve and stands_alone)
    verdicts: list[tuple[MemoryView, bytes | None, bool]] = [(new, None, approve)] if judges_itself else []
    verdicts += [(old, new.id, approve) for old in corrected]
    # Approving a value that has come back also ends the correction that once replaced it.
    verdicts += [
        (new, later, False) for later in new.replaced_by if approve and _leads_to(lens, later, corrected)
    ]
    return [
        Target(
            subject=view.subject,
            saw=list(saw(lens.replica, view.subject, GOVERNANCE_LOG)),
            memory=view.id,
            replacement=replacement,
            approves=approves,
        )
        for view, replacement, approves in verdicts
    ]


def _leads_to(lens: Lens, memory: bytes, ends: list[MemoryView]) -> bool:
    view = lens.get(memory)
    chain = [view, *successors(view, lens.get)] if view else []
    return any(end in chain for end in ends)
