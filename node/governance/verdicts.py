"""Which acts the owner must sign in order to approve or reject something."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.entry import GOVERNANCE_LOG
from hivenode.crdt.views.authoring import saw
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.handlers import admin_handler
from hivenode.node.relations.corrections import successors
from hivenode.node.review.queue import WaitingItem, opposed_by, waiting_items
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.governance import PrepareVerdicts, Target, Verdicts
from hivenode.node.store.commits import Store


@admin_handler
async def prepare_verdicts(request: PrepareVerdicts, store: Store) -> Verdicts:
    def read(replica: Replica) -> Verdicts:
        reader = ScopedReader(replica)
        queue = waiting_items(reader)
        if request.ids is None:
            items = list(queue.values())
        else:
            views = {view.id: view for view in map(reader.find, request.ids)}.values()
            wanted = (v for v in views if not request.only_waiting or v.id in queue or _is_objected_to(v))
            items = [queue.get(view.id) or _outside_queue(reader, view, request.approve) for view in wanted]
        targets = [target for item in items for target in _targets(replica, reader, item, request.approve)]
        return Verdicts([item.view.id.hex() for item in items], targets)

    return await store.read_in_thread(read)


def _is_objected_to(view: MemoryView) -> bool:
    return view.state == "contested" and not view.disputed_by


def _outside_queue(reader: ScopedReader, view: MemoryView, approve: bool) -> WaitingItem:
    """A review item for a memory that is not in the queue, so that the owner can overrule its voices."""
    if corrections := reader.each(view.disputed_by):
        raise HivenodeError(
            "invalid",
            f"that memory is disputed by {corrections[0].id.hex()[:SHORT_ID]}; give the verdict on that one",
        )
    if not (view.state in ("contested", "refuted") if approve else view.is_live):
        raise HivenodeError(
            "not_found", f"that memory is {view.state}, and needs no such verdict; see `hivenode review`"
        )
    return WaitingItem(view, [])


def _targets(replica: Replica, reader: ScopedReader, item: WaitingItem, approve: bool) -> list[Target]:
    """The verdicts that settle one review item: on the memory itself, and on the corrections it makes."""
    new = item.view
    corrected = opposed_by(reader, item) if approve else item.disputed
    # Rejecting a correction ends its dispute. The correcting memory is rejected too, unless a device that
    # took no part in the dispute also supports it.
    objectors = {v.device for old in item.disputed for v in old.belief.voices if v.stance == "against"}
    stands_alone = all(voice.device in objectors for voice in new.belief.voices if voice.stands)
    judges_itself = new.state == "held" or not item.disputed or (not approve and stands_alone)
    verdicts: list[tuple[MemoryView, bytes | None, bool]] = [(new, None, approve)] if judges_itself else []
    verdicts += [(old, new.id, approve) for old in corrected]
    # Approving a value that has come back also ends the correction that once replaced it.
    verdicts += [
        (new, later, False) for later in new.replaced_by if approve and _leads_to(reader, later, corrected)
    ]
    return [
        Target(
            subject=view.subject,
            saw=list(saw(replica, view.subject, GOVERNANCE_LOG)),
            memory=view.id,
            replacement=replacement,
            approves=approves,
        )
        for view, replacement, approves in verdicts
    ]


def _leads_to(reader: ScopedReader, memory: bytes, ends: list[MemoryView]) -> bool:
    view = reader.get(memory)
    chain = [view, *successors(view, reader.get)] if view else []
    return any(end in chain for end in ends)
