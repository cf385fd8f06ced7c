"""Upgrading in place, and the mixtures of releases that one machine has meanwhile."""

import subprocess
from pathlib import Path

import pytest

import hivenode.crdt
from hivenode.crdt.release import VERSION
from tests.frozen.story import same_set
from tests.harness import eventually, make_key_quick_to_open
from tests.releases.installing import Environment, ReleasedDevice

QUESTION, FACT = "which port does staging use?", "staging db port is 5433"

# It uses every method of the client of 0.1.0, and every class that they return.
OLD_PROGRAM = """
from hivenode.cli.client import Client, HivenodeError

hive = Client(agent="deploy-bot", project="shop", session="s1")
start = hive.feed("now").cursor
fact = hive.remember("staging db port is 5433", channel="sense", tags=["db"], key="db/port")
[other] = hive.remember_many([{"text": "builds need the VPN", "channel": "told", "project": None}])
decision = hive.decide("chose Postgres over Mongo", why="joins", informed=[fact.id])
assert (fact.state, fact.project, other.project) == ("asserted", "shop", None)
assert Client(agent="checker").support(fact.id, channel="act").confidence > fact.confidence
assert hive.retract(other.id, channel="sense").state == "refuted"
assert hive.outcome(decision.id, "good", channel="sense").outcome > 0
assert hive.search("which port does staging use?", explain=True).results[0].score.total > 0
assert fact.text in hive.context("staging port").text
assert [memory.id for memory in hive.show(fact.id).informs] == [decision.id]
assert {event.id for event in hive.feed(start).events} == {fact.id, other.id, decision.id}
assert hive.sync().set_digest == hive.status().set_digest
try:
    hive.show("0" * 32)
except HivenodeError as error:
    print(error.code, hive.status().version)
"""


@pytest.fixture
def old_desk(new_old_device):
    desk = new_old_device("desk")
    desk.cli("init", "--name", "desk")
    return desk


def check_hooks_work(device, node):
    """`device` supplies the hook, and `node` is the same home. These options are what `setup` writes."""

    def hook(event, **given):
        options = ("--home", str(device.path), "--agent", "claude-code")
        return device.hook(event, *options, session_id="window", cwd=str(device.path.parent), **given)

    def sessions():
        return {live["session"]: live["files"] for live in node.post("who")["sessions"]}

    node.remember("Indent with tabs", kind="preference", channel="told")
    assert "Indent with tabs" in hook("session-start", source="startup")
    news = node.remember("the nightly backup goes to the cold bucket")["text"]
    assert news in hook("prompt", prompt="where does the nightly backup go?")
    hook("post-tool", tool_name="Edit", tool_input={"file_path": "app.py"})
    assert sessions()["window"] == ["app.py"]
    hook("pre-compact")
    assert news in hook("prompt", prompt="where does the nightly backup go?")
    hook("session-end")
    assert "window" not in sessions()


def test_todays_command_takes_over_from_a_running_old_node(old_desk, new_old_device):
    make_key_quick_to_open(old_desk)
    laptop = old_desk.admit(new_old_device("laptop"))
    old_desk.remember(FACT)
    old_desk.cli("owner", "erase", old_desk.remember("a slip")["id"], "--yes")
    same_set(old_desk, laptop)
    address = laptop.status()["addresses"][0]
    added = old_desk.post("peers_add", address=address)["added"]
    code = old_desk.post("invite")["code"]
    before, endpoint = old_desk.status(), old_desk.endpoint
    cursor = old_desk.post("feed", after="now")["cursor"]

    desk = old_desk.upgraded()
    assert [memory["text"] for memory in desk.cli("search", QUESTION)["results"]] == [FACT]
    after = desk.status()
    assert after["version"] == VERSION and after["pid"] != before["pid"]
    assert (after["set_digest"], after["addresses"]) == (before["set_digest"], before["addresses"])
    assert (desk.endpoint["url"], desk.endpoint["token"]) == (endpoint["url"], endpoint["token"])
    assert desk.post("peers_list")["added"] == added

    laptop.remember("written by the peer after the upgrade")
    same_set(desk, laptop)
    assert desk.post("sync")["unconfirmed"] == []
    events = desk.post("feed", after=cursor, limit=-1)["events"]
    assert events[-1]["memory"]["text"] == "written by the peer after the upgrade"

    # A code that the old node gave out still buys a join request.
    new_old_device("late").cli("join", code, "--name", "late")
    assert desk.cli("owner", "admit", "late")["membership"] == "member"


def test_an_old_node_opens_a_home_that_todays_has_written_to(old_desk):
    desk = old_desk.upgraded().start()
    desk.remember(FACT)
    before = desk.status()["set_digest"]
    desk.stop()
    assert old_desk.start().found(QUESTION) == [FACT] and old_desk.status()["set_digest"] == before
    old_desk.remember("written after going back")
    old_desk.stop()
    assert desk.start().found("going back") == ["written after going back"]
    assert desk.post("doctor")["ok"]


def test_todays_hook_works_with_a_running_old_node(old_desk):
    """A hook never restarts the node, so this is how things stand from an upgrade until the next command."""
    check_hooks_work(old_desk.upgraded(), old_desk.start())


def test_service_of_an_old_release_becomes_todays_in_the_same_process(release, old_desk, tmp_path):
    environment = Environment(tmp_path / "environment")
    installed = environment.site / "hivenode.pth"
    installed.write_text(str(release.site))
    # This is the command that `service install` writes.
    command = [
        environment.python,
        "-P",
        "-m",
        "hivenode.cli",
        "serve",
        "--take-over",
        "--home",
        old_desk.path,
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as service:
        try:
            eventually(old_desk.home.endpoint_file.exists)
            assert old_desk.status()["version"] == release.version
            old_desk.remember(FACT)

            installed.write_text(str(Path(hivenode.crdt.__file__).parents[2]))
            desk = old_desk.upgraded()
            status = desk.cli("status")
            assert (status["version"], status["pid"]) == (VERSION, service.pid)
            assert desk.found(QUESTION) == [FACT]
        finally:
            service.kill()


def test_old_client_hook_and_command_work_with_todays_node(release, desk):
    """A program's own environment can hold an older hivenode than the one that runs the node."""
    pid, old = desk.pid, ReleasedDevice(desk.path, release)
    program = [release.python, "-Pc", OLD_PROGRAM]
    printed = subprocess.check_output(program, env=old.environment(), cwd=desk.path.parent, text=True)
    assert printed.split() == ["not_found", VERSION]
    check_hooks_work(old, desk)
    [best, *_] = old.cli("search", QUESTION)["results"]
    assert old.cli("owner", "pin", best["id"])["pinned"]
    assert old.cli("status")["pid"] == pid
