"""The local log of what sessions were given, and an agent's word on what it used."""

import json

import pytest

from hivenode.node import limits
from hivenode.node.access.activity import ActivityLog, Record
from tests.harness import Refusal, eventually, synced


def test_it_shows_what_a_session_was_given_and_why(desk):
    desk.cli("owner", "pin", desk.remember("never force-push")["id"])
    desk.hook("session-start", session_id="window")
    fact = desk.remember("staging db port is 5433")
    desk.hook("prompt", session_id="window", prompt="which db port does staging use?")
    desk.hook("prompt", session_id="window", prompt="ok \x1b[2J continue")
    desk.cli("used", fact["id"][:8], "--session", "window")
    desk.stop()

    used, idle, prompt, start = desk.cli("activity", "--of-session", "wind")["items"]

    assert (used["operation"], used["memories"][0]["id"], idle["memories"]) == ("used", fact["id"], [])
    assert [(each["why"], each["text"]) for each in start["memories"]] == [("pinned", "never force-push")]
    assert prompt["text"] == "which db port does staging use?"
    shown = desk.run("activity").stdout
    assert f"{fact['id'][:10]}  [prompt 0." in shown and "(nothing)" in shown and "\x1b" not in shown


def test_failures_can_be_listed_alone(desk):
    desk.remember("the queue is NATS")
    desk.found("queue"), desk.found("zeppelins"), desk.post("decide", text="use the new one")
    desk.refused("used", "abcdef12")
    failed = [
        (each["operation"], (each["error"] or {}).get("code"))
        for each in desk.cli("activity", "--fails")["items"]
    ]
    assert failed == [("used", "not_found"), ("decide", "held"), ("search", None)]


def test_use_breaks_a_tie_on_this_device_only_and_is_no_evidence(desk, laptop):
    # Two memories of the same millisecond would tie on their dates too, in an order of each device's own.
    for text in ("visitors collect a badge at reception", "the README shows a coverage badge"):
        desk.remember(text)
        synced(desk, laptop)
    before, digests = desk.post("search", query="badge", explain=True)["results"], desk.digests()
    for session in range(40):
        desk.post("used", ids=[before[1]["id"]], session=f"s{session}")
    after = desk.post("search", query="badge", explain=True)["results"]
    assert after[0]["id"] == before[1]["id"] and after[0]["confidence"] == before[1]["confidence"]
    assert after[0]["score"]["total"] <= 1.11 * before[1]["score"]["total"]
    synced(desk, laptop)
    unmoved = [each["text"] for each in before]
    assert (
        desk.digests() == digests
        and laptop.found("badge") == desk.found("badge", as_of="2999-01-01") == unmoved
    )


def test_secrets_never_reach_it_and_erase_does(desk, laptop):
    secret = "ghp_" + "a1B2c3" * 6
    memory = desk.remember("the vault is behind the zanzibar poster")
    synced(desk, laptop)
    for device in (desk, laptop):
        device.found("zanzibar poster")
        device.hook("prompt", session_id="one", prompt=f"is {secret} behind the zanzibar poster?")
        eventually(lambda device=device: device.path / "activity.jsonl" in device.holders("zanzibar poster?"))
    assert not desk.holders(secret.lower())

    desk.cli("owner", "erase", memory["id"], "--yes")
    synced(desk, laptop)

    for device in (desk, laptop):
        eventually(lambda device=device: not device.holders("zanzibar"))
        assert "zanzibar" not in json.dumps(device.post("activity"))


def test_erase_reaches_words_that_only_the_log_has(desk):
    desk.found("who is behind project nightjar?")
    desk.cli("owner", "erase", "--containing", "--yes", stdin="Nightjar")
    assert not desk.holders("nightjar") and "nightjar" not in json.dumps(desk.post("activity")).lower()


def test_a_scoped_token_sees_only_its_own_calls(desk):
    hidden = desk.remember("the payroll runs on Fridays", project="payroll")
    desk.found("salaries")
    token = desk.cli("token", "create", "--agent", "bot", "--project", "shop")["token"]
    scoped = {"env": {"HIVENODE_TOKEN": token}}
    desk.cli("search", "invoices", "--project", "shop", **scoped)
    assert [each["text"] for each in desk.cli("activity", "--all-projects", **scoped)["items"]] == [
        "invoices"
    ]
    assert desk.refused("used", hidden["id"], **scoped)["code"] == "not_found"
    with pytest.raises(Refusal):
        desk.post("used", ids=[])


async def test_it_is_bounded_and_outlives_a_torn_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ACTIVITY_RECORDS", 10)
    file = tmp_path / "activity.jsonl"
    for start in range(0, 100, 5):
        log = ActivityLog(file)
        for number in range(start, start + 5):
            log.add(Record(time_ms=number, operation="search", agent="coder"))
        await log._try_to_save()
        with file.open("a") as stream:
            stream.write('{"time_ms": 1, "oper' if start == 90 else "")
    assert [record.time_ms for record in ActivityLog(file).newest_first()] == list(range(99, 89, -1))
    assert len(file.read_text().splitlines()) <= 30


@pytest.mark.parametrize("options", [["--containing"], ["--activity"]])
def test_an_erase_that_destroys_no_entry_still_clears_every_log(desk, laptop, options):
    for device in (desk, laptop):
        device.hook("prompt", session_id="one", prompt="the door phrase is mango-tiger-lamp")
        eventually(lambda device=device: device.holders("mango-tiger"))
    assert desk.cli("owner", "erase", *options, "--yes", stdin="mango-tiger-lamp")["unconfirmed"] == []
    assert desk.holders("mango-tiger") == laptop.holders("mango-tiger") == []
