"""The operations that read a wiki."""

import asyncio
from collections import Counter
from functools import cache

import msgspec

from hivenode.crdt.notes.view import NoteLookup, NoteView
from hivenode.crdt.wiki.names import CONCEPTS, ENTITIES, RAW, SUMMARIES, WikiName, wiki_name, wiki_name_of
from hivenode.crdt.wiki.pages import Page, domain_tag, read_page, targets_in
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.handlers import handler, read_handler
from hivenode.node.memories.finding import find_views
from hivenode.node.memories.page_text import text_to_show, with_corrections
from hivenode.node.schema.fields import bounded, omitted_after, page_of
from hivenode.node.schema.memories import Search
from hivenode.node.schema.wiki import (
    WikiBacklinks,
    WikiBacklinksOf,
    WikiDomain,
    WikiDomains,
    WikiEntries,
    WikiEntry,
    WikiExport,
    WikiFiles,
    WikiHealth,
    WikiHit,
    WikiHits,
    WikiIssues,
    WikiList,
    WikiNotes,
    WikiNotesOf,
    WikiPage,
    WikiRead,
    WikiSearch,
    WikiStatus,
)
from hivenode.node.search.engine import SearchEngine
from hivenode.node.search.passages import matching_passage
from hivenode.node.text.analyser import terms
from hivenode.node.wiki.beliefs import Beliefs, beliefs_about
from hivenode.node.wiki.domains import Domain, Wiki, kind_of
from hivenode.node.wiki.health import report
from hivenode.node.wiki.rendering import file_of, for_vault, gist_of, index_of, log_of, with_beliefs

_DERIVED_PAGES = {"index": index_of, "log": log_of}
_SEARCH_CANDIDATES = 200
# What it adds to a page's score if its title or its tags have all the query's words. Its body adds 1 at most.
_TITLE_WEIGHT, _TAG_WEIGHT = 3, 2
# A raw input repeats its pages, and so comes after them.
_RAW_WEIGHT = 0.2


def status_of(domain: Domain) -> WikiDomain:
    counts = Counter(name.folder for name in domain.names)
    return WikiDomain(
        name=domain.name,
        project=domain.project,
        mode=domain.settings.mode,
        shared_with=sorted(domain.settings.shared_with),
        built_from=[member.name for member in domain.members if member is not domain],
        entities=counts[ENTITIES],
        concepts=counts[CONCEPTS],
        summaries=counts[SUMMARIES],
        sources=counts[RAW],
        hive=domain.reader.scope.hive,
    )


@read_handler
def wiki_status(reader: ScopedReader, request: WikiStatus) -> WikiDomains:
    wiki = Wiki(reader)
    domains = (
        [wiki.find(request.domain, request)] if request.domain else wiki.domains(reader.projects(request))
    )
    return WikiDomains(list(map(status_of, domains)))


@read_handler
def wiki_list(reader: ScopedReader, request: WikiList) -> WikiEntries:
    domain = Wiki(reader).find(request.domain, request)
    names = (
        [name for name in domain.names if kind_of(name) == request.kind]
        if request.kind
        else domain.page_names
    )
    pages = [
        WikiEntry(
            name=name.note,
            title=domain.title(name),
            kind=kind_of(name),
            gist=gist_of(domain, name) if name.is_page else "",
        )
        for name in page_of(sorted(names, key=lambda name: name.slug), request.offset, request.limit)
    ]
    return WikiEntries(pages, omitted_after(len(names), request.offset, len(pages)))


def _backlinks(domain: Domain, name: WikiName) -> list[str]:
    """The domain's pages that link to one, however they spell it, and the other notes that do."""
    resolve = cache(domain.resolve)
    pages = [page.note for page in domain.page_names if name in map(resolve, domain.targets(page))]
    notes = [
        NoteView.of(view).detail.name
        for view in domain.reader.look_up(NoteLookup.LINK, name.note)
        if domain.project is None or is_among(view.project, domain.reach)
    ]
    return sorted(
        {*pages, *(note for note in notes if (other := wiki_name(note)) is None or other.is_page)}
        - {name.note}
    )


@read_handler
def wiki_backlinks(reader: ScopedReader, request: WikiBacklinksOf) -> WikiBacklinks:
    domain = Wiki(reader).find(request.domain, request)
    name = domain.require_page(request.page)
    return WikiBacklinks(name.note, _backlinks(domain, name))


@handler
async def wiki_read(request: WikiRead, hive: ScopedHive, engine: SearchEngine) -> WikiPage:
    def read(reader: ScopedReader) -> tuple[WikiPage, Page | None, Projects]:
        domain, typed = Wiki(reader).find(request.domain, request), request.page.strip().lower()
        if typed in _DERIVED_PAGES:
            name, title, text = (
                WikiName(domain.name, typed),
                typed.capitalize(),
                _DERIVED_PAGES[typed](domain),
            )
        else:
            name = domain.require_page(request.page)
            title, text = domain.title(name), domain.text(name)
        # A global domain's page also gives the memories of the project that it is read from.
        projects = reader.projects(request) if request.project else domain.reach
        reply = WikiPage(
            name=name.note,
            title=title,
            kind=kind_of(name),
            project=domain.project,
            text=with_corrections(reader, projects, text) if name.is_page else text,
            links=targets_in(text),
            backlinks=_backlinks(domain, name) if name.slug else [],
            beliefs=[],
            ruled_out=[],
        )
        return reply, read_page(name, reply.text) if name.folder == ENTITIES else None, projects

    reply, entity, projects = await hive.read_in_thread(read)
    if entity:
        await engine.index.caught_up()
        with hive.reading() as reader:
            beliefs = beliefs_about(reader, engine.index.catalog, entity.title, projects, now_ms())
        reply.text, reply.beliefs, reply.ruled_out = (
            with_beliefs(entity, beliefs),
            beliefs.believed,
            beliefs.ruled_out,
        )
        hive.note_shown(request.session, (each.id for each in (*reply.beliefs, *reply.ruled_out)))
    return reply


@handler
async def wiki_search(request: WikiSearch, hive: ScopedHive, engine: SearchEngine) -> WikiHits:
    """The hive's own search proposes the pages, and their titles and tags then put them in order."""

    def members(reader: ScopedReader) -> list[tuple[str, str | None]]:
        return [(each.name, each.project) for each in Wiki(reader).find(request.domain, request).members]

    proposed: list[tuple[float, WikiName]] = []
    for name, project in await hive.read_in_thread(members):
        search = Search(
            query=request.query,
            kind="note",
            tag=domain_tag(name),
            project=project,
            is_global=not project,
            limit=_SEARCH_CANDIDATES,
        )
        proposed += [
            (5 / (5 + at), theirs)
            for at, view in enumerate(await find_views(search, hive, engine))
            if bool(view.project) == bool(project) and (theirs := wiki_name_of(view))
        ]

    def rank(reader: ScopedReader) -> WikiHits:
        domain, asked = Wiki(reader).find(request.domain, request), set(terms(request.query, is_query=True))
        scores: dict[WikiName, float] = {}
        for score, theirs in sorted(proposed):
            if (name := theirs._replace(domain=domain.name)) in domain.names:
                scores[name] = _weighted(domain, name, asked, score)
        best = sorted(scores, key=lambda name: (-scores[name], name))[: bounded(request.limit)]
        return WikiHits([_hit(domain, name, asked, scores[name]) for name in best])

    return await hive.read_in_thread(rank)


def _weighted(domain: Domain, name: WikiName, asked: set[str], body_score: float) -> float:
    if not name.is_page:
        return body_score * _RAW_WEIGHT
    page = domain.page(name)
    title, tags = set(terms(page.title)), set(terms(" ".join([*page.tags, name.path.replace("/", " ")])))
    # A title that the query covers is the more surely what is wanted.
    in_title = len(asked & title) / max(len(asked), 1) + len(asked & title) / max(len(title), 1)
    return (
        body_score
        + _TITLE_WEIGHT * in_title / 2
        + _TAG_WEIGHT * len(asked & (tags - title)) / max(len(asked), 1)
    )


def _hit(domain: Domain, name: WikiName, asked: set[str], score: float) -> WikiHit:
    passage = matching_passage(
        "\n".join(text_to_show(domain.reader, view) for _, view in domain.views(name)), asked
    )
    return WikiHit(
        name=name.note, title=domain.title(name), kind=kind_of(name), text=passage.text, score=round(score, 3)
    )


@read_handler
def wiki_health(reader: ScopedReader, request: WikiHealth) -> WikiIssues:
    return report(Wiki(reader).find(request.domain, request), bounded(request.limit))


@read_handler
def wiki_notes(reader: ScopedReader, request: WikiNotesOf) -> WikiNotes:
    domain = Wiki(reader).find(request.domain, request)
    return WikiNotes(domain=domain.name, notes={name.note: domain.text(name) for name in domain.names})


@handler
async def wiki_export(request: WikiExport, hive: ScopedHive, engine: SearchEngine) -> WikiFiles:
    def entities(reader: ScopedReader) -> tuple[list[str], Projects]:
        domain = Wiki(reader).find(request.domain, request)
        return [domain.title(name) for name in domain.page_names if name.folder == ENTITIES], domain.reach

    titles, projects = await hive.read_in_thread(entities)
    beliefs: dict[str, Beliefs] = {}
    await engine.index.caught_up()
    for title in titles:
        with hive.reading() as reader:
            beliefs[title] = beliefs_about(reader, engine.index.catalog, title, projects, None)
        await asyncio.sleep(0)

    def render(reader: ScopedReader) -> WikiFiles:
        domain = Wiki(reader).find(request.domain, request)
        texts = {path: derive(domain) for path, derive in _DERIVED_PAGES.items()}
        for name in domain.names:
            about = beliefs.get(domain.title(name)) if name.folder == ENTITIES else None
            text = (
                with_corrections(reader, domain.reach, domain.text(name))
                if name.is_page
                else domain.text(name)
            )
            texts[file_of(name)] = with_beliefs(read_page(name, text), about) if about else text
        files = {f"{path}.md": for_vault(domain, text) for path, text in texts.items()}
        return WikiFiles(files=files, **msgspec.structs.asdict(report(domain, limits.RESULTS)))

    return await hive.read_in_thread(render)
