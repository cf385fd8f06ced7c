"""Answers `inbox`: joins the entries of every hive that the caller reaches, and shows one page of them."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.handlers import admin_handler
from hivenode.node.hives.reach import Reach, Target
from hivenode.node.hives.registry import Hives
from hivenode.node.hives.summaries import summary_of
from hivenode.node.home.layout import FIRST
from hivenode.node.inbox import finding
from hivenode.node.inbox.entries import Entry
from hivenode.node.inbox.showing import item_of
from hivenode.node.inbox.surveys import SMALL_HIVE_CHANGES, Surveys
from hivenode.node.peers import join_requests
from hivenode.node.peers.replies import waiting
from hivenode.node.review.teaching import add_messages
from hivenode.node.schema.fields import omitted_after, page_of
from hivenode.node.schema.hives import HiveSummary
from hivenode.node.schema.inbox import GROUPS, Inbox, InboxItem, InboxPage
from hivenode.node.sources.scoped import ScopedSources

# How many hexadecimal digits of a hive's id and a device's name a request to join.
_HIVE_DIGITS, _DEVICE_DIGITS = 12, 16
# A page from which settled items have been dropped is filled up again this many times at most.
_MOST_REFILLS = 10


class _HiveInbox:
    """One hive's part of the inbox, for one request."""

    def __init__(self, target: Target, hives: Hives, reach: Reach, surveys: Surveys) -> None:
        self._target, self._hives, self._reach = target, hives, reach
        self._hive = target.hive.scoped(target.scope)
        self._known, self._surveys = surveys.known_checkouts, surveys.of(target.hive)
        self.checks_code = bool(self._known.tops) and not target.scope.is_remote
        self.is_complete = False

    async def entries(self) -> list[Entry]:
        hive, own = self._hive, self._surveys
        searches = {
            own.disagreements: partial(finding.disagreements, hive, own.watchlist),
            own.drafts: partial(finding.mined_drafts, hive),
        }
        if self.checks_code:
            searches[own.code] = partial(finding.changed_code, hive, own.watchlist, self._known)
        with hive.reading() as reader:
            is_small = reader.last_change() <= SMALL_HIVE_CHANGES
        queued = await hive.read_in_thread(finding.queued)
        await asyncio.gather(*(survey.refresh(job, is_small=is_small) for survey, job in searches.items()))
        self.is_complete = all(survey.has_result for survey in searches)
        found = [*queued, *(entry for survey in searches for entry in survey.entries.values())]
        return [*self._requests_to_join(), *(entry for entry in found if not self._has_moved(entry))]

    def _has_moved(self, entry: Entry) -> bool:
        return self._reach.has_moved(self._target, entry.memories[0].hex(), entry.project)

    def _requests_to_join(self) -> list[Entry]:
        """A hive's name differs between devices, so these are named by its id."""
        hive = self._target.hive
        with hive.store.read() as replica:
            pending = join_requests.pending(hive.card_store, replica, hive.author.key)
            joiners = waiting(hive.card_store, hive.author.key, replica) if pending else []
        # A request expires a fixed time after it was made.
        asked_ms = {
            each.request.device.hex(): max(each.request.expires_ms - limits.INVITE_SECONDS * 1000, 0)
            for each in pending
        }
        prefix = hive.id.hex()[:_HIVE_DIGITS]
        return [
            Entry(
                f"{prefix}:{each.device[:_DEVICE_DIGITS]}",
                "joins",
                "join",
                asked_ms[each.device],
                device=each,
            )
            for each in joiners
        ]

    async def show(self, entries: Sequence[Entry]) -> list[InboxItem]:
        """The items of those entries that still wait. The surveys forget the others."""
        worktrees = {entry.worktree for entry in entries if entry.worktree}
        statuses = {worktree: await self._check_code(worktree, entries) for worktree in worktrees}

        def read(reader: ScopedReader) -> list[InboxItem]:
            return [
                item_of(reader, self._hive.device, entry, anchors)
                for entry in entries
                if finding.still_waits(reader, entry, anchors := statuses.get(entry.worktree or ""))
            ]

        items = await self._hive.read_in_thread(read)
        shown = {(item.group, item.id) for item in items}
        for survey in self._surveys.all():
            survey.forget([entry for entry in entries if (entry.group, entry.id) not in shown])
        for item in items:
            item.goes_to = self._other_hive_of(item.memories[0].project) if item.memories else None
        return items

    def _other_hive_of(self, project: str | None) -> HiveSummary | None:
        """The project's hive, if it has changed hives. What is local stays so."""
        hive, own = self._target.hive, self._reach.hive_of(project)
        has_changed = project and own != hive.id and hive is not self._hives.local
        return summary_of(self._hives, own) if has_changed else None

    async def _check_code(self, worktree: str, entries: Sequence[Entry]) -> AnchorStatuses:
        own = [entry for entry in entries if entry.worktree == worktree]
        with self._hive.reading() as reader:
            views = [finding.vouched_wording(reader, v) for entry in own for v in reader.each(entry.memories)]
        anchors = AnchorStatuses(self._known.checkouts, self._hive, worktree, own[0].project)
        await anchors.check(views)
        return anchors


_Listed = tuple[Entry, _HiveInbox]


@admin_handler
async def inbox(
    request: Inbox, caller: ScopedHive, hives: Hives, surveys: Surveys, sources: ScopedSources
) -> InboxPage:
    reach = Reach(hives, replace(caller.scope, hive=FIRST))
    surveys.keep_only(list(hives.all()))
    parts = [_HiveInbox(target, hives, reach, surveys) for target in reach.everywhere()]
    found = await asyncio.gather(*(part.entries() for part in parts))
    listed = [(entry, part) for part, entries in zip(parts, found, strict=True) for entry in entries]
    listed.sort(key=lambda each: (GROUPS.index(each[0].group), each[0].since_ms, each[0].id))
    items = _within_budget(await _page(listed, request))
    await add_messages([(item.conversation, item.since) for item in items if item.conversation], sources)
    counts = Counter(entry.group for entry, _ in listed)
    return InboxPage(
        items=items,
        omitted=omitted_after(
            counts[request.group] if request.group else len(listed), request.offset, len(items)
        ),
        counts={group: counts[group] for group in GROUPS},
        is_complete=all(part.is_complete for part in parts),
        checks_code=any(part.checks_code for part in parts),
        settled=sorted(set(request.watched) - {entry.id for entry, _ in listed}),
    )


async def _page(listed: list[_Listed], request: Inbox) -> list[InboxItem]:
    """Show the page that was asked for. What proves to be settled is taken out of `listed`."""
    for _ in range(_MOST_REFILLS):
        chosen = [each for each in listed if request.group in (None, each[0].group)]
        page = page_of(chosen, request.offset, request.limit)
        shown = {
            (item.group, item.id): item
            for part in {part for _, part in page}
            for item in await part.show([entry for entry, own in page if own is part])
        }
        settled = [each for each in page if (each[0].group, each[0].id) not in shown]
        for each in settled:
            listed.remove(each)
        if not settled:
            break
    return [item for entry, _ in page if (item := shown.get((entry.group, entry.id)))]


def _within_budget(items: list[InboxItem]) -> list[InboxItem]:
    """As many items as fit in one reply, and always the first."""
    room = limits.RESULT_CHARS
    for at, item in enumerate(items):
        room -= sum(len(memory.text) + len(memory.why or "") for memory in item.memories)
        if room < 0 and at:
            return items[:at]
    return items
