"""Works out the anchors for a write, before its commit, and signs them with it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from hivenode.crdt import limits
from hivenode.crdt.anchors.anchor import MOST_ANCHORS, Anchor
from hivenode.crdt.anchors.bodies import Anchors
from hivenode.crdt.anchors.view import ANCHORED_KINDS, AnchorSet, anchor_sets
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.bodies import Support
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code.checkout import Checkout

# A request spends this long looking for the code that its texts name.
SEARCH_SECONDS = 1.5

log = logging.getLogger(__name__)


class Wanted(NamedTuple):
    """What one write's anchors can come from. The first of these that gives any is used."""

    files: Sequence[str]
    text: str
    # Whether to look for the paths and symbols that the text names.
    reads_text: bool
    # The memory that is supported or corrected, whose anchors are taken again as the code now is.
    earlier: MemoryView | None = None

    def earlier_sets(self) -> tuple[AnchorSet, ...]:
        return anchor_sets(self.earlier) if self.earlier else ()


async def anchors_for(caller: CallersCheckout, wanted: Wanted, deadline: float) -> AnchorSet | None:
    """The anchors that a write should have, or None to leave a memory's anchors as they are.

    A file that cannot be anchored refuses the write. Any other trouble only leaves the memory unanchored.
    """
    if wanted.files:
        return await asyncio.to_thread(_from_files, caller, wanted)
    if (
        caller.folder is None
        or not (wanted.reads_text or wanted.earlier_sets())
        or time.monotonic() > deadline
    ):
        return None
    try:
        return await asyncio.to_thread(_by_themselves, caller, wanted, deadline)
    except Exception:
        log.exception("a memory could not be anchored")
        return None


def _from_files(caller: CallersCheckout, wanted: Wanted) -> AnchorSet:
    checkout = caller.open()
    if checkout is None:
        raise HivenodeError(
            "invalid",
            "a memory can be anchored only to a file in a git checkout; write from inside one, or give its "
            "whole path as `worktree`. A scoped token must have been made for that repository's project, a "
            "further hive must have it, and the node must be on the same machine",
        )
    anchors = [anchor for spec in wanted.files for anchor in _from_file(caller, checkout, spec, wanted.text)]
    return _set_of(checkout, anchors)


def _from_file(caller: CallersCheckout, checkout: Checkout, spec: str, text: str) -> list[Anchor]:
    """A relative path starts in the caller's folder or, if there is no such file, at the checkout's top."""
    try:
        return checkout.anchor_file(str(PurePosixPath(caller.folder or "") / spec), text)
    except HivenodeError as error:
        try:
            return checkout.anchor_file(spec, text)
        except HivenodeError:
            raise error from None


def _by_themselves(caller: CallersCheckout, wanted: Wanted, deadline: float) -> AnchorSet | None:
    checkout = caller.open()
    if checkout is None:
        return None
    if wanted.reads_text and (named := checkout.anchors_in(wanted.text, deadline)):
        return _set_of(checkout, named)
    for earlier in wanted.earlier_sets():
        if earlier.repository == checkout.name:
            return _set_of(checkout, checkout.afresh(earlier.anchors))
    # In a repository of another name, such as a fork, the anchors are taken again only if all the code is
    # there.
    for earlier in wanted.earlier_sets() if wanted.earlier and wanted.earlier.project else ():
        if earlier.anchors and len(again := checkout.afresh(earlier.anchors)) == len(earlier.anchors):
            return _set_of(checkout, again)
    return None


def _set_of(checkout: Checkout, anchors: list[Anchor]) -> AnchorSet:
    repository = checkout.name and checkout.name[: limits.PROJECT_CHARS]
    return AnchorSet(repository, tuple(dict.fromkeys(anchors))[:MOST_ANCHORS])


def sign_anchors(writer: GuardedWriter, view: MemoryView, anchor_set: AnchorSet | None) -> MemoryView:
    """Anchor a memory, unless that would change nothing. Returns its view."""
    standing = anchor_sets(view)
    if anchor_set is None or view.kind not in ANCHORED_KINDS or anchor_set in standing[:1]:
        return view
    if not (anchor_set.anchors or standing) or (standing and not _vouches(writer, view)):
        return view
    if not anchor_set.anchors:
        writer.remark("Its code is not in this checkout, so your anchors are dropped; name its files anew.")
    # A path or a symbol can hold a secret as any text can, and half of one would anchor nothing.
    anchors = tuple(
        anchor
        for anchor in anchor_set.anchors
        if all(writer.clean(name) == name.strip() for name in (anchor.path, anchor.symbol) if name)
    )
    fields: dict[str, Any] = {**writer.common_fields, "why": None}
    repository = writer.clean(anchor_set.repository)
    writer.append(view.subject, Anchors(memory=view.id, anchors=anchors, repository=repository, **fields))
    return writer.reader.require(view.id)


def _vouches(writer: GuardedWriter, view: MemoryView) -> bool:
    """Whether this write has weight. A guess or an echo must not clear the mark of changed code."""
    seat, stance = (
        writer.reader.authority.seat(writer.device).device,
        Support(memory=view.id, **writer.common_fields),
    )
    own = (voice for voice in view.belief.voices if (voice.device, voice.agent) == (seat, stance.agent))
    return writer.weighs(stance, view.kind) and any(voice.weight for voice in own)
