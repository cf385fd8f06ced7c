"""What the replica needs to know about a kind of body. `crdt/kinds.py` has one row for each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from operator import or_
from types import UnionType
from typing import Any, Generic, TypeVar, get_args

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.governance.bodies import GovernanceBody
from hivenode.crdt.log.body import Body, DeviceBody, decode_with
from hivenode.crdt.log.entry import Entry
from hivenode.crdt.views.fold import Fold, FoldInput
from hivenode.crdt.views.lookups import LookupKey, RulingLookup, ruling_keys
from hivenode.crdt.views.view import MemoryView

B = TypeVar("B", bound=DeviceBody)


@dataclass(frozen=True, kw_only=True, eq=False)
class BodyKind(Generic[B]):
    """One feature's bodies, and how they become views. Only the first three fields are required."""

    # The body that devices write, or a union of several.
    bodies: type[DeviceBody] | UnionType
    # Given the hive's id, the subject that a body belongs under. An entry under any other is skipped.
    subject: Callable[[bytes, Entry, B], bytes | None]
    # Adds this kind's views to those that earlier rows made. It runs only where the kind has entries, and
    # its result must not depend on their order.
    fold: Callable[[FoldInput, Sequence[tuple[Entry, B]], Fold], Fold]

    # Those of the bodies that the owner can also sign as acts.
    acts: type[DeviceBody] | UnionType | None = None
    # What a person would know the subject by, for the owner's list of what is forgotten or to be erased.
    title: Callable[[B], str] = lambda body: ""
    # The values of `MemoryView.kind` that the fold gives, and the groups that its side views go in.
    view_kinds: tuple[str, ...] = ()
    side_view_groups: tuple[str, ...] = ()
    # Its lookups, and the keys under which one of its views is listed in them.
    lookups: Iterable[IntEnum] = ()
    lookup_keys: Callable[[MemoryView], Iterable[LookupKey]] = lambda view: ()
    # The same for one of its side views, which it is given as they are stored.
    side_view_keys: Callable[[bytes], Iterable[LookupKey]] = lambda stored: ()
    # The memories that are shown with one of its side views. When that changes, each counts as updated.
    shown_with: Callable[[bytes], Iterable[bytes]] = lambda stored: ()
    # The one memory that an entry is about, for a kind that fills `Fold.kept_by_memory`.
    memory_of: Callable[[Entry, B], bytes | None] = lambda entry, body: None
    # The replica notices for itself when entries start or stop counting, or change in weight. A kind whose
    # views depend on anything else in the authority gives this function. It takes the old and the new
    # authority, and gives the lookups that list the views to fold again.
    affected_by: Callable[[Authority, Authority], Iterable[IntEnum]] = lambda before, after: ()


class KindTable:
    """The rows, and the questions about bodies and views that only all of them together can answer."""

    def __init__(self, *rows: BodyKind[Any]) -> None:
        self.rows = rows
        self.device_bodies = [body for row in rows for body in _members(row.bodies)]
        self.act_bodies = [*_members(GovernanceBody), *(body for row in rows for body in _members(row.acts))]
        self.view_kinds = tuple(dict.fromkeys(kind for row in rows for kind in row.view_kinds))
        self.side_view_groups = tuple(group for row in rows for group in row.side_view_groups)
        self._row_by_group = {group: row for row in rows for group in row.side_view_groups}
        self._row_by_body = {body: row for row in rows for body in _members(row.bodies)}
        self._rows_by_view_kind = {
            kind: [row for row in rows if kind in row.view_kinds] for kind in self.view_kinds
        }
        # msgspec refuses a union in which two bodies have the same tag.
        self._device_decoder = msgspec.msgpack.Decoder[DeviceBody](reduce(or_, self.device_bodies))
        self._act_decoder = msgspec.msgpack.Decoder[Body](reduce(or_, self.act_bodies))
        numbers = [*RulingLookup, *(lookup for row in rows for lookup in row.lookups)]
        if len(set(numbers)) < len(numbers):
            raise ValueError(f"two lookups have the same number; the next free one is {max(numbers) + 1}")

    def row_of(self, body: DeviceBody) -> BodyKind[Any]:
        return self._row_by_body[type(body)]

    def require_listed(self, body: DeviceBody) -> None:
        """Refuse to write a body that has no row, since even this replica would skip it."""
        if type(body) not in self._row_by_body:
            raise HivenodeError("invalid", f"{type(body).__name__} has no row in crdt/kinds.py; add one")

    def decode_device_body(self, data: bytes | None) -> DeviceBody | None:
        """Decode the body of a device's entry. Returns None if it is absent, unknown or malformed."""
        return decode_with(self._device_decoder, data)

    def decode_act(self, data: bytes | None) -> Body | None:
        return decode_with(self._act_decoder, data)

    def decode(self, entry: Entry) -> Body | None:
        return self.decode_act(entry.body) if entry.is_act else self.decode_device_body(entry.body)

    def read(self, hive: bytes, entry: Entry) -> DeviceBody | None:
        """The body of a device's entry, if it decodes and is under the subject that it belongs under."""
        body = None if entry.is_act else self.decode_device_body(entry.body)
        return body if body and self.row_of(body).subject(hive, entry, body) == entry.subject else None

    def title_of(self, body: DeviceBody | None) -> str:
        return self.row_of(body).title(body) if body else ""

    def lookup_keys(self, view: MemoryView) -> set[LookupKey]:
        keys = set(ruling_keys(view))
        for row in self._rows_by_view_kind.get(view.kind, ()):
            keys.update(row.lookup_keys(view))
        return keys

    def side_view_keys(self, group: str, stored: bytes) -> set[LookupKey]:
        return set(self._row_by_group[group].side_view_keys(stored)) if stored else set()

    def shown_with(self, group: str, stored: bytes) -> set[bytes]:
        return set(self._row_by_group[group].shown_with(stored)) if stored else set()


def _members(bodies: type[Body] | UnionType | None) -> tuple[type[Body], ...]:
    return (bodies,) if isinstance(bodies, type) else get_args(bodies)
