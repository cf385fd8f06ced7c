"""How the anchors of the memories in one reply stand in the caller's checkout.

Replies are mostly put together on the event loop, which must not wait for files or git. So a reply is first
made with every anchor `unknown`, while this notes which memories it asked about. Those are then checked in a
thread, and the reply is made again. A reply with no anchored memory is made once, and touches no file.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import TypeVar

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.crdt.anchors.view import AnchorSet, anchor_sets
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code.checkout import Checkout, Checkouts, Found
from hivenode.node.schema.memories import Anchored

T = TypeVar("T")

OUT_OF_DATE = ("changed", "gone")
# By default a request spends this long on checking. What it has not reached by then is `unknown`.
_SECONDS = 2.0
# A check that is stuck in the file system is abandoned this long after its deadline.
_GRACE_SECONDS = 0.3


class AnchorStatuses:
    def __init__(
        self,
        checkouts: Checkouts,
        hive: ScopedHive,
        worktree: str | None,
        project: str | None = None,
        seconds: float = _SECONDS,
    ) -> None:
        """`project` is the one that the caller works in, which need not be the name of its repository."""
        self._hive = hive
        self._checkout = CallersCheckout(checkouts, hive, worktree)
        self._project = project
        self._seconds = seconds
        self._checked: dict[bytes, list[Anchored]] = {}
        self._asked_about: dict[bytes, MemoryView] = {}
        self.has_checkout = self._checkout.folder is not None

    def of(self, view: MemoryView) -> list[Anchored]:
        if view.id in self._checked:
            return self._checked[view.id]
        if (unchecked := unchecked_anchors(view)) and self.has_checkout:
            self._asked_about[view.id] = view
        return unchecked

    def is_out_of_date(self, view: MemoryView) -> bool:
        return self.has_checkout and any(anchor.status in OUT_OF_DATE for anchor in self.of(view))

    async def applied_to(self, make_reply: Callable[[], Awaitable[T]]) -> T:
        """Make a reply, and make it again if it has anchors that could then be checked."""
        reply = await make_reply()
        return await make_reply() if await self.check(self._asked_about.values()) else reply

    async def check(self, views: Iterable[MemoryView]) -> bool:
        """Check some memories, the most important first. Returns whether any anchor's status is now known."""
        anchored = [view for view in views if view.id not in self._checked and anchor_sets(view)]
        if not (anchored and self.has_checkout):
            return False
        with self._hive.reading() as reader:
            names_of = reader.project_aliases.group
        deadline = time.monotonic() + self._seconds
        checked: dict[bytes, list[Anchored]] = {}

        def check_all() -> None:
            if checkout := self._checkout.open():
                names = names_of(checkout.name) if checkout.name else set()
                projects = names_of(self._project) if self._project else set()
                for view in anchored:
                    checked[view.id] = _check(checkout, view, names, view.project in projects, deadline)

        checking = asyncio.ensure_future(asyncio.to_thread(check_all))
        if (await asyncio.wait([checking], timeout=self._seconds + _GRACE_SECONDS))[0]:
            checking.result()
        self._checked.update(checked.copy())
        return bool(checked)


def unchecked_anchors(view: MemoryView) -> list[Anchored]:
    sets = anchor_sets(view)
    return (
        [_anchored(anchor, Found("unknown", anchor.path, None)) for anchor in sets[0].anchors] if sets else []
    )


def _check(
    checkout: Checkout, view: MemoryView, names: Collection[str], is_own_project: bool, deadline: float
) -> list[Anchored]:
    """The statuses of the first set of anchors that is fresh here, or else of the newest that applies."""
    results = []
    for anchor_set in anchor_sets(view):
        if anchor_set.repository in names:
            found = checkout.check(anchor_set.anchors, deadline)
        elif is_own_project or not (anchor_set.repository or view.project):
            found = _check_in_a_namesake(checkout, anchor_set, deadline)
        else:
            continue
        results.append(list(map(_anchored, anchor_set.anchors, found)))
        if found and all(each.status == "fresh" for each in found):
            return results[-1]
    return results[0] if results else unchecked_anchors(view)


def _check_in_a_namesake(checkout: Checkout, anchor_set: AnchorSet, deadline: float) -> list[Found]:
    """Check anchors in a repository of another name, which may be a fork or may only share the project.

    A file that it never had is then not gone.
    """
    found = checkout.check(anchor_set.anchors, deadline)
    return [
        each._replace(status="unknown")
        if each.status == "gone" and (time.monotonic() > deadline or not checkout.has_ever_had(anchor.path))
        else each
        for anchor, each in zip(anchor_set.anchors, found, strict=True)
    ]


def _anchored(anchor: Anchor, found: Found) -> Anchored:
    return Anchored(path=found.path, status=found.status, symbol=anchor.symbol)
