"""Writing, finding and explaining memories."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hivenode.crdt import limits as format_limits
from hivenode.crdt.anchors.anchor import MOST_ANCHORS
from hivenode.node import limits
from hivenode.node.home.layout import FIRST
from hivenode.node.schema.fields import (
    Caller,
    Id,
    Kind,
    Limit,
    Name,
    Names,
    Offset,
    Project,
    ProjectWriteFields,
    ReadFields,
    Sort,
    State,
    Time,
    Worktree,
    WritableKind,
    WriteFields,
)
from hivenode.node.schema.operation import Request, operation, published_as
from hivenode.node.schema.tools import ToolLink

Relation = Literal["same", "replaces", "distinct", "supports", "contradicts", "extends"]
SearchScope = Literal["memory", "sources", "all"]
Files = Annotated[
    list[Annotated[str, Meta(max_length=format_limits.PATH_CHARS)]],
    Meta(max_length=MOST_ANCHORS, description="The code that it is about: `PATH` or `PATH:FIRST-LAST`."),
]


class TermScore(Struct):
    term: str
    score: float
    meant: Annotated[str | None, Meta(description="The query's term that this is a guess for.")]


class ScoreParts(Struct, kw_only=True):
    total: Annotated[float, Meta(description="`relevance` times the factors.")]
    relevance: Annotated[float, Meta(description="`lexical`, or with a model its blend with `similarity`.")]
    confidence_factor: float
    lexical: Annotated[float, Meta(description="The sum of the terms' BM25 scores. A full match is about 1.")]
    terms: list[TermScore]
    similarity: float | None
    lifted: Annotated[bool, Meta(description="Whether it is placed ahead of a match that it replaces.")]
    anchor_factor: Annotated[float, Meta(description="Below 1 if its code has changed or gone.")] = 1.0
    use_factor: Annotated[float, Meta(description="From 1 to 1.1, as sessions here have `used` it.")] = 1.0


class Passage(Struct):
    text: Annotated[str, Meta(description="The part of a text that matches best, on one line.")]
    marks: Annotated[
        list[tuple[int, int]], Meta(description="Where each matching word starts and ends in it.")
    ]


class Provenance(Struct):
    source: str
    author: str | None
    date: str | None


class Related(Struct, kw_only=True, omit_defaults=True):
    id: str
    relation: Annotated[str, Meta(description="`same`, `conflicts`, `supports` or `extends`.")]
    confirmed: Annotated[bool, Meta(description="Whether an agent or a person said so, and not only a node.")]
    incoming: Annotated[bool, Meta(description="It is that memory which supports or extends this one.")] = (
        False
    )


class Standing(Struct):
    id: str
    state: str
    confidence: float


class Anchored(Struct, kw_only=True, omit_defaults=True):
    path: str
    status: Annotated[
        str, Meta(description="`fresh`, `changed`, `gone` or `unknown`, in the request's `worktree`.")
    ]
    symbol: str | None = None


class SourceCitation(Struct, kw_only=True, omit_defaults=True):
    """Where a passage is from."""

    kind: Annotated[str, Meta(description="`folder` or `conversation`.")]
    path: Annotated[str | None, Meta(description="A note's, from the top of its `folder`.")] = None
    heading: Annotated[str | None, Meta(description="The headings that it is under, joined by ` > `.")] = None
    line: int | None = None
    collection: str | None = None
    folder: str | None = None
    session: str | None = None
    title: Annotated[str | None, Meta(description="The session's first request.")] = None
    agent: str | None = None
    message: Annotated[int | None, Meta(description="The number of the message that matched.")] = None


class Memory(Struct, kw_only=True):
    id: str
    kind: str
    text: Annotated[str, Meta(description="Of a long note, an excerpt.")]
    project: str | None
    tags: list[str]
    state: str
    confidence: Annotated[
        float | None, Meta(description="Decayed to now or to `as_of`. Null for decisions, tasks and notes.")
    ]
    created: str
    why: str | None
    entities: list[str]
    key: str | None
    volatile: bool
    valid_from: str | None
    valid_until: str | None
    stale: bool
    pinned: bool
    importance: float
    utility: Annotated[float, Meta(description="From the decisions that it informed, and how they went.")]
    outcome: Annotated[float | None, Meta(description="A decision's outcomes, scored like confidence.")]
    informed: Annotated[list[str], Meta(description="The memories that a decision drew on.")]
    instead: Annotated[str | None, Meta(description="The decision chosen instead of a dead end.")]
    held: Annotated[str | None, Meta(description="Why it waits for review.")]
    replaces: list[str]
    replaced_by: list[str]
    conflicts: Annotated[list[str], Meta(description="Concurrent replacements, and other heads of its key.")]
    name: Annotated[str | None, Meta(description="A note's.")] = None
    origin: Annotated[Provenance | None, Meta(description="Where it was imported from.")] = None
    score: Annotated[ScoreParts | None, Meta(description="Only in a search with `explain`.")] = None
    related: Annotated[list[Related], Meta(description="Its restatements, conflicts and other links.")] = []
    stronger: Annotated[
        Standing | None, Meta(description="A memory that says the same and has more confidence.")
    ] = None
    anchors: Annotated[list[Anchored], Meta(description="The code that it is about.")] = []
    passage: Annotated[Passage | None, Meta(description="Only in a search with `passages`.")] = None
    hive: Annotated[str, Meta(description="Its hive's name.")] = FIRST
    source: Annotated[SourceCitation | None, Meta(description="Only if its kind is `passage`.")] = None


@published_as("Judged")
class MemoryWithEligibility(Memory, kw_only=True):
    in_context: Annotated[bool, Meta(description="Whether the memory will reach agents' context.")]
    not_in_context_because: str | None


class Written(MemoryWithEligibility, kw_only=True):
    redacted: Annotated[list[str], Meta(description="The sorts of secret that were taken out.")]
    remarks: Annotated[list[str], Meta(description="What the writer should know, or do next.")]


class Author(Struct):
    agent: str
    device_name: str


class Neighbour(Memory, kw_only=True):
    """A memory that is near to one that has just been written."""

    judged: Annotated[str, Meta(description="`same`, `conflicts` or `near`.")] = "near"
    author: Author | None = None
    age_days: float = 0
    command: Annotated[str | None, Meta(description="What settles the pair, if `advice` holds.")] = None
    advice: str | None = None


class Remembered(Written, kw_only=True):
    similar: list[Neighbour]


class RememberedMany(Struct):
    results: list[Written]


class ReadAs(Struct, kw_only=True, omit_defaults=True):
    """How a question's words about time and kinds were understood."""

    query: Annotated[str, Meta(description="The words that were searched for.")]
    as_of: str | None = None
    since: str | None = None
    until: str | None = None
    past: Annotated[bool, Meta(description="Replaced memories come first.")] = False
    kinds: Annotated[list[str], Meta(description="These kinds are lifted.")] = []


class Results(Struct):
    results: list[Memory]
    omitted: Annotated[int, Meta(description="At most this many more match.")]
    remarks: Annotated[list[str], Meta(description="How it was read, and why this device may lack it.")] = []
    read_as: ReadAs | None = None
    total: Annotated[
        int | None, Meta(description="With an `offset`, exactly how many match, if all of them were read.")
    ] = None


class Retracted(Results, kw_only=True):
    """The first of the memories that match: as they stand in a preview, and otherwise as they now are."""

    matched: int
    retracted: int


class Evidence(Struct, kw_only=True):
    """One agent on one device, and the entry that gives it its weight."""

    device: str
    device_name: str
    principal: str
    agent: str
    role: str
    channel: str
    stance: Annotated[str, Meta(description="`for`, `against` or `withdrawn`.")]
    weight: float
    time: str
    why: str | None
    entry: str
    restatement: Annotated[
        str | None, Meta(description="If it said the same in other words, the memory that has those words.")
    ] = None
    withdrawable: Annotated[
        bool, Meta(description="Whether it is support that a retraction from this device would withdraw.")
    ] = False


@published_as("Arithmetic")
class ConfidenceArithmetic(Struct, kw_only=True):
    weight_for: Annotated[dict[str, float], Meta(description="What each device gives, by its id.")]
    weight_against: dict[str, float]
    same_device_weight: float
    device_cap: float
    net: float
    curve: Annotated[float, Meta(description="sign(net) * 0.9 * (1 - 0.5^|net|)")]
    base: Annotated[float, Meta(description="`curve`, capped if one principal gives all the support.")]
    age_days: float
    half_life_days: int


class Explained(MemoryWithEligibility, kw_only=True):
    evidence: list[Evidence]
    evidence_omitted: int
    arithmetic: ConfidenceArithmetic | None
    outcomes: Annotated[list[Evidence], Meta(description="`for` is a good outcome, and `against` a bad one.")]
    head: Annotated[str, Meta(description="The end of its chain of replacements, which may be itself.")]
    chain: Annotated[
        list[Memory], Meta(description="What replaced it, in order. A long chain skips to its end.")
    ]
    ruled_out: Annotated[list[Memory], Meta(description="What it replaced, and the dead ends that name it.")]
    informs: Annotated[list[Memory], Meta(description="Decisions that drew on it.")]
    hands_over: Annotated[list[Memory], Meta(description="A handoff's tasks, decisions and changes.")]
    linked: Annotated[list[Memory], Meta(description="The memories that `related` names.")] = []
    before: Annotated[list[Memory], Meta(description="For a passage, those that come before it.")] = []
    after: list[Memory] = []
    tool_links: Annotated[list[ToolLink], Meta(description="The first of tools' links from and to it.")] = []
    tool_links_omitted: int = 0
    checked_in: Annotated[str | None, Meta(description="The checkout that `any_checkout` chose.")] = None


class NewMemoryFields(ProjectWriteFields, kw_only=True):
    """What every new memory can have."""

    text: Annotated[str, Meta(max_length=format_limits.TEXT_CHARS)]
    tags: Names = []
    entities: Annotated[Names, Meta(description="The things that it is about.")] = []
    key: Annotated[
        Name | None, Meta(description="A slot, such as `staging/db/port`. It replaces what is there.")
    ] = None
    replaces: Annotated[
        Id | None,
        Meta(description="What it corrects, whose project, labels, dates and volatility are the defaults."),
    ] = None
    importance: Annotated[float, Meta(ge=0, le=1, description="A hint, which counts up to 0.3.")] = 0
    volatile: Annotated[
        bool | None, Meta(description="Halve in 14 days, not 180. By default, if it reports a status.")
    ] = None
    valid_from: Annotated[Time | None, Meta(description="If it is empty, a correction has no start.")] = None
    valid_until: Annotated[
        Time | None, Meta(description="From this instant it is `expired`. If it is empty, there is no end.")
    ] = None
    informed: Annotated[
        list[Id], Meta(max_length=format_limits.LINKS, description="What a decision drew on.")
    ] = []
    instead: Annotated[Id | None, Meta(description="The decision chosen instead of a dead end.")] = None
    files: Files = []
    worktree: Worktree = None
    local: Annotated[bool, Meta(description="Keep it on this device. No peer learns of it.")] = False
    for_review: Annotated[bool, Meta(description="Hold it until the owner approves it.")] = False


@operation("remember", Remembered, writes=True)
class Remember(NewMemoryFields, Request[Remembered], kw_only=True):
    """Store a memory. Saying it again adds no weight; another agent or device saying it does."""

    kind: Annotated[WritableKind | None, Meta(description="By default `fact`.")] = None


@operation("decide", Remembered, writes=True)
class Decide(NewMemoryFields, Request[Remembered], kw_only=True):
    """Record a decision. One with no `why` is held for review."""


@operation("idea", Remembered, writes=True)
class Idea(NewMemoryFields, Request[Remembered], kw_only=True):
    """Record a hypothesis. It has no confidence until someone else supports it."""


@operation("remember_many", RememberedMany, writes=True)
class RememberMany(Request[RememberedMany]):
    """Store several memories in one commit: all of them, or none."""

    items: Annotated[list[Remember], Meta(max_length=limits.REQUEST_ITEMS)]


@operation("support", Written, writes=True)
class Support(WriteFields, Request[Written], kw_only=True):
    """Stand for a memory. With `worktree`, this anchors it to its code as that now is."""

    id: Id
    files: Files = []
    worktree: Worktree = None


@operation("retract", Written, writes=True)
class Retract(WriteFields, Request[Written], kw_only=True):
    """Stand against a memory. With weight, this withdraws the earlier support of this device's agents."""

    id: Id


@operation("relate", Written, writes=True)
class Relate(WriteFields, Request[Written], kw_only=True):
    """Say how one memory bears on another. The channel is by default the one that `new` was written with."""

    new: Id
    old: Id
    relation: Annotated[
        Relation,
        Meta(
            description="`same` counts the writer of `new` for `old`. `replaces` corrects `old`. `distinct` "
            "undoes a match or a suspicion. The others only link the two."
        ),
    ]


@operation("retract_many", Retracted, writes=True)
class RetractMany(WriteFields, Request[Retracted], kw_only=True):
    """Retract every memory that passes the filters, of which there must be one. Without `yes`, preview."""

    by: Annotated[Name | None, Meta(description="An agent that has spoken about it.")] = None
    tags: Names = []
    since: Annotated[Time | None, Meta(description="Created, or with `by` said, at or after this.")] = None
    until: Annotated[Time | None, Meta(description="The same, before this.")] = None
    project: Annotated[Project | None, Meta(description="Only this project, and memories with none.")] = None
    yes: bool = False


@operation("outcome", Written, writes=True)
class Outcome(WriteFields, Request[Written], kw_only=True):
    """Say how a decision turned out."""

    id: Id
    result: Literal["good", "bad"]


@operation("search", Results, writes=False)
class Search(ReadFields, Request[Results], kw_only=True):
    """Find memories, best first. With no query, list the newest."""

    query: (
        Annotated[str, Meta(max_length=1 << 20, description='Words, `"a phrase"` and `-excluded`.')] | None
    ) = None
    limit: Limit = 10
    sort: Sort = "relevance"
    kind: Kind | None = None
    tag: Name | None = None
    tags: Annotated[Names, Meta(description="A result has every one of these, and `tag`.")] = []
    entities: Annotated[Names, Meta(description="A result has every one of these, under any alias.")] = []
    key: Name | None = None
    state: Annotated[State | Literal["all"] | None, Meta(description="By default, the live states.")] = None
    min_confidence: Annotated[float, Meta(ge=-1, le=1)] | None = None
    as_of: Annotated[Time | None, Meta(description="What the hive believed then.")] = None
    valid_at: Annotated[Time | None, Meta(description="What is believed to have held, or to hold, then.")] = (
        None
    )
    explain: bool = False
    worktree: Worktree = None
    where: Annotated[
        str | None, Meta(description="A filter, such as `tag:db AND NOT kind:idea AND created:[2026-01 TO]`.")
    ] = None
    passages: Annotated[bool, Meta(description="Give each result its matching `passage`.")] = False
    scope: Annotated[
        SearchScope | None,
        Meta(description="By default memories, which passages from sources join if the best memory is weak."),
    ] = None
    collection: Annotated[
        Name | None, Meta(description="Only notes in this top-level folder of a source.")
    ] = None
    path: Annotated[
        Annotated[str, Meta(min_length=1, max_length=format_limits.PATH_CHARS)] | None,
        Meta(description="Only notes at or under this path, which may have a `*`."),
    ] = None
    offset: Annotated[
        Offset | None,
        Meta(
            description="Give it for every page, from 0, so that they agree. No passages join the memories."
        ),
    ] = None
    hive: Annotated[Name | None, Meta(description="Only what is in the hive of this name.")] = None


@operation("show", Explained, writes=False)
class Show(Caller, Request[Explained], kw_only=True):
    """One memory, with who stands for it, how that makes its confidence, and what it is linked to."""

    id: Id
    as_of: Time | None = None
    worktree: Worktree = None
    any_checkout: Annotated[
        bool,
        Meta(description="Without a `worktree`, check its anchors in one that this device has worked in."),
    ] = False
