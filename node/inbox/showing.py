"""An item of the inbox as a reply, with enough about each memory for a person to judge it."""

from hivenode.crdt.memories.bodies import Claim, Retract, Support
from hivenode.crdt.tasks.view import task_detail
from hivenode.crdt.views.view import MemoryView, Voice
from hivenode.node.access.reader import ScopedReader
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.inbox.entries import Entry
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.review.teaching import teaching_of
from hivenode.node.schema.inbox import InboxItem, InboxMemory, Speaker

_SPEAKERS_A_SIDE = 3


def item_of(reader: ScopedReader, device: bytes, entry: Entry, anchors: AnchorStatuses | None) -> InboxItem:
    presenter, views = MemoryPresenter(reader, now_ms(), anchors=anchors), reader.each(entry.memories)
    seat = reader.authority.seat(device).device if views else device
    return InboxItem(
        id=entry.id,
        group=entry.group,
        reason=entry.reason,
        hive=reader.scope.hive,
        since=to_iso(entry.since_ms),
        memories=[_memory(presenter, seat, view) for view in views],
        conversation=teaching_of(reader, views[0]) if entry.group == "held" else None,
        device=entry.device,
        person=task_detail(views[0]).person if views and views[0].kind == "task" else None,
        worktree=entry.worktree,
    )


def _memory(presenter: MemoryPresenter, seat: bytes, view: MemoryView) -> InboxMemory:
    voices = sorted(view.belief.voices, key=lambda voice: voice.time_ms)
    backers = [voice for voice in voices if voice.stance == "for"]
    objectors = [voice for voice in voices if voice.stance == "against"]
    shown = [*backers[:_SPEAKERS_A_SIDE], *objectors[:_SPEAKERS_A_SIDE]]
    return presenter.present(
        view,
        InboxMemory,
        speakers=[_speaker(presenter.reader, seat, view, voice) for voice in shown],
        speakers_omitted=len(backers) + len(objectors) - len(shown),
        backed_elsewhere=any(voice.stands and voice.device != seat for voice in backers),
    )


def _speaker(reader: ScopedReader, seat: bytes, view: MemoryView, voice: Voice) -> Speaker:
    body = reader.entries_of(view.id).body(voice.entry)
    said = body if isinstance(body, Claim | Support | Retract) else None
    return Speaker(
        agent=voice.agent,
        device_name=reader.authority.devices[voice.device].name,
        this_device=voice.device == seat,
        stance=voice.stance,
        channel=voice.channel,
        time=to_iso(voice.time_ms),
        session=said.session if said else None,
        why=said.why if said else None,
    )
