"""The variables that a home keeps for its node."""

import pytest

from tests.harness import eventually

# What a client that filters its environment leaves of them.
FILTERED = {"HIVENODE_MODEL": None, "HIVENODE_PROXY": None, "HIVENODE_TAILSCALE": None}


def kept(device):
    return device.cli("env", "list")["variables"]


@pytest.fixture
def tailscale(tmp_path):
    """A stand-in that records the proxy which the node has in its environment."""
    command = tmp_path / "tailscale"
    command.write_text(f'#!/bin/sh\necho "proxy $HIVENODE_PROXY" > {tmp_path}/seen\necho {{}}\n')
    command.chmod(0o700)
    return command


def test_node_started_without_them_has_those_of_init(new_device, tailscale, tmp_path):
    device, proxy = new_device("desk"), "http://me:hunter2@127.0.0.1:9"
    device.cli("init", env={"HIVENODE_TAILSCALE": "./tailscale", "HIVENODE_PROXY": proxy})
    assert device.cli("status", env=FILTERED)["semantic"]["reason"] == "HIVENODE_MODEL is off"
    eventually(lambda: (tmp_path / "seen").exists() and (tmp_path / "seen").read_text() == f"proxy {proxy}\n")
    shown = device.run("status", env=FILTERED).stdout
    assert f"HIVENODE_TAILSCALE={tailscale}" in shown and "env unset" in shown and "hunter2" not in shown


def test_environment_wins_when_the_node_starts_and_a_person_is_told(desk, tailscale):
    given = {"HIVENODE_TAILSCALE": str(tailscale)}
    assert "hivenode env set" in desk.run("start", env=given).stderr
    assert kept(desk)["HIVENODE_TAILSCALE"] == "off"
    desk.stop()
    with desk.at_terminal("search", "anything", env=given) as terminal:
        assert terminal.finish() == 0
    assert f"now keeps HIVENODE_TAILSCALE={tailscale}" in terminal.screen
    assert kept(desk) == {"HIVENODE_MODEL": "off", "HIVENODE_TAILSCALE": str(tailscale)}


def test_set_and_unset_reach_a_node_in_the_foreground(desk, tailscale, tmp_path):
    desk.stop()
    given = {"HIVENODE_TAILSCALE": str(tailscale), "HIVENODE_PROXY": "http://127.0.0.1:9"}
    with desk.launch("serve", env=given) as server:
        try:
            eventually(desk.home.endpoint_file.exists)
            desk.cli("env", "set", "proxy=http://127.0.0.1:10")
            eventually(lambda: (tmp_path / "seen").read_text() == "proxy http://127.0.0.1:10\n")
            assert "Unset it" in desk.run("env", "unset", "HIVENODE_PROXY", env=given).stderr
            eventually(lambda: (tmp_path / "seen").read_text() == "proxy \n")
            assert (desk.status()["pid"], "HIVENODE_PROXY" in kept(desk)) == (server.pid, False)
        finally:
            server.kill()


def test_setup_saves_them_while_the_node_runs(desk, tmp_path):
    desk.cli("setup", "codex", env={"HOME": str(tmp_path), "HIVENODE_PROXY": "http://127.0.0.1:9"})
    assert kept(desk)["HIVENODE_PROXY"] == "http://127.0.0.1:9"


def test_bad_input_is_explained_and_a_damaged_file_shows_in_status(shared):
    for arguments, advice in [
        (["PATH", "/bin"], "HIVENODE_MODEL"),
        (["HIVENODE_MODEL"], "env unset"),
        (["HIVENODE_PROXY", "localhost:1055"], "http://HOST:PORT"),
        (["HIVENODE_TAILSCALE", "/no/such/tailscale"], "is not a command"),
    ]:
        assert advice in shared.refused("env", "set", *arguments)["message"]
    shared.home.environment_file.write_bytes(b'\xef\xbb\xbf{\r\n"HIVENODE_MODEL": "off"\r\n}\r\n')
    assert kept(shared) == {"HIVENODE_MODEL": "off"}
    shared.home.environment_file.write_text("{")
    assert "environment.json is damaged" in shared.run("status").stdout


def test_they_can_be_changed_before_the_home_has_a_hive(shared, new_device):
    """A first `join` may need a proxy, and one that fails has already saved the variables that it had."""
    joiner = new_device("joiner")
    assert kept(joiner) == {}
    joiner.cli("env", "set", "HIVENODE_PROXY", "http://127.0.0.1:9")
    assert kept(joiner) == {"HIVENODE_PROXY": "http://127.0.0.1:9"}
    assert joiner.path.stat().st_mode & 0o777 == 0o700
    assert joiner.cli("env", "unset", "HIVENODE_PROXY") == {"variables": {}, "restarted": False}
    assert joiner.cli("env", "set", "model=OFF")["variables"] == {"HIVENODE_MODEL": "off"}
    joiner.cli("join", shared.post("invite")["code"])
