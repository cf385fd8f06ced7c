"""The context index: what an agent could load."""

from typing import Annotated

from msgspec import Meta, Struct

from hivenode.node.schema.fields import NOT_BLANK, Limit, ReadFields
from hivenode.node.schema.operation import Request, operation

MOST_OFFERED = 5_000
# The node analyses these fields at every call. The command line offers nothing that is nearly as long.
Analysed = Annotated[str, Meta(max_length=64_000)]


class Loadable(Struct, kw_only=True):
    kind: Annotated[
        Analysed,
        Meta(
            description="`skill`, `command`, `subagent`, `mcp_server`, `document`, `connector`, `note`, "
            "`wiki_page` or `shared_skill`. Later releases may add kinds."
        ),
    ]
    title: Analysed
    load: Annotated[str, Meta(description="How to load it.")]
    summary: Analysed = ""
    scope: Annotated[str, Meta(description="The scope that it states, or else where it applies.")] = ""
    risk: Annotated[str | None, Meta(description="The risk that it states.")] = None
    side_effects: list[str] = []
    credentials: Annotated[list[str], Meta(description="Names only.")] = []
    clients: Annotated[list[str], Meta(description="The clients that have it.")] = []
    path: Annotated[str | None, Meta(description="Its file, on the caller's machine.")] = None


class Candidate(Struct):
    """Something that could be loaded, with further words that it is found by. Those are never shown."""

    item: Loadable
    keywords: Annotated[Analysed, Meta(description="Such as its tags and headings.")] = ""
    body: Analysed = ""


class Loadables(Struct, kw_only=True):
    results: Annotated[list[Loadable], Meta(description="Best first.")]
    omitted: int = 0
    problems: Annotated[list[str], Meta(description="What could not be read, and why.")] = []


@operation("find", Loadables, writes=False)
class Find(ReadFields, Request[Loadables], kw_only=True):
    """What to load for a task, among the hive's notes and shared skills and what the caller offers.

    The node reads no file for this. `hivenode find` reads those of its own machine, and offers them.
    """

    query: Annotated[str, Meta(max_length=4_000, pattern=NOT_BLANK)]
    limit: Limit = 10
    offered: Annotated[list[Candidate], Meta(max_length=MOST_OFFERED)] = []
