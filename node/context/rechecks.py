"""Tells an agent that has just edited some code which memories are about that code."""

from hivenode.crdt.anchors.view import AnchorLookup
from hivenode.crdt.views.view import LIVE_STATES
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import OUT_OF_DATE, AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.context.about_files import anchored_in, paths_of
from hivenode.node.context.block import age_and_source, block, item_line
from hivenode.node.context.session_history import SessionHistory
from hivenode.node.context.sources import ContextSource
from hivenode.node.memories.presenter import MemoryPresenter, excerpt
from hivenode.node.schema.context import Injected
from hivenode.node.schema.fields import ReadFields
from hivenode.node.schema.hooks import Hook

_ASK = (
    "hivenode: these memories are about code that has changed in the files that you edited. When you have "
    "finished, `support` each that still holds, and `correct` the others."
)
_LISTED = 5
# How long the checks after one edit may take.
_SECONDS = 0.5


async def memories_to_recheck(
    request: Hook, source: ContextSource, checkouts: Checkouts, history: SessionHistory
) -> Injected | None:
    """What to say after an edit. A session is told of each memory once, until that memory is fresh again."""
    hive = source.hive
    with hive.reading() as reader:
        if not (request.edited and reader.has_any(AnchorLookup.PATH)):
            return None
    paths = await paths_of(CallersCheckout(checkouts, hive, request.worktree), request.edited)
    with hive.reading() as reader:
        views = anchored_in(reader, reader.projects(ReadFields(project=request.project)), paths)
    # Support has no dates, so it would bring back a memory that has expired, or start one that is to come.
    current = (view for view in views if view.state_at(now_ms()) in LIVE_STATES)
    views = [view for view in current if not source.has_moved(view.id.hex())]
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
        lines = {}
        for view in reader.each(view.id for view in changed[:_LISTED]):
            memory = presenter.memory(view)
            memory.text, memory.why, memory.related = excerpt(memory.text), None, []
            lines[memory.id] = item_line(memory, *age_and_source(reader, view, hive.device, presenter.at_ms))
    if not lines:
        return None
    history.rechecks.update(view.id for view in changed[:_LISTED])
    omitted = len(changed) - len(lines)
    text = f"{_ASK}\n{block(list(lines.values()), omitted)}"
    return Injected(text, list(lines), omitted, 0, ["changed code"] * len(lines))
