"""Reads architecture decision records, in the styles of Nygard, adr-tools, MADR and Log4brains.

A record's status decides what it becomes. It may be a property, a `Status` section, a `Status:` line or a row
of a table. The decision's text is the title and the section that says what was decided. Everything else is
its reason, so that an option which was turned down never stands as a memory of its own.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from hivenode.cli.exchange.readers.blocks import Block, blocks, without_comments
from hivenode.cli.exchange.readers.findings import Document, Findings, word, words
from hivenode.cli.exchange.readers.front_matter import Page

_FOLDER = re.compile(r"adrs?|decisions|(?:architect\w+[-_ ])?decision[-_ ](?:records?|log)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:[a-z]+-)?adr[-_ ]?(?:[a-z]+-)?(\d{1,8})|(?!\d{4}-\d\d-\d\d)(\d{3,8})[-_ ]", re.I)
_TITLE_NUMBER = re.compile(r"(?:adr[-_ #]*\d+\s*[.:\u2013\u2014-]?|\d+\s*[.:]|\d{3,}\s+-)\s+", re.IGNORECASE)
# The title of a template, which the record that was copied from it has kept.
_TEMPLATE_TITLE = re.compile(r"(?:^|- )architecture decision record(?: template)?$", re.IGNORECASE)
_NOT_RECORDS = ("readme", "index", "_index", "toc")
_TEMPLATE = re.compile(r"(?:[\w-]*adr[-_]?)?[\dx_-]*template(?:-(?:bare|minimal|short|long))*", re.IGNORECASE)
_FIELDS = ("status", "date", "superseded by", "supersedes")
_FIELD_LINE = re.compile(rf"[\W_]*({'|'.join(_FIELDS)})(?:[*_ ]*[:|]|(?<=by) |(?<=des) )(.*)", re.I)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_STATUS_HEADING = re.compile(r"[\W\d_]*(?:(?:current|decision|adr) )?status[\W_]*", re.IGNORECASE)
_UNTICKED = re.compile(r"\[ \][^\[\n]*")
_DECISION = re.compile(r"(?:\d+\.? )?(?:the )?(?:decisions?(?: outcome| made)?|chosen \w+|outcome|what)\W*")
_REASON = re.compile(r"rationale|reason|justification|why|context|problem|motivation|drivers|background")
_STATUSES = {
    "ended": r"super[sc]eded|replaced|deprecated|obsoleted?|retired|rejected|declined|withdrawn|abandoned"
    r"|reverted|cancell?ed|not accepted",
    "accepted": r"accepted|approved|adopted|decided|agreed|active|implemented|final|done|completed?|amended",
    "proposed": r"proposed|proposal|draft|pending|open|review|discussion|wip|tbd|deferred|postponed|on hold",
}
_ANY_STATUS = re.compile(rf"\b(?:{'|'.join(_STATUSES.values())})\b")
_ENDED = _STATUSES["ended"]
# After `Accepted`, a word ends the record only if it is about the record. It is in `Accepted, then
# deprecated`, and is not in `Accepted (Redis was rejected)` or `Accepted, replaced the cron job`.
_LATER_ENDED = re.compile(
    r"(?:[^\w ]|[\d_]|\b(?:then|now|later|since|but|and|subsequently|currently)"
    r"|\b(?:it|this|decision|record|adr) (?:is|was|has been))"
    rf" *(?:{_ENDED})(?![a-z]| +(?:the|an?|our|adr|alternatives?|options?)\b)"
)
# A record with no status may be marked as ended in its title, or in a notice under that.
_ENDED_TITLE = re.compile(rf"[\[(]({_ENDED})(?: by [^\])]*)?[\])]", re.IGNORECASE)
_ENDED_NOTICE = re.compile(
    r"[\W_]*(?:(?:note|warning|caution|important)[\W_]+)?"
    r"(?:this (?:adr|decision|record|document) (?:is|was|has been) (?:now )?[*_]*)?"
    rf"({_ENDED})(?:[*_]*(?:[.:!]|$)|[*_]* (?:by|in favou?r)\b)",
    re.IGNORECASE,
)
_IN_PART = re.compile(r"part(?:ial)?ly super[sc]eded|super[sc]eded in part")
# Lines further down belong to the discussion, where `Status:` may be about something else.
_HEAD_LINES = 40


@dataclass
class Record:
    place: str
    file: Path
    page: Page
    title: str = ""
    # The status, the date and the links to other records, each as it was written.
    fields: dict[str, str] = field(default_factory=dict)
    # The blocks that are neither the title nor those fields.
    outline: list[Block] = field(default_factory=list)

    @property
    def number(self) -> int | None:
        match = _NUMBERED.match(self.file.name)
        return int(match[1] or match[2]) if match else None

    @property
    def stage(self) -> str | None:
        """`ended`, `accepted` or `proposed`. A record with no status is accepted, as MADR has it."""
        status = _UNTICKED.sub("", self.fields.get("status", "accepted").lower())
        # A link's text is another record's title, unless it is a status alone, as on a badge.
        status = _LINK.sub(lambda link: link[1] if _ANY_STATUS.fullmatch(link[1]) else "", status)
        status = _IN_PART.sub("accepted", status)
        status = re.sub(r"not yet \w+|to be \w+", "proposed", status)
        status = re.sub(r"~~[^~]*~~|(?:supersedes|replaces|amends) .*", "", status)
        if self.fields.get("superseded by") and not _IN_PART.search(self.fields.get("status", "").lower()):
            return "ended"
        # A status may tell its history, as in `Accepted, then deprecated`, but only by its first words.
        starts = "|".join(line[:60] for line in status.split("\n"))
        first = _ANY_STATUS.search(starts)
        if first and re.fullmatch(_STATUSES["accepted"], first[0]):
            return "ended" if _LATER_ENDED.search(starts, first.end()) else "accepted"
        stages = (stage for stage, pattern in _STATUSES.items() if re.search(rf"\b(?:{pattern})\b", starts))
        return next(stages, None if status.strip() else "accepted")


def is_records_folder(folder: Path) -> bool:
    folder = folder.absolute()
    is_by_status = _ANY_STATUS.fullmatch(folder.name.lower())
    return bool(_FOLDER.fullmatch((folder.parent if is_by_status else folder).name))


def as_record(place: str, file: Path, page: Page, *, is_certain: bool = False) -> Record | None:
    """The file as a decision record, if its name, its folder or its sections show that it is one."""
    is_placed, is_numbered = is_records_folder(file.parent), _NUMBERED.match(file.name)
    start = page.body[:20_000].lower()
    if not (is_certain or is_placed or is_numbered or "decision" in start or "adr" in start[:100]):
        return None
    record = _read(place, file, page)
    has_decision = any(_DECISION.fullmatch(block.title.lower()) for block in record.outline)
    has_context = any("context" in block.title.lower() for block in record.outline)
    has_status = "status" in record.fields
    is_named = "adr" in (is_numbered[0].lower() if is_numbered else "") or re.match(r"\s*# +adr\b", start)
    has_verdict = re.search(
        r"accepted|super[sc]eded|rejected|proposed", record.fields.get("status", "").lower()
    )
    signs = [
        is_placed and (has_status or has_decision or is_numbered or _is_about_records(file)),
        has_status and (is_named or (has_decision and (has_verdict or is_numbered))),
        is_numbered and (has_verdict or (has_decision and has_context)),
    ]
    return record if is_certain or any(signs) else None


def _is_about_records(file: Path) -> bool:
    return file.stem.lower() in _NOT_RECORDS or bool(_TEMPLATE.fullmatch(file.stem))


def _read(place: str, file: Path, page: Page) -> Record:
    record = Record(place, file, page)
    for name, value in page.fields.items():
        if (name := re.sub("[-_]", " ", name)) in _FIELDS and (text := ", ".join(words(value))):
            record.fields[name] = text
    lines_read, status_section = 0, []
    for at, block in enumerate(_with_status_joined(blocks(without_comments(page.body)))):
        section = (block.title or (block.headings[-1] if block.headings else "")).strip("*_: ").lower()
        is_in_head = lines_read < _HEAD_LINES and len(block.headings) <= 1
        lines_read += block.text.count("\n") + 1
        if block.title and not record.title and (at == 0 or block.text.startswith("# ")):
            record.title = block.title
        elif _STATUS_HEADING.fullmatch(section):
            status_section += [] if block.title else [block.text]
        elif section == "date" and block.type in ("heading", "paragraph"):
            record.fields |= {} if block.title else {"date": block.text}
        elif block.type != "fence" and (is_in_head or section in ("metadata", "links")):
            if rest := _without_fields(record, block):
                record.outline.append(block._replace(text=rest))
        else:
            record.outline.append(block)
    if status_section:
        record.fields.setdefault("status", "\n".join(status_section))
    if "status" not in record.fields and (implied := _implied_status(record)):
        record.fields["status"] = implied
    for line in record.fields.get("status", "").split("\n"):
        if match := re.search(r"(?<!ly )(super[sc]eded by|supersedes)\b(.+)", line, re.IGNORECASE):
            name = "supersedes" if match[1].lower() == "supersedes" else "superseded by"
            record.fields[name] = f"{record.fields.get(name, '')} {match[2]}"
    title = word(page.fields.get("title")) or record.title
    if not title or _TEMPLATE_TITLE.search(title):
        title = re.sub("[-_]", " ", _NUMBERED.sub("", file.stem))
    record.title = (title[number.end() :] if (number := _TITLE_NUMBER.match(title)) else title).strip()
    return record


def _with_status_joined(outline: list[Block]) -> list[Block]:
    """The blocks, with a `**Status**` that stands above its value turned into a `Status:` line."""
    joined: list[Block] = []
    for block in outline:
        label, _, value = block.text.partition("\n")
        if block.type != "paragraph":
            joined.append(block)
        elif joined and joined[-1].type == "paragraph" and _STATUS_HEADING.fullmatch(joined[-1].text):
            joined[-1] = block._replace(text=f"Status: {block.text}")
        elif value and _STATUS_HEADING.fullmatch(label):
            joined.append(block._replace(text=f"Status: {value}"))
        else:
            joined.append(block)
    return joined


def _implied_status(record: Record) -> str | None:
    """The status that a record's `state`, title, opening notice or folder gives, if it names none."""
    if (state := word(record.page.fields.get("state"))) and _ANY_STATUS.match(state.lower()):
        return state
    if mark := _ENDED_TITLE.search(word(record.page.fields.get("title")) or record.title):
        return mark[1]
    opening = record.outline[0] if record.outline else None
    if opening and not opening.title and (notice := _ENDED_NOTICE.match(opening.text[:300])):
        return notice[1]
    folder = record.file.absolute().parent
    return folder.name if _ANY_STATUS.fullmatch(folder.name.lower()) else None


def _without_fields(record: Record, block: Block) -> str:
    """Take a block's `Status:` lines and rows into the record's fields, and return its other lines."""
    lines = block.text.split("\n")
    if block.type == "table" and len(lines) == 3:
        # One row of values, under a row of names.
        names, values = ([cell.strip("*_ ") for cell in lines[at].strip("| ").split("|")] for at in (0, 2))
        if "status" in map(str.lower, names) and (len(names) > 2 or "date" in map(str.lower, names)):
            lines = [f"{name}: {value}" for name, value in zip(names, values, strict=False)]
    elif block.type == "paragraph" and _FIELD_LINE.match(block.text):
        # Several fields may share a line.
        lines = re.split(r"\n| [|·] (?=[*_]{0,3}\w{1,60}[*_]{0,3}:)", block.text)
    others = []
    for line in lines:
        if match := _FIELD_LINE.match(
            line.removeprefix("#" * line.count("#", 0, 6)) if block.title else line
        ):
            value = match[2].strip("*_|: \t")
            if re.search(r"\w", value) and not re.fullmatch(r"n/?a|none|no|null", value.strip("."), re.I):
                record.fields.setdefault(match[1].lower(), value)
        elif block.type != "table" or line.strip("|-: "):
            others.append(re.sub(" +", " ", line) if block.type == "table" else line)
    return "\n".join(others)


def add_records(findings: Findings, records: list[tuple[Record, Document]]) -> None:
    """Add the records of one import together, because one may say that it supersedes another."""
    names: dict[tuple[Path, object], Document] = {}
    for record, document in records:
        names[record.file.parent, record.file.name] = names[record.file.parent, record.number] = document
    for record, document in records:
        for newer in _named(record, "superseded by", names):
            document.successor = newer
    replaced = set()
    for record, document in records:
        is_whole = not re.search(r"\b(?:part(?:s|ly|ial|ially)?|only)\b", _remarks_on_superseding(record))
        for older in _named(record, "supersedes", names) if record.stage == "accepted" and is_whole else ():
            if older is not document:
                older.successor = document
                replaced.add(older)
    for record, document in records:
        findings.current = document
        is_amended = _IN_PART.search(record.fields.get("status", "").lower())
        if _is_about_records(record.file):
            findings.leave_out(record.place, "it is an index or a template, and no decision")
        elif record.stage == "ended" or (document in replaced and not is_amended):
            said = re.search(_ENDED, record.fields.get("status", "").lower())
            findings.leave_out(record.place, f"it is {said[0] if said else 'superseded'}")
        else:
            _add(findings, record)


def _remarks_on_superseding(record: Record) -> str:
    """What a record says about those that it supersedes, without their titles."""
    return _LINK.sub("", record.fields.get("supersedes", "")).lower()


def _named(record: Record, relation: str, names: dict[tuple[Path, object], Document]) -> list[Document]:
    """The records that a field names, by a link to the file or else by number."""
    text = record.fields.get(relation, "")[:1_000]
    files = [unquote(name) for name in re.findall(r"([^\s/()\[\]]+\.md)\b", text)]
    numbers = re.findall(r"(?:adr[-_ #]*|^\W*|, *)(\d{1,8})\b(?!-\d)", text, re.IGNORECASE)
    keys = [(record.file.parent, name) for name in (files or map(int, numbers))]
    return [names[key] for key in keys if key in names]


def _add(findings: Findings, record: Record) -> None:
    place, stage, status = record.place, record.stage, " ".join(record.fields.get("status", "").split())
    decided, reasons, others = _sections(record)
    if not (decided or reasons or others) and not status:
        findings.leave_out(place, "it has no text")
        return
    if stage is None:
        findings.remarks.append(f"{place}: its status, {status[:40]!r}, is unknown, so it is only an idea.")
    note = [f"Status: {status}"] if status.strip("*_. ").lower() not in ("", "accepted") else []
    properties = record.page.property_lines(but=(*_FIELDS, "title", "tags", "parent", "nav_order", "layout"))
    why = "\n\n".join([*reasons, *note, *others, *properties]) or f"It is the decision of {record.file.name}."
    title = record.title if stage == "accepted" else f"Proposed: {record.title}"
    date = findings.date(place, record.fields.get("date"))
    texts = findings.parts(place, "\n\n".join(decided), title) if decided else [title]
    for at, text in enumerate(texts):
        findings.add(
            place,
            text,
            kind="decision" if stage == "accepted" else "idea",
            why=f"It is part of the decision of {record.file.name}." if at else why,
            date=date,
            tags=["adr", *words(record.page.fields.get("tags"))],
            entities=[record.title[:100]] if record.title else [],
            source=f"ADR {place}",
        )


def _sections(record: Record) -> tuple[list[str], list[str], list[str]]:
    """A record's blocks in three groups: what was decided, why, and the rest."""
    decided: list[str] = []
    reasons: list[str] = []
    others: list[str] = []
    for block in record.outline:
        path = [name.strip("*_ ").lower() for name in (*block.headings, block.title) if name]
        section = path[-1] if path else ""
        is_aside = re.search("consequence|confirmation|alternative|option|pros|reject", " ".join(path[1:]))
        if _REASON.search(section) and section != record.title.lower() and len(path) > 1:
            reasons += [] if block.title else [block.text]
        elif _DECISION.fullmatch(section):
            decided += [] if block.title else [block.text]
        elif any(map(_DECISION.fullmatch, path)) and not is_aside:
            decided.append(block.text)
        else:
            others.append(block.text)
    if not any(block.title for block in record.outline):
        # A record with no sections is all decision.
        return others, [], []
    return decided, reasons, others
