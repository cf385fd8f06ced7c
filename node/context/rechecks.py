"""Tells an agent that has just edited some code which memories are about that code."""

import asyncio

from hivenode.crdt.anchors.view import AnchorLookup
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import OUT_OF_DATE, AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.context.block import block, item_line
from hivenode.node.context.session_history import SessionHistory
from hivenode.node.memories.presenter import MemoryPresenter, excerpt
from hivenode.node.relations.anchored import one_of_each_group
from hivenode.node.schema.fields import ReadFields
from hivenode.node.schema.hooks import Hook

_ASK = (
    "hivenode: these memories are about code that has changed in the files that you edited. When you have "
    "finished, `support` each that still holds, and `correct` the others."
)
_LISTED = 5
# The memories that are checked after one edit, and how long that may take.
_MOST_CHECKED, _SECONDS = 200, 0.5


async def memories_to_recheck(
    request: Hook, hive: ScopedHive, checkouts: Checkouts, history: SessionHistory
) -> str | None:
    """What to say after an edit. A session is told of each memory once, until that memory is fresh again."""
    with hive.reading() as reader:
        if not (request.edited and reader.has_any(AnchorLookup.PATH)):
            return None
    paths = await asyncio.to_thread(
        _names_of, CallersCheckout(checkouts, hive, request.worktree), request.edited
    )
    with hive.reading() as reader:
        views = _anchored_in(reader, request, paths)
    statuses = AnchorStatuses(checkouts, hive, request.worktree, request.project, _SECONDS)
    await statuses.check(views)

    changed = []
    for view in views:
        found = statuses.of(view)
        if any(anchor.status in OUT_OF_DATE and anchor.path in paths for anchor in found):
            changed += [] if view.id in history.rechecks else [view]
        elif all(anchor.status == "fresh" for anchor in found):
            history.rechecks.discard(view.id)
    with hive.reading() as reader:
        presenter = MemoryPresenter(reader, now_ms(), anchors=statuses)
        listed = [presenter.memory(view) for view in reader.each(view.id for view in changed[:_LISTED])]
    if not listed:
        return None
    for memory in listed:
        memory.text, memory.why, memory.related = excerpt(memory.text), None, []
    history.rechecks.update(view.id for view in changed[:_LISTED])
    hive.note_shown(request.session, [memory.id for memory in listed])
    return f"{_ASK}\n{block(list(map(item_line, listed)), len(changed) - len(listed))}"


def _names_of(caller: CallersCheckout, edited: list[str]) -> set[str]:
    """The paths under which the edited files may be anchored, which include their names before a rename."""
    checkout = caller.open()
    if checkout is None:
        return set()
    paths = set(filter(None, map(checkout.relative, edited)))
    return paths.union(*map(checkout.former_paths, sorted(paths)))


def _anchored_in(reader: ScopedReader, request: Hook, paths: set[str]) -> list[MemoryView]:
    projects = reader.projects(ReadFields(project=request.project))
    views = {
        view.id: view
        for path in sorted(paths)
        for view in reader.look_up(AnchorLookup.PATH, path)
        if is_among(view.project, projects) and not view.replaced_by
    }
    newest = sorted(views.values(), key=lambda view: -view.created_ms)[:_MOST_CHECKED]
    return list(one_of_each_group(reader, newest))
