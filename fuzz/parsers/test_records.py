"""The readers of other programs' JSON and databases, given real samples with values changed or bytes damaged.

The invariant: a reader gives what it can and its own refusal for the rest, and never another exception.
"""

import copy
import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzz.damage import damage, damaged
from fuzz.parsers.effort import each_test
from fuzz.parsers.json_damage import DEEP, as_json, changed, changes
from hivenode.cli.agents.tool_calls import ToolCall
from hivenode.cli.exchange.formats import read_path
from hivenode.cli.loadable.servers import server_candidate
from hivenode.crdt.errors import HivenodeError
from hivenode.node.conversations.transcripts.files import read_transcript
from tests.harness import CHECKOUT

CASES = CHECKOUT / "tests/cases"
DATE = "2026-01-05T10:00:00Z"


def sample(name):
    text = (CASES / name).read_text()
    return list(map(json.loads, text.splitlines())) if name.endswith(".jsonl") else [json.loads(text)]


def journal_entry(seq, sort, **payload):
    return {"node_id": "a", "seq": seq, "type": sort, "timestamp": DATE, "payload": payload}


OBSERVATION = {"id": 1, "type": "decision", "title": "Queue", "content": "**Why**: drift", "created_at": DATE}
ISSUE = {"id": "a-1", "title": "Fix", "status": "open", "labels": ["db"], "priority": 0, "updated_at": DATE}
IMPORTS = {
    "jsonl": [
        {"id": "a" * 32, "text": "Use tabs", "kind": "fact", "tags": ["a"], "created": DATE, "name": "a"}
    ],
    "mem0": [*sample("imports/mem0-two-users.json"), {"memory": "Is vegan", "metadata": {"a": {"b": ["c"]}}}],
    "mcp-memory": [*sample("imports/mcp-read-graph.json"), *sample("imports/mcp-object-observations.jsonl")],
    "engram": [
        *sample("imports/engram.json"),
        {"observations": [OBSERVATION], "sessions": [{"summary": "a"}]},
    ],
    "beads": [ISSUE, ISSUE | {"dependencies": [{"type": "blocks"}], "comments": [{"text": "Soon"}]}],
    "hivemind": [
        journal_entry(0, "governance", action="owner", owner_pub="AQID"),
        journal_entry(1, "governance", action="admit", device_id="a", principal="me"),
        journal_entry(2, "fact", content="Use tabs", tags=["a"], source="me"),
        journal_entry(3, "link", from_ref=["a", 2], to_ref=["a", 2], kind="supersedes"),
        journal_entry(4, "retract", retracts_ref=["a", 2], source="owner:me"),
        journal_entry(5, "governance", action="propose-election", new_owner_pub="AQID", basis_ts=DATE),
        journal_entry(6, "governance", action="revoke", device_id="b", cutoff_seq=3),
        journal_entry(7, "fact", content="Deploy on Mondays", tags=["a"], source="me"),
    ],
}
TRANSCRIPTS = {
    **{client: sample(f"transcripts/{client}.jsonl") for client in ("claude-code", "codex", "gemini-cli")},
    "plain": [{"role": "user", "content": [{"text": "Which port?"}], "timestamp": DATE, "name": "me"}] * 2,
    "sessions": [{"id": "a", "messages": [{"role": "assistant", "content": "5433", "timestamp": 1.7e9}]}] * 2,
}
CALLS = [{"id": "1", "function": {"name": "patch", "arguments": '{"path": "a.py"}'}}]
DATABASES = {
    "engram": {"observations": [OBSERVATION], "sessions": [{"id": 1, "summary": "Done", "started_at": DATE}]},
    "hive-ai": {
        "decisions": [{"id": "a", "what": "Use tabs", "why": "so", "supersedes_id": "b", "created_at": DATE}],
        "dead_ends": [{"id": "c", "what_tried": "Spaces", "why_failed": "no", "project": "shop"}],
        "snapshots": [{"id": "d", "project": "shop", "active_stack": "Python"}],
    },
    "hermes": {
        "sessions": [{"id": "a", "source": "cli", "started_at": 1.7e9}],
        "messages": [
            {"id": 1, "session_id": "a", "role": "user", "content": "Which port?", "timestamp": 1.7e9},
            {"id": 2, "session_id": "a", "role": "assistant", "content": "5433", "tool_calls": CALLS},
        ],
    },
}


def lines_file(records, edits, byte_edits):
    data = "".join(as_json(each) + "\n" for each in changed(records, edits)).encode()
    (file := Path("records.jsonl").absolute()).write_bytes(damaged(data, byte_edits))
    return file


def check_import(file, name):
    for chosen in (name, None):
        with suppress(HivenodeError):
            _, findings = read_path(file, chosen)
            assert all(isinstance(item.text, str) for _, item in findings.items)


def check_transcript(file):
    try:
        readings = list(read_transcript(file))
    except ValueError as error:
        assert str(error).startswith("it "), "a refusal continues a sentence about the file"
    else:
        # The archive stores the messages as MessagePack, which takes no half of a character.
        msgspec.msgpack.encode(readings)


@pytest.mark.parametrize("name", IMPORTS)
@each_test
@given(changes, st.just([]) | damage)
def test_an_import_is_read_or_refused(name, edits, byte_edits):
    check_import(lines_file(IMPORTS[name], edits, byte_edits), name)


@pytest.mark.parametrize("client", TRANSCRIPTS)
@each_test
@given(changes, st.just([]) | damage)
def test_a_transcript_is_read_or_refused(client, edits, byte_edits):
    check_transcript(lines_file(TRANSCRIPTS[client], edits, byte_edits))


def _as_cell(value):
    """SQLite lets any column hold any of its types."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="surrogatepass")
    is_stored = value is None or isinstance(value, float) or (isinstance(value, int) and value < 2**63)
    return value if is_stored else as_json(value, depth=100_000)


def database_file(sample, tables):
    """A database with the sample's columns, and the tables' rows."""
    (file := Path("records.db").absolute()).unlink(missing_ok=True)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for table, rows in tables.items():
            columns = list({column: None for row in sample[table] for column in row})
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            for row in rows if isinstance(rows, list) else []:
                cells = [_as_cell(row.get(each) if isinstance(row, dict) else row) for each in columns]
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(cells))})", cells)
    return file


@pytest.mark.parametrize("name", DATABASES)
@each_test
@given(changes)
def test_a_database_is_read_or_refused(name, edits):
    file = database_file(DATABASES[name], changed(DATABASES[name], edits))
    if name == "hermes":
        check_transcript(file)
    else:
        check_import(file, name)


def test_every_sample_is_read_before_it_is_damaged():
    """A reader that refused its sample outright would pass the tests above, and never be tried."""
    for name, records in IMPORTS.items():
        assert read_path(lines_file(records, [], []), name)[1].items, name
    for client, records in TRANSCRIPTS.items():
        assert any(each.messages for each in read_transcript(lines_file(records, [], []))), client
    for name in DATABASES.keys() - {"hermes"}:
        assert read_path(database_file(DATABASES[name], DATABASES[name]), name)[1].items, name


TOOL_CALLS = [
    {"tool_name": "Edit", "tool_input": {"file_path": "a.py", "edits": [{"old_string": "a"}]}, "error": "No"},
    {"tool_name": "apply_patch", "tool_input": {"patch": "*** Add File: a.py"}, "tool_response": "Done"},
    {
        "tool_name": "run_shell_command",
        "tool_input": {"command": "cd src && sed -i s,a,b, *.py > out", "dir_path": "a"},
        "tool_response": {"llmContent": "Exit code: 1", "error": {"message": "No"}},
    },
]


@each_test
@given(st.sampled_from(TOOL_CALLS), changes)
def test_a_hooks_report_of_a_tool_call_is_read(report, edits):
    call = ToolCall(json.loads(as_json(changed(report, edits))), Path.cwd())
    assert all(path.is_absolute() for path in [*call.edited(), *call.read(), *call.shell_edits()[0]])
    assert (call.error() or call.input() or "nothing").encode()


SERVER = {"command": "npx", "args": ["-y", "a-mcp"], "env": {"KEY": "a"}, "url": "https://a.invalid/mcp"}


@each_test
@given(changes)
def test_an_mcp_servers_entry_is_described(edits):
    entry = json.loads(as_json(changed(SERVER | {"headers": {"A": "b"}, "description": "Finds"}, edits)))
    assert server_candidate("a", entry, Path("a.json"), "codex", "user").item.title == "a"


def test_a_deeply_nested_call_in_hermess_database_costs_only_itself():
    tables = copy.deepcopy(DATABASES["hermes"])
    tables["messages"][1]["tool_calls"] = [DEEP]
    [reading] = read_transcript(database_file(tables, tables))
    assert [message.text for message in reading.messages] == ["Which port?", "5433"]


def test_a_tool_call_may_name_a_link_that_leads_to_itself():
    (loop := Path("loop").absolute()).symlink_to(loop)
    assert ToolCall({"tool_name": "Edit", "tool_input": {"file_path": "loop"}}, Path.cwd()).edited() == [loop]
