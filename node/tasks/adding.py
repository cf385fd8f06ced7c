"""Writes a new task, with what it is part of and who it is for."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.tasks.bodies import Reopen, Terms, Wanted
from hivenode.crdt.tasks.view import task_detail
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.memories.claims import write_claim
from hivenode.node.schema.memories import NewMemoryFields
from hivenode.node.schema.tasks import NewTaskFields
from hivenode.node.tasks.replies import parent_of


def find_task(reader: ScopedReader, prefix: str) -> MemoryView:
    view = reader.find(prefix)
    if view.kind != "task":
        raise HivenodeError("invalid", f"that is a {view.kind}; `hivenode task list` shows the tasks")
    return view


def add_task(writer: GuardedWriter, request: NewTaskFields) -> MemoryView:
    """Add the task, or reopen it. A subtask that names no project is in its parent's."""
    reader = writer.reader
    parent = find_task(reader, request.parent) if request.parent else None
    project = request.project or (parent.project if parent and not request.is_global else None)
    stated = NewMemoryFields(
        text=request.text, tags=request.tags, project=project, is_global=request.is_global
    )
    view = write_claim(writer, stated, "task")
    if view.state == "closed":
        writer.append(view.subject, Reopen(memory=view.id, **writer.common_fields))
    return reader.require(view.id)


def set_terms(
    writer: GuardedWriter,
    view: MemoryView,
    request: NewTaskFields,
    wanted: Wanted | None,
    *,
    anew: bool = False,
) -> MemoryView:
    """Record a request's parent and person, and `wanted` if it is a dispatch. What it leaves out stays.

    New terms start a dispatch's round of offers again, so they are signed only if they differ or with `anew`.
    """
    reader, detail = writer.reader, task_detail(view)
    parent = find_task(reader, request.parent) if request.parent else None
    if parent:
        _require_tree(reader, view, parent)
    person = writer.clean(request.person) or (None if wanted else detail.person)
    was_wanted = detail.dispatch.wanted if detail.dispatch else None
    terms = Terms(
        memory=view.id,
        parent=parent.id if parent else detail.parent,
        person=person,
        wanted=None if person else wanted or was_wanted,
        **writer.common_fields,
    )
    if anew or (terms.parent, terms.person, terms.wanted) != (detail.parent, detail.person, was_wanted):
        writer.append(view.subject, terms)
    return reader.require(view.id)


def _require_tree(reader: ScopedReader, view: MemoryView, parent: MemoryView) -> None:
    above: MemoryView | None = parent
    for _ in range(limits.TASK_DEPTH):
        if above is None:
            return
        if above.id == view.id:
            raise HivenodeError("invalid", "a task cannot be a part of itself; choose another parent")
        above = parent_of(reader, above)
    raise HivenodeError(
        "too_large", f"subtasks nest {limits.TASK_DEPTH} deep at most; choose a higher parent"
    )
