"""The archive of conversations, through hooks, commands and search."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness import days_ago, eventually, git, synced
from tests.node.access.test_scope import as_tool
from tests.node.sources.transcripts import ClaudeTranscript

SHOP = "example.invalid/shop"
QUESTION = "What did we try for the login loop last week?"


def login_session(folder, repository, session="login-1", **options):
    transcript = ClaudeTranscript(folder, session, cwd=repository, **options)
    transcript.user("Users get stuck in a login loop after the redirect. Can you look?")
    transcript.tool("Edit", file_path=f"{repository}/src/auth.py")
    return transcript.assistant("I set SameSite to Lax on the cookie, which did not help on Safari.")


def hook(device, event, transcript, **given):
    fields = {
        "session_id": transcript.session,
        "cwd": transcript.cwd,
        "transcript_path": str(transcript.path),
    }
    return device.hook(event, "--agent", "claude-code", **fields, **given)


def sessions(device):
    return {each["id"]: each for each in device.post("conversation_list")["conversations"]}


def briefing(device, **fields):
    fields = {"session": "next", "project": SHOP, "branch": "trunk", **fields}
    return device.post("hook", event="session-start", **fields)["text"]


@pytest.fixture
def archiving(desk):
    desk.post("conversation_settings", on=True)
    return desk


def test_setup_lists_the_archive_and_it_can_be_declined(desk, repository, tmp_path):
    def setup(*options):
        reply = desk.cli("setup", "claude", *options, env={"HOME": str(tmp_path / "user")})
        return [change["summary"][:8] for change in reply["changes"] if "archive of" in change["what"]]

    transcript = login_session(tmp_path, repository)
    assert setup("--dry-run") == ["turn on "]
    hook(desk, "stop", transcript)
    assert not sessions(desk) and not list(desk.path.glob("conversations*"))
    assert (setup("--no-conversations"), setup("--dry-run")) == (["turn off"], [])
    assert setup("--conversations") == ["turn on "]
    git(repository, "config", "hivenode.conversations", "false")
    hook(desk, "stop", transcript)
    assert "decline" in desk.cli("conversation", "import", str(transcript.path))["skipped"][0]["reason"]
    assert not sessions(desk)
    git(repository, "config", "--unset", "hivenode.conversations")
    assert hook(desk, "stop", transcript) == ""
    (kept,) = sessions(desk).values()
    assert (kept["agent"], kept["project"], kept["branch"]) == ("claude-code", SHOP, "trunk")
    assert (kept["files"], "login" in kept["keywords"], "SameSite" in kept["summary"]) == (
        ["src/auth.py"],
        True,
        True,
    )


def test_a_question_finds_the_passage_and_the_agent_reads_around_it(desk, repository, tmp_path):
    last_week = datetime.now(UTC) - timedelta(days=7)
    login_session(tmp_path / "past", repository, "long-ago", at=last_week - timedelta(days=200))
    login_session(tmp_path / "past", repository, at=last_week).user("thanks").assistant("Any time.")
    ClaudeTranscript(tmp_path / "past", "other", cwd=repository).user("add dark mode").assistant("Added.")
    assert desk.cli("conversation", "import", str(tmp_path / "past"))["imported"] == 3
    desk.remember("the login page is served by nginx", project=SHOP)

    passage = next(each for each in desk.cli("search", QUESTION, cwd=repository)["results"] if each["source"])
    assert (passage["kind"], passage["confidence"], passage["source"]["session"]) == (
        "passage",
        None,
        "login-1",
    )
    assert "SameSite" in passage["text"] and passage["created"][:10] == last_week.date().isoformat()
    assert desk.post("show", id=passage["id"][:10])["after"][-1]["text"] == "assistant: Any time."
    assert desk.found("login page nginx") == ["the login page is served by nginx"]
    assert not desk.found(QUESTION, project="another") and len(desk.found(QUESTION, scope="memory")) == 1
    assert "not a memory" in desk.refused("support", passage["id"])["message"]
    assert desk.post("used", ids=[passage["id"]])["ids"] == []

    def told(prompt, session):
        return desk.post("hook", event="prompt", prompt=prompt, session=session, project=SHOP)["text"]

    said = told(QUESTION, "new")
    assert "SameSite" in said and f'said on {last_week.date()}, in the session "login-1"' in said
    assert passage["id"][:10] in said and passage["id"][:10] not in told(QUESTION, "new")
    assert '"login-1"' not in told(QUESTION, "login-1")
    for prompt in ("ok, go on", "add dark mode", "what did we try for the invoice totals?"):
        assert " passage, " not in told(prompt, prompt)


def test_a_lagging_transcript_is_read_again_and_so_is_one_that_grew_while_the_node_was_down(
    archiving, repository, tmp_path
):
    transcript = login_session(tmp_path, repository)
    hook(archiving, "stop", transcript)
    assert sessions(archiving)["login-1"]["message_count"] == 3
    transcript.assistant("The real cause was the proxy's clock.")
    eventually(lambda: archiving.found("proxy clock"))
    archiving.kill()
    transcript.user("so fix the ntp daemon").assistant("Fixed.")
    eventually(lambda: archiving.start().found("ntp daemon"))
    assert sessions(archiving)["login-1"]["message_count"] == 6


def test_a_session_that_left_no_handoff_gets_one_that_stays_here(archiving, laptop, repository, tmp_path):
    transcript = login_session(tmp_path, repository)
    before = archiving.digests()
    hook(archiving, "session-end", transcript)
    synced(archiving, laptop)
    said = briefing(archiving)
    assert "handoff, made from the record" in said and "Edited: src/auth.py" in said and "running" not in said
    assert "auth.py" not in briefing(archiving, session="b", branch="other") + briefing(laptop)
    assert archiving.digests() == before and not laptop.holders("samesite")

    archiving.post("handoff", text="carry on with Safari", project=SHOP, branch="trunk")
    assert "auth.py" not in briefing(archiving, session="c")

    archiving.cli("conversation", "share", cwd=repository)
    shared = ClaudeTranscript(tmp_path, "shared", cwd=repository).user("speed up the invoices")
    shared.assistant("a private aside").tool("Write", file_path="src/invoice.py").assistant(
        "They are cached now."
    )
    hook(archiving, "session-end", shared)
    eventually(lambda: "src/invoice.py" in briefing(laptop, session=str(datetime.now())))
    assert "They are cached now." in laptop.found("invoices", project=SHOP)[0]
    assert briefing(archiving, session="d").count("src/invoice.py") == 1
    assert not laptop.holders("private aside") and not laptop.holders("samesite")


def test_import_reports_what_it_leaves_out_and_is_safe_to_repeat(desk, repository, tmp_path):
    folder = tmp_path / "past"
    with login_session(folder, repository / "deleted/worktree").path.open("a") as stream:
        stream.write('{"type": "user", "mess')
    ClaudeTranscript(folder, "unanswered").user("hello?")
    ClaudeTranscript(folder, "nightly").user('<scheduled-task name="x">report</scheduled-task>').assistant(
        "ok"
    )
    (folder / "binary.jsonl").write_bytes(bytes(range(256)))
    (folder / "settings.json").write_text('{"theme": "dark"}')

    done = desk.cli("conversation", "import", str(folder))
    assert [(each["id"], each["project"]) for each in done["conversations"]] == [("login-1", SHOP)]
    assert [each["reason"] for each in done["skipped"]] == ["it is a scheduled session", "it has no reply"]
    assert [each["where"].rpartition("/")[2] for each in done["problems"]] == [
        "binary.jsonl",
        "login-1.jsonl",
    ]
    assert desk.post("conversation_import", path=str(folder))["unchanged"] == 1
    assert (
        "not a transcript" in desk.refused("conversation", "import", str(folder / "settings.json"))["message"]
    )


def test_sessions_are_read_exported_and_deleted_for_good(archiving, repository, tmp_path):
    transcript = login_session(tmp_path / "past", repository).user("\x1b[2J```\n# no heading")
    for number in range(40):
        transcript.assistant(f"step {number} " + "long " * 1_100)
    hook(archiving, "stop", transcript)
    (whole,) = archiving.cli("conversation", "show", "login")["conversations"]
    assert [message["number"] for message in whole["messages"]] == list(range(1, 45))
    assert "\x1b" not in archiving.run("conversation", "show", "login", "--around", "4").stdout
    for name in ("out.jsonl", "out.md"):
        assert archiving.cli("conversation", "export", str(tmp_path / name))["exported"] == 1
    assert "\n# no heading" not in (tmp_path / "out.md").read_text()

    archiving.cli("conversation", "delete", "login")
    hook(archiving, "session-end", transcript)
    assert archiving.post("conversation_import", path=str(tmp_path / "past"))["skipped"]
    # The search comes last, because the activity log saves its query a moment later.
    assert not (sessions(archiving) or archiving.holders("samesite") or archiving.found("SameSite"))

    archiving.post("conversation_import", path=str(tmp_path / "out.jsonl"))
    assert archiving.cli("conversation", "show", "login")["conversations"] == [whole]


def test_the_oldest_go_at_the_size_cap_and_after_the_retention(desk, tmp_path):
    days_ago(desk, 40)
    ClaudeTranscript(tmp_path / "old", "old", at=datetime(2020, 1, 1, tzinfo=UTC)).user("zebra").assistant(
        "ok"
    )
    desk.post("conversation_import", path=str(tmp_path / "old"))
    desk.stop()
    assert list(sessions(desk.start())) == ["old"]
    assert desk.cli("conversation", "settings", "--days", "30", "--megabytes", "1")["dropped"] == 1
    for day in (1, 2):
        transcript = ClaudeTranscript(tmp_path / "big", f"day-{day}", at=datetime(2021, 1, day, tzinfo=UTC))
        for number in range(100):
            transcript.assistant(f"{number} " + "word " * 1_150)
    assert "archive is full" in desk.post("conversation_import", path=str(tmp_path / "big"))["remarks"][0]
    assert list(sessions(desk)) == ["day-2"] and not desk.holders("zebra")


def test_sessions_follow_their_repository_to_its_first_remote(archiving, repository, tmp_path):
    git(repository, "remote", "remove", "origin")
    hook(archiving, "session-end", login_session(tmp_path, repository))
    assert sessions(archiving)["login-1"]["project"].startswith("git:")
    git(repository, "remote", "add", "origin", "https://example.invalid/shop.git")
    hook(archiving, "session-start", ClaudeTranscript(tmp_path, "second", cwd=repository))
    assert sessions(archiving)["login-1"]["project"] == SHOP


def test_a_scoped_token_cannot_hand_over_a_transcript(archiving, repository, tmp_path):
    tool, transcript = as_tool(archiving, "--project", "mine"), login_session(tmp_path, repository)
    assert tool("hook", event="stop", session="login-1", transcript=str(transcript.path))["text"] == ""
    assert not sessions(archiving)


def test_what_is_taught_goes_to_review_with_its_conversation(archiving, laptop, repository, tmp_path):
    transcript = ClaudeTranscript(tmp_path, "lesson", cwd=repository, step=timedelta())
    transcript.user("Teach the hive that releases freeze on Fridays, quokka.").assistant("I will.")
    hook(archiving, "stop", transcript)
    taught = archiving.cli(
        "remember",
        "releases freeze on Fridays",
        "--channel",
        "told",
        "--for-review",
        env={"CLAUDE_CODE_SESSION_ID": "lesson"},
    )
    assert taught["state"] == "held"
    (item,) = archiving.post("review")["items"]
    assert (item["reason"], item["conversation"]["messages"][0]["text"][:14]) == (
        "for_review",
        "Teach the hive",
    )
    assert "user: Teach the hive" in archiving.run("review").stdout

    archiving.cli("owner", "set", "review_teaching", "on")
    synced(archiving, laptop)
    assert laptop.post("review")["items"][0]["conversation"] == {**item["conversation"], "messages": []}
    assert not laptop.holders("quokka")
    states = [
        laptop.remember(text, channel, session=session)["held"]
        for text, channel, session in (
            ("tabs win", "told", "s"),
            ("ci is slow", "sense", "s"),
            ("use uv", "told", None),
        )
    ]
    assert states == ["taught", None, None]
    archiving.cli("owner", "approve", taught["id"])
    assert json.dumps(archiving.found("releases freeze", scope="memory")) == '["releases freeze on Fridays"]'


def test_only_a_prompt_with_a_subject_of_its_own_gets_a_passage(desk, repository, tmp_path):
    login_session(tmp_path, repository, at=datetime.now(UTC) - timedelta(days=7))
    chores = ClaudeTranscript(tmp_path, "chores", cwd=repository)
    chores.user("fix the lint errors").assistant("I fixed the lint errors, and changed that file.")
    chores.user("run the tests and commit").assistant(
        "I ran the tests and they pass. Committed on the branch."
    )
    desk.post("conversation_import", path=str(tmp_path))
    asking = (
        "How was the Safari login loop fixed?",
        "what was the fix for the login loop?",
        "we hit this login loop before, what was the cause",
        "The login loop is back. What did we try last week? Please check before you change the auth "
        "middleware.",
    )
    everyday = (
        *(
            "fix the lint errors",
            "run the tests and commit",
            "did you fix the tests?",
            "can you finish this today?",
        ),
        *("why did you change that file?", "I tried it and it still fails", "remind me to push the branch"),
    )
    told = {
        each: desk.post("hook", event="prompt", prompt=each, session=each, project=SHOP)["text"]
        for each in asking + everyday
    }
    assert [prompt for prompt, said in told.items() if " passage, " in said] == list(asking)
    assert {prompt: told[prompt] for prompt in asking if "SameSite" not in told[prompt]} == {}


def test_what_is_declined_is_never_read_and_a_session_that_strays_is_never_shared(
    archiving, repository, tmp_path
):
    git(tmp_path, "init", str(private := tmp_path / "private"))
    git(private, "config", "hivenode.enabled", "false")
    archiving.post("conversation_settings", share=SHOP)
    before, transcript = archiving.digests(), ClaudeTranscript(tmp_path, "s", cwd=private, step=timedelta())
    transcript.user("draft the Nightjar list").assistant("Drafted.").cwd = str(repository)
    hook(
        archiving, "stop", transcript.user("now the shop").tool("Write", file_path="a.py").assistant("Done.")
    )
    archiving.post("conversation_settings", on=False)
    transcript.user("about Ocelot", timestamp=datetime.now(UTC).isoformat())
    archiving.post("conversation_settings", on=True)
    hook(archiving, "session-end", transcript.user("and on", timestamp=datetime.now(UTC).isoformat()))

    (kept,) = sessions(archiving).values()
    assert (kept["title"], kept["message_count"], kept["project"]) == ("now the shop", 4, SHOP)
    assert not (archiving.holders("nightjar") or archiving.holders("ocelot"))
    tool = as_tool(archiving, "--project", SHOP)
    assert tool("conversation_list")["conversations"] == tool("search", query="shop")["results"] == []
    assert archiving.digests() == before


def test_a_transcript_that_cannot_be_read_costs_only_itself(archiving, repository, tmp_path):
    node = archiving.pid
    for number, path in enumerate(
        ("/no\0where", str(tmp_path), "/dev/zero", str(archiving.home.identity_file))
    ):
        archiving.post("hook", event="session-end", session=f"s{number}", transcript=path)
    hook(archiving, "stop", login_session(tmp_path, repository))
    assert list(sessions(archiving)) == ["login-1"] and archiving.pid == node
