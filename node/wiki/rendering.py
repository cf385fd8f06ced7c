"""Pages as Markdown: an entity's with its beliefs, a domain's index and log, and the files of an export."""

from dataclasses import replace

from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.wiki.names import PAGE_KINDS, RAW, WikiName, file_name, short_hash
from hivenode.crdt.wiki.pages import (
    ABOUT,
    FACTS,
    KEY_POINTS,
    SUMMARY,
    Page,
    link_to,
    with_links,
    without_bullet,
    without_links,
)
from hivenode.node.clock import to_iso
from hivenode.node.memories.page_text import with_corrections
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.wiki import WikiBelief
from hivenode.node.text.markdown import inert_markdown
from hivenode.node.wiki.beliefs import Beliefs
from hivenode.node.wiki.domains import Domain
from hivenode.node.wiki.outline import one_line

BELIEVED, RULED_OUT = "What the hive believes", "Ruled out"
_BELIEF_CHARS, _INDEX_CHARS = 500, 140


def _clipped(text: str, length: int) -> str:
    line = one_line(without_links(text))
    return line if len(line) <= length else line[:length].rstrip() + "\u2026"


def _belief_line(belief: WikiBelief) -> str:
    notes = [
        belief.kind.replace("_", " ") if belief.kind != "fact" else "",
        belief.state if belief.state not in ("active", "asserted") else "",
        f"confidence {belief.confidence:.2f}"
        if belief.confidence is not None and not belief.replaced_by
        else "",
        *(f"replaced by `{other[:SHORT_ID]}`" for other in belief.replaced_by),
        *(f"conflicts with `{other[:SHORT_ID]}`" for other in belief.conflicts),
        belief.stated[:10],
        f"`{belief.id[:SHORT_ID]}`",
    ]
    why = f" \u2014 {_clipped(belief.why, _BELIEF_CHARS)}" if belief.why and belief.kind != "fact" else ""
    return f"- {_clipped(belief.text, _BELIEF_CHARS)}{why} ({', '.join(filter(None, notes))})"


def with_beliefs(page: Page, beliefs: Beliefs) -> str:
    """An entity's page. The beliefs come before the compiled facts, since they are the more current."""
    believed = list(map(_belief_line, beliefs.believed))
    believed += ["- The hive has more, which `hivenode search` finds."] * beliefs.has_more
    live = {BELIEVED: believed, RULED_OUT: list(map(_belief_line, beliefs.ruled_out))}
    # Lines that a person wrote under those two headings are not the hive's, and must not pass for it.
    written = {
        f"{heading} (as written)" if heading in live else heading: lines
        for heading, lines in page.sections.items()
    }
    return replace(page, sections={ABOUT: [], **live, **written}).markdown()


def gist_of(domain: Domain, name: WikiName) -> str:
    """The start of the first thing that a page says."""
    sections = domain.page(name).sections
    lines = [line for heading in (ABOUT, SUMMARY, FACTS, KEY_POINTS) for line in sections.get(heading, ())]
    first = with_corrections(domain.reader, domain.reach, lines[0]) if lines else ""
    return _clipped(without_bullet(first), _INDEX_CHARS)


def index_of(domain: Domain) -> str:
    sections: dict[str, list[str]] = {folder.capitalize(): [] for folder in PAGE_KINDS}
    for name in domain.page_names:
        link, gist = link_to(name.note, domain.title(name)), gist_of(domain, name)
        sections[name.folder.capitalize()].append(f"- {link}: {gist}" if gist else f"- {link}")
    return Page(domain.name, sections).markdown()


def log_of(domain: Domain) -> str:
    """One line for each input, oldest first. Raw inputs never change, so lines are only ever added."""
    entries = []
    for name in (each for each in domain.names if each.folder == RAW):
        view = min((view for _, view in domain.views(name)), key=lambda view: view.created_ms)
        agent = _clipped(NoteView.of(view).detail.last.agent, _INDEX_CHARS)
        digest = short_hash(view.text.partition("\n\n")[2])
        link = link_to(name.note, domain.title(name))
        entries.append(f"- {to_iso(view.created_ms)[:19]}Z {agent} compiled {link} (SHA-256 `{digest}`)")
    return Page(f"Log of {domain.name}", {"": sorted(entries)}).markdown()


def file_of(name: WikiName) -> str:
    """A page's path in an export, without its suffix."""
    return f"{name.folder}/{file_name(name.slug)}" if name.slug else name.folder


def for_vault(domain: Domain, markdown: str) -> str:
    """Markdown whose links all lead to a file of the export, and which loads and runs nothing when opened."""

    def relink(target: str, label: str) -> str:
        name = domain.resolve(target)
        return link_to(file_of(name), label) if name else label

    return inert_markdown(markdown, lambda prose: with_links(prose, relink))
