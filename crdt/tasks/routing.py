"""Each project's routing policy.

It guides the nodes that make offers, and keeps nobody from claiming a task.
"""

from collections.abc import Sequence

import msgspec

from hivenode.crdt.log.entry import Entry
from hivenode.crdt.log.keys import digest
from hivenode.crdt.tasks.bodies import Routing
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.latest import latest
from hivenode.crdt.views.stored import StoredViews

GROUP = "routing"


class RoutingView(msgspec.Struct, frozen=True, array_like=True):
    project: str
    preferred_device: bytes | None
    allowed_agents: tuple[str, ...]


def routing_subject(hive: bytes, project: str) -> bytes:
    return digest("routing subject", hive + project.encode())[:16]


def fold_routing(inputs: FoldInput, decoded: Sequence[tuple[Entry, Routing]], fold: Fold) -> Fold:
    body = latest(inputs, decoded, fold)
    if body.preferred_device or body.allowed_agents:
        policy = RoutingView(body.project, body.preferred_device, body.allowed_agents)
        fold.side_views[GROUP] = msgspec.msgpack.encode(policy)
    return fold


_decode = msgspec.msgpack.Decoder(RoutingView).decode


def routings_in(views: StoredViews) -> list[RoutingView]:
    return sorted(map(_decode, views.side_views(GROUP)), key=lambda policy: policy.project)
