"""Binds a proposal's event to a task that its writer holds.

The `task` of a request can also be free text, such as a ticket's number. So text that names no task of the
caller's is never refused: it is stored as it is, with a remark if it looks as if a task was meant.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.proposals.bodies import ProposalEvent
from hivenode.crdt.proposals.events import event_of
from hivenode.crdt.proposals.view import ProposalLookup, ProposalView
from hivenode.crdt.tasks.holders import holders, is_by
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import now_ms
from hivenode.node.schema.fields import SHORT_ID, Caller
from hivenode.node.schema.proposals import HELD_TASK
from hivenode.node.tasks.replies import CallerName, caller_name, held_by, tasks_in

# A shorter text, such as the ticket number 42, would too often be the start of a task's id by chance.
_SHORTEST_PREFIX = 4
_LISTED_TASKS = 5


class TaskReference(NamedTuple):
    """The `task` and `task_id` of an event."""

    text: str | None
    id: bytes | None = None


def held_tasks(reader: ScopedReader, own: CallerName, projects: Projects, at_ms: int) -> list[MemoryView]:
    """The tasks that a caller holds, oldest first."""
    return [task for task in tasks_in(reader, projects, "open") if _holds(own, task, at_ms)]


def _holds(own: CallerName, task: MemoryView, at_ms: int) -> bool:
    holder, _ = holders(task, at_ms)
    return bool(task.is_live and holder and is_by(holder.by, *own))


def as_id_prefix(text: str) -> str | None:
    """The text in lower case, if it is long enough to name a task and could be the start of an id."""
    prefix = text.strip().lower()
    return prefix if re.fullmatch(f"[0-9a-f]{{{_SHORTEST_PREFIX},32}}", prefix) else None


def as_first_written(reader: ScopedReader, key: bytes, text: str) -> TaskReference | None:
    """What `text` stood for when an idempotency key was first used, if it could have been given then.

    A retry must make the same event, even though the task has since been finished, lost or claimed.
    """
    earlier = _event_with_key(reader, key)
    if earlier is None:
        return None
    prefix = as_id_prefix(text)
    names_it = earlier.task_id and (
        text == HELD_TASK or (prefix and earlier.task_id.hex().startswith(prefix))
    )
    return TaskReference(earlier.task, earlier.task_id) if names_it or text == earlier.task else None


def _event_with_key(reader: ScopedReader, key: bytes) -> ProposalEvent | None:
    for view in reader.look_up(ProposalLookup.IDEMPOTENCY_KEY, key.hex()):
        for event in ProposalView.of(view).detail.events:
            if event.key == key:
                # A lifecycle event's task is in its reason.
                return event_of(reader.entries_of(view.id), event.reason or event.entry)
    return None


def resolve_task(writer: GuardedWriter, caller: Caller, text: str, project: str | None) -> TaskReference:
    """What `text` stands for now. `project` is the proposal's."""
    reader, at_ms = writer.reader, now_ms()
    own = caller_name(reader, writer.device, caller)
    if text == HELD_TASK:
        task = _only_held_task(reader, own, project, at_ms)
        return TaskReference(task.id.hex(), task.id)
    if not re.fullmatch("[0-9a-f]{1,32}", prefix := text.lower()):
        return TaskReference(text)
    named = [view for view in reader.starting_with(prefix) if view.kind == "task"]
    held = [task for task in named if _holds(own, task, at_ms)]
    if not as_id_prefix(text):
        why = f"an id needs at least {_SHORTEST_PREFIX} characters" if held else None
    elif len(named) > 1:
        why = f"several tasks' ids start so ({_listed(named)}), so give more of the id"
    elif held:
        return TaskReference(held[0].id.hex(), held[0].id)
    else:
        why = _why_not_held(reader, named[0], at_ms) if named else None
        if not named and len(prefix) in (SHORT_ID, 32):
            why = "no task in the proposal's hive has that id"
    if why:
        writer.remark(f"{text} is kept as text, and binds this to no task: {why}.")
    return TaskReference(text)


def _only_held_task(reader: ScopedReader, own: CallerName, project: str | None, at_ms: int) -> MemoryView:
    """The one task that the caller holds in the project or, if it holds none there, anywhere."""
    held = held_tasks(reader, own, reader.readable, at_ms)
    names = reader.with_global([project]) - {None} if project else frozenset([None])
    held = [task for task in held if is_among(task.project, names)] or held
    if not held:
        raise HivenodeError(
            "not_found",
            "you hold no task in the proposal's hive; claim one with `hivenode task claim`, under the same "
            "agent and session, or leave out the task",
        )
    if held[1:]:
        raise HivenodeError("invalid", f"you hold several tasks ({_listed(held)}); give the id of one")
    return held[0]


def _why_not_held(reader: ScopedReader, task: MemoryView, at_ms: int) -> str:
    if not task.is_live:
        return "that task is no longer open"
    if holder := holders(task, at_ms)[0]:
        return held_by(reader, holder)
    return f"you do not hold that task, so first run `hivenode task claim {task.id.hex()[:SHORT_ID]}`"


def _listed(tasks: Iterable[MemoryView]) -> str:
    ids = [task.id.hex()[:SHORT_ID] for task in tasks]
    return ", ".join(ids[:_LISTED_TASKS]) + (", and more" if ids[_LISTED_TASKS:] else "")
