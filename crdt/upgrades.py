"""Bringing the views that an earlier release stored into today's form."""

from hivenode.crdt.handoffs.view import HandoffLookup
from hivenode.crdt.memories.lookups import MemoryLookup, slot_name
from hivenode.crdt.tasks.view import TaskLookup
from hivenode.crdt.views.stored import StoredViews


def upgrade_views(views: StoredViews) -> None:
    """Keep older views usable until they are folded again, which the caller must arrange."""
    if views.totals().version < 6:
        # Before version 6, a slot was listed under its key alone, without its project.
        views.rename_lookup_keys(MemoryLookup.SLOT, slot_name)
        views.fill_lookup(MemoryLookup.POSITION)
        views.fill_lookup(MemoryLookup.TURNED_DOWN)
        # Tasks have gained keys, which a fold would take to be listed already.
        for status in ("open", "closed"):
            views.list_again(list(views.look_up(TaskLookup.STATUS, status)))
        # A handoff whose project had changed was left listed with the earlier one.
        handoffs = [views.get(each.memory) for each in views.listings(HandoffLookup.DAY)]
        views.list_again(filter(None, handoffs))
    views.set_current_version()
