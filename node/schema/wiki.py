"""The wiki: domains of pages that agents compile from documents and findings."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.node.home.layout import FIRST
from hivenode.node.schema.fields import NOT_BLANK, Limit, Name, Names, Offset, ProjectWriteFields, ReadFields
from hivenode.node.schema.notes import NoteText
from hivenode.node.schema.operation import Request, operation

DomainMode = Literal["open", "read-only", "collective"]
Domain = Annotated[
    str,
    Meta(min_length=1, max_length=60, pattern=NOT_BLANK, description="A subject area, such as `payments`."),
]
Sentence = Annotated[str, Meta(max_length=limits.WHY_CHARS)]
PageName = Annotated[
    str, Meta(min_length=1, max_length=400, description="A page's name or title, or `index` or `log`.")
]


class WikiSubject(Struct, kw_only=True, forbid_unknown_fields=True):
    """An entity or a concept. Without `facts`, it gets the sentences of the content that mention it."""

    name: Name
    description: Sentence | None = None
    facts: Annotated[list[Sentence], Meta(max_length=200)] = []
    tags: Names = []
    related: Annotated[Names, Meta(description="The names of other pages.")] = []


Subjects = Annotated[list[Name | WikiSubject], Meta(max_length=100)]


class PageChange(Struct, kw_only=True):
    name: Annotated[str, Meta(description="That of its note.")]
    title: str
    kind: Annotated[str, Meta(description="`entity`, `concept`, `summary` or `raw`.")]
    change: Literal["created", "updated", "unchanged"]


class WikiCompiled(Struct, kw_only=True):
    domain: str
    project: str | None
    source: Annotated[str, Meta(description="The name of the note that keeps the content.")]
    sha256: Annotated[str, Meta(description="Of the content as it is kept.")]
    pages: list[PageChange]
    redacted: list[str]
    remarks: list[str]


class WikiDomain(Struct, kw_only=True):
    name: str
    project: str | None
    mode: DomainMode
    shared_with: Annotated[list[str], Meta(description="The collective domains that it is opted in to.")]
    built_from: Annotated[list[str], Meta(description="The domains that make up a collective one.")]
    entities: int
    concepts: int
    summaries: int
    sources: int
    hive: str = FIRST


class WikiDomains(Struct):
    domains: list[WikiDomain]
    remarks: list[str] = []


class WikiBelief(Struct, kw_only=True):
    id: str
    kind: str
    text: str
    state: str
    confidence: float | None
    stated: str
    why: str | None
    conflicts: Annotated[list[str], Meta(description="The memories that disagree with it.")]
    replaced_by: list[str]


class WikiPage(Struct, kw_only=True):
    name: str
    title: str
    kind: str
    project: str | None
    text: Annotated[str, Meta(description="Markdown. An entity's has its beliefs too.")]
    links: list[str]
    backlinks: list[str]
    beliefs: Annotated[list[WikiBelief], Meta(description="The live memories about an entity.")]
    ruled_out: Annotated[list[WikiBelief], Meta(description="Dead ends, and what was replaced or refuted.")]


class WikiEntry(Struct, kw_only=True):
    name: str
    title: str
    kind: str
    gist: Annotated[str, Meta(description="The start of what it says, as the index gives it.")]


class WikiEntries(Struct):
    pages: list[WikiEntry]
    omitted: int


class WikiBacklinks(Struct):
    name: str
    backlinks: list[str]


class WikiHit(Struct, kw_only=True):
    name: str
    title: str
    kind: str
    text: Annotated[str, Meta(description="The passage that matches.")]
    score: float


class WikiHits(Struct):
    results: list[WikiHit]


class WikiIssue(Struct, kw_only=True):
    id: Annotated[str, Meta(description="The same on every device, for as long as the issue lasts.")]
    kind: Literal["misspelt_link", "missing_backlink", "broken_link", "orphan", "duplicate"]
    page: str
    target: Annotated[str | None, Meta(description="The other page, or what the link names.")]
    message: str
    fixable: Annotated[bool, Meta(description="Whether `wiki fix` mends it.")]


class WikiIssues(Struct, kw_only=True):
    domain: str
    issues: Annotated[list[WikiIssue], Meta(description="Those that remain.")]
    omitted: int
    dismissed: Annotated[int, Meta(description="How many more there are that someone has dismissed.")]
    fixed: list[WikiIssue] = []
    remarks: list[str] = []


class WikiFiles(WikiIssues, kw_only=True):
    files: Annotated[dict[str, str], Meta(description="Each file's text, by its path.")]


class WikiNotes(Struct, kw_only=True):
    domain: str
    notes: Annotated[dict[str, str], Meta(description="The text of each page and raw input, by its name.")]


class WikiAdopted(Struct, kw_only=True):
    domain: str
    pages: list[PageChange]
    remarks: list[str]


@operation("wiki_compile", WikiCompiled, writes=True)
class WikiCompile(ProjectWriteFields, Request[WikiCompiled], kw_only=True):
    """Keep a document or a finding, and merge it into a domain's pages. The same input changes nothing.

    Without `entities` and `concepts`, its proper names and headings are taken.
    """

    domain: Domain
    title: Name
    content: NoteText
    summary: Sentence | None = None
    entities: Subjects = []
    concepts: Subjects = []
    tags: Annotated[Names, Meta(description="For the summary's page.")] = []


@operation("wiki_status", WikiDomains, writes=False)
class WikiStatus(ReadFields, Request[WikiDomains], kw_only=True):
    """The domains, or one of them."""

    domain: Domain | None = None


@operation("wiki_list", WikiEntries, writes=False)
class WikiList(ReadFields, Request[WikiEntries], kw_only=True):
    """A domain's pages, by name. Unlike the page `index`, it reads only those that it gives."""

    domain: Domain
    kind: Annotated[
        Literal["entity", "concept", "summary", "raw"] | None, Meta(description="By default, all but `raw`.")
    ] = None
    limit: Limit = 100
    offset: Offset = 0


@operation("wiki_read", WikiPage, writes=False)
class WikiRead(ReadFields, Request[WikiPage], kw_only=True):
    """A page. An entity's also gives what the hive believes about it now, and what was ruled out."""

    domain: Domain
    page: PageName = "index"


@operation("wiki_backlinks", WikiBacklinks, writes=False)
class WikiBacklinksOf(ReadFields, Request[WikiBacklinks], kw_only=True):
    """The pages and notes that link to a page."""

    domain: Domain
    page: PageName


@operation("wiki_search", WikiHits, writes=False)
class WikiSearch(ReadFields, Request[WikiHits], kw_only=True):
    """Find a domain's pages. A title, name or tag counts for more than the body."""

    domain: Domain
    query: Annotated[str, Meta(min_length=1, max_length=limits.TEXT_CHARS)]
    limit: Limit = 10


@operation("wiki_health", WikiIssues, writes=False)
class WikiHealth(ReadFields, Request[WikiIssues], kw_only=True):
    """Broken links, missing backlinks, orphans and duplicate names."""

    domain: Domain
    limit: Limit = 100


@operation("wiki_fix", WikiIssues, writes=True)
class WikiFix(ProjectWriteFields, Request[WikiIssues], kw_only=True):
    """Mend the issues that are named, or else all that need no person."""

    domain: Domain
    ids: Names = []


@operation("wiki_dismiss", WikiIssues, writes=True)
class WikiDismiss(ProjectWriteFields, Request[WikiIssues], kw_only=True):
    """Stop reporting these issues, on every device."""

    domain: Domain
    ids: Annotated[list[Name], Meta(min_length=1, max_length=limits.TAGS)]


@operation("wiki_export", WikiFiles, writes=False)
class WikiExport(ReadFields, Request[WikiFiles], kw_only=True):
    """A domain as an Obsidian vault. Equal replicas give equal files, on any day."""

    domain: Domain


@operation("wiki_notes", WikiNotes, writes=False)
class WikiNotesOf(ReadFields, Request[WikiNotes], kw_only=True):
    """A domain's pages and raw inputs without any memories, as a capsule carries them."""

    domain: Domain


@operation("wiki_adopt", WikiAdopted, writes=True)
class WikiAdopt(ProjectWriteFields, Request[WikiAdopted], kw_only=True):
    """Copy what `wiki_notes` gave into a read-only domain, which is made if need be."""

    domain: Domain
    notes: dict[Name, NoteText]


@operation("wiki_mode", WikiDomains, writes=True)
class WikiMode(ProjectWriteFields, Request[WikiDomains], kw_only=True):
    """Make a domain open, read-only or collective. It is made if need be."""

    domain: Domain
    mode: DomainMode


@operation("wiki_share", WikiDomains, writes=True)
class WikiShare(ProjectWriteFields, Request[WikiDomains], kw_only=True):
    """Opt a domain in to a collective one, or with `stop` take it out."""

    domain: Domain
    collective: Domain
    stop: bool = False
