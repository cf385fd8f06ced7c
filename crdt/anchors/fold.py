"""Adds to each memory's view the code that its backers have anchored it to.

Devices are often on different branches, so no one set of anchors is the right one. The view keeps the last
set from each device, and a reader whose code matches any of them finds the memory fresh. Only a device that
stands for the memory counts. Otherwise any member could have every memory marked as out of date.
"""

from collections.abc import Sequence

import msgspec

from hivenode.crdt.anchors.bodies import Anchors
from hivenode.crdt.anchors.view import ANCHORED_KINDS, AnchorSet
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.view import MemoryView

# Each set costs every reader a look at some files.
_MOST_SETS = 4

_LastOfEachDevice = dict[bytes, tuple[Entry, Anchors]]


def fold_anchors(inputs: FoldInput, decoded: Sequence[tuple[Entry, Anchors]], fold: Fold) -> Fold:
    seat = inputs.authority.seat
    by_memory: dict[bytes, _LastOfEachDevice] = {}
    for entry, body in sorted(decoded, key=lambda pair: seat(pair[0].author).position(pair[0])):
        by_memory.setdefault(body.memory, {})[seat(entry.author).device] = entry, body
    for memory, last in by_memory.items():
        fold.kept_by_memory.setdefault(memory, []).extend(entry.id for entry, _ in last.values())
    fold.views = [_with_anchors(view, by_memory.get(view.id, {})) for view in fold.views]
    return fold


def _with_anchors(view: MemoryView, last: _LastOfEachDevice) -> MemoryView:
    backers = {voice.device for voice in view.belief.voices if voice.stands}
    # A memory that nobody stands for any more keeps all its anchors, as history.
    counted = [pair for device, pair in last.items() if device in backers or not backers]
    if view.kind not in ANCHORED_KINDS or not counted:
        return view
    counted.sort(key=lambda pair: (pair[0].time_ms, pair[0].id), reverse=True)
    distinct = dict.fromkeys(AnchorSet(body.repository, body.anchors) for _, body in counted)
    detail = msgspec.msgpack.encode(list(distinct)[:_MOST_SETS])
    return msgspec.structs.replace(view, detail=msgspec.Raw(detail))
