"""A page's text: a title, and lines under headings.

A page is read as the union of the lines under each heading, and compiling only ever inserts whole lines. So
it does not matter that two devices which worked apart both added a line, a heading or the title.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.wiki.names import SUMMARIES, WikiName, wiki_name_of

ABOUT, FACTS, SUMMARY, KEY_POINTS = "About", "Facts", "Summary", "Key points"
TAGS, RELATED, SOURCES = "Tags", "Related", "Sources"

_HEADING = re.compile(r"(#{1,2})[ \t]+(\S.*)")
_BULLET = re.compile(r"[-*+][ \t]+")
_FENCE = re.compile(r" {0,3}(```|~~~)")
# Code is matched only to be passed over, as it is for any note's links.
_LINK = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|!?\[\[(?!\s)([^\[\]\n|#]{1,200})(?:#([^\[\]\n|]{0,200}))?(?:\|([^\[\]\n]{0,200}))?\]\]",
    re.DOTALL,
)


class WrittenLink(NamedTuple):
    """The parts of `[[target#heading|label]]`, and where it ends. An embed has `!` before it."""

    target: str
    heading: str | None
    label: str | None
    is_embed: bool
    end: int


def link_at(text: str, start: int, end: int) -> WrittenLink | None:
    """The link that begins exactly at `start`, if one does."""
    if not (text.startswith(("[[", "![["), start) and (match := _LINK.match(text, start, end))):
        return None
    target, heading, label = ((part or "").removesuffix("\\").strip() for part in match.groups())
    return WrittenLink(target, heading or None, label or None, text[start] == "!", match.end())


def with_link_bars_as(text: str, sign: str) -> str:
    """Replace the bar before each link's label, unless it is escaped already."""
    return _LINK.sub(lambda match: re.sub(r"(?<!\\)\|", sign, match[0]) if match[1] else match[0], text)


def link_to(target: str, label: str) -> str:
    return f"[[{target}|{' '.join(re.sub(r'[][|`]', ' ', label).split())[:200]}]]"


def with_links(text: str, rewrite: Callable[[str, str], str | None]) -> str:
    """Replace each link with what `rewrite` gives for its target and its label, unless that is None."""

    def replace(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        # In a table, the bar of a link is escaped.
        target = match[1].removesuffix("\\").strip()
        rewritten = rewrite(target, (match[3] or "").strip() or target.rpartition("/")[2])
        return match[0] if rewritten is None else rewritten

    return _LINK.sub(replace, text) if "[[" in text else text


def without_links(text: str) -> str:
    return with_links(text, lambda target, label: label)


def is_attachment(target: str) -> bool:
    return target.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".canvas"))


def targets_in(text: str) -> list[str]:
    return list(
        dict.fromkeys(match[1].removesuffix("\\").strip() for match in _LINK.finditer(text) if match[1])
    )


def without_bullet(line: str) -> str:
    return line[marker.end() :] if (marker := _BULLET.match(line)) else line


def line_key(line: str) -> str:
    """What two lines share if they say the same. A line that is only a link is known by its target."""
    text = without_bullet(line).strip()
    if (link := _LINK.fullmatch(text)) and link[1]:
        return f"[[{casefolded(link[1])}"
    return casefolded(without_links(text)).rstrip(".")


def empty_page(name: WikiName, title: str) -> str:
    """A page's first text, which has every heading that compiling writes under.

    Devices that begin a note with the same text share it. And since no heading is added later, a line that
    one device adds cannot land under a heading that another has added.
    """
    own = (SUMMARY, KEY_POINTS) if name.folder == SUMMARIES else (ABOUT, FACTS)
    return f"# {title}\n" + "".join(f"\n## {heading}\n" for heading in (*own, TAGS, RELATED, SOURCES))


def _lines(text: str) -> Iterator[tuple[str, re.Match[str] | None, bool]]:
    """Each line, its heading if it is one, and whether it belongs to a block of code."""
    fence = None
    for line in text.split("\n"):
        marker = _FENCE.match(line)
        is_code = bool(fence or marker)
        if marker and fence in (None, marker[1]):
            fence = None if fence else marker[1]
        yield line, None if is_code else _HEADING.fullmatch(line.rstrip()), is_code


@dataclass
class Page:
    title: str
    # The lines under each heading. What a person wrote before the first heading is under "".
    sections: dict[str, list[str]] = field(default_factory=dict)

    @property
    def tags(self) -> list[str]:
        return [tag for line in self.sections.get(TAGS, ()) if (tag := without_bullet(line).strip(" #"))]

    def absorb(self, text: str) -> "Page":
        """Add the lines of a page's text that this page lacks."""
        headings = {casefolded(heading): heading for heading in self.sections}
        seen = {(heading, line_key(line)) for heading, lines in self.sections.items() for line in lines}
        heading = ""
        for line, match, is_code in _lines(text):
            if match and match[1] == "#" and casefolded(match[2]) == casefolded(self.title or match[2]):
                self.title, heading = self.title or match[2], ""
            elif match:
                heading = headings.setdefault(casefolded(match[2]), match[2])
            else:
                lines, key = self.sections.setdefault(heading, []), (heading, line_key(line))
                is_gap = not line.strip() and bool(lines and lines[-1] and not _BULLET.match(lines[-1]))
                is_repeat = key in seen and not line.startswith((" ", "\t", "|"))
                if is_code or is_gap or (line.strip() and not is_repeat):
                    lines.append(line.rstrip())
                    seen.add(key)
        return self

    def markdown(self) -> str:
        bodies = {heading: "\n".join(lines).strip("\n") for heading, lines in self.sections.items()}
        headed = [f"## {heading}\n\n{body}" for heading, body in bodies.items() if heading and body]
        return "\n\n".join(filter(None, [f"# {self.title}", bodies.get(""), *headed])) + "\n"


def read_page(name: WikiName, *texts: str) -> Page:
    page = Page("")
    for text in texts:
        page.absorb(text)
    page.title = page.title or name.slug
    return page


def with_lines(text: str, additions: Mapping[str, Iterable[str]]) -> str:
    """A page's text with further lines, each at the end of its heading's. Those that it has are left out."""
    if not text.strip():
        text = ""
    for heading, wanted in additions.items():
        lines, known, end, is_under = text.removesuffix("\n").split("\n"), set(), None, False
        for number, (line, match, _) in enumerate(_lines(text), 1):
            is_under = casefolded(match[2]) == casefolded(heading) if match else is_under
            if is_under and line.strip():
                end = number
                known.add(line_key(line))
        fresh = {key: line for line in reversed(list(wanted)) if (key := line_key(line)) not in known}
        if fresh:
            at = end or len(lines)
            lines[at:at] = [*([] if end else ["", f"## {heading}"]), *reversed(fresh.values())]
            text = "\n".join(lines) + "\n"
    return text


def domain_tag(domain: str) -> str:
    return f"wiki/{domain}"


def page_tags(view: MemoryView) -> list[str]:
    """The tags by which search finds a wiki's note: its domain's, and those that a page lists."""
    if not (name := wiki_name_of(view)):
        return []
    return [domain_tag(name.domain), *(read_page(name, view.text).tags if name.is_page else ())]


def shown_text(view: MemoryView) -> str:
    """The text from which a view's excerpt is taken.

    Of a wiki's page, that is what it says without its links.
    """
    if not ((name := wiki_name_of(view)) and name.is_page):
        return view.text
    page = read_page(name, view.text)
    lines = [
        line
        for heading, lines in page.sections.items()
        if heading not in (TAGS, RELATED, SOURCES)
        for line in lines
    ]
    return without_links("\n".join([f"{page.title}:", *lines]))
