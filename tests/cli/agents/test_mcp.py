"""The MCP server, driven by the SDK's own client."""

import json

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from tests.harness import eventually, git
from tests.node.sources.test_conversations import login_session


def drive(device, folder, script, mode="legacy", **env):
    server = StdioServerParameters(
        command=device.executable, args=["mcp"], env=device.environment(env), cwd=folder
    )

    async def run():
        async with Client(
            server, mode=mode, client_info=Implementation(name="codex-mcp-client", version="1")
        ) as client:
            used = set()

            async def call(tool, **arguments):
                used.add(tool)
                result = await client.call_tool(tool, arguments)
                text = result.content[0].text
                return f"ERROR {text}" if result.is_error else text if tool == "context" else json.loads(text)

            await script(call)
            return await client.list_tools(), used

    return anyio.run(run)


def test_a_correction_keeps_the_dates(desk, repository):
    old = desk.remember("the shop opens at nine", valid_from="2999-01-01", volatile=True)

    async def script(call):
        new = await call(
            "correct", action="replace", replaces=old["id"], text="it opens at ten", channel="told"
        )
        assert (new["state"], new["volatile"], new["in_context"]) == ("upcoming", True, False)

    drive(desk, repository, script)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_every_tool(desk, repository, mode):
    desk.cli("owner", "grant", "desk", "codex", "evaluator")

    async def script(call):
        old = await call("remember", text="staging db port is 5433", channel="sense", tags="db, staging")
        assert (old["project"], old["tags"], old["in_context"]) == (
            "example.invalid/shop",
            ["db", "staging"],
            True,
        )
        again = await call("remember", text="staging db port is 5433", channel="introspect")
        assert (again["id"], round(again["confidence"], 3)) == (old["id"], 0.45)
        assert (await call("support", id=old["id"], channel="told"))["id"] == old["id"]
        other = await call("remember", text="the firewall has one rule", channel="sense")
        linked = await call("relate", new=other["id"], old=old["id"], relation="supports")
        assert linked["related"] == [{"id": old["id"], "relation": "supports", "confirmed": True}]
        desk.stop()
        new = await call(
            "correct", action="replace", replaces=old["id"], text="staging db port is 6543", channel="sense"
        )
        assert [each["id"] for each in (await call("search", query="db port", limit="5"))["results"]] == [
            new["id"]
        ]
        assert (await call("show", id=new["id"]))["evidence"][0]["agent"] == "codex"
        assert "6543" in await call("context", query="db port")
        assert (await call("log", action="used", ids=[new["id"][:10]]))["ids"] == [new["id"]]
        assert (await call("correct", action="retract", id=new["id"], channel="sense"))["state"] == "refuted"
        assert (await call("decide", text="deploy on Mondays", why="people are in", channel="told"))[
            "state"
        ] == "active"
        here = await call("presence", action="here", files=["src"], mutating=True)
        assert (here["session"]["branch"], here["collisions"]) == ("trunk", [])
        assert len((await call("presence", action="who"))["sessions"]) == 1
        note = await call("note", action="append", name="plan", text="one")
        await call("note", action="write", name="plan", text="two", base=note["version"])
        assert (await call("note", action="read", name="plan"))["text"] == "two"
        assert len((await call("note", action="list"))["notes"]) == 1
        task = (await call("task", action="add", text="ship it"))["id"]
        statuses = [
            (await call("task", action=step, id=task))["status"] for step in ("claim", "done", "reopen")
        ]
        assert statuses == ["claimed", "done", "open"] and (await call("task", action="list"))["tasks"]
        assert (await call("handoff", text="half way"))["tasks"][0]["id"] == task
        proposal = await call(
            "proposal", action="submit", kind="prompt", subject="a", revision="1", change="c", why="w"
        )
        await call(
            "proposal",
            action="evaluate",
            id=proposal["id"],
            method="m",
            result="pass",
            metrics={"x": 0},
            why="w",
        )
        assert (await call("proposal", action="show", id=proposal["id"]))["evaluations"][0]["metrics"] == {
            "x": 0
        }
        assert len((await call("proposal", action="list", drafts=True))["proposals"]) == 1

        await call("log", action="event", title="it timed out", operation="ci/build", outcome="failure")
        (event,) = (await call("log", action="events", outcome="failure"))["events"]
        assert (event["agent"], event["project"]) == ("codex", "example.invalid/shop")
        assert (await call("log", action="patterns"))["patterns"] == []
        assert (await call("wiki", action="status"))["domains"] == []

        assert "`channel` is missing" in await call("remember", text="no channel")
        assert "no argument 'qeury'" in await call("search", qeury="port")
        assert "no argument 'agent'" in await call(
            "remember", text="as another", channel="sense", agent="other"
        )
        assert "`action` must be" in await call("proposal", action="decide", id=proposal["id"])

    listed, used = drive(desk, repository / "src", script, mode)
    assert used == {tool.name for tool in listed.tools}
    compact = listed.model_dump_json(by_alias=True, exclude_none=True)
    assert len(listed.tools) <= 15 and len(compact) < 12_000 and "anyOf" not in compact
    eventually(lambda: desk.post("who")["sessions"] == [])


def test_an_agent_finds_a_passage_and_reads_around_it(desk, repository, tmp_path):
    transcript = login_session(tmp_path, repository).user("and on Firefox?").assistant("Fine there. " * 200)
    desk.post("conversation_import", path=str(transcript.path))

    async def script(call):
        found = (await call("search", query="what did we try for the login loop?"))["results"][0]
        assert (found["kind"], found["source"]["session"], found["created"][:2]) == (
            "passage",
            "login-1",
            "20",
        )
        assert "Fine there." in (await call("show", id=found["id"]))["after"][-1]["text"]

    drive(desk, repository, script)


def test_hooks_and_tools_are_one_session_even_after_a_new_one_begins(desk, repository):
    def sessions():
        return [(live["session"], live.get("intent")) for live in desk.post("who")["sessions"]]

    async def script(call):
        for session in ("first", "cleared"):
            desk.hook("session-start", "--agent", "codex", session_id=session, cwd=str(repository))
            await call("presence", action="here", intent=session)
            assert sessions() == [(session, session)]
            desk.hook("session-end", "--agent", "codex", session_id=session)

    drive(desk, repository, script, CLAUDE_CODE_SESSION_ID="first")


def test_a_repository_that_opts_out_has_no_tools(desk, repository):
    git(repository, "config", "hivenode.enabled", "false")

    async def script(call):
        assert "hivenode.enabled" in await call("search")

    assert drive(desk, repository, script)[0].tools == []


def test_many_servers_start_one_node_and_keep_stdout_clean(desk):
    desk.stop()
    greeting = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "raw", "version": "1"},
    }
    servers = [desk.launch("mcp", env={"HIVENODE_DEBUG": "1"}, may_fork=True) for _ in range(20)]
    for server in servers:
        server.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting}) + "\n"
        )
        server.stdin.flush()
    assert all("result" in json.loads(server.stdout.readline()) for server in servers)
    assert [(server.communicate()[0], server.returncode) for server in servers] == [("", 0)] * 20
    # A node logs that it serves just after it has written its endpoint.
    eventually(lambda: desk.home.log_file.read_text().count(" serves ") > 1)
    assert desk.home.endpoint_file.exists() and desk.home.log_file.read_text().count(" serves ") == 2
