"""Every reader of text that the project wrote, each called through its outermost function.

The readers of bytes from peers, of codes and of requests are in `fuzz/test_decoders.py`, and those of JSON
files in `test_records.py`.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from hivenode.cli import jsonc, options, terminal
from hivenode.cli.agents.tool_calls import ToolCall
from hivenode.cli.capture.recogniser import decision_in
from hivenode.cli.exchange.formats import read_path
from hivenode.cli.loadable.files import Files
from hivenode.cli.loadable.servers import server_candidate
from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.settings import SETTINGS, parse_setting
from hivenode.crdt.memories.choice import read_choice
from hivenode.crdt.memories.positions import read_positions
from hivenode.crdt.memories.text import normalise
from hivenode.crdt.names.aliases import Aliases
from hivenode.crdt.notes.diff import splices
from hivenode.crdt.notes.links import links_in
from hivenode.crdt.wiki import names as wiki_names
from hivenode.crdt.wiki import pages
from hivenode.crdt.wiki.settings import read_settings
from hivenode.node import limits
from hivenode.node.access import gate, small_talk, vagueness
from hivenode.node.access.redaction import Redactor
from hivenode.node.anchors.code import mentions
from hivenode.node.anchors.code.fingerprint import File, file_anchor, symbol_anchor
from hivenode.node.anchors.code.specs import targets_of
from hivenode.node.anchors.code.worktree import CannotRead
from hivenode.node.clock import from_iso, to_iso
from hivenode.node.context.gate.prompts import read_prompt
from hivenode.node.context.gate.quoted_errors import QuotableError
from hivenode.node.context.reminders import reminder_for
from hivenode.node.conversations.transcripts.reading import Reading
from hivenode.node.dispatch.naming import named_in
from hivenode.node.dispatch.reading import read_request
from hivenode.node.events.keys import as_key, gist_of
from hivenode.node.folders.notes import read_notes
from hivenode.node.loadable.describing import candidate
from hivenode.node.markdown.tree import trees_of
from hivenode.node.memories.questions import read_question
from hivenode.node.memories.volatility import reports_status
from hivenode.node.peers.address import join_address, split_address
from hivenode.node.relations.judging.judge import Judge
from hivenode.node.repository import remote_name
from hivenode.node.schema.loadable import Loadable
from hivenode.node.schema.memories import Search
from hivenode.node.schema.tags import split_tags
from hivenode.node.search.passages import matching_passage
from hivenode.node.search.where.parsing import parse_where
from hivenode.node.skills import layout
from hivenode.node.text import logs
from hivenode.node.text.analysis import analyse
from hivenode.node.text.entities import found_names
from hivenode.node.text.erased import ErasedStrings
from hivenode.node.wiki.outline import guess_subjects, statements_of

NOW_MS = 1_772_323_200_000
MEMORY, PROMPT, LONG = format_limits.TEXT_CHARS, limits.QUERY_CHARS, 100_000


class Reader(NamedTuple):
    # It may write files in the current folder, which is a scratch one.
    read: Callable[[str], object]
    # The source files whose patterns are its grammar.
    sources: tuple[str, ...]
    # The longest text that it can be given, or `LONG` if that is longer still.
    most_chars: int
    # The errors by which it refuses a text.
    refusals: tuple[type[Exception], ...]


READERS: dict[str, Reader] = {}


def reader(sources, most_chars, refusals=(HivenodeError,)):
    def register(read):
        READERS[read.__name__] = Reader(read, tuple(sources.split()), most_chars, refusals)

    return register


def written(name, text):
    file = Path(name).absolute()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@reader("node/search/where/parsing node/text/periods", limits.WHERE_CHARS - len("created:[]"))
def where(text):
    for expression in (text, f"created:{text}", f'date:>"{text}"', f"created:[{text}]"):
        with suppress(HivenodeError):
            parse_where(expression, Aliases([]), NOW_MS)


@reader("node/memories/questions node/text/periods", PROMPT)
def question(text):
    read_question(Search(query=text), NOW_MS, lambda *_: True).read_as()


@reader("node/text/periods", 64)
def iso_time(text):
    time_ms = from_iso(text)
    assert from_iso(to_iso(time_ms)) == time_ms


@reader("node/peers/address", format_limits.ADDRESS_CHARS)
def address(text):
    parts = split_address(text)
    assert split_address(join_address(*parts)) == parts


@reader("node/repository", 4_000)
def git_remote(text):
    remote_name(text)


@reader("crdt/governance/settings cli/options node/schema/tags node/events/keys", 1_000)
def short_values(text):
    for read in (options.span_seconds, as_key, gist_of, lambda text: split_tags([text])):
        read(text)
    for key in SETTINGS:
        parse_setting(key, text)


# Both of its callers report either error as a damaged file.
@reader("cli/jsonc", LONG, refusals=(ValueError, RecursionError))
def json_with_comments(text):
    jsonc.get(text, [])


@reader("crdt/memories/*", MEMORY)
def decision(text):
    normalise(text), read_choice(text), read_positions(text)


@reader("node/access/gate node/access/small_talk node/access/vagueness node/memories/volatility", MEMORY)
def substance(text):
    small_talk.is_small_talk(text), vagueness.is_vague_decision(text), vagueness.is_vague_task(text)
    gate.fault_of(text), reports_status(text)


@reader("node/access/redaction/*", LONG)
def redaction(text):
    redactor = Redactor()
    assert redactor.clean(text) == text or redactor.found


@reader("node/text/analy* node/text/languages node/text/entities node/search/passages", LONG)
def words(text):
    analyse(text), found_names(text), matching_passage(text, ["a", "port"])


@reader("node/relations/judging/*", MEMORY)
def restatement(text):
    Judge(None).compare(text, [("The port is not 5433", None), (text[1:], 0.9)])


@reader("node/context/gate/* node/context/reminders node/text/logs", PROMPT)
def prompt(text):
    read_prompt(text), reminder_for(text, 5)
    QuotableError(logs.error_lines(logs.lines_of(text), 8), "make").is_quoted_in(text)


@reader("node/text/logs cli/terminal", LONG)
def program_output(text):
    assert len(logs.condensed(text, 200)) <= 200
    assert "\x1b" not in terminal.inert(text) + terminal.inert_document(text)


@reader("node/dispatch/*", MEMORY)
def dispatch(text):
    read_request(text, ["qa"]), named_in(text, ["a", "laptop"])


@reader("node/conversations/transcripts/*", LONG)
def message(text):
    reading = Reading("other")
    reading.at(text), reading.say("user", text, "1"), reading.call("Bash", text, "2"), reading.fail("2", text)


@reader("cli/capture/recogniser", MEMORY)
def commit_message(text):
    decision_in(text), decision_in(f"Use tabs\n\n{text}")


@reader("cli/agents/tool_calls cli/agents/shell_commands", LONG)
def shell_command(text):
    # The reader lists the folders that a command names. Without these marks, all are in the scratch folder.
    command = text.replace("/", "").replace("..", "")
    call = ToolCall(
        {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": text}, Path.cwd()
    )
    call.edited(), call.shell_edits(), call.read(), call.error()


@reader("cli/loadable/servers", LONG)
def server_entry(text):
    entry = {"command": text, "args": [text], "url": text, "env": {text: text}, "headers": {"a": text}}
    for fields in ("command args env", "url headers"):
        server_candidate("a", {name: entry[name] for name in fields.split()}, Path("a.json"), "codex", "user")


@reader("node/anchors/code/mentions", MEMORY)
def mentions_of_code(text):
    mentions.symbols_in(mentions.without(text, mentions.paths_in(text))), mentions.values_in(text)


@reader("node/anchors/code/specs node/anchors/code/mentions", format_limits.PATH_CHARS)
def anchor_spec(text):
    def read(path):
        if path != "a":
            raise CannotRead("missing")
        return File(path, b"class A:\n    def a(self):\n\n        return 1\n")

    with suppress(HivenodeError):
        targets_of(f"a:{text}", text, read)
    targets_of(text, text, read)


def _source_reader(suffix):
    def read(text):
        file = File(f"a.{suffix}", text.encode())
        file_anchor(file)
        for definition in list(file.definitions.values())[:3]:
            assert 0 <= definition.span.start < definition.span.stop <= len(file.lines)
            symbol_anchor(file, definition, has_namesakes=False)

    read.__name__ = f"source_{suffix}"
    return read


for _suffix in ("py", "ts", "go", "rs", "java", "c", "rb", "sh", "sql", "yaml", "toml", "md"):
    reader("node/anchors/code/source node/anchors/code/languages node/anchors/code/definitions", LONG)(
        _source_reader(_suffix)
    )


@reader("node/markdown/* crdt/wiki/pages", LONG)
def markdown(text):
    msgspec.json.encode(trees_of([text]))


@reader("crdt/notes/* node/skills/layout", LONG)
def note(text):
    links_in(text), layout.listed_files(text), layout.path_faults([text])
    old = text[len(text) // 2 :] + " a\n"
    edited = old.encode()
    for splice in sorted(splices(old, text), reverse=True):
        edited = edited[: splice.start] + splice.text.encode() + edited[splice.end :]
    assert edited.decode() == text


@reader("crdt/wiki/*", LONG)
def wiki_page(text):
    name = wiki_names.wiki_name("wiki/shop/entities/postgres")
    pages.read_page(name, text).markdown(), pages.targets_in(text), pages.without_links(text)
    pages.with_lines(text, {"Facts": ["- It is fast"]}), read_settings(text)
    wiki_names.wiki_name(text[:200]), wiki_names.slug_of(text[:200])


@reader("node/wiki/outline crdt/wiki/pages", LONG)
def wiki_input(text):
    statements = statements_of(text)
    guess_subjects("Plan", statements), [each.standing_alone("Plan") for each in statements]


@reader("node/folders/notes node/text/*", LONG)
def followed_note(text):
    read_notes(written("a.md", text).parent, ["a.md"], ErasedStrings())


@reader("node/loadable/describing node/text/*", LONG)
def skill(text):
    if described := Files().described(written("SKILL.md", text)):
        candidate(Loadable(kind="skill", title="a", load="a"), described)


def _importer(name, file, chosen, opening=""):
    def read(text):
        _, findings = read_path(written(file, opening + text), chosen)
        msgspec.json.encode([findings.items, findings.skipped, findings.remarks])

    read.__name__ = f"import_{name}"
    reader("cli/exchange/readers/* cli/exchange/okf", LONG)(read)


_importer("note", "note.md", None)
_importer("properties", "note.md", "okf", "---\ntype: fact\n")
_importer(
    "record", "adr/0001-use-tabs.md", "adr", "# 1. Use tabs\n\n## Decision\n\nUse tabs.\n\n## Status\n\n"
)
_importer("rules", "CLAUDE.md", None)
_importer("claude", "memory/MEMORY.md", "claude")
