"""Makes Markdown that others wrote safe to open, in Obsidian or any other viewer."""

import re
from collections.abc import Callable

_SPAN = re.compile(r"(?<![`\\])(`++)[^\n]{1,1000}?(?<!`)\1(?!`)")
_ELSEWHERE = r"(?i:https?://|mailto:|#)"
# The marks that begin HTML, an image, or the address of a file that the folder lacks. Escapes are skipped.
_ACTIVE = re.compile(
    rf"\\.|(<(?=[A-Za-z/!?])(?!{_ELSEWHERE})|(?<=!)\[(?!\[)|(?<=\])\((?!{_ELSEWHERE})"
    rf"|^\[(?=[^\[\]\n^]{{1,200}}\]:[ \t]*+(?!{_ELSEWHERE})))",
    re.MULTILINE,
)
# Obsidian or its common plugins run a block that names one of these languages.
_RUN_LANGUAGE = r"(?i:dataview|datacore|js-engine|templater|meta-bind|button|run-|(?:base|query|tasks)\b)"
_RUN_FENCE = re.compile(rf"(```|~~~)[ \t]*(?={_RUN_LANGUAGE})")
# Dataview runs a span of code that starts so. It cannot run an operator, such as `==`.
_RUN_SPAN = r"\s*(?:\$=|=(?![=>~])\s*[^\s`])"


def fenced(text: str) -> str:
    """A block that shows a text as it is."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def inert_markdown(text: str, relink: Callable[[str], str]) -> str:
    """A text that keeps its headings, lists and code, and that runs and loads nothing when it is opened.

    `relink` is given each stretch of prose, and points its `[[links]]` at the files that are written with it.
    If the parser still finds something active once the marks are escaped, the whole text is shown as it is.
    """

    def escaped(prose: str) -> str:
        return _ACTIVE.sub(lambda match: f"\\{match[1]}" if match[1] else match[0], relink(prose))

    calmed = _RUN_FENCE.sub(r"\1text ", _outside_code(text, escaped)).replace("`$=", "`\\$=")
    return fenced(text) if _is_active(calmed) else calmed


def _is_active(text: str) -> bool:
    """The node runs this on whole pages, where markdown-it can take many seconds over brackets."""
    import pyromark

    for event in pyromark.events(text, options=pyromark.Options.ENABLE_TABLES):
        match event:
            case {"Html": _} | {"InlineHtml": _} | {"Start": {"Image": _}}:
                return True
            case {"Start": {"CodeBlock": {"Fenced": str(language)}}} if re.match(_RUN_LANGUAGE, language):
                return True
            case {"Code": str(code)} if re.match(_RUN_SPAN, code):
                return True
    return False


def _outside_code(text: str, rewrite: Callable[[str], str]) -> str:
    """A text with `rewrite` applied to each stretch that is neither a block of code nor a span of it."""
    lines, pieces, done = text.split("\n"), [], 0
    for start, end in [*_code_blocks(text), (len(lines), len(lines))]:
        if start > done:
            pieces.append(_outside_spans("\n".join(lines[done:start]), rewrite))
        pieces += lines[start:end]
        done = end
    return "\n".join(pieces)


def _code_blocks(text: str) -> list[tuple[int, int]]:
    """The ranges of lines.

    The parser is slow to load and to run, so it is spared a text that can have none.
    """
    if not any(sign in text for sign in ("```", "~~~", "    ", "\t")):
        return []
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().disable("inline").parse(text.replace("\r", " "))
    return [
        (each.map[0], each.map[1]) for each in tokens if each.map and each.type in ("fence", "code_block")
    ]


def _outside_spans(prose: str, rewrite: Callable[[str], str]) -> str:
    pieces, done = [], 0
    for span in _SPAN.finditer(prose):
        pieces += [rewrite(prose[done : span.start()]), span[0]]
        done = span.end()
    return "".join(pieces) + rewrite(prose[done:])
