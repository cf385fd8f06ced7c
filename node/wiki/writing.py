"""The operations that write to a wiki."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.notes.verbs import append_to_note
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.wiki.names import RAW, WikiName, slug_of, wiki_name
from hivenode.crdt.wiki.pages import (
    RELATED,
    empty_page,
    link_to,
    read_page,
    targets_in,
    with_lines,
    with_links,
)
from hivenode.crdt.wiki.settings import DISMISS, MODE, SHARE, UNSHARE, setting_line
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.redaction import Redactor
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter, destination
from hivenode.node.handlers import admin_handler, handler
from hivenode.node.notes.replies import note_in
from hivenode.node.notes.wiki_guard import require_open
from hivenode.node.notes.writing import put_note
from hivenode.node.schema.wiki import (
    PageChange,
    WikiAdopt,
    WikiAdopted,
    WikiCompile,
    WikiCompiled,
    WikiDismiss,
    WikiDomains,
    WikiFix,
    WikiIssue,
    WikiIssues,
    WikiMode,
    WikiShare,
)
from hivenode.node.wiki.domains import Domain, Wiki, domain_to_write, kind_of, relinked
from hivenode.node.wiki.health import issues_of, report
from hivenode.node.wiki.planning import Plan
from hivenode.node.wiki.reading import status_of

_Change = Literal["created", "updated", "unchanged"]
_LISTED_ISSUES = 100
# The most issues that one call mends, so that other writers do not wait long.
_FIXES = 500


def _stored_text(writer: GuardedWriter, domain: Domain, name: WikiName) -> str:
    _, stored = note_in(writer.reader, name.note, domain.project)
    return stored.text if stored else ""


def _write(writer: GuardedWriter, domain: Domain, name: WikiName, text: str) -> None:
    put_note(writer, name.note, domain.project, text)


def _merge(
    writer: GuardedWriter, domain: Domain, name: WikiName, title: str, *additions: Mapping[str, Iterable[str]]
) -> PageChange:
    """Add lines to a page.

    One that is full or forgotten is passed over, so that the others are still written.
    """
    _, stored = note_in(writer.reader, name.note, domain.project)
    old = stored.text if stored else ""
    text = start = old or empty_page(name, title)
    for lines in additions:
        text = with_lines(text, lines)
    change: _Change = "unchanged"
    if stored and stored.is_hidden:
        writer.remark(f"The owner has forgotten {name.note}, so it was not written.")
    elif len(text) > max(limits.NOTE_CHARS, len(old)):
        writer.remark(f"{name.note} is full, and was not changed. Shorten it with `hivenode note edit`.")
    elif text != old:
        change = "updated" if old else "created"
        for version in dict.fromkeys((start, text)):
            _write(writer, domain, name, version)
    return PageChange(name=name.note, title=read_page(name, start).title, kind=kind_of(name), change=change)


def _set(writer: GuardedWriter, domain: Domain, setting: str, value: str) -> None:
    address, _ = note_in(writer.reader, domain.settings_name.note, domain.project)
    writer.run(append_to_note, address, setting_line(setting, value), writer.common_fields)


def _afresh(domain: Domain) -> Domain:
    return Domain(Wiki(domain.reader), domain.name, domain.project)


def _redacted(request: WikiCompile, redactor: Redactor) -> WikiCompile:
    """The request without secrets. They go first, since one may span lines or end up in a page's name."""

    def clean(value: Any) -> Any:
        if isinstance(value, msgspec.Struct):
            return msgspec.structs.replace(
                value, **{name: clean(getattr(value, name)) for name in value.__struct_fields__}
            )
        if isinstance(value, list):
            return list(map(clean, value))
        return (
            redactor.clean(value.removeprefix("\ufeff").replace("\r\n", "\n"))
            if isinstance(value, str)
            else value
        )

    cleaned: WikiCompile = clean(request)
    cleaned.content = cleaned.content.strip("\n").rstrip() + "\n"
    if not cleaned.content.strip():
        raise HivenodeError("invalid", "the content is empty; give the document or the finding")
    if len(cleaned.content) > (most := limits.NOTE_CHARS - 2 * limits.NAME_CHARS):
        raise HivenodeError("too_large", f"the content has over {most:,} characters; compile it in parts")
    return cleaned


@handler
async def wiki_compile(request: WikiCompile, hive: ScopedHive) -> WikiCompiled:
    redactor = Redactor()

    def prepare(reader: ScopedReader) -> tuple[Plan, str]:
        cleaned = _redacted(request, redactor)
        domain = Domain(Wiki(reader), slug_of(cleaned.domain), destination(reader, cleaned, str.strip))
        return Plan(domain, cleaned), hashlib.sha256(cleaned.content.encode()).hexdigest()

    def write(writer: GuardedWriter) -> WikiCompiled:
        domain = domain_to_write(writer, request.domain, request, may_be_new=True)
        require_open(domain.name, domain.settings.mode)
        writer.redacted.extend(sort for sort in redactor.found if sort not in writer.redacted)
        if not _stored_text(writer, domain, plan.raw):
            if note_in(writer.reader, plan.raw.note, domain.project)[0].generation:
                raise HivenodeError(
                    "forgotten", "the owner has erased that input; leave out what must not be kept"
                )
            _write(writer, domain, plan.raw, plan.raw_text)
        pages = []
        for name, page in plan.pages.items():
            has_taken_it = plan.raw.note in targets_in(_stored_text(writer, domain, name))
            pages.append(
                _merge(writer, domain, name, page.title, page.given, {} if has_taken_it else page.taken)
            )
        return WikiCompiled(
            domain=domain.name,
            project=domain.project,
            source=plan.raw.note,
            sha256=sha256,
            pages=pages,
            redacted=writer.redacted,
            remarks=[*plan.remarks, *writer.remarks()],
        )

    hive.scope.require_writing()
    plan, sha256 = await hive.read_in_thread(prepare)
    return await hive.write(request, write)


def _chosen(issues: list[WikiIssue], ids: list[str]) -> list[WikiIssue]:
    by_id = {issue.id: issue for issue in issues}
    if unknown := [each for each in ids if each.strip().lower() not in by_id]:
        raise HivenodeError(
            "not_found", f"there is no issue {unknown[0]!r} now; `hivenode wiki health` lists them"
        )
    return [by_id[each] for each in dict.fromkeys(each.strip().lower() for each in ids)]


def _mend(writer: GuardedWriter, domain: Domain, issue: WikiIssue) -> None:
    page, target = domain.require_page(issue.page), domain.require_page(issue.target or "")
    if issue.kind == "missing_backlink":
        _merge(
            writer,
            domain,
            page,
            domain.title(page),
            {RELATED: [f"- {link_to(target.note, domain.title(target))}"]},
        )
    elif old := _stored_text(writer, domain, page):
        # Spellings that differ only in letter case are one issue.
        wrong = casefolded(issue.target or "")
        mended = with_links(
            old, lambda written, label: link_to(target.note, label) if casefolded(written) == wrong else None
        )
        _write(writer, domain, page, mended)


@handler
async def wiki_fix(request: WikiFix, hive: ScopedHive) -> WikiIssues:
    def write(writer: GuardedWriter) -> WikiIssues:
        domain = domain_to_write(writer, request.domain, request, may_be_new=False)
        require_open(domain.name, domain.settings.mode)
        issues = issues_of(domain)
        chosen = (
            _chosen(issues, request.ids)
            or [each for each in issues if each.fixable and each.id not in domain.settings.dismissed][:_FIXES]
        )
        for issue in chosen:
            if not issue.fixable:
                raise HivenodeError(
                    "invalid", f"{issue.id} needs a person; edit the page, or use `hivenode wiki dismiss`"
                )
            _mend(writer, domain, issue)
        reply = report(_afresh(domain), _LISTED_ISSUES)
        reply.fixed = [issue for issue in chosen if issue not in reply.issues]
        reply.remarks = writer.remarks()
        return reply

    return await hive.write(request, write)


@handler
async def wiki_dismiss(request: WikiDismiss, hive: ScopedHive) -> WikiIssues:
    def write(writer: GuardedWriter) -> WikiIssues:
        domain = domain_to_write(writer, request.domain, request, may_be_new=False)
        ids = [each for each in request.ids if each.strip().lower() not in domain.settings.dismissed]
        for issue in _chosen(issues_of(domain), ids):
            _set(writer, domain, DISMISS, issue.id)
        return report(_afresh(domain), _LISTED_ISSUES)

    return await hive.write(request, write)


# What a domain allows, and where it is shown, is a person's choice. So scoped tokens cannot make it.
@admin_handler
async def wiki_mode(request: WikiMode, hive: ScopedHive) -> WikiDomains:
    def write(writer: GuardedWriter) -> WikiDomains:
        domain = domain_to_write(writer, request.domain, request, may_be_new=True)
        if request.mode == "collective" and any(name != domain.settings_name for name in domain.own):
            raise HivenodeError(
                "conflict",
                f"{domain.name} has pages of its own, which a collective domain cannot; choose a new name",
            )
        if not domain.own or domain.settings.mode != request.mode:
            _set(writer, domain, MODE, request.mode)
        return WikiDomains([status_of(_afresh(domain))])

    return await hive.write(request, write)


@admin_handler
async def wiki_share(request: WikiShare, hive: ScopedHive) -> WikiDomains:
    def write(writer: GuardedWriter) -> WikiDomains:
        domain, name = (
            domain_to_write(writer, request.domain, request, may_be_new=False),
            slug_of(request.collective),
        )
        reachable = Wiki(writer.reader).domains(domain.reach if domain.project else None)
        if domain.settings.mode == "collective":
            raise HivenodeError(
                "invalid", f"{domain.name} is itself collective; opt in the domains behind it"
            )
        if not (
            request.stop
            or any(each.name == name and each.settings.mode == "collective" for each in reachable)
        ):
            raise HivenodeError(
                "not_found",
                f"this hive has no collective domain {name}; make it with `hivenode wiki mode {name} "
                "collective`",
            )
        if (name in domain.settings.shared_with) == request.stop:
            _set(writer, domain, UNSHARE if request.stop else SHARE, name)
        return WikiDomains([status_of(_afresh(domain))])

    return await hive.write(request, write)


@admin_handler
async def wiki_adopt(request: WikiAdopt, hive: ScopedHive) -> WikiAdopted:
    def write(writer: GuardedWriter) -> WikiAdopted:
        domain = domain_to_write(writer, request.domain, request, may_be_new=True)
        if not domain.own:
            _set(writer, domain, MODE, "read-only")
        elif domain.settings.mode != "read-only":
            raise HivenodeError(
                "conflict",
                f"{domain.name} is {domain.settings.mode}, and has your own pages; choose another name",
            )
        pages = []
        for note, given in request.notes.items():
            if not (theirs := wiki_name(writer.document(note))) or not theirs.slug:
                raise HivenodeError(
                    "invalid",
                    f"{note[:200]!r} is not the name of a wiki's page or raw input; "
                    "use the names that `wiki_notes` gives",
                )
            name, text = theirs._replace(domain=domain.name), writer.document(given)
            if name.is_page:
                page = read_page(name, relinked(text, theirs.domain, domain.name))
                pages.append(_adopt_page(writer, domain, name, page.markdown()))
            elif name.folder == RAW and not _stored_text(writer, domain, name):
                _write(writer, domain, name, text)
        return WikiAdopted(domain=domain.name, pages=pages, remarks=writer.remarks())

    return await hive.write(request, write)


def _adopt_page(writer: GuardedWriter, domain: Domain, name: WikiName, text: str) -> PageChange:
    """A read-only page has no lines of ours, so it takes the sender's newest text, with their removals."""
    old = _stored_text(writer, domain, name)
    _write(writer, domain, name, text)
    change: _Change = "unchanged" if old == text else "updated" if old else "created"
    return PageChange(name=name.note, title=read_page(name, text).title, kind=kind_of(name), change=change)
