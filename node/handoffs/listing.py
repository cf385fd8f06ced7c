"""Answers `handoff_list`, and works out which handoffs sessions are still given."""

import asyncio
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.handoffs.order import newest_first
from hivenode.crdt.handoffs.view import HandoffLookup, HandoffView
from hivenode.crdt.units import DAY_MS
from hivenode.crdt.views.naming import casefolded
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.handlers import handler
from hivenode.node.handoffs.finding import HANDOFF_DAYS
from hivenode.node.schema.fields import omitted_after, page_of
from hivenode.node.schema.handoffs import HandoffList, Handoffs, HandoffStanding, ListedHandoff
from hivenode.node.schema.tasks import Worker
from hivenode.node.tasks.replies import device_name


class _Left(NamedTuple):
    """A handoff, with what only its own hive can say of it."""

    view: HandoffView
    hive: str
    device_name: str
    # One name for all of its project's aliases.
    project: str | None


@handler
async def handoff_list(request: HandoffList, hive: ScopedHive) -> Handoffs:
    return await handoffs_of(request, [hive])


async def handoffs_of(request: HandoffList, hives: Sequence[ScopedHive]) -> Handoffs:
    """The hives are read as one, since a handoff left after a project has moved replaces one from before."""
    left = [each for hive in hives for each in await hive.read_in_thread(partial(_read, request))]
    return await asyncio.to_thread(_page, request, left)


def _read(request: HandoffList, reader: ScopedReader) -> list[_Left]:
    projects, main_name = reader.projects(request), cache(reader.project_aliases.main_name)
    ids = (each.memory for each in reader.listings(HandoffLookup.DAY) if is_among(each.project, projects))
    return [
        _Left(
            view,
            reader.scope.hive,
            device_name(reader, view.detail.by.device),
            view.project and main_name(view.project),
        )
        for view in map(HandoffView.of, reader.each(ids))
    ]


def _page(request: HandoffList, left: list[_Left]) -> Handoffs:
    by_id = {each.view.id: each for each in left}
    left = [by_id[view.id] for view in newest_first(each.view for each in left)]
    successors, last_expired_day = _successors(left), now_ms() // DAY_MS - HANDOFF_DAYS

    def standing(view: HandoffView) -> HandoffStanding:
        if view.id in successors:
            return "replaced"
        return "expired" if view.created_ms // DAY_MS <= last_expired_day else "latest"

    if request.id is not None:
        prefix = request.id.strip().lower()
        if not (left := [each for each in left if prefix and each.view.id.hex().startswith(prefix)]):
            raise HivenodeError("not_found", "no handoff has that id; `hivenode handoffs --all` lists them")
    elif not request.all:
        left = [each for each in left if standing(each.view) == "latest"]
    page = page_of(left, request.offset, request.limit)
    return Handoffs(
        [_presented(each, standing(each.view), successors.get(each.view.id)) for each in page],
        omitted_after(len(left), request.offset, len(page)),
    )


def _successors(latest_first: list[_Left]) -> dict[bytes, bytes]:
    """For each handoff that has been replaced, the one that did so.

    That is the next in its project and on its branch which has the same recipient, or is from its recipient.
    """
    successors: dict[bytes, bytes] = {}
    next_for: dict[tuple[str | None, str | None, str | None], bytes] = {}
    for view, *_, project in latest_first:
        to, author = view.detail.to and casefolded(view.detail.to), casefolded(view.detail.by.agent)
        if successor := next_for.get((project, view.branch, to)):
            successors[view.id] = successor
        next_for[project, view.branch, to] = next_for[project, view.branch, author] = view.id
    return successors


def _presented(left: _Left, standing: HandoffStanding, successor: bytes | None) -> ListedHandoff:
    view, by = left.view, left.view.detail.by
    return ListedHandoff(
        id=view.id.hex(),
        hive=left.hive,
        text=view.text,
        project=view.project,
        branch=view.branch,
        by=Worker(
            agent=by.agent,
            session=by.session,
            device=by.device.hex(),
            device_name=left.device_name,
            time=to_iso(by.time_ms),
        ),
        to=view.detail.to,
        standing=standing,
        replaced_by=successor.hex() if successor else None,
    )
