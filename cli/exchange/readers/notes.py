"""Reads one ordinary Markdown file, such as a note of Obsidian, basic-memory or Open Knowledge Format."""

import re
from pathlib import Path
from typing import Any

from hivenode.cli.exchange.readers.blocks import without_code
from hivenode.cli.exchange.readers.findings import Findings, fields_of, keyword, word, words
from hivenode.cli.exchange.readers.front_matter import Page
from hivenode.cli.exchange.readers.parts import PART_CHARS
from hivenode.cli.exchange.readers.templates import Templates, is_placeholder

# basic-memory's `- [category] text #tag`, which is neither a checkbox nor a link.
_OBSERVATION = re.compile(
    r"```.*?(?:```|\Z)|^[ \t]*[-*+] "
    r"\[([^\W\d][^\W\d_]*(?:[ _-][^\W\d_]+){0,2})(?<!\[.)\] +"
    # The item's wrapped lines and nested items belong to it, unless they are observations themselves.
    r"([^\n]+(?:\n[ \t]++(?![-*+] \[|```)[^\n]+)*+)\n?",
    re.DOTALL | re.MULTILINE,
)
_INLINE_FILE = re.compile(r"data:[\w.+-]+/[\w.+-]+;base64,[A-Za-z0-9+/=]{200,}")
_BOARD_SETTINGS = re.compile(r"^%% kanban:settings\n.{0,5000}?\n%%", re.DOTALL | re.MULTILINE)
_TAG = re.compile(r"(?<!\S)#(?!\d+(?![\w/-]))([\w/-]{1,100})")
_WIKI_LINK = re.compile(r"(?<!!)\[\[([^\[\]|#\n]{1,100})")
_KINDS = {"preference": "preference", "user": "preference", "feedback": "preference", "idea": "idea"}
# Types that every file of a tool has, or that the memory's kind already gives.
_PLAIN_TYPES = (*_KINDS, "note", "project", "reference")
_DATES = ("created", "created_at", "date", "timestamp", "modified", "updated")
# These properties become fields of the memory, or only tell a program how to show the file.
_NOT_TEXT = (
    *_DATES,
    *("title", "description", "tags", "tag", "type", "generated", "stale_after"),
    *(
        "cssclass",
        "cssclasses",
        "kanban-plugin",
        "layout",
        "nav_order",
        "permalink",
        "publish",
        "node_type",
        "originsessionid",
    ),
)


def add_note(
    findings: Findings,
    place: str,
    page: Page,
    source: str,
    lead: str | None,
    templates: Templates,
    unwanted: tuple[str, ...] = (),
) -> None:
    """Add a memory for each observation, and for each part of the remaining text and properties.

    `lead` says what the body is about, and goes before it unless the body says so too. `unwanted` names
    further properties that are not part of the text.
    """
    fields, count = page.fields, len(findings.items)
    generated = fields_of(fields.get("generated"))
    title = word(fields.get("title")) or word(fields.get("name")) or Path(place).stem
    typed = (tag for name in ("tags", "tag") for each in words(fields.get(name)) for tag in each.split(" #"))
    tags = [name for tag in typed if (name := tag.strip("# "))]
    tags += [sort.strip("[]") for sort in words(fields.get("type")) if sort.lower() not in _PLAIN_TYPES]
    dates = (word(fields.get(name)) for name in _DATES)
    common: dict[str, Any] = {
        "date": findings.date(place, word(generated.get("at")) or next(filter(None, dates), None)),
        "author": word(generated.get("by")) or ", ".join(words(fields.get("author"))) or None,
        "valid_until": findings.date(place, word(fields.get("stale_after"))),
        "source": f"{source} {place}",
    }

    def add(text: str, kind: str, more_tags: list[str]) -> None:
        prose = without_code(text)
        entities = list(dict.fromkeys([title[:100], *map(str.strip, _WIKI_LINK.findall(prose))]))
        own = list(dict.fromkeys([*tags, *more_tags, *_TAG.findall(prose)]))
        findings.add(place, text, kind=kind, tags=own, entities=list(filter(None, entities)), **common)

    def take_observation(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        # basic-memory's categories are in lower case. Any other may be a name that the sentence needs.
        said = match[2] if match[1].islower() else f"[{match[1]}] {match[2]}"
        for text in findings.parts(place, said.strip(), title):
            add(text, _KINDS.get(match[1].lower(), "fact"), [match[1].strip()])
        return ""

    body, inline_files = _INLINE_FILE.subn("", _BOARD_SETTINGS.sub("", page.body))
    if inline_files:
        findings.leave_out(place, "a picture or a file in it is encoded as text")
    body = _OBSERVATION.sub(take_observation, body)
    body = re.sub(r"\n(?:[ \t]*+\n){2,}+", "\n\n", body).strip()
    if templates.is_skeleton(body) and (len(findings.items) > count or not _is_one_statement(body, title)):
        body = ""
    description = word(fields.get("description")) or ""
    is_said = description.casefold() in f"{lead or ''}\n{body}".casefold() and (body or description != lead)
    # A title or a description that is a list or a mapping is kept as a property.
    nested = [name for name in ("title", "description") if isinstance(fields.get(name), (list, dict))]
    properties = [
        line
        for line in page.property_lines(but={*_NOT_TEXT, *unwanted}.difference(nested))
        if not is_placeholder(line) and line.lower() != "status: stable"
    ]
    text = "\n\n".join(filter(None, ["" if is_said else description, body, "\n".join(properties)]))
    if not text:
        if len(findings.items) == count:
            findings.leave_out(place, "it has only headings, embeds or blanks to fill in")
        return
    # Properties do not say whose they are.
    lead = lead or (None if body else title)
    if lead and lead.casefold() not in (body or description)[:PART_CHARS].casefold():
        texts = (
            findings.parts(place, text, lead)
            if len(lead) < 80
            else _under(findings, place, f"{lead}: {text}", title)
        )
    else:
        texts = _under(findings, place, text, title)
    for each in texts:
        add(each, _KINDS.get(keyword(fields.get("type")), "fact"), [])


def _under(findings: Findings, place: str, text: str, title: str) -> list[str]:
    """A text that says what it is about, and so needs the title only if it is cut into parts."""
    return [text] if len(text) <= PART_CHARS else findings.parts(place, text, title)


def _is_one_statement(body: str, title: str) -> bool:
    """Whether a body is a lone heading that says something, as `# The port is 5433` does."""
    heading = body.lstrip("# ")
    is_lone = body.startswith("#") and "\n" not in body and "{{" not in body
    return is_lone and len(heading.split()) > 3 and heading.casefold() != title.casefold()
