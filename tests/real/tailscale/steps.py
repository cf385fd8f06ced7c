"""What a user does on two devices. It is all commands, since a node's API is inside its host's namespace."""

import os

from tests.harness import eventually

# This allows for a dead connection to time out and for the longest pause between calls.
RECOVERY_SECONDS = 120


def follow_the_readme(desk, laptop):
    """No address is given, and nothing is set."""
    if not desk.home.identity_file.exists():
        desk.cli("init", "--name", desk.name)
    with desk.launch("invite", "--admit") as inviter:
        try:
            program, *arguments = inviter.stdout.readline().split()
            assert program == "hivenode"
            joined = laptop.run(*arguments, "--name", laptop.name)
            assert joined.stdout == f"Joined as {laptop.name}. This device now syncs by itself.\n", joined
            assert inviter.wait() == 0
        finally:
            inviter.kill()


def write_on_each(*devices):
    texts = [f"{device.name} runs build {int.from_bytes(os.urandom(3))}" for device in devices]
    for device, text in zip(devices, texts, strict=True):
        device.cli("remember", text, "--channel", "sense")
    return set(texts)


def texts_on(device):
    return {memory["text"] for memory in device.cli("search", "--limit", "100")["results"]}


def wait_for(texts, *devices):
    """Nobody runs `sync`: the nodes must reach each other by themselves."""
    for device in devices:
        eventually(lambda device=device: texts <= texts_on(device), RECOVERY_SECONDS)


def check_both_ways(*devices):
    wait_for(write_on_each(*devices), *devices)
