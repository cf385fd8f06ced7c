"""Reads agents' instruction files, such as CLAUDE.md, AGENTS.md and Cursor's rules, as a memory a rule.

A rule is an item of a list, or a paragraph with the code or table that follows it. It begins with whatever
limits it: the files that it is for, its headings, and the line that introduces its list. So `- push to main`
under `Never:` becomes `Never: push to main`.
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from hivenode.cli.exchange.readers.blocks import Block, blocks, without_comments
from hivenode.cli.exchange.readers.findings import Findings, keyword, listed, word, words
from hivenode.cli.exchange.readers.folders import RULES_DOTFILES
from hivenode.cli.exchange.readers.front_matter import Page
from hivenode.cli.exchange.readers.parts import PART_CHARS, clipped, parts

_NAMES = ("claude.md", "claude.local.md", "agents.md", "agents.override.md", "agent.md", "gemini.md")
_SCOPES = ("globs", "paths", "applyto")
_EVERY_FILE = ("*", "**", "**/*", "**/*.*", "*.*")
_MARKER = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]*(?:\[[ xX]\] )?")
_GENERIC_TITLE = re.compile(
    r"(?:claude|agents?|gemini)(?:\.local)?\.md|(?:(?:claude(?: code)?|agents?|cursor|project|repository) )?"
    r"(?:rules|instructions|guidelines)",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"This file provides guidance to [^\n]{1,80} when working with code in this repository\."
)
_INCLUDE = re.compile(r"(?:@\S+\s*)+")
# An entry of a table of contents, a badge, or a tag that only lays out the page.
_NAVIGATION = re.compile(
    r"(?:[-*+]\s|\d{1,3}[.)]\s|\s|\[[^\[\]]*\]\(#[^()]*\)|\[!\[[^\[\]]*\]\([^()]*\)\]\([^()]*\)"
    r"|<summary>[^<>]{0,40}</summary>|</?[a-z][\w-]*(?: \w+=\"[^\"]*\")* ?/?>)++"
)
_BOLD_LINE = re.compile(r"\*\*([^*\n]{1,60})\*\*")
_POINTS_AHEAD = re.compile(r"\b(?:following|below|these|as follows)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[*_]*[A-Z])|(?<=。)(?=.)")
_PROCEDURE = re.compile(
    r"\b(?:steps?|workflow|process|procedure|order|sequence|how to)\b|^to ", re.IGNORECASE
)
_EXAMPLES = ("fence", "code_block", "table")
_INTRODUCTION_CHARS = 160
# A description that is no longer than this is a title for each rule. A longer one is their reason.
_TITLE_CHARS = 40
# Lists that are nested deeper stay with the rule that holds them.
_DEPTH = 4
# A longer line that ends without punctuation has been wrapped, and its sentence goes on.
_WRAPPED_CHARS = 60


class _Rule(NamedTuple):
    context: tuple[str, ...]
    text: str


def is_cursor_file(file: Path) -> bool:
    return file.suffix.lower() == ".mdc" or file.name.lower() == ".cursorrules" or _is_in(file, ".cursor")


def is_rules_file(file: Path) -> bool:
    is_named = file.name.lower() in (*_NAMES, *RULES_DOTFILES, "copilot-instructions.md")
    return is_named or is_cursor_file(file) or _is_in(file, ".claude")


def _is_in(file: Path, agent_folder: str) -> bool:
    return f"/{agent_folder}/rules/" in file.absolute().as_posix()


def add_rules(findings: Findings, place: str, file: Path, page: Page) -> None:
    description, scope = (
        " ".join(filter(None, map(word, listed(page.fields.get("description"))))),
        _scope(file, page),
    )
    is_title = len(description) <= _TITLE_CHARS
    others = page.property_lines(but=(*_SCOPES, "description", "alwaysapply", "tags"))
    body = findings.without_secrets(place, textwrap.dedent(page.body))
    rules = list(_rules(_meant(findings, place, blocks(body)), (), 0))
    if not rules and description:
        rules, description = [_Rule((), description)], ""
    if not rules:
        findings.leave_out(place, "it holds no rule")
    for rule in rules:
        names = [scope, description if is_title else "", *rule.context]
        context = " > ".join(
            dict.fromkeys(
                filter(
                    None, (name.replace("**", "").strip(":. ") if name != scope else name for name in names)
                )
            )
        )
        whole = f"{context}: {rule.text}" if context else rule.text
        for text in [whole] if len(whole) <= PART_CHARS else parts(rule.text, context):
            findings.add(
                place,
                text,
                kind="instruction",
                why="\n".join(others if is_title else [description, *others]) or None,
                tags=words(page.fields.get("tags")),
                source=f"{'Cursor rules' if is_cursor_file(file) else 'Rules'} {place}",
            )


def _scope(file: Path, page: Page) -> str:
    """The files that the rules are for: those that the front matter names, or else their own folder."""
    globs = [each for name in _SCOPES for each in listed(page.fields.get(name)) if word(each)]
    if globs and keyword(page.fields.get("alwaysapply")) != "true" and not set(globs) & set(_EVERY_FILE):
        return f"For `{', '.join(globs)}`"
    folder = file.absolute().parent
    folder = next((each.parent for each in (folder, *folder.parents[:3]) if each.name == ".cursor"), folder)
    repository = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    inside = folder.relative_to(repository).parts
    return f"In `{'/'.join(inside)}/`" if inside and not any(name[0] == "." for name in inside) else ""


def _meant(findings: Findings, place: str, outline: list[Block]) -> list[Block]:
    """The blocks that an agent is meant to follow. The others are named as left out."""
    meant = []
    for block, following in zip_longest(outline, outline[1:]):
        if block.type == "html_block" and "<!--" in block.text:
            findings.leave_out(place, "a comment in it is not meant for agents")
            block = block._replace(text=without_comments(block.text).strip())
        pointers = [item for item in block.items if _INCLUDE.fullmatch(_MARKER.sub("", item, count=1))]
        if pointers:
            others = tuple(item for item in block.items if item not in pointers)
            block = block._replace(text="\n".join(others), items=others)
        elif _INCLUDE.fullmatch(block.text[:1_000]):
            pointers, block = [block.text], block._replace(text="")
        for name in re.findall(r"@\S+", " ".join(pointers)):
            findings.leave_out(f"{place} {name}", "it points to another file; import that one too")
        if block.title and _is_bare(block, following) and not _says_something(block.title):
            findings.leave_out(f"{place} ({block.title})", "it is a heading with nothing under it")
            meant.append(block)
        elif block.type not in (*_EXAMPLES, "hr") and _NAVIGATION.fullmatch(block.text):
            findings.leave_out(place, "a part of it is only a table of contents, a badge or a tag")
        elif _PREAMBLE.fullmatch(block.text):
            findings.leave_out(place, "its opening sentence only says what the file is")
        elif block.text and block.type != "hr":
            meant.append(block)
    return meant


def _is_bare(heading: Block, following: Block | None) -> bool:
    return following is None or len(following.headings) <= len(heading.headings)


def _says_something(title: str) -> bool:
    """Whether a title is a rule, as `Never commit secrets` is, and not only a topic."""
    is_command = re.match(r"(?:no|never|always|avoid|use|prefer|don't) ", title, re.IGNORECASE)
    is_long = len(title.split()) > 2 or len(re.findall("[\u3040-\u9fff]", title)) > 5
    return bool(is_command or is_long) and not _GENERIC_TITLE.fullmatch(title)


def _rules(outline: list[Block], above: tuple[str, ...], depth: int) -> Iterator[_Rule]:
    introduction: tuple[str, ...] = ()
    pending: list[str] = []
    for at, block in enumerate(outline):
        following = outline[at + 1] if at + 1 < len(outline) else None
        context = (*above, *(name for name in block.headings if not _GENERIC_TITLE.fullmatch(name)))
        if block.type == "heading":
            # A heading with nothing under it may be a rule itself.
            if _is_bare(block, following) and _says_something(block.title):
                yield _Rule(context, block.title)
        elif block.items:
            yield from _rules_of_list(block, (*context, *introduction), depth)
            introduction = ()
        elif following and (following.type in _EXAMPLES or _runs_on(block, following)):
            pending.append(block.text)
        elif pending or block.type != "paragraph":
            yield _Rule(context, "\n\n".join([*pending, block.text]))
            pending = []
        else:
            texts = _lines_or_whole(block.text)
            if following and following.items and _introduces(texts[-1]):
                introduction = (" ".join(texts.pop().split()),)
            elif following and following.items and (lead_in := _lead_in(texts[-1])):
                introduction = (clipped(" ".join(lead_in.split()), _INTRODUCTION_CHARS),)
                if len(lead_in) <= _INTRODUCTION_CHARS:
                    texts[-1:] = filter(None, [texts[-1].removesuffix(lead_in).strip()])
            yield from (_Rule(context, text) for text in texts)


def _rules_of_list(block: Block, context: tuple[str, ...], depth: int) -> Iterator[_Rule]:
    if block.type == "ordered_list" and context and _PROCEDURE.search(context[-1]):
        yield _Rule(context, block.text)
        return
    for item in block.items:
        first, _, rest = _MARKER.sub("", item, count=1).partition("\n")
        text = f"{first}\n{textwrap.dedent(rest)}".strip()
        inner = blocks(text) if rest and depth < _DEPTH and _introduces(first) else []
        is_label = first.rstrip("*_ ").endswith(":") or first.endswith("**") or len(first.split()) <= 3
        if is_label and len(inner) > 1 and inner[1].items:
            yield from _rules(inner, context, depth + 1)
        elif text:
            yield _Rule(context, text)


def _runs_on(block: Block, following: Block) -> bool:
    bold = _BOLD_LINE.fullmatch(block.text)
    is_label = block.text.rstrip("*_").endswith(":") or bool(bold and not _says_something(bold[1]))
    return is_label and following.type in ("paragraph", "blockquote")


def _lead_in(paragraph: str) -> str | None:
    """A paragraph's last sentence, if it speaks of the list under it. It may forbid what the items name."""
    sentence = _SENTENCE_END.split(paragraph)[-1]
    is_open = sentence.rstrip("*_ ").endswith((":", "\uff1a"))
    return sentence if is_open or _POINTS_AHEAD.search(sentence) else None


def _introduces(text: str) -> bool:
    return len(text) <= _INTRODUCTION_CHARS and not text.rstrip("*_ ").endswith((".", "!", "。"))


def _lines_or_whole(paragraph: str) -> list[str]:
    """A paragraph's lines if each is a rule, as in a plain `.cursorrules`, and otherwise the paragraph."""
    lines = [line.strip() for line in paragraph.split("\n")]
    each_begins = all(line.lstrip("*•/ ")[:1].isupper() for line in lines)
    each_ends = all(
        line.endswith((".", "!")) or (len(line) < _WRAPPED_CHARS and not line.endswith((",", ":")))
        for line in lines[:-1]
    )
    return lines if each_begins and each_ends else [paragraph.strip()]
