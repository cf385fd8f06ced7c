"""Reads a document as statements under headings, and guesses what it is about."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hivenode.crdt.wiki.names import loose_key
from hivenode.crdt.wiki.pages import without_links
from hivenode.node.right_of_way import taking_turns
from hivenode.node.text.entities import found_names
from hivenode.node.text.front_matter import split_front_matter

_STATEMENT_CHARS, _LEAD_CHARS, _HEADING_CHARS, _CONCEPT_WORDS = 600, 200, 120, 6
# How many entities, and how many concepts, are taken from one document when the caller names none.
_GUESSES = 20
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z]\.)(?<!\b(?:vs|Dr|Mr|Ms|St|cf)\.)(?<!\b(?:e\.g|i\.e|Mrs)\.)(?<=[.!?])\s+(?=[^\sa-z])|(?<=[\u3002\uff01\uff1f])"
)
_OPENS_WITH_PRONOUN = re.compile(r"(?:It|Its|This|That|These|They|Their|He|She|His|Her)\b")
_IMAGE_OR_TAG = re.compile(
    r"`[^`]*`|(!\[[^\[\]]*\]\([^()]*\)|</?(?:a|b|br|details|div|img|p|span|sub|summary|sup)\b[^<>]*>)"
)
_NUMBERING = re.compile(r"^\W*(?:(?:step |part )?\d{1,2}(?:\.\d+)*[.):]?\s+)?|[\s:.*_]+$", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"(?<![\w/`.-])[a-z]+(?![\w/`-]|\.\w)")
# A question, a date or a version.
_NO_TOPIC = re.compile(r"\?$|\b20\d\d\b|\d\.\w+\.\w")
_CHECKBOX = re.compile(r"^\[([ xX])\] ")
# A line such as `Alice: no` or `**Owner:** Priya` does not go on from the one before.
_LABELLED_LINE = re.compile(r"\n(?=[ \t*_]*[^\W\da-z][\w .'-]{0,30}[*_]*:[*_]*\s)")
# Headings that say nothing about the lines under them.
_EMPTY_HEADINGS = frozenset(
    (
        "about",
        "abstract",
        "description",
        "details",
        "facts",
        "intro",
        "introduction",
        "keypoints",
        "notes",
        "overview",
        "summary",
        "tldr",
    )
)
# Headings that organise a document, and would join unrelated documents if they had a page.
_GENERIC_HEADINGS = frozenset(
    """
    added changed deprecated documentation fixed removed welcome
    about abstract actionitems agenda alternatives appendix attendees background changelog conclusion
    conclusions consequences contents context contributing decision decisions description details discussion
    example examples faq findings followup followups gettingstarted goal goals impact installation intro
    introduction keypoints lessonslearned license links misc motivation nextsteps note notes openquestions
    other overview prerequisites problem purpose questions quickstart references related requirements
    resolution resources results rootcause scope seealso setup solution sources status steps summary
    tableofcontents timeline tldr todo usage whathappened
    """.split()  # noqa: SIM905
)


class Statement(NamedTuple):
    text: str
    # The headings above it, outermost first.
    headings: tuple[str, ...]
    # Those of them that it cannot be understood without, such as `Staging` or `Rejected options`.
    setting: tuple[str, ...] = ()

    def standing_alone(self, page_title: str) -> str:
        """The statement for a page, after its nearest headings apart from the page's own."""
        setting = [each for each in self.setting if loose_key(each) != loose_key(page_title)]
        return ": ".join([*setting[-2:], self.text])


def one_line(text: str) -> str:
    """A text as a bullet can hold it. A fence would turn the rest of the page into code."""
    return re.sub("`{3,}", "`", " ".join(text.split()))


def statements_of(content: str) -> list[Statement]:
    """Each sentence, list item and table row. Blocks of code stay in the raw input alone."""
    statements, headings = [], dict[str, str]()
    blocks = list(taking_turns(_blocks(split_front_matter(content)[1])))
    has_title = sum(tag == "h1" for tag, _ in blocks) == 1 and blocks[0][0] == "h1"
    for tag, text in taking_turns(blocks):
        line = one_line(_IMAGE_OR_TAG.sub(lambda match: "" if match[1] else match[0], text))
        if tag.startswith("h"):
            headings = {level: heading for level, heading in headings.items() if level < tag}
            headings[tag] = _NUMBERING.sub("", re.sub("[*`]", "", without_links(line)))[:_HEADING_CHARS]
            setting = tuple(
                heading
                for level, heading in headings.items()
                if heading and loose_key(heading) not in _EMPTY_HEADINGS and not (has_title and level == "h1")
            )
        elif re.search(r"[^\W\d]", re.sub(r"\]\([^()]*\)", "", line)):
            above = tuple(headings.values())
            pieces = _sentences(line) if tag == "p" else [line]
            statements += [Statement(_shortened(piece), above, setting if above else ()) for piece in pieces]
    return statements


def _blocks(content: str) -> Iterator[tuple[str, str]]:
    """(tag, text) for each heading (`h1`), paragraph (`p`), list item (`li`) and table row (`tr`)."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(content)
    columns: list[str] = []
    cells: list[str] = []
    # For each list that is open, the words that introduce it, such as `Never do these:`.
    leads, lead = [""], ""
    for at, token in enumerate(tokens):
        if token.tag in ("ul", "ol"):
            leads, lead = (
                [*leads, f"{leads[-1]} {lead}"[-_LEAD_CHARS:]] if token.nesting > 0 else leads[:-1],
                "",
            )
        elif token.type == "table_open":
            columns = []
        elif token.type == "tr_close" and cells:
            labelled = zip(columns, cells, strict=False)
            yield (
                "tr",
                "; ".join(f"{column}: {cell}" if column else cell for column, cell in labelled if cell),
            )
            cells = []
        elif token.type == "inline" and (tag := tokens[at - 1].tag) in ("th", "td"):
            (columns if tag == "th" else cells).append(token.content)
        elif token.type == "inline":
            parts = _LABELLED_LINE.split(_CHECKBOX.sub(_as_words, token.content))
            opens_list = any(
                each.tag in ("ul", "ol") and each.nesting > 0 for each in tokens[at + 2 : at + 3]
            )
            if tag == "p" and opens_list and parts[-1].rstrip("*_").endswith(":"):
                *earlier, last = _sentences(one_line(parts[-1]))
                parts, lead = ([*parts[:-1], *earlier], last) if len(last) <= _LEAD_CHARS else (parts, "")
            yield from (
                ("li", f"{leads[-1]} {part}") if leads[1:] and tag == "p" else (tag, part) for part in parts
            )


def _as_words(checkbox: re.Match[str]) -> str:
    return "To do: " if checkbox[1] == " " else "Done: "


def _sentences(paragraph: str) -> list[str]:
    """A sentence that opens with a pronoun stays with the one before, which says what it is about."""
    sentences: list[str] = []
    for piece in filter(None, _SENTENCE_END.split(paragraph)):
        is_unfinished = bool(sentences) and sentences[-1].count("`") % 2 == 1
        if (
            sentences
            and (is_unfinished or _OPENS_WITH_PRONOUN.match(piece))
            and len(sentences[-1]) + len(piece) < _STATEMENT_CHARS
        ):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
    return sentences


def _shortened(text: str) -> str:
    return text if len(text) <= _STATEMENT_CHARS else text[:_STATEMENT_CHARS].rsplit(" ", 1)[0] + " \u2026"


def guess_subjects(title: str, statements: list[Statement]) -> tuple[list[str], list[str]]:
    """The most mentioned proper names, as entities, and headings and quoted terms, as concepts."""
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for statement in taking_turns(statements):
        for name in found_names(statement.text):
            counts[spellings.setdefault(loose_key(name), name)] += 1
    # A word that the document also writes in lower case is an ordinary word.
    ordinary = Counter(word for statement in statements for word in _PLAIN_WORD.findall(statement.text))
    names = [
        name for name, count in counts.most_common() if not name.istitle() or ordinary[name.lower()] < count
    ]
    entities, phrases = (
        [name for name in names[:_GUESSES] if name.islower() == wanted] for wanted in (False, True)
    )
    taken = {loose_key(title), *map(loose_key, names[:_GUESSES]), *_GENERIC_HEADINGS}
    headings = dict.fromkeys(heading for statement in statements for heading in statement.headings)
    # A heading above the whole document is its title.
    whole = [each for each in headings if len(headings) > 1 and all(each in s.headings for s in statements)]
    concepts = [
        heading
        for heading in headings
        if 0 < len(heading.split()) <= _CONCEPT_WORDS
        and len(heading) <= 80
        and re.search(r"[^\W\d]{2}", heading)
        if loose_key(heading) not in taken and heading not in whole and not _NO_TOPIC.search(heading)
    ]
    return entities, [*concepts, *phrases][:_GUESSES]
