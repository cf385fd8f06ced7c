"""The activity log by session, and by memory."""

import json

from tests.harness import eventually
from tests.node.hives.people import create_hive


def texts(report):
    return [each["memory"]["text"] for each in report["memories"]]


def test_a_session_is_its_whole_id_and_its_calls_are_paged(desk):
    fact = desk.remember("staging db port is 5433")
    desk.post("hook", event="prompt", prompt="which db port does staging use?", session="1", agent="codex")
    for number in range(5):
        desk.remember(f"shard {'abcde'[number]} is busy", session="1", project="shop")
    desk.post("used", ids=[fact["id"]], session="1")
    desk.post("search", query="port", session="10", project="blog")

    first, other, outside = (desk.post("session_list", offset=at, limit=1) for at in (1, 0, 2))

    (summary,) = first["sessions"]
    assert [summary[key] for key in ("agent", "given", "saved", "used", "searched")] == ["codex", 1, 5, 1, 0]
    assert (first["omitted"], other["sessions"][0]["session"], outside["sessions"][0]["session"]) == (
        1,
        "10",
        None,
    )
    assert [each["session"] for each in desk.post("session_list", project="shop")["sessions"]] == ["1", None]
    page = desk.post("session_show", of_session="1", only="saved", oldest_first=True, offset=1, limit=2)
    assert [each["memories"][0]["text"] for each in page["items"]] == ["shard b is busy", "shard c is busy"]
    assert page["omitted"] == 2 and len(desk.post("session_show", of_agent="cli")["items"]) == 1
    assert "given 1, saved 5, used 1  which db port" in desk.run("sessions").stdout


def test_usage_counts_sessions_across_hives_and_a_moved_memory_once(desk):
    desk.remember("the queue is NATS", project="shop")
    create_hive(desk, "team")
    desk.cli("hive", "assign", "shop", "team", "--move", "--yes")
    helpful = desk.remember("deploys need the VPN", project="shop")
    desk.remember("this desk needs the proxy", local=True)
    desk.remember("the dentist is on Friday", project="diary")
    desk.post("retract", id=desk.remember("lunch is at noon")["id"], channel="sense")
    for session in ("a", "a", "b"):
        desk.post("search", query="proxy", session=session)
    desk.post("used", ids=[helpful["id"]], session="a")

    most = desk.post("usage")

    assert [(each["memory"]["hive"], each["used"], each["found"]) for each in most["memories"]] == [
        ("team", 1, 0),
        ("local", 0, 2),
    ]
    assert (most["read"], most["reported"], most["never"], most["log"]["device_name"]) == (2, 1, 2, "desk")
    pages = [desk.post("usage", never=True, offset=at, limit=1) for at in (0, 1, 2)]
    assert [(texts(page), page["omitted"]) for page in pages] == [
        (["the queue is NATS"], 1),
        (["the dentist is on Friday"], 0),
        ([], 0),
    ]
    assert texts(desk.cli("usage", "--never", "--project", "shop")) == ["the queue is NATS"]
    assert "Of 4 live memories, 2 had no use on desk since" in desk.run("usage").stdout
    shown = json.dumps(desk.post("session_show", of_session="a"))
    assert "needs the proxy" in shown and "need the VPN" in shown


def test_a_forget_hides_the_prompts_and_queries_that_may_quote_it(desk):
    for prompt in ("good morning, start with the invoices", "remember that the vault code is zanzibar"):
        desk.post("hook", event="prompt", prompt=prompt, session="one")
    memory = desk.remember("the vault code is zanzibar", session="one")
    desk.post("hook", event="prompt", prompt="is the vault code zanzibar?", session="two")
    desk.post("search", query="zanzibar", session="two")

    desk.cli("owner", "forget", memory["id"])

    sessions = [desk.post("session_show", of_session=each) for each in ("one", "two")]
    shown = json.dumps([desk.post("activity"), desk.post("session_list"), sessions])
    assert "zanzibar" not in shown and "start with the invoices" in shown


def test_a_passage_that_a_session_found_is_not_called_gone(desk, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "gateway.md").write_text("The gateway retries three times.")
    desk.post("source_add", path=str(tmp_path / "notes"))
    eventually(lambda: desk.found("gateway", scope="sources", session="one"))
    (found,) = desk.post("session_show", of_session="one")["items"][0]["memories"]
    assert found["kind"] == "passage" and "retries three times" in found["text"]
