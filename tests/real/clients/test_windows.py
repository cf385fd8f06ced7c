"""Each window of a client is one session, which its hooks and its tool calls share."""

import json
import threading

import pytest

from tests.real.clients.headless import ClaudeCode, Codex, Gemini
from tests.real.clients.model import Call, OwnCall, ScriptedModel


def announcing(intent):
    return Call("presence", action="here", intent=intent, mutating=True)


def intents(roster):
    return {live["session"]: live["intent"] for live in roster["sessions"]}


@pytest.mark.parametrize("kind", [ClaudeCode, Gemini])
def test_two_windows_stay_two(kind, client_of, device, repository):
    client, rosters = client_of(kind), []
    client.set_up(device)

    def look():
        rosters.append(device.cli("who"))

    def open_another_window():
        client.run(repository, "the second window", [announcing("second"), look])

    client.run(repository, "the first window", [announcing("first"), open_another_window])

    (roster,) = rosters
    assert sorted(intents(roster).values()) == ["first", "second"] and len(roster["collisions"]) == 1


def test_two_windows_of_one_codex_process_stay_two(client_of, device, repository, network):
    codex = client_of(Codex)
    codex.set_up(device)
    with ScriptedModel(network) as model, codex.app_server(model.url) as server:

        def begin_turn(window):
            server.ask("turn/start", threadId=window, input=[{"type": "text", "text": "go on"}])

        def wait_for_turn():
            server.wait_for(lambda message: message.get("method") == "turn/completed")

        first, second = (server.ask("thread/start", cwd=str(repository))["thread"]["id"] for _ in range(2))
        # The first window's model thinks while the second takes a turn, so the latest hook is the second's.
        is_thinking, may_go_on = threading.Event(), threading.Event()
        model.script = [lambda: (is_thinking.set(), may_go_on.wait(120))]
        begin_turn(first)
        assert is_thinking.wait(120)
        model.script = [announcing("second")]
        begin_turn(second)
        wait_for_turn()
        model.script = [announcing("first")]
        may_go_on.set()
        wait_for_turn()
        roster = device.cli("who")

    assert intents(roster) == {first: "first", second: "second"} and len(roster["collisions"]) == 1


def test_claude_code_does_not_collide_with_itself_after_clear(client_of, device, repository, network):
    claude = client_of(ClaudeCode)
    claude.set_up(device)
    streaming = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    with (
        ScriptedModel(network) as model,
        claude.launch(repository, model.url, *claude.arguments(repository, model.url), *streaming) as window,
    ):

        def say(prompt, *script):
            model.script = list(script)
            message = {"type": "user", "message": {"role": "user", "content": prompt}}
            print(json.dumps(message), file=window.stdin, flush=True)
            events = (json.loads(line) for line in window.stdout if line.startswith("{"))
            return next(event["session_id"] for event in events if event["type"] == "result")

        before = say("start", announcing("before"))
        say("/clear")
        writing = OwnCall("Write", file_path=str(repository / "app.py"), content="pass\n")
        after = say("start again", announcing("after"), writing)
        roster = device.cli("who")

    assert before != after and (repository / "app.py").exists()
    assert intents(roster) == {after: "after"} and "Collision" not in model.requests[-1].text
