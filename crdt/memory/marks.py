"""What a memory can be looked up by, without a scan of the views."""

from enum import IntEnum

from hivenode.crdt.memory.choice import read_choice
from hivenode.crdt.memory.confidence import DAY_MS
from hivenode.crdt.memory.details import NoteDetail, ProposalDetail, TaskDetail
from hivenode.crdt.memory.text import folded
from hivenode.crdt.memory.view import MemoryView
from hivenode.crdt.notes.links import links_in


class Mark(IntEnum):
    IDEA = 1
    FORGOTTEN = 2
    REVIEW = 3
    PINNED = 4
    PROPOSAL = 14
    # These go with a name.
    KEY = 5
    ENTITY = 6
    CHOICE = 7
    INFORMED_BY = 8
    INSTEAD = 9
    NOTE = 10
    LINK = 11
    TASK = 12  # open, closed or contended
    HANDOFF = 13  # By the number of its day.
    IDEMPOTENCY = 15


def choice_name(chosen: str, dropped: str) -> str:
    return f"{chosen}\n{dropped}"


def slot_name(key: str, project: str | None) -> str:
    """Each project has its own slots, so finding one never reads another project's."""
    return f"{folded(key)}\n{project or ''}"


def marks_of(view: MemoryView) -> set[tuple[Mark, str]]:
    is_plain = view.kind == "fact" and view.is_live and not (view.entities or view.key or view.instead)
    if is_plain and not (view.pinned or view.disputed_by):
        return set()
    flags = (
        (Mark.IDEA, view.kind == "idea"),
        (Mark.FORGOTTEN, view.state == "forgotten"),
        (Mark.REVIEW, view.state == "held" or view.disputed_by),
        (Mark.PINNED, view.pinned),
    )
    marks = {(mark, "") for mark, applies in flags if applies}
    if view.state not in ("held", "refuted"):
        marks |= {(Mark.INFORMED_BY, memory.hex()) for voice in view.informed for memory in voice.memories}
    if isinstance(view.detail, NoteDetail):
        marks |= {(Mark.NOTE, folded(view.detail.name)), *((Mark.LINK, name) for name in links_in(view.text))}
    elif isinstance(view.detail, ProposalDetail):
        marks |= {(Mark.PROPOSAL, ""), *((Mark.IDEMPOTENCY, event.key.hex()) for event in view.detail.events)}
    elif view.kind == "handoff":
        marks.add((Mark.HANDOFF, str(view.created_ms // DAY_MS)))
    elif view.kind == "task" and (view.is_live or view.state == "closed"):
        marks.add((Mark.TASK, "open" if view.is_live else "closed"))
        if isinstance(view.detail, TaskDetail) and (view.detail.leases[1:] or view.detail.overridden):
            marks.add((Mark.TASK, "contended"))
    if view.is_live:
        marks |= {(Mark.ENTITY, folded(entity)) for entity in view.entities}
        if view.key:
            marks.add((Mark.KEY, slot_name(view.key, view.project)))
        if view.instead:
            marks.add((Mark.INSTEAD, view.instead.hex()))
        if view.kind == "decision" and (choice := read_choice(view.text)):
            marks.add((Mark.CHOICE, choice_name(choice.chosen, choice.dropped)))
    return marks
