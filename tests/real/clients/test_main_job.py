"""With only what `setup` wrote, each client is given its context and can save a memory."""

import pytest

from tests.real.clients.headless import ClaudeCode, Codex, Gemini
from tests.real.clients.model import Call, OwnCall

PREFERENCE, FACT = "answers should be terse", "staging db port is 5433"
QUESTION = "which db port does staging use?"
SAVING = Call("remember", text="the queue is NATS", channel="sense")


@pytest.fixture
def device(device, repository):
    device.cli("remember", PREFERENCE, "--kind", "preference", "--channel", "told")
    device.cli("remember", FACT, "--channel", "sense", cwd=repository)
    return device


@pytest.mark.parametrize(
    ("kind", "agent"), [(ClaudeCode, "claude-code"), (Codex, "codex"), (Gemini, "gemini-cli")]
)
def test_after_a_reboot_context_arrives_once_and_a_memory_is_saved(
    kind, agent, client_of, device, repository
):
    client = client_of(kind)
    client.set_up(device)
    device.kill()

    run = client.run(repository / "src", QUESTION, [SAVING])

    counts = [(request.text.count(PREFERENCE), request.text.count(FACT)) for request in run.requests]
    assert counts == [(1, 1), (1, 1)]
    assert "not answering" not in run.requests[-1].text
    (saved,) = device.cli("search", "NATS", cwd=repository)["results"]
    (voice,) = device.cli("show", saved["id"])["evidence"]
    assert (saved["project"], voice["agent"]) == ("example.invalid/shop", agent)


@pytest.mark.parametrize(
    ("kind", "offer"),
    [(ClaudeCode, "mcp__hivenode__remember"), (Codex, "mcp__hivenode"), (Gemini, "mcp_hivenode_remember")],
)
def test_a_server_that_is_slow_to_start_is_waited_for(
    kind, offer, client_of, device, repository, installation
):
    client = client_of(kind)
    client.set_up(device)
    # By their own defaults, Codex would wait for one second and Claude Code for two.
    command = installation / "hivenode"
    real = command.rename(installation / "real")
    command.write_text(f'#!/bin/sh\n[ "$1" = mcp ] && sleep 4\nexec "{real}" "$@"\n')
    command.chmod(0o700)

    run = client.run(repository, QUESTION, [SAVING])

    # A script can call a tool that it was never offered, but a real model would not know of it.
    assert offer in run.requests[0].text
    assert device.cli("search", "NATS", cwd=repository)["results"]


def test_gemini_is_not_given_the_same_block_on_its_next_prompt(client_of, device, repository):
    gemini = client_of(Gemini)
    gemini.set_up(device)
    gemini.run(repository, QUESTION, [Call("presence", action="who")])

    (request,) = gemini.run(
        repository, "and staging's db port again?", options=["--resume", "latest"]
    ).requests

    assert QUESTION in request.text
    assert (request.text.count(PREFERENCE), request.text.count(FACT)) == (1, 1)


def test_a_subagent_of_claude_code_is_given_context(client_of, device, repository):
    claude = client_of(ClaudeCode)
    claude.set_up(device)
    delegating = OwnCall("Agent", description="look", prompt="an errand", run_in_background=False)

    requests = claude.run(repository, "delegate this", [delegating]).requests

    (subagents,) = [request for request in requests if "delegate this" not in request.text]
    assert (subagents.text.count(PREFERENCE), subagents.text.count(FACT)) == (1, 1)


def test_a_user_can_decline_the_permission(client_of, device, repository):
    claude = client_of(ClaudeCode)
    claude.set_up(device, "--no-allow-tools")

    run = claude.run(repository, QUESTION, [SAVING])

    assert FACT in run.requests[0].text and "haven't granted" in run.requests[-1].text
    assert device.cli("search", "NATS", cwd=repository)["results"] == []


def test_codex_asks_if_the_user_has_told_it_to(client_of, device, repository):
    """By its own default it allows a tool that destroys nothing, whether or not the user declined."""
    codex = client_of(Codex)
    (codex.home / ".codex").mkdir()
    (codex.home / ".codex/config.toml").write_text(
        '[mcp_servers.hivenode]\ndefault_tools_approval_mode = "prompt"\n'
    )
    codex.set_up(device)

    run = codex.run(repository, QUESTION, [SAVING])

    assert FACT in run.requests[0].text and "hivenode/remember (failed)" in run.output, run.output
    assert device.cli("search", "NATS", cwd=repository)["results"] == []
