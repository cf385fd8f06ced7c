"""Finds each sort of item in one hive, and says whether one that was found earlier still waits."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from hivenode.crdt.memories.bodies import CLAIM_KINDS
from hivenode.crdt.memories.lookups import MemoryLookup
from hivenode.crdt.proposals.view import ProposalLookup, ProposalView
from hivenode.crdt.tasks.view import task_detail
from hivenode.crdt.views.view import LIVE_STATES, MemoryView
from hivenode.node.access.holds import MINED
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.known import KnownCheckouts
from hivenode.node.anchors.statuses import OUT_OF_DATE, AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.inbox.entries import Entry, entry_about
from hivenode.node.inbox.watchlist import Watchlist
from hivenode.node.proposals.presenter import ProposalPresenter
from hivenode.node.relations.anchored import anchored_wording, one_of_each_group
from hivenode.node.relations.corrections import rivals
from hivenode.node.relations.links import links_of, newest_first, restatements
from hivenode.node.review.conflicts import Conflicts, Problem
from hivenode.node.review.queue import CORRECTION, opposed_by, waiting_items
from hivenode.node.schema.events import MINED_REVISION
from hivenode.node.schema.inbox import Group
from hivenode.node.tasks.replies import tasks_in

# One snapshot is used for this many memories, so that it is soon closed.
_SLICE = 200
_MOST_SIDES = 10
_ANCHOR_SECONDS = 30
_GROUP_OF_REASON: dict[str, Group] = {CORRECTION: "disputes", MINED: "patterns"}


def queued(reader: ScopedReader) -> list[Entry]:
    """What `review` lists, and the tasks that are for a person. Lookups give these, so they are quick."""
    reviews = [
        entry_about(
            _GROUP_OF_REASON.get(item.reason, "held"),
            item.reason,
            [item.view, *opposed_by(reader, item)[:_MOST_SIDES]],
        )
        for item in waiting_items(reader).values()
    ]
    tasks = (view for view in tasks_in(reader, reader.readable, "open") if task_detail(view).person)
    return [*reviews, *(entry_about("tasks", "for_person", [view]) for view in tasks)]


def _is_current(view: MemoryView) -> bool:
    return view.kind in CLAIM_KINDS and view.state_at(now_ms()) in LIVE_STATES


def _is_contested(view: MemoryView) -> bool:
    """A memory that a correction disputes is settled through that correction, which `queued` lists."""
    return view.state == "contested" and not view.disputed_by and _is_current(view)


def _is_undoubted(view: MemoryView) -> bool:
    """A contested memory has been objected to already, and only the owner can do more about it."""
    return _is_current(view) and view.state != "contested" and not view.replaced_by


async def _in_slices(
    hive: ScopedHive, ids: list[bytes], find: Callable[[ScopedReader, list[bytes]], Iterable[Entry]]
) -> list[Entry]:
    def read(start: int, reader: ScopedReader) -> list[Entry]:
        return list(find(reader, ids[start : start + _SLICE]))

    return [
        entry
        for start in range(0, len(ids), _SLICE)
        for entry in await hive.read_in_thread(partial(read, start))
    ]


async def disagreements(hive: ScopedHive, watchlist: Watchlist) -> list[Entry]:
    """Conflicts, and memories that someone has objected to."""
    conflicts = Conflicts(now_ms(), _is_current)

    def as_entries(reader: ScopedReader, problems: Iterable[Problem]) -> Iterator[Entry]:
        for problem, ids in problems:
            yield entry_about("conflicts", problem, newest_first(reader.each(ids))[:_MOST_SIDES])

    def rivalries(reader: ScopedReader, ids: list[bytes]) -> Iterator[Entry]:
        return as_entries(reader, conflicts.rivalries(reader, ids))

    def rival_corrections(reader: ScopedReader, ids: list[bytes]) -> Iterator[Entry]:
        return rivalries(reader, [new for old in reader.each(ids) for new in old.replaced_by])

    def pairs(reader: ScopedReader, ids: list[bytes]) -> Iterator[Entry]:
        return as_entries(reader, conflicts.opposed_pairs(reader, ids))

    def contested(reader: ScopedReader, ids: list[bytes]) -> list[Entry]:
        return [
            entry_about("disputes", "contested", [view]) for view in reader.each(ids) if _is_contested(view)
        ]

    return [
        *await _in_slices(hive, await watchlist.current("contested"), contested),
        *await _in_slices(hive, await watchlist.current("replaced_twice"), rival_corrections),
        *await _in_slices(hive, await hive.read_in_thread(_in_shared_slots), rivalries),
        *await _in_slices(hive, await hive.read_in_thread(ScopedReader.memories_with_links), pairs),
    ]


def _in_shared_slots(reader: ScopedReader) -> list[bytes]:
    """The memories whose key another has too, under any name of their project. It reads no view."""
    main_name = reader.project_aliases.main_name
    slots = {
        memory: (name.rpartition("\n")[0], project and main_name(project))
        for name, project, memory in reader.listings(MemoryLookup.SLOT)
    }
    counts = Counter(slots.values())
    return [memory for memory, slot in slots.items() if counts[slot] > 1]


async def mined_drafts(hive: ScopedHive) -> list[Entry]:
    """The workflows and routines that mining has proposed, and that nobody has evaluated or decided."""

    def read(reader: ScopedReader) -> list[Entry]:
        if not reader.has_any(ProposalLookup.ALL):
            return []
        ledger = ProposalPresenter(reader)
        mined = reader.each(key for key, each in ledger.candidates.items() if each.revision == MINED_REVISION)
        drafts = (view for view in mined if ledger.status(ProposalView.of(view)) == "draft")
        return [entry_about("patterns", "mined_proposal", [view]) for view in drafts]

    return await hive.read_in_thread(read)


async def changed_code(hive: ScopedHive, watchlist: Watchlist, known: KnownCheckouts) -> list[Entry]:
    """The memories whose code has changed or gone, in the checkouts that this device works in."""
    if not (known.tops and (ids := await watchlist.current("anchored"))):
        return []
    views = await hive.read_in_thread(
        lambda reader: list(filter(_is_undoubted, one_of_each_group(reader, reader.each(ids))))
    )
    places = await asyncio.to_thread(lambda: [(str(c.top), c.name) for c in known.one_of_each_repository()])
    found: dict[bytes, Entry] = {}
    for worktree, project in places:
        anchors = AnchorStatuses(known.checkouts, hive, worktree, project, _ANCHOR_SECONDS)
        await anchors.check(views)
        for view in filter(anchors.is_out_of_date, views):
            is_gone = any(anchor.status == "gone" for anchor in anchors.of(view))
            entry = entry_about("code", "code_gone" if is_gone else "code_changed", [view])
            found[view.id] = entry._replace(worktree=worktree)
    return list(found.values())


def still_waits(reader: ScopedReader, entry: Entry, anchors: AnchorStatuses | None) -> bool:
    """Whether an entry from an earlier survey holds. `anchors` has checked the entry's `vouched_wording`."""
    views = reader.each(entry.memories)
    if len(views) < len(entry.memories):
        return False
    if entry.reason == "contested":
        return _is_contested(views[0])
    if entry.reason == "mined_proposal":
        return ProposalPresenter(reader).status(ProposalView.of(views[0])) == "draft"
    if entry.reason == "conflict":
        return any(rivals(reader, view, now_ms()) for view in views)
    if entry.group == "conflicts":
        links = (link for one in views for link in links_of(reader, one, now_ms()))
        return any(link.relation == "conflicts" and link.other.id in entry.memories for link in links)
    if anchors:
        statuses = {anchor.status for anchor in anchors.of(vouched_wording(reader, views[0]))}
        return _is_undoubted(views[0]) and not statuses.isdisjoint((*OUT_OF_DATE, "unknown"))
    return True


def vouched_wording(reader: ScopedReader, view: MemoryView) -> MemoryView:
    return anchored_wording(view, restatements(reader, view))
