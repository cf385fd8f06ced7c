"""The Markdown that the folder mirrors share.

A memory is shown as text, never as markup. A note is Markdown already, and keeps its headings and lists, but
nothing in it may run or load when it is opened. Links are `[[FILE|Title]]`. Every file's name ends in an id,
so a link finds its file wherever in a vault the mirror is.
"""

import json
import re
from typing import Any

from hivenode.cli.connectors.material import Material, is_wiki_page
from hivenode.cli.exchange import okf
from hivenode.cli.exchange.okf import words
from hivenode.cli.terminal import inert_document
from hivenode.crdt.notes.links import links_in
from hivenode.crdt.wiki.names import file_name, slug_of
from hivenode.node.schema.exchange import Portable
from hivenode.node.text.front_matter import split_front_matter
from hivenode.node.text.markdown import fenced, inert_markdown

# Marks that are plain in Markdown, and that Obsidian takes for a tag, a comment, a highlight or a field.
_OBSIDIAN_MARKS = re.compile(r"#|%%|==|\^|::")
_LINK = re.compile(r"!?\[\[[^\[\]\n]*\]\]")
_HEADING = re.compile(r"^# (.+)", re.MULTILINE)
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def file_stem(text: str, id_: str) -> str:
    return f"{slug_of(words(text) or 'untitled')[:40].strip('-')}-{id_[:12]}"


def title(memory: Portable) -> str:
    if is_wiki_page(memory):
        heading = _HEADING.search(memory.text)
        return words(heading[1] if heading else str(memory.name).rpartition("/")[2]) or "page"
    return words(memory.name or memory.text) or memory.kind


def _stem(memory: Portable) -> str:
    named = str(memory.name).rpartition("/")[2] if is_wiki_page(memory) else memory.name
    return file_stem(named or memory.text, str(memory.id))


def path(memory: Portable) -> str:
    folder = "replaced" if memory.state == "superseded" else memory.kind
    if is_wiki_page(memory):
        _, domain, sort, *_ = str(memory.name).lower().split("/")
        folder = f"wiki/{file_name(domain)}/{sort}"
    return f"{folder}/{_stem(memory)}.md"


def link(memory: Portable) -> str:
    return f"[[{_stem(memory)}|{title(memory)}]]"


def as_text(text: str) -> str:
    shown = inert_document(text)
    return fenced(shown) if _OBSIDIAN_MARKS.search(shown) else okf.as_text(shown)


def _note_body(note: Portable, material: Material) -> str:
    def rewritten(match: re.Match[str]) -> str:
        found = match[0]
        # In a table, the bar before a link's title is escaped.
        bar = "\\|" if "\\|" in found else "|"
        inside = found.lstrip("!").replace("\\|", "|")
        name, _, label = inside[2:-2].partition("|")
        shown = label or name
        heading = "".join(name.partition("#")[1:]).replace("<", "")
        if name.startswith("#"):
            return f"[[{heading}{bar}{shown}]]"
        target = next((material.note_named(each, note) for each in links_in(inside)), None)
        return f"[[{_stem(target)}{heading}{bar}{shown}]]" if target else shown

    head, body = split_front_matter(inert_document(note.text))
    shown = inert_markdown(body, lambda prose: _LINK.sub(rewritten, prose)).rstrip()
    return f"{fenced(head.rstrip())}\n{shown}" if head else shown


def _obsidian_tag(tag: str) -> str:
    """A tag has no spaces or punctuation, and is not all digits."""
    cleaned = "/".join(slug_of(part) for part in tag.split("/") if words(part))
    return f"_{cleaned}" if cleaned.isdigit() else cleaned


def page(fields: dict[str, Any], *blocks: str) -> str:
    """Values are written as JSON, which YAML reads. A YAML library takes many times as long for a page."""
    lines = [f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items() if value]
    head = _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", "".join(lines))
    return f"---\n{head}---\n\n" + "\n\n".join(filter(None, blocks)) + "\n"


def memory_page(memory: Portable, material: Material, more_links: list[str]) -> str:
    fields = {
        "type": "page" if is_wiki_page(memory) else memory.kind,
        "title": title(memory),
        "memory": memory.id,
        "state": memory.state,
        "project": memory.project,
        "tags": list(filter(None, map(_obsidian_tag, memory.tags))),
        "entities": memory.entities,
        "author": memory.author,
        "created": memory.created,
        "valid_from": memory.valid_from,
        "valid_until": memory.valid_until,
    }
    links = [f"- {relation}: {link(other)}" for relation, other in material.links_of(memory)]
    # The links come first, because a note may end inside a block of code.
    listed = "\n".join([*links, *more_links])
    if memory.name:
        return page(fields, listed and f"{listed}\n\n***", _note_body(memory, material))
    return page(fields, as_text(memory.text), f"Why:\n\n{as_text(memory.why)}" if memory.why else "", listed)


def conversation_pages(material: Material) -> dict[str, str]:
    return {
        okf.conversation_path(each): page(
            {"type": "conversation", "title": words(each.title), "project": each.project}
            | {"author": each.agent, "created": each.started},
            okf.transcript(each),
        )
        for each in material.conversations
    }


def searchable_pages(material: Material) -> dict[str, str]:
    """The pages for a search tool, which are those of what is current."""
    current = material.without_history()
    pages = {path(each): memory_page(each, current, []) for each in current.memories.values()}
    return pages | conversation_pages(current)
