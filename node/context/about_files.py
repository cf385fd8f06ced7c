"""Tells an agent which memories are anchored to a file that it reads, or is about to edit."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial

from hivenode.crdt.anchors.view import AnchorLookup, anchor_sets
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.context.composer import Composer
from hivenode.node.context.offers import Offer, gathered
from hivenode.node.context.room import Room, Section
from hivenode.node.context.selection import Selection
from hivenode.node.relations.anchored import one_of_each_group
from hivenode.node.relations.links import standing
from hivenode.node.schema.context import Injected

_LISTED, _MOST_READ = 5, 200
_WARNING = re.compile(
    r"\b(?:don['\u2019]?t|do not|never|must|always|careful|breaks?|required?)\b", re.IGNORECASE
)
_IDENTIFIER = re.compile(r"\b(?=\w*(?:_|[a-z][A-Z]))\w{4,80}")


async def paths_of(caller: CallersCheckout, files: list[str]) -> set[str]:
    """The paths under which the files may be anchored, which include their names before a rename."""

    def find() -> set[str]:
        checkout = caller.open()
        if checkout is None:
            # The node may not read the checkout, or is on another machine. The paths then go as they are.
            top = f"{(caller.folder or '').rstrip('/')}/"
            return {file.removeprefix(top) for file in files if caller.folder and file.startswith(top)}
        paths = set(filter(None, map(checkout.relative, files)))
        return paths.union(*map(checkout.former_paths, sorted(paths)))

    return await asyncio.to_thread(find)


def anchored_in(reader: ScopedReader, projects: Projects, paths: set[str]) -> list[MemoryView]:
    """The newest memories that are anchored to any of the paths, and one of each that say the same."""
    views = {
        view.id: view
        for path in sorted(paths)
        for view in reader.look_up(AnchorLookup.PATH, path)
        if is_among(view.project, projects) and not view.replaced_by
    }
    newest = sorted(views.values(), key=lambda view: -view.created_ms)[:_MOST_READ]
    return list(one_of_each_group(reader, newest))


async def about_files(composers: Sequence[Composer], paths: set[str], tool_input: str) -> Injected:
    """The few memories that matter most. Those that the agent knows keep their places, so no more follow."""
    sections, unread = await gathered(composers, partial(_anchored, paths, tool_input))
    room = Room(sections, composers[0].budget, unread)
    room.take(sections[0].items)
    return room.injected()


async def _anchored(paths: set[str], tool_input: str, composer: Composer) -> Offer:
    eligibility, touched = composer.eligibility, set(re.findall(r"\w+", tool_input))

    def rank(view: MemoryView) -> tuple[object, ...]:
        symbols = {
            anchor.symbol.rpartition(".")[2]
            for each in anchor_sets(view)
            for anchor in each.anchors
            if anchor.symbol
        }
        is_touched = not touched.isdisjoint((*symbols, *_IDENTIFIER.findall(view.text)))
        return is_touched, view.kind == "dead_end" or bool(_WARNING.search(view.text)), standing(view)

    def make(reader: ScopedReader, selection: Selection) -> Offer:
        found = anchored_in(reader, eligibility.projects, paths)
        views = sorted(
            (view for view in found if eligibility.can_bring(reader, view)), key=rank, reverse=True
        )
        selection.shorten(views[:_LISTED], ())
        return Offer([Section("file", selection.items(views[:_LISTED]))], len(views[_LISTED:]))

    return await composer.compose(make)
