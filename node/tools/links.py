"""Handlers that make, withdraw and list tools' links."""

import heapq
import re

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.tools.bodies import Link
from hivenode.crdt.tools.verbs import write_link
from hivenode.crdt.tools.view import LinkLookup
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.handlers import handler, read_handler
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.fields import DEFAULT_AGENT, bounded
from hivenode.node.schema.tools import (
    LINK_NAME_CHARS,
    AddLink,
    LinkChange,
    LinkFields,
    Links,
    ListLinks,
    WithdrawLink,
)
from hivenode.node.tools.presenting import links_about, present_link

_NAME = re.compile(rf"[a-z0-9][a-z0-9_.-]{{0,{LINK_NAME_CHARS - 1}}}")
_CORE_NAMESPACE = "hivenode"


@handler
async def tool_link(request: AddLink, hive: ScopedHive) -> LinkChange:
    return await hive.write(request, lambda writer: _change(writer, request, withdraws=False))


@handler
async def tool_unlink(request: WithdrawLink, hive: ScopedHive) -> LinkChange:
    return await hive.write(request, lambda writer: _change(writer, request, withdraws=True))


def _change(writer: GuardedWriter, request: LinkFields, *, withdraws: bool) -> LinkChange:
    if request.why:
        raise HivenodeError("invalid", "a link has no `why`; write the reason as a memory, and link to that")
    reader, tool = writer.reader, writer.common_fields["agent"]
    name = _own_name(writer, tool, request.kind)
    source, target = reader.find_writable(request.source), reader.find(request.target)
    body = Link(agent=tool, memory=source.id, other=target.id, name=name, withdraws=withdraws)
    link = writer.run(write_link, body)
    if link is None:
        return LinkChange(link=None, remarks=["There is no such link, so nothing was recorded."])
    return LinkChange(link=present_link(reader, link, source, target), remarks=writer.remarks())


def _own_name(writer: GuardedWriter, tool: str, kind: str) -> str:
    """The name in a kind, which must be in the tool's own namespace."""
    namespace, colon, name = kind.strip().rpartition(":")
    if _CORE_NAMESPACE in (tool.casefold(), namespace.casefold()):
        raise HivenodeError(
            "unauthorized",
            f"the namespace {_CORE_NAMESPACE} is reserved; use a tool's own, or `hivenode relate`",
        )
    if colon and namespace != tool:
        advice = "use that one" if writer.reader.scope.agent else "give the tool's name as the agent"
        raise HivenodeError("unauthorized", f"this caller writes only in the namespace `{tool}:`; {advice}")
    if not _NAME.fullmatch(name) or writer.clean(name) != name:
        raise HivenodeError(
            "invalid",
            f"a kind is like `{tool}:depends-on`, with up to {LINK_NAME_CHARS} lower-case letters, digits, "
            "dots, hyphens and underscores after the colon, and no secret",
        )
    return name


@read_handler
def tool_links(reader: ScopedReader, request: ListLinks) -> Links:
    projects, kind, after = reader.projects(request), (request.kind or "").strip(), request.after or ""
    if kind and ":" not in kind:
        kind = f"{reader.scope.agent or (request.agent or DEFAULT_AGENT).strip()}:{kind}"
    if request.memory is None:
        found = reader.tool_links(LinkLookup.KIND, kind)
    else:
        found = links_about(reader, reader.find(request.memory).id)
    matching = [
        link
        for link, source, _ in taking_turns(found)
        if kind in ("", link.kind, f"{link.tool}:") and is_among(source.project, projects)
        if link.subject.hex() > after
    ]
    page = heapq.nsmallest(bounded(request.limit), matching, key=lambda link: link.subject)
    return Links(
        [
            present_link(reader, each, reader.require(each.memory), reader.require(each.other))
            for each in page
        ],
        len(matching) - len(page),
    )
