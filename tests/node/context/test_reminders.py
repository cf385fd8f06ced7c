"""When an agent is reminded to save something."""

import json
import subprocess

import pytest

from hivenode.node.context.reminders import reminder_for


@pytest.mark.parametrize(
    "prompt",
    [
        "no, never mock the resolver",
        "actually we moved staging",
        "Actually, we moved staging to eu-west-2 last week",
        "remember that the VPN drops at midnight",
        "I\u2019d rather have small commits",
        "nope, use pnpm not npm",
        "that's wrong, the limit is 50 per minute",
        "stop adding docstrings to tests",
        "fyi the wiki lives in Notion now",
        "We don't use Redux any more",
        "remember: staging is on 6543\nnow fix the config",
        "IMPORTANT: never mock the resolver\nthen fix the test",
        "- never mock the resolver\n- fix the test",
        "fix the test\nNEVER mock the resolver",
        "Note: always use uv\nand fix the build",
        "no, use pnpm",
        "don't use npm here, use pnpm",
        "we use uv, not pip",
        "please don't commit without asking me",
        "nope, staging is on port 6543",
        "fix the import. And always run the linter before you commit",
    ],
)
def test_a_correction_or_a_preference_brings_it(prompt):
    assert "`remember`" in reminder_for(prompt, 1)


@pytest.mark.parametrize(
    "prompt",
    [
        "no",
        "never mind",
        "the test fails and always returns None",
        "the button is there but never fires",
        "we always get a 500 on checkout",
        "how many times does the loop run",
        "no, the other one",
        "actually, wait",
        "do we always retry on a timeout?",
        "the test never finishes on my laptop",
        "add a remember-me checkbox to the login form",
        "why does this fail?\n```\nwarning: never use gets()\n```",
    ],
)
def test_other_prompts_do_not(prompt):
    assert reminder_for(prompt, 1) is None


def test_phrases_can_be_added_or_replaced(monkeypatch):
    monkeypatch.setenv("HIVENODE_REMIND_PHRASES", " Merk dir , 记住,c++ rule")
    assert all(
        reminder_for(each, 1) for each in ("merk  dir das", "请记住端口", "a C++ rule", "never mock it.py")
    )
    assert reminder_for("bemerk dir", 1) is None
    monkeypatch.setenv("HIVENODE_REMIND_PHRASES", "off,merk dir")
    assert reminder_for("merk dir das", 1) and not reminder_for("no, never mock the resolver", 1)


def test_it_can_come_every_few_turns_and_the_setting_outlasts_a_restart(desk):
    desk.stop()
    desk.cli("start", env={"HIVENODE_REMIND_EVERY": "3"})
    desk.stop()
    desk.hook("session-start", session_id="one")
    prompts = ["go on", "go on", "go on", "go on", "no, never mock the resolver", "go on", "go on", "go on"]
    reminded = ["`remember`" in desk.hook("prompt", session_id="one", prompt=each) for each in prompts]
    assert reminded == [False, False, True, False, True, False, False, True]


def test_the_user_is_shown_one_line_before_compaction(desk):
    command, given = [f"{desk.executable}-hook", "pre-compact"], json.dumps({"session_id": "one"})
    done = subprocess.run(command, input=given, env=desk.environment(), capture_output=True, text=True)
    ((field, line),) = json.loads(done.stdout).items()
    assert field == "systemMessage" and "save" in line and "\n" not in line
