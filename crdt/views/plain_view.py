"""The view of something that is simply written down, and that nobody stands for or against.

A plain view has a text and a detail of its own type, and none of a memory's voices, weights or links.
"""

from functools import cache
from typing import ClassVar, Self, get_type_hints

import msgspec

from hivenode.crdt.views.view import MemoryView


class Authorship(msgspec.Struct, frozen=True, array_like=True):
    """Who said something, and when."""

    device: bytes
    agent: str
    session: str | None
    time_ms: int


class PlainView(msgspec.Struct, frozen=True, kw_only=True):
    """A view that has no voices. A subclass sets `kind`, and narrows the type of `detail`."""

    kind: ClassVar[str]

    id: bytes
    subject: bytes
    project: str | None
    detail: msgspec.Struct
    text: str = ""
    why: str | None = None
    created_ms: int = 0
    # A view that breaks its kind's rules is stored so that it can be explained, and search leaves it out.
    is_live: bool = True

    @classmethod
    def of(cls, view: MemoryView) -> Self:
        """Read a stored view of this kind. A hidden view has no kind, and cannot be read."""
        assert view.kind == cls.kind
        return cls(
            id=view.id,
            subject=view.subject,
            project=view.project,
            detail=_detail_decoder(cls).decode(view.detail),
            text=view.text,
            why=view.why,
            created_ms=view.created_ms,
            is_live=view.is_live,
        )

    def stored(self) -> MemoryView:
        """This view in the layout in which all views are stored."""
        return MemoryView(
            id=self.id,
            subject=self.subject,
            state="active" if self.is_live else "refuted",
            project=self.project,
            kind=self.kind,
            text=self.text,
            why=self.why,
            created_ms=self.created_ms,
            detail=msgspec.Raw(msgspec.msgpack.encode(self.detail)),
        )


@cache
def _detail_decoder(view_type: type) -> msgspec.msgpack.Decoder[msgspec.Struct]:
    return msgspec.msgpack.Decoder(get_type_hints(view_type)["detail"])
