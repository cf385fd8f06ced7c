"""Installing the post-commit hook, offering it, and finding out why it does not work."""

import json
import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest

from hivenode.cli.capture.offer import offer_capture
from hivenode.crdt.errors import HivenodeError
from tests.harness import eventually, git


@pytest.mark.parametrize(
    "earlier", ["#!/bin/sh\ntouch ran\nexit 0\n", f"#!{sys.executable}\nopen('ran', 'w')\n"]
)
def test_capture_runs_beside_an_existing_hook(desk, repository, earlier):
    hook = repository / ".git/hooks/post-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(earlier)
    hook.chmod(0o755)
    for _ in range(2):
        desk.cli("capture", "install", cwd=repository / "src")
    git(
        repository,
        "commit",
        "--allow-empty",
        "-m",
        "Switch to Postgres because password=hunter2hunter2 leaked",
    )
    (found,) = eventually(lambda: desk.post("search", kind="decision")["results"])
    (voice,) = desk.post("show", id=found["id"])["evidence"]
    assert (found["project"], voice["weight"], "hunter2" in found["why"]) == (
        "example.invalid/shop",
        0.3,
        False,
    )
    assert (repository / "ran").exists()
    desk.cli("capture", "remove", cwd=repository)
    assert hook.read_text() == earlier and os.access(hook, os.X_OK)


def test_remove_all_finds_this_homes_hooks_from_anywhere(desk, new_device, repository, tmp_path):
    other_home = new_device("other")
    other_home.cli("init")
    linked, taken, gone = (tmp_path / name for name in ("linked tree", "taken", "gone"))
    git(repository, "commit", "--allow-empty", "-m", "first")
    git(repository, "worktree", "add", "--detach", linked)
    for folder in (taken, gone):
        git(tmp_path, "init", folder)
    for folder in (linked, taken, gone):
        desk.cli("capture", "install", cwd=folder)
    other_home.cli("capture", "install", cwd=taken)
    for folder in (linked, gone):
        shutil.rmtree(folder)
    for expected in ([str(repository)], []):
        assert desk.cli("capture", "remove", "--all", cwd="/")["repositories"] == expected
    assert [(each / ".git/hooks/post-commit").exists() for each in (repository, taken)] == [False, True]


def test_capture_keeps_a_dispatchers_name_and_spares_repositories_that_share_its_hooks(
    desk, repository, tmp_path
):
    hooks, other = tmp_path / "hooks", tmp_path / "other"
    hooks.mkdir()
    (hooks / "dispatch").write_text('#!/bin/sh\nbasename "$0" > ran\n')
    (hooks / "dispatch").chmod(0o755)
    (hooks / "post-commit").symlink_to("dispatch")
    git(tmp_path, "init", other)
    for folder in (repository, other):
        git(folder, "config", "core.hooksPath", hooks)
    desk.cli("capture", "install", cwd=repository)
    for folder in (other, repository):
        git(folder, "commit", "--allow-empty", "-m", f"Use {folder.name} because it is quick")
        assert (folder / "ran").read_text() == "post-commit\n"
    assert eventually(lambda: desk.found(kind="decision")) == ["Use shop"]
    desk.cli("capture", "remove", cwd=repository)
    assert (hooks / "post-commit").readlink() == Path("dispatch")


def test_status_names_each_cause_and_installing_again_mends_the_hook(shared, repository, tmp_path):
    hook = repository / ".git/hooks/post-commit"

    def status():
        done = shared.run("capture", "status", "--json", cwd=repository)
        return done.returncode, json.loads(done.stdout)

    def problem():
        code, reply = status()
        assert (code, reply["working"]) == (1, False)
        return " ".join(reply["problems"])

    code, reply = status()
    assert (code, reply["installed"]) == (0, False) and "capture install" in reply["problems"][0]
    git(repository, "commit", "--allow-empty", "-m", "Use Redis because it is there")
    shared.cli("capture", "install", cwd=repository)
    code, reply = status()
    assert (code, reply["working"], len(reply["uncaptured"])) == (0, True, 1)
    assert shared.found(kind="decision", state="all") == []

    installed = hook.read_text()
    hook.write_text(installed.replace("/hivenode capture", "/gone capture"))
    assert "no longer there" in problem()
    hook.chmod(0o644)
    assert "not executable" in problem()
    shared.cli("capture", "install", cwd=repository)
    assert hook.read_text() == installed and os.access(hook, os.X_OK)
    git(repository, "config", "hivenode.home", tmp_path / "nowhere")
    git(repository, "config", "core.hooksPath", tmp_path / "husky")
    assert "core.hooksPath" in (said := problem()) and "there is no hive" in said
    git(repository, "config", "hivenode.enabled", "false")
    git(repository, "config", "hivenode.captureSensitivity", "loud")
    assert "opted out" in (said := problem()) and "low, normal or high" in said


def test_offer_installs_only_when_it_is_wanted(shared, repository, monkeypatch):
    def offered(wanted, answer=None, **options):
        with mock.patch("builtins.input", return_value=answer):
            return offer_capture(shared.home, wanted, may_ask=answer is not None, **options)

    hook, theirs = repository / ".git/hooks/post-commit", b"#!/bin/sh\n# caf\xe9\n"
    hook.parent.mkdir(exist_ok=True)
    hook.write_bytes(theirs)
    hook.chmod(0o700)
    monkeypatch.chdir(repository.parent)
    assert offered(None, "y").lines == []
    with pytest.raises(HivenodeError, match="not a git repository"):
        offered(True)
    monkeypatch.chdir(repository)
    assert "hivenode capture install" in offered(None).lines[0]
    assert offered(None, "n").state == offered(False, "y").state == "declined"
    assert offered(True, dry_run=True).state == "would_install"
    assert hook.read_bytes() == theirs
    assert offered(None, "y").state == "installed"
    assert offered(None, "y").state == "already_installed"
    shared.cli("capture", "remove", cwd=repository)
    assert hook.read_bytes() == theirs
