"""A repository's memories follow it when it gains its first remote."""

import json
import os
import shutil

import pytest

from hivenode.node.repository import remote_name
from tests.harness import eventually, git, synced

REMOTE, APP = "git@example.com:team/app.git", "example.com/team/app"
FACT = "the staging database listens on port 5433"


def new_repository(folder):
    git(folder.parent, "init", folder.name)
    git(folder, "commit", "--allow-empty", "-m", f"start {folder}")
    return folder


def clone_as(url, source, name):
    """A clone that git records as coming from `url`, with no network."""
    git(source.parent, "-c", f"url.{source}.insteadOf={url}", "clone", url, name)
    return source.parent / name


def found(device, folder, **options):
    return [memory["text"] for memory in device.cli("search", cwd=folder, **options)["results"]]


@pytest.fixture
def app(tmp_path):
    return new_repository(tmp_path / "an app é")


@pytest.fixture
def remote(request):
    """Tests that share a node each need a project of their own."""
    return f"git@example.com:team/{request.node.name}.git"


def test_memories_follow_on_every_device_and_forks_stay_apart(desk, laptop, app):
    old = desk.cli("remember", FACT, "--channel", "sense", cwd=app)["project"]
    desk.cli("note", "write", "plan", stdin="ship it", cwd=app)
    desk.stop()
    git(app, "remote", "add", "origin", REMOTE)
    # A git hook in another repository starts the node.
    desk.cli("start", env={"GIT_DIR": str(new_repository(app.parent / "other") / ".git")})
    assert sorted(found(desk, app)) == ["ship it", FACT]
    assert desk.cli("remember", FACT, "--channel", "sense", cwd=app)["project"] == old
    synced(desk, laptop)
    assert FACT in laptop.found(project=APP)
    assert found(laptop, clone_as("git@example.com:other/fork.git", app, "fork")) == []
    assert laptop.post("project_list")["projects"] == [{"name": APP, "aliases": [old], "memories": 2}]


def test_clone_on_another_device_needs_no_command_in_the_original(desk, laptop, app):
    desk.cli("remember", FACT, cwd=app)
    synced(desk, laptop)
    clone = clone_as(REMOTE, app, "clone")
    assert found(desk, clone) == []
    assert found(laptop, clone) == [FACT]


def test_hooks_have_them(shared, app, remote):
    shared.cli("remember", FACT, "--channel", "sense", cwd=app)
    git(app, "remote", "add", "origin", remote)
    eventually(lambda: FACT in shared.hook("prompt", cwd=str(app), prompt="which port has staging?"))


def test_mcp_server_has_them(shared, app, remote):
    shared.cli("remember", FACT, "--channel", "sense", cwd=app)
    git(app, "remote", "add", "origin", remote)
    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    with shared.launch("mcp", cwd=app, may_fork=True) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": greeting},
            {"method": "notifications/initialized"},
            {
                "id": 2,
                "method": "tools/call",
                "params": {"name": "search", "arguments": {"query": "staging"}},
            },
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = server.stdout.readline() if "id" in message else None
    assert FACT in reply


def test_only_the_repository_itself_and_the_homes_own_token_move_them(shared, app, remote):
    old = shared.cli("remember", FACT, cwd=app)["project"]
    git(app.parent, "clone", app.name, "from a template")
    git(app.parent / "from a template", "remote", "set-url", "origin", "git@example.com:team/shop.git")
    assert found(shared, app.parent / "from a template") == []
    shared.hook("prompt", cwd=str(app), prompt="hello")
    shared.post("hook", event="prompt", project="named by hand", worktree=str(app))
    assert shared.found(project="named by hand") == []

    git(app, "remote", "add", "origin", remote)
    new = remote_name(remote)
    token = {"HIVENODE_TOKEN": shared.post("token_create", agent="bot", projects=[new])["token"]}
    assert found(shared, app, env=token) == []
    assert found(shared, app) == found(shared, app, env=token) == [FACT]

    shared.post("project_alias", alias=old, name=None)
    (app / "src").mkdir()
    assert found(shared, app / "src") == []


def test_other_repositories_are_asked_once_and_never_for_their_history(desk, app, tmp_path):
    desk.cli("remember", FACT, cwd=app)
    other, spy = new_repository(tmp_path / "other"), tmp_path / "bin" / "git"
    git(other, "remote", "add", "origin", REMOTE)
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$1" >> {tmp_path}/calls\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o700)
    desk.stop()
    desk.cli("start", env={"PATH": f"{spy.parent}:{os.environ['PATH']}"})
    (tmp_path / "calls").write_text("")
    for _ in range(5):
        desk.post("hook", event="prompt", project=APP, worktree=str(other))
    assert found(desk, other) == []
    calls = (tmp_path / "calls").read_text().split()
    # The others are the one look that presence takes at the checkout.
    assert [each for each in calls if each != "--no-optional-locks"] == ["cat-file"] and len(calls) <= 4
