"""Input past each limit that the docs state, given to a node or a command that has little memory and time.

The caps are the kernel's, on memory and on processor time, so a busy machine cannot fail these tests. A
refusal must give the number that the docs give. Each row of a table of limits in `docs/` has a case here, or
names the test that covers it.
"""

import gzip
import json
import os
import re
import resource
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.harness import CHECKOUT, Refusal

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit"),
    # A fork starts with all that its parent has imported, which would count against the cap.
    pytest.mark.fresh_processes,
]

NODE_BYTES, COMMAND_BYTES, PROCESSOR_SECONDS = 300 << 20, 500 << 20, 10
# The cap counts each thread's buffers, and OpenBLAS would start a thread for every core.
CAPPED = ("env", "OPENBLAS_NUM_THREADS=1", "prlimit", f"--data={COMMAND_BYTES}", f"--cpu={PROCESSOR_SECONDS}")
HUGE = 30 << 20

COVERED_ELSEWHERE = {
    "Search results": "test_output_is_bounded_and_says_what_was_left_out",
    "A tool's links": "test_links_are_bounded_and_paged",
    "Events of one proposal from each device": "test_evaluations_have_a_quota_that_leaves_room_to_decide",
    "Undecided proposals from each device in one project": "test_drafts_have_a_quota_that_a_decision_frees",
    "Submissions and evaluations from each device in one project, in any hour": (
        "test_the_rate_says_when_to_try_again_and_spares_retries_and_decisions"
    ),
    "Things on this machine": "test_of_too_many_documents_those_nearest_the_top_are_read",
}
CASES = []


def documented_limits():
    """What the docs say of each limit, by the first cell of its row."""
    pages = "\n".join(page.read_text() for page in sorted(CHECKOUT.glob("docs/**/*.md")))
    tables = re.findall(r"^\| What \| Limit \|\n.*\n((?:\|.*\n)+)", pages, re.MULTILINE)
    return dict(re.findall(r"^\| (.*?) \| (.*) \|$", "".join(tables), re.MULTILINE))


def names(text, limit):
    """A limit of 32 is not named by "32,000", nor by an id that has those digits."""
    return re.search(rf"(?<![\w,]){re.escape(limit)}(?!,?\d)", text)


def case(row, named):
    """The function goes past a limit. `named` is in the docs' row, and in the refusal."""

    def register(function):
        CASES.append(pytest.param(row, named, function, id=f"{row}: {named}"))
        return function

    return register


def request_case(row, named, operation, fields):
    case(row, named)(lambda node, _: node.post(operation, **fields()))


def raw_request(node, operation, body):
    return node.request("POST", f"/v1/{operation}", body)[1]["error"]["message"]


def command(node, *arguments, **options):
    done = node.run(*arguments, "--json", prefix=CAPPED, **options)
    assert done.returncode in (0, 1), done
    return done.stdout


def sparse(file, size, start=b""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(start)
    os.truncate(file, size)
    return file


def proposal(**fields):
    return {"kind": "prompt", "subject": "a.md", "revision": "2", "change": "Ask", "why": "so"} | fields


def evaluation(node, **fields):
    submitted = node.post("proposal_submit", **proposal())["id"]
    return node.post("proposal_evaluate", id=submitted, method="replay", result="pass", why="so", **fields)


request_case("A memory's text", "32,000", "remember", lambda: {"text": "x" * 32_001})
request_case("A memory's reason", "8,000", "remember", lambda: {"text": "x", "why": "x" * 8_001})
request_case("A memory's tags, and its entities", "64", "remember", lambda: {"text": "x", "tags": ["a"] * 65})
request_case("A request", "32 MiB", "route", lambda: {"text": "x" * (32 << 20)})
request_case("A request", "1,000", "import_many", lambda: {"tag": "a", "items": [{"text": "x"}] * 1_001})
request_case("A request", "500,000", "note_list", lambda: {"names": ["a"] * 500_001})
request_case("A `where`", "4,000", "search", lambda: {"where": "(" * HUGE})
request_case("A `where`", "64", "search", lambda: {"where": "tag:a " * 65})
request_case("A `where`", "16", "search", lambda: {"where": "(" * 4_000})
request_case("A note", "250,000", "note_write", lambda: {"name": "long", "text": "a line\n" * 140_000})
request_case("Markdown to parse", "1,000,000", "markdown_parse", lambda: {"texts": ["[" * 1_000_000] * 30})
request_case("A tool's settings", "16 KiB", "tool_set", lambda: {"key": "a", "value": "x" * (16 << 10)})
request_case(
    "A tool's settings", "16 deep", "tool_set", lambda: {"key": "a", "value": json.loads("[" * 17 + "]" * 17)}
)
request_case(
    "A candidate that a program offers",
    "64,000",
    "find",
    lambda: {
        "query": "a",
        "offered": [{"item": {"kind": "a", "title": "a", "load": "a"}, "body": "a " * (HUGE // 2)}],
    },
)
request_case("A change", "32,000", "proposal_submit", lambda: proposal(change="x" * 32_001))
request_case("Control characters", "control character", "proposal_submit", lambda: proposal(change="\x1b[2J"))
request_case(
    "A reason, or stored evidence",
    "8,000",
    "proposal_submit",
    lambda: proposal(evidence=[{"label": "run", "content": "x" * HUGE, "visibility": "internal"}]),
)


@case("A request", "32 MiB")
def a_request_of_unstated_length(node, _):
    return raw_request(node, "route", iter([b" " * (1 << 20)] * 33))


@case("A request", "1 MiB")
def lists_that_take_twenty_times_their_size_in_memory(node, _):
    return raw_request(node, "tool_set", '{"key": "a", "value": [' + "[]," * (HUGE // 3) + "0]}")


@case("A request", "4 MiB")
def the_same_lists_over_mcp(node, _):
    address = node.post("api_listen", address="127.0.0.1:0")["url"].removeprefix("http://")
    headers = {"Authorization": f"Bearer {node.post('token_create', agent='remote')['token']}"}
    with closing(HTTPConnection(address)) as connection:
        connection.request("POST", "/mcp", "[" + "[]," * (HUGE // 3) + "0]", headers)
        return connection.getresponse().read().decode()


@case("In each hive", "2,000")
def notes_to_find(node, _):
    for start in (0, 1_000, 2_000):
        items = [{"kind": "note", "name": f"n{n}", "text": "A line"} for n in range(start, 2_001)[:1_000]]
        node.post("import_many", tag="notes", items=[item | {"project": "many"} for item in items])
    return " ".join(node.post("find", query="line", project="many")["problems"])


@case("Agent names", "200")
def agent_names(node, _):
    node.post("remember_many", items=[{"text": "Many voices", "agent": f"a{n}"} for n in range(201)])


@case("A `where`", "5,000")
def words_of_one_prefix(node, _):
    node.remember_all([" ".join(f"zq{n}" for n in range(start, start + 2_600)) for start in (0, 2_600)])
    node.post("reindex")
    node.post("search", where="zq*")


@case("A tool's settings", "256 KiB")
def settings_in_all(node, _):
    for number in range(17):
        node.post("tool_set", agent="hoarder", key=str(number), value="x" * 16_000)


@case("Invites", "64")
def invites(node, _):
    for _ in range(65):
        node.post("invite")


@case("Tokens", "256")
def tokens(node, _):
    for _ in range(257):
        node.post("token_create", agent="tool")


@case("Metrics, links and pieces of evidence in one event", "32")
def metrics(node, _):
    evaluation(node, metrics=dict.fromkeys(map(str, range(100_000)), 1))


@case("Links", "https")
def scheme_of_a_link(node, _):
    evaluation(node, links=["file:a"])


@case("A Markdown or rules file", "20 MiB")
def markdown_file(node, folder):
    return command(node, "import", sparse(folder / "a.md", 1 << 30))


@case("One JSON value, or one line of JSON Lines", "128 MiB")
def json_value(node, folder):
    return command(node, "import", sparse(folder / "a.json", 1 << 30, b"[" + b" " * 200))


@case("One JSON value, or one line of JSON Lines", "128 MiB")
def json_line(node, folder):
    return command(node, "import", sparse(folder / "a.jsonl", 130 << 20, b'{"text": "Use tabs"}\n' * 10))


@case("One JSON value, or one line of JSON Lines", "128 MiB")
def compressed_json(node, folder):
    (chunks := folder / "chunks").mkdir()
    (chunks / "a.jsonl.gz").write_bytes(gzip.compress(b" " * (1 << 20)) * 1_024)
    return command(node, "import", folder)


@case("One JSON value, or one line of JSON Lines", "64 deep")
def nested_json(node, folder):
    (file := folder / "a.json").write_text(
        '{"memory": "Is vegan", "metadata": ' + '{"a":' * 600 + "1" + "}" * 601
    )
    return command(node, "import", file, "--format", "mem0")


@case("Folders within folders", "64")
def nested_folders(node, folder):
    folder.joinpath(*"a" * 100).mkdir(parents=True)
    return command(node, "import", folder, "--format", "markdown")


@case("A capsule", "256 MiB")
def capsule(node, folder):
    return command(node, "capsule", "import", sparse(folder / "a.capsule", 1 << 30))


@case("A settings file", "64 MB")
def settings_file(node, folder):
    sparse(folder / ".claude.json", 1 << 30)
    return command(node, "find", "deploy", env={"HOME": str(folder)})


@case("One folder of skills or commands", "2,000")
def folders_of_skills(node, folder):
    for number in range(2_001):
        (folder / f".claude/skills/{number}").mkdir(parents=True)
    return command(node, "find", "deploy", env={"HOME": str(folder)})


@pytest.fixture
def node(shared):
    used_ticks = sum(map(int, Path(f"/proc/{shared.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    most_seconds = used_ticks // os.sysconf("SC_CLK_TCK") + PROCESSOR_SECONDS
    resource.prlimit(shared.pid, resource.RLIMIT_CPU, (most_seconds, resource.RLIM_INFINITY))
    resource.prlimit(shared.pid, resource.RLIMIT_DATA, (NODE_BYTES, NODE_BYTES))
    yield shared
    assert shared.remember("The node is still serving")["state"] == "asserted"


@pytest.mark.parametrize(("row", "named", "go_past"), CASES)
def test_input_past_a_limit_is_refused_by_name(node, tmp_path, row, named, go_past):
    assert names(f"{row} {documented_limits()[row]}".lower(), named.lower())
    try:
        said = go_past(node, tmp_path)
    except Refusal as refusal:
        assert refusal.code in ("too_large", "quota", "invalid")
        said = refusal.message
    assert isinstance(said, str), "it was accepted"
    assert names(said.replace(str(tmp_path), ""), named), said


def test_a_huge_name_or_code_costs_little_memory(node):
    huge = "a - " * (HUGE // 4)
    assert node.post("note_list", names=[huge])["notes"] == []
    with pytest.raises(Refusal, match="not a whole invite code"):
        node.post("await_joiner", code=huge)


def test_huge_items_that_an_import_refused_are_not_kept(node):
    for _ in range(4):
        [outcome] = node.post("import_many", tag="a", items=[{"text": "x" * HUGE}])["outcomes"]
        assert "MiB" in outcome["reason"]


def test_only_the_start_of_a_long_query_is_read(node):
    node.remember("The marmot sleeps")
    filler = "".join(f'w{number} "a b{number}" -c{number} ' for number in range(30_000))
    assert node.found(f"marmot {filler.replace(chr(34), '')}"[:1_000_000]) == ["The marmot sleeps"]
    assert node.found(f"{filler}marmot") == []


def test_only_the_start_of_a_long_text_is_searched_by_find(node):
    node.post(
        "note_write",
        name="runbook",
        project="one",
        text="Feed the quokka. " + "More words. " * 2_000 + "Wombat.",
    )
    found = {word: node.post("find", query=word, project="one")["results"] for word in ("quokka", "wombat")}
    assert found["quokka"] and not found["wombat"]


def test_every_documented_limit_has_a_test():
    read_in_part = {"A query", "A text"}
    assert documented_limits().keys() == {each.values[0] for each in CASES} | read_in_part | {
        *COVERED_ELSEWHERE
    }
    tests = "".join(file.read_text() for file in CHECKOUT.glob("tests/**/test_*.py"))
    assert [name for name in COVERED_ELSEWHERE.values() if f"def {name}(" not in tests] == []
