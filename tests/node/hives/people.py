"""Steps that the tests of several hives share."""

import json
from types import SimpleNamespace

from tests.harness import make_key_quick_to_open


def own_hive(device):
    device.cli("init", "--name", device.name)
    return device.start()


def create_hive(device, name, *projects, options=()):
    made = device.cli("hive", "create", name, *options)["hive"]
    make_key_quick_to_open(SimpleNamespace(home=device.home.of_hive(bytes.fromhex(made["id"]))))
    for project in projects:
        device.cli("hive", "assign", project, name)
    return made


def join_hive(owner, name, joiner, *options):
    with owner.launch("invite", "--admit", "--hive", name, "--json", may_fork=True) as inviter:
        try:
            joiner.joined = joiner.cli(
                "join", json.loads(inviter.stdout.readline())["code"], *options or ["--yes"]
            )
            assert inviter.wait() == 0, inviter.stderr.read()
        finally:
            inviter.kill()
    joiner.post("sync")
    return joiner


def sync(*devices):
    for device in (*devices, *devices):
        device.post("sync")


def hives_of(device):
    return {hive["name"]: hive for hive in device.post("hive_list")["hives"]}


def found_in(device, query=None, **fields):
    """Each result's text, with the name of its hive."""
    return {each["text"]: each["hive"] for each in device.post("search", query=query, **fields)["results"]}
