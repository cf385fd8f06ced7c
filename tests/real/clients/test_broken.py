"""However hivenode is broken, the client starts and its prompt reaches the model."""

import shutil

import pytest

from tests.real.clients.headless import ClaudeCode, Codex, Gemini


def uninstalled(device, installation):
    shutil.rmtree(installation)


def hanging(device, installation):
    """Neither the server nor the hooks ever answer. They end only after the test would have failed."""
    for command in installation.iterdir():
        command.write_text("#!/bin/sh\nexec timeout 250 tail -f /dev/null --pid=$PPID\n")


def damaged_home(device, installation):
    for file in device.path.glob("*.json"):
        file.write_text("{damaged")


def node_that_cannot_start(device, installation):
    shutil.rmtree(device.home.store_folder)
    device.home.store_folder.write_text("not a folder")


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Gemini])
@pytest.mark.parametrize("fault", [uninstalled, hanging, damaged_home, node_that_cannot_start])
def test_the_client_still_works(kind, fault, client_of, device, repository, installation):
    client = client_of(kind)
    client.set_up(device)
    device.kill()
    fault(device, installation)

    run = client.run(repository, "a prompt of the user's", ["The model's answer."])

    assert "a prompt of the user's" in run.requests[0].text and "The model's answer." in run.output
    if fault in (damaged_home, node_that_cannot_start):
        assert "shared memory was not consulted" in run.requests[0].text
