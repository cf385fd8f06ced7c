"""With only what `setup` wrote, each client is given its context and can save a memory."""

import pytest

from tests.real.clients.headless import ClaudeCode, Codex, Gemini
from tests.real.clients.model import Call


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
def test_context_arrives_once_and_a_memory_is_saved(kind, client_of, device, repository):
    client = client_of(kind)
    client.set_up(device)
    device.cli("remember", "answers should be terse", "--kind", "preference", "--channel", "told")
    device.cli("remember", "staging db port is 5433", "--channel", "sense", cwd=repository)

    saving = Call("remember", text="the queue is NATS", channel="sense")
    run = client.run(repository, "which db port does staging use?", [saving])

    for request in run.requests:
        assert (request.text.count("answers should be terse"), request.text.count("port is 5433")) == (1, 1)
    (saved,) = device.cli("search", "NATS", cwd=repository)["results"]
    assert saved["project"] == "example.invalid/shop"
