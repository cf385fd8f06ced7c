"""What one hive's context is made with: the request, the caller's view of it, and its index."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.lookups import RulingLookup
from hivenode.crdt.views.view import MemoryView
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.context.room import WARNING, Section, lines_section
from hivenode.node.context.selection import Eligibility, Selection
from hivenode.node.context.sources import ContextSource, ContextSources
from hivenode.node.memories.searching import SearchRun
from hivenode.node.presence.handlers import collision_line
from hivenode.node.schema.context import Context
from hivenode.node.schema.kinds import shown_kind
from hivenode.node.schema.memories import Search
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.tasks.replies import caller_name, losses

# About the fewest characters that a line takes, which bounds how many results can fit a budget.
_SHORTEST_LINE = 40
_MOST_PREFERENCES = 200
# A block of up to this many characters is composed on the event loop, and not in a thread.
_QUICK_BUDGET = 10_000
STANDING_KINDS = ("preference", "instruction")

T = TypeVar("T")


class Composer:
    """It reads the index as it is. A caller that can wait for the latest changes must do so first."""

    def __init__(
        self,
        request: Context,
        source: ContextSource,
        anchors: AnchorStatuses,
        local: ScopedSources | None = None,
        offers: Sequence[str] = (),
    ) -> None:
        self.request, self._anchors, self.local, self._offers = request, anchors, local, offers
        self.hive, self.engine, presence, self.has_moved = source
        hive = self.hive
        self.budget = min(request.budget, limits.CONTEXT_CHARS)
        self.most_items = min(self.budget // _SHORTEST_LINE + 1, limits.RESULTS)
        with hive.reading() as reader:
            self.eligibility = Eligibility(reader.projects(request), hive.device, now_ms())
            self._collision = collision_line(presence, reader, request)

    def search(self, reader: ScopedReader, **fields: Any) -> SearchRun:
        """Start a search of what may go in. This reads the index, so it cannot be done in `compose`."""
        eligibility = self.eligibility
        return SearchRun(
            reader,
            self.engine.index.catalog,
            self.engine.embedder.vectors,
            Search(**self.request.project_fields(), **fields),
            eligibility.at_ms,
            for_prompt=eligibility.can_bring if fields.get("query") else eligibility.can_bring_unasked,
            without_stale=True,
            anchors=self._anchors,
        )

    def standing_searches(self, reader: ScopedReader) -> list[SearchRun]:
        """The searches for the caller's preferences and the project's instructions, if it wants them all."""
        kinds = () if self.request.only_relevant else STANDING_KINDS
        return [self.search(reader, kind=kind, sort="confidence", limit=_MOST_PREFERENCES) for kind in kinds]

    def warnings(self, reader: ScopedReader) -> Section:
        lost = losses(reader, self.eligibility.at_ms, caller_name(reader, self.hive.device, self.request))
        return lines_section(WARNING, [self._collision, *lost, *self._offers])

    async def compose(self, make: Callable[[ScopedReader, Selection], T]) -> T:
        """Call `make`, and again if its memories have anchors that could then be checked."""

        def with_selection(reader: ScopedReader) -> T:
            return make(
                reader, Selection(reader, self.eligibility, self.request.known, self.budget, self._anchors)
            )

        async def answer() -> T:
            # A hook's budget is small, and it must not queue behind long reads.
            if self.budget <= _QUICK_BUDGET and self.request.proposal is None:
                with self.hive.reading() as reader:
                    return with_selection(reader)
            return await self.hive.read_in_thread(with_selection)

        return await self._anchors.applied_to(answer)


def composers_for(
    request: Context, sources: ContextSources, checkouts: Checkouts, anchor_seconds: float | None = None
) -> list[Composer]:
    """One composer for each hive. Only the hive that has the request's proposal is asked for its lessons."""

    def has_the_proposal(source: ContextSource) -> bool:
        with source.hive.reading() as reader, suppress(HivenodeError):
            return bool(request.proposal and reader.resolve(request.proposal))
        return False

    teacher = next(filter(has_the_proposal, sources.each), sources.each[0]) if request.proposal else None
    return [
        Composer(
            request if teacher in (None, source) else replace(request, proposal=None),
            source,
            AnchorStatuses(
                checkouts, source.hive, request.worktree, request.project, *filter(None, [anchor_seconds])
            ),
            sources.local,
            sources.offers if source is sources.each[0] else (),
        )
        for source in sources.each
    ]


def pinned_section(reader: ScopedReader, selection: Selection) -> Section:
    pinned = sorted(reader.look_up(RulingLookup.PINNED), key=lambda view: view.created_ms)
    return Section("pinned", selection.items(pinned))


def standing_section(selection: Selection, searches: list[SearchRun], first: list[MemoryView]) -> Section:
    """Preferences and instructions in turn, after those that are among `first`."""
    ranked = [(at, view) for searching in searches for at, view in enumerate(selection.read(searching))]
    views = [view for view in first if shown_kind(view) in STANDING_KINDS]
    views += [view for _, view in sorted(ranked, key=lambda pair: pair[0])]
    return Section("preference", selection.items(views))
