"""`hivenode-hook`, as clients run it."""

import os
import signal
import subprocess
import sys

from tests.harness import git

SHOP = {"project": "example.invalid/shop"}


def test_context_comes_once_and_only_when_relevant(desk, repository, tmp_path):
    git(repository, "worktree", "add", tmp_path / "fix-1")
    (tmp_path / "fix-1" / "deep").mkdir()
    session = {"session_id": "s", "cwd": str(tmp_path / "fix-1" / "deep")}
    desk.remember("answers should be short", kind="preference")
    assert "answers should be short" in desk.hook("session-start", **session)
    desk.remember("staging db port is 5433", **SHOP)
    desk.remember("the blog's db port is 1111", project="blog")
    assert desk.hook("prompt", prompt="write a haiku about autumn", **session) == ""
    first = desk.hook("prompt", prompt="which db port does staging use?", **session)
    assert "5433" in first and "1111" not in first and "short" not in first
    assert desk.hook("prompt", prompt="and the staging db port again?", **session) == ""
    assert desk.hook("pre-compact", **session) == ""
    assert "5433" in desk.hook("prompt", prompt="and the staging db port again?", **session)
    assert "`remember` tool" in desk.hook("prompt", prompt="Remember that I like tabs", **session)
    assert desk.hook("prompt", prompt="do you remember the haiku?", **session) == ""


def test_edits_collide_and_presence_ends(desk, repository):
    one, two = ({"session_id": name, "cwd": str(repository)} for name in ("one", "two"))
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(repository / "src" / "app.py")}}
    patch = {"tool_name": "apply_patch", "tool_input": {"command": "*** Begin Patch\n*** Add File: b.py\n+x"}}
    assert desk.hook("post-tool", "--agent", "claude-code", **one, **edit) == ""
    assert "is editing this worktree" in desk.hook("session-start", **two)
    assert desk.hook("post-tool", **two, **{**edit, "tool_name": "Read"}) == ""
    assert desk.hook("post-tool", **two, tool_name="Write", tool_input={"file_path": "/elsewhere/x"}) == ""
    assert ["Collision" in desk.hook("post-tool", **two, **patch) for _ in range(2)] == [True, False]
    assert "Collision" in desk.hook("post-tool", **one, tool_name="Bash")
    assert sorted(live["files"] for live in desk.post("who")["sessions"]) == [["b.py"], ["src/app.py"]]
    desk.hook("session-end", **two)
    assert [live["agent"] for live in desk.post("who")["sessions"]] == ["claude-code"]


def test_it_always_exits_0_and_says_when_the_node_is_down(desk):
    for stdin in ("", "{broken", "[1]", '{"cwd": "/no/such/folder", "prompt": 5, "session_id": "\\ud800"}'):
        assert desk.hook("prompt", "--unknown-flag", stdin=stdin) == ""
    assert desk.hook("no-such-event") == ""
    with subprocess.Popen([f"{desk.executable}-hook", "prompt"], stdin=subprocess.PIPE) as never_fed:
        assert never_fed.wait() == 0
    os.kill(desk.pid, signal.SIGSTOP)
    assert "not answering" in desk.hook("prompt", prompt="hello")
    desk.kill()
    assert "not answering" in desk.hook("prompt", prompt="hello")
    assert desk.hook("post-tool") == "" and not desk.home.is_running()


def test_a_repository_opts_out_or_names_another_home(desk, shared, repository):
    desk.remember("from the usual home", kind="preference")
    shared.remember("from the other home", kind="preference")
    git(repository, "config", "hivenode.home", str(shared.path))
    assert "other home" in desk.hook("session-start", "--home", str(desk.path), cwd=str(repository))
    assert "other home" in desk.run("search", cwd=repository, env={"HIVENODE_HOME": ""}).stdout
    git(repository, "config", "hivenode.enabled", "false")
    assert desk.hook("session-start", cwd=str(repository)) == ""


def test_a_long_silent_peer_is_named(desk, laptop, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import time\nreal = time.time_ns\ntime.time_ns = lambda: real() + 5 * 86_400 * 10**9\n"
    )
    desk.post("sync")
    laptop.stop()
    desk.stop()
    desk.cli("start", env={"PYTHONPATH": str(tmp_path)})
    assert 'no word from "laptop" for 5 days' in desk.hook("session-start")


def test_it_imports_nothing_heavy():
    script = "import sys, hivenode.cli.agents.hook; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"typer", "msgspec", "http.client", "cryptography"}.intersection(loaded)


def test_the_first_session_after_a_reboot_starts_the_node_or_says_that_it_cannot(desk):
    desk.remember("answers should be short", kind="preference")
    desk.kill()
    assert "answers should be short" in desk.hook("session-start", "--wait", "60", session_id="s")
    desk.kill()
    desk.home.identity_file.write_text("{damaged")
    assert "could not start" in desk.hook("session-start", "--wait", "60")


def test_context_that_came_too_late_to_be_read_is_given_again(shared):
    shared.remember("answers should be short", kind="preference")
    shared.post("hook", event="session-start", session="late", answer_by_ms=1)
    assert "answers should be short" in shared.hook("prompt", session_id="late", prompt="hello")


def test_a_subagent_has_a_context_of_its_own(shared):
    shared.remember("answers should be short", kind="preference")
    assert "short" in shared.hook("session-start", session_id="parent")
    shared.remember("staging db port is 5433")
    told = shared.hook("subagent-start", session_id="parent", agent_id="explorer")
    assert "short" in told and "5433" in told
    told = shared.hook("prompt", session_id="parent", prompt="which db port does staging use?")
    assert "short" not in told and "5433" in told


def test_geminis_routine_compression_event_does_not_repeat_context(shared):
    shared.remember("answers should be short", kind="preference")
    shared.hook("session-start", session_id="gemini")
    for trigger, is_repeated in (("auto", False), ("manual", True)):
        shared.hook("pre-compact", session_id="gemini", hook_event_name="PreCompress", trigger=trigger)
        assert ("short" in shared.hook("prompt", session_id="gemini", prompt="hello")) == is_repeated


def test_clear_ends_the_earlier_session_of_that_window_only(desk):
    for session, process, source in (("old", 7, "startup"), ("other", 8, "startup"), ("new", 7, "clear")):
        desk.hook("session-start", f"--process={process}", session_id=session, source=source)
    assert sorted(live["session"] for live in desk.post("who")["sessions"]) == ["new", "other"]
    assert desk.post("session_of", process=7, started_as="old")["session"] == "new"
    desk.stop()
    desk.start().hook("prompt", "--process=7", session_id="new", prompt="hello")
    assert desk.post("session_of", process=7, started_as="old")["session"] == "new"


def test_a_deferred_opening_comes_with_the_first_prompt_only(shared):
    shared.remember("the queue is NATS")
    assert shared.hook("session-start", "--defer", session_id="deferred") == ""
    told = [shared.hook("prompt", session_id="deferred", prompt="hello") for _ in range(2)]
    assert ["NATS" in each for each in told] == [True, False]
