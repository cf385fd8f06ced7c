"""Which project and session an MCP call belongs to, and what the model is told in return."""

import json
import re

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from hivenode.cli.agents.calls import ToolCall, ToolCalls
from hivenode.cli.client import Client as PythonClient
from hivenode.crdt.errors import HivenodeError
from hivenode.node.mcp.advice import reworded
from hivenode.node.mcp.schemas import input_schema
from hivenode.node.mcp.tools import TOOLS
from tests.harness import git

SHOP = "example.invalid/shop"


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """The server starts in a folder that is in no repository."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def blog(tmp_path):
    folder = tmp_path / "my blog"
    git(tmp_path, "init", folder)
    git(folder, "config", "hivenode.project", "blog")
    return folder


def caller(device, workspace=None, roots=(), session=None):
    calls = ToolCalls(device.home, None, workspace and str(workspace))
    uris = [root.as_uri() for root in roots]
    return lambda tool, **arguments: calls.answer(ToolCall(tool, arguments, "editor", session, uris))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_server_asks_for_roots_and_reads_the_session_from_the_call(shared, outside, blog, mode):
    arguments = ["mcp", "--workspace", "${workspaceFolder}"]
    server = StdioServerParameters(command=shared.executable, args=arguments, env=shared.environment())

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=blog.as_uri())])

    async def run():
        async with Client(server, mode=mode, list_roots_callback=roots) as client:
            reply = await client.call_tool("presence", {"action": "here"}, meta={"sessionId": "window-2"})
            error = await client.call_tool("show", {"id": "abcdef"})
            return reply.structured_content["session"], error.content[0].text

    session, error = anyio.run(run)
    assert (session["project"], session["session"]) == ("blog", "window-2")
    assert error.endswith("find it with `search`")


def test_a_project_fact_is_never_silently_global(desk, outside, repository, blog):
    fact = {"text": "the queue is NATS", "channel": "sense"}
    assert caller(desk, workspace=repository / "src")("remember", **fact)["project"] == SHOP
    assert caller(desk, roots=[outside, repository])("remember", **fact)["project"] == SHOP

    two_open = caller(desk, roots=[repository, blog])
    with pytest.raises(HivenodeError, match="several repositories are open"):
        two_open("remember", **fact)
    assert two_open("remember", **fact, folder=str(blog))["project"] == "blog"
    with pytest.raises(HivenodeError, match="whole path of a git repository"):
        two_open("remember", **fact, folder="shop")

    lost = caller(desk)
    for reply in (
        lost("remember", **fact),
        lost("decide", text="deploy on Mondays", why="people are in", channel="told"),
        lost("task", action="add", text="ship it"),
        lost("note", action="append", name="plan", text="one"),
        lost("handoff", text="half way"),
    ):
        assert "every project will see this" in reply["remarks"][-1]
    assert "remarks" not in lost("remember", text="answer briefly", channel="told", **{"global": True})

    desk.hook("session-start", session_id="window", cwd=str(blog))
    assert caller(desk, repository, session="window")("remember", **fact)["project"] == "blog"
    git(blog, "config", "hivenode.enabled", "false")
    with pytest.raises(HivenodeError, match=r"hivenode\.enabled"):
        caller(desk, roots=[blog])("search")


def test_advice_names_only_what_the_tools_take(desk, outside, repository):
    call = caller(desk, repository)
    old = call("remember", text="the staging db port is 5433", channel="sense")
    (remark,) = call("remember", text="the staging db port is 6543", channel="sense")["remarks"]
    assert "`relate`" in remark
    new = call("remember", text="the staging db port is 6543", channel="sense", replaces=old["id"])
    assert (new["replaces"], new["project"]) == ([old["id"]], SHOP)

    call("note", action="append", name="plan", text="one", **{"global": True})
    done = call("task", action="done", id=call("task", action="add", text="ship it")["id"])["id"]
    for tool, arguments in [
        ("show", {"id": "no id"}),
        ("note", {"action": "read", "name": "missing"}),
        ("note", {"action": "append", "name": "plan", "text": "two"}),
        ("note", {"action": "write", "name": "plan", "text": ""}),
        ("note", {"action": "write", "name": "new", "text": "x", "base": "?"}),
        ("task", {"action": "claim", "id": done}),
        ("task", {"action": "claim", "id": old["id"]}),
        ("remember", {"text": "shipped", "channel": "act", "replaces": done}),
        ("remember", {"text": "a thought", "channel": "act", "kind": "idea", "key": "slot"}),
        ("proposal", {"action": "show", "id": old["id"]}),
    ]:
        with pytest.raises(HivenodeError) as refusal:
            call(tool, **arguments)
        advice = reworded(refusal.value.message)
        for named, action in re.findall(r"`([^`]+)`(?: with the action `(\w+)`)?", advice):
            is_tool = named in TOOLS and (not action or action in TOOLS[named].actions)
            assert is_tool or named in input_schema(TOOLS[tool])["properties"], advice
    assert reworded("run `hivenode doctor --fix`") == "run `hivenode doctor --fix` (in the user's terminal)"


def test_a_search_reply_is_short_and_shows_the_part_that_matches(desk, outside):
    filler = "Nothing of interest happened on that day, and the logs were quiet. " * 25
    texts = [f"Report {n}. {filler}The flamingo cache expires after {n} hours. {filler}" for n in range(10)]
    desk.remember_all(texts, why=filler)
    call = caller(desk)

    reply = call("search", query="when does the flamingo cache expire?")

    assert len(reply["results"]) == 10 and len(json.dumps(reply, ensure_ascii=False)) < 8_000
    assert all(each["shortened"] and "flamingo cache expires" in each["text"] for each in reply["results"])
    assert call("show", id=reply["results"][0]["id"])["text"] in [text.strip() for text in texts]
    assert all(len(each["text"]) > 3_000 for each in call("search", query="flamingo", full=True)["results"])


def test_only_lists_are_shortened_and_each_can_be_had_whole(desk, outside, repository):
    call, long = caller(desk, repository), " ".join(["The logs were quiet on that day."] * 100)
    memory = call("remember", text="the cache is warm", channel="sense", why=long)
    assert call("show", id=memory["id"])["evidence"][0]["why"] == long

    desk.cli("owner", "grant", "desk", "editor", "evaluator")
    draft = call("proposal", action="submit", kind="prompt", subject="a", revision="1", change=long, why="w")
    call("proposal", action="evaluate", id=draft["id"], method="replay", result="pass", why=long)
    assert call("proposal", action="show", id=draft["id"])["evaluations"][0]["why"] == long
    assert call("proposal", action="list")["proposals"][0]["shortened"]
    assert call("proposal", action="list", full=True)["proposals"][0]["change"] == long

    for number in range(30):
        desk.post("task_add", text=f"Task {number}. {long}", project=SHOP)
    assert [task["shortened"] for task in call("task", action="list")["tasks"]] == [True] * 30
    assert all(task["text"].endswith(long) for task in call("task", action="list", full=True)["tasks"])


def test_a_draft_is_listed_as_soon_as_it_is_submitted(shared, outside, repository):
    call = caller(shared, repository)
    draft = call("proposal", action="submit", kind="prompt", subject="a", revision="1", change="c", why="w")
    for listed in (call("proposal", action="list"), shared.cli("proposal", "list")):
        assert [each["id"] for each in listed["proposals"]] == [draft["id"]]
    assert call("proposal", action="list", drafts=False)["proposals"] == []
    assert shared.cli("proposal", "list", "--no-drafts")["proposals"] == []


def test_the_python_client_takes_the_repositorys_project_only_when_asked(shared, repository, monkeypatch):
    monkeypatch.chdir(repository / "src")
    git(repository, "config", "hivenode.home", str(shared.path))
    assert PythonClient.in_repository().remember("the shop uses Redis", channel="sense").project == SHOP
    assert PythonClient(shared.path).remember("water is wet", channel="sense").project is None
    with pytest.raises(HivenodeError, match="not in a git repository"):
        PythonClient.in_repository(repository.parent)


def test_a_default_search_is_under_6000_characters_whatever_was_saved(desk, outside):
    labels = {
        "tags": [f"topic-{n:030}" for n in range(16)],
        "entities": [f"Thing {n:030}" for n in range(16)],
    }
    for number in range(14):
        story = f"Incident {number}: " + " ".join(f'"Überlauf {number}x{n}"\n' for n in range(300))
        desk.post("decide", text=f"{story} so cap the queue", why=story, **labels)
    reply = caller(desk)("search", query="cap the queue")
    assert len(json.dumps(reply, ensure_ascii=False)) < 6_000
    assert len(reply["results"]) >= 4 and all("cap the queue" in each["text"] for each in reply["results"])


def test_neither_a_handoff_nor_a_long_question_is_echoed_whole(desk, outside):
    desk.remember_all(f"finding {n}: " + f"word{n} " * 300 for n in range(40))
    handed = caller(desk)("handoff", text="out of time")
    searched = caller(desk)("search", query="which decision " + "about this thing " * 700)
    assert handed["more_changed"] == 37 and max(len(json.dumps(each)) for each in (handed, searched)) < 6_000
