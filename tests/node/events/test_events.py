"""The journal of events, and the patterns in it."""

import asyncio

import pytest

from hivenode.node.events import journal
from hivenode.node.events.automatic import of_failed_tool
from hivenode.node.events.keys import as_key
from hivenode.node.events.mining import is_noise, patterns_in
from hivenode.node.schema.events import RecordedEvent
from hivenode.node.schema.hooks import Hook
from hivenode.node.text.erased import ErasedStrings
from tests.harness import synced
from tests.node.access.test_scope import as_tool
from tests.node.events.labelled import labelled_journal

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hI6"


def event(
    title="it happened", operation="a/b", outcome="success", time="2026-01-01T00:00Z", failure=None, **fields
):
    keys = {"operation": as_key(operation), "failure": failure and as_key(failure)}
    return RecordedEvent(id="1", time=time, title=title, outcome=outcome, agent="a", **keys, **fields)


def failed(command, output, tool="Bash"):
    return of_failed_tool(
        Hook(event="tool-failed", tool=tool, tool_input=command, error=output), None, None, ErasedStrings()
    )


def test_mining_finds_the_planted_patterns_and_no_others():
    fields, expected = labelled_journal(seed=1)
    assert {(each.kind, each.key) for each in patterns_in(event(**each) for each in fields)} == expected


@pytest.mark.parametrize(
    ("title", "operation", "expected"),
    [
        ("Smoke test: charge", "stripe/charge", True),
        ("ping", "test/ping", True),
        ("Test event 4", "stripe/charge", True),
        ("Test suite failed on main", "ci/run-tests", False),
        ("Ran the tests", "npm/test", False),
        ("Published the latest contest", "attestation/publish", False),
    ],
)
def test_trying_the_journal_out_is_noise_and_running_tests_is_not(title, operation, expected):
    assert is_noise(event(title, operation)) == expected


def test_one_failure_has_one_key_whatever_its_particulars():
    first = failed(
        "cd /a && FOO=1 npm run build", "Exit code 1\nError: listen EADDRINUSE 127.0.0.1:3000 (pid 41)"
    )
    second = failed("npm run build -- -v", "\x1b[31mError: listen EADDRINUSE 0.0.0.0:8080 (pid 9771)\x1b[0m")
    assert (
        (first.operation, first.failure)
        == (second.operation, second.failure)
        == ("npm/build", "npm/error-listen-eaddrinuse-pid")
    )
    assert failed("curl x", "error: HTTP 404").failure != failed("curl x", "error: HTTP 503").failure
    assert failed("python -m pytest", "E  KeyError: 'user'\nFAILED tests/a.py::b").operation == "pytest/run"
    assert failed("", "String to replace not found", tool="Edit").operation == "edit/call"
    assert failed("grep -c x y", "Exit code 1\n0") is failed("diff a b", "< a\n> b") is None
    assert failed("pytest", "E   assert 1 == 2").failure is None
    assert failed("for f in *.py; do ruff check $f; done", "error: bad rule").operation == "ruff/run"
    assert failed("python3 -c 'import x; y'", "ModuleNotFoundError: x").operation == "python3/run"
    assert "ab3de6" not in repr(failed(f"gh auth {SECRET}", f"error: bad token {SECRET}")).lower()


def test_the_journal_rotates_once_and_survives_half_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "FILE_BYTES", 2_000)
    files = tmp_path / "older", tmp_path / "newer"

    async def fill():
        events = journal.EventJournal(files, ErasedStrings)
        for number in range(50):
            await events.add(event(str(number)))
            with files[1].open("a") as stream:
                stream.write('{"id' * (number == 45))
        titles = await events.read(lambda each: [int(one.title) for one in each])
        events.close()
        return titles

    titles = asyncio.run(fill())
    assert 10 < len(titles) < 25 and titles == list(range(titles[0], 50))
    assert sorted(tmp_path.iterdir()) == sorted(files)


async def test_an_event_that_cannot_be_made_is_logged_and_the_journal_goes_on(tmp_path, caplog):
    events = journal.EventJournal((tmp_path / "older", tmp_path / "newer"), ErasedStrings)
    events.add_later(lambda: 1 / 0)
    assert await events.read(len) == 0 and "ZeroDivisionError" in caplog.text


def test_events_are_local_redacted_and_never_recalled_unasked(desk, repository):
    before = desk.digests()
    options = (
        "--operation",
        "Stripe / Charge",
        "--outcome",
        "FAILURE",
        "--failure",
        "stripe/time_out",
        "--task",
        "t",
    )
    (added,) = desk.cli("event", "add", f"charge failed with {SECRET}", *options, cwd=repository)["events"]
    assert (added["operation"], added["failure"], added["project"]) == (
        "stripe/charge",
        "stripe/time-out",
        "example.invalid/shop",
    )
    desk.hook(
        "tool-failed",
        session_id="s",
        cwd=str(repository),
        tool_name="Bash",
        tool_input={"command": "make"},
        error="make: no such target",
    )
    assert [each["operation"] for each in desk.cli("event", "list", cwd=repository)["events"]] == [
        "make/run",
        "stripe/charge",
    ]
    assert desk.post("event_list", operation="stripe")["events"] == [added]
    assert not desk.holders(SECRET.lower()) and desk.digests() == before
    assert (
        not desk.found("charge failed", scope="all")
        and not desk.post("context", query="charge failed")["ids"]
    )

    task = desk.post("task_add", text="publish release 1.4")
    for _ in range(2):
        desk.post("task_done", id=task["id"])
    (finished,) = desk.post("event_list", outcome="success")["events"]
    assert (finished["operation"], finished["task"]) == ("task/publish-release", task["id"])

    tool = as_tool(desk, "--project", "mine")
    assert tool("event_add", title="t", operation="o", outcome="unknown", project="other") == "unauthorized"
    assert tool("event_list")["events"] == []


def test_patterns_are_sent_only_when_asked_and_two_devices_make_one_item(desk, laptop):
    for device, tasks in ((desk, "abc"), (laptop, "defg")):
        for task in tasks:
            common = {"title": "nightly backup", "operation": "s3/backup", "task": task, "project": "shop"}
            device.post("event_add", outcome="failure", failure="s3/timeout", **common)
            device.post("event_add", outcome="success", **common)
    before = desk.digests()
    dry = desk.cli("event", "mine")["patterns"]
    assert [(each["kind"], each["key"]) for each in dry] == [
        ("failure", "s3/timeout"),
        ("workflow", "s3/backup"),
    ]
    assert desk.digests() == before

    made = desk.cli("event", "mine", "--enqueue")["patterns"]
    synced(desk, laptop)
    for device in (desk, laptop):
        again = device.post("event_mine", enqueue=True)["patterns"]
        assert [(each["item"], each["is_new"]) for each in again] == [(each["item"], False) for each in made]
    (item,) = laptop.post("review")["items"]
    (draft,) = laptop.post("proposal_list", drafts=True)["proposals"]
    assert (item["reason"], item["memory"]["project"], draft["status"]) == ("mined", "shop", "draft")
    assert made[0]["events"][0] in item["memory"]["why"] and made[1]["events"][0] in draft["why"]

    desk.cli("owner", "reject", item["id"])
    desk.post("event_mine", enqueue=True)
    assert desk.post("review")["items"] == []
