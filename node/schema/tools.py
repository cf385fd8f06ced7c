"""What a tool keeps for itself: its settings on this node, and its own kinds of link in the hive."""

from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct

from hivenode.crdt import limits as format_limits
from hivenode.node import limits
from hivenode.node.schema.fields import Caller, Id, Limit, Name, ReadFields, WriteFields
from hivenode.node.schema.operation import Request, operation

LINK_NAME_CHARS = 64
LinkKind = Annotated[
    str,
    Meta(
        min_length=1,
        max_length=format_limits.NAME_CHARS + 1 + LINK_NAME_CHARS,
        description="`TOOL:NAME`, where TOOL is the caller's agent. `NAME` alone means the same.",
    ),
]


class LinkEnd(Struct, kw_only=True):
    id: str
    kind: str
    text: Annotated[str, Meta(description="The start of its text, or a note's name.")]
    state: str
    project: str | None


class ToolLink(Struct, kw_only=True):
    """It reads "source KIND target"."""

    id: str
    kind: Annotated[str, Meta(description="`TOOL:NAME`.")]
    source: LinkEnd
    target: LinkEnd
    device_name: str
    created: str


class LinkChange(Struct, kw_only=True):
    link: Annotated[ToolLink | None, Meta(description="Null if there was none to withdraw.")]
    remarks: list[str]


class Links(Struct):
    links: Annotated[list[ToolLink], Meta(description="In order of id.")]
    omitted: int


class LinkFields(WriteFields, kw_only=True):
    source: Annotated[Id, Meta(description="A memory, task or note that the caller may write to.")]
    kind: LinkKind
    target: Annotated[Id, Meta(description="One in the same hive that the caller can read.")]


@operation("tool_link", LinkChange, writes=True)
class AddLink(LinkFields, Request[LinkChange], kw_only=True):
    """Link two memories, with a kind in the caller's namespace. It changes no state and no confidence."""


@operation("tool_unlink", LinkChange, writes=True)
class WithdrawLink(LinkFields, Request[LinkChange], kw_only=True):
    """Withdraw one of the caller's links."""


@operation("tool_links", Links, writes=False)
class ListLinks(ReadFields, Request[Links], kw_only=True):
    """Tools' links. With a project, those whose source is in it or is global."""

    memory: Annotated[Id | None, Meta(description="Only those from or to this memory.")] = None
    kind: Annotated[LinkKind | None, Meta(description="Only this kind, or with `TOOL:` all of a tool's.")] = (
        None
    )
    after: Annotated[Id | None, Meta(description="The id of the last link of the page before.")] = None
    limit: Limit = 100


class ToolSettings(Struct, kw_only=True):
    tool: str
    settings: dict[str, Any]


class SettingChange(Struct, kw_only=True):
    tool: str
    key: str
    existed: Annotated[bool, Meta(description="Whether the key had a value before.")]


class ToolSummary(Struct, kw_only=True):
    tool: str
    settings: int
    size_bytes: int


class Tools(Struct):
    tools: list[ToolSummary]


@operation("tool_settings", ToolSettings, writes=False)
class ReadSettings(Caller, Request[ToolSettings], kw_only=True):
    """The caller's own settings, which are kept under its agent's name and only on this node."""

    key: Annotated[Name | None, Meta(description="Only this one, if it is set.")] = None


@operation("tool_set", SettingChange, writes=True)
class SetSetting(Caller, Request[SettingChange], kw_only=True):
    """Set one of the caller's own settings."""

    most_bytes: ClassVar[int] = limits.SETTING_REQUEST_BYTES

    key: Name
    value: Annotated[Any, Meta(description="Any JSON value. It is kept as it is, and not redacted.")]


@operation("tool_unset", SettingChange, writes=True)
class UnsetSetting(Caller, Request[SettingChange], kw_only=True):
    """Remove one of the caller's own settings."""

    key: Name


@operation("tool_list", Tools, writes=False)
class ToolList(Request[Tools]):
    """The tools that have settings on this node."""


@operation("tool_clear", ToolSummary, writes=True)
class ToolClear(Request[ToolSummary]):
    """Delete all of one tool's settings."""

    tool: Name
