import subprocess

import pytest

from hivenode.cli.project import current_project
from hivenode.node.repository import remote_name
from tests.node.hives.people import create_hive


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "app")
    git(tmp_path / "app", "commit", "--allow-empty", "-m", "first")
    return tmp_path / "app"


@pytest.fixture
def project_in(monkeypatch):
    def look(folder):
        monkeypatch.chdir(folder)
        return current_project()

    return look


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/team/app",
        "https://user:p@ss@Example.com/Team/App.git/",
        "git@example.com:team/app.git",
        "example.com:/team/app",
        "ssh://git@example.com:2222/team/app.git",
        "https://example.com/team/app.git?token=secret",
    ],
)
def test_spellings_of_one_remote(url):
    assert remote_name(url) == "example.com/team/app"


@pytest.mark.parametrize("remote", [None, "git@example.com:team/app.git"])
def test_worktrees_subfolders_and_local_clones_share_a_project(repository, tmp_path, project_in, remote):
    if remote:
        git(repository, "remote", "add", "origin", remote)
    name = project_in(repository)
    assert name.startswith("example.com/" if remote else "git:")
    git(repository, "worktree", "add", "../fix-1")
    git(tmp_path, "clone", "app", "copy")
    (tmp_path / "fix-1" / "src").mkdir()
    git(repository, "commit", "--allow-empty", "-m", "second")
    assert {project_in(folder) for folder in (repository, tmp_path / "fix-1" / "src", tmp_path / "copy")} == {
        name
    }


def test_relative_remote_is_read_from_the_top_of_the_worktree(repository, tmp_path, project_in):
    git(repository, "remote", "add", "origin", "git@example.com:team/app.git")
    git(tmp_path, "clone", "app", "copy")
    git(tmp_path / "copy", "remote", "set-url", "origin", "../app")
    (tmp_path / "copy" / "src").mkdir()
    assert project_in(tmp_path / "copy" / "src") == "example.com/team/app"


def test_repository_with_no_commit_says_that_its_memories_are_global(shared, tmp_path):
    git(tmp_path, "init", "empty")
    assert "is global" in shared.run("remember", "too early", cwd=tmp_path / "empty").stderr
    assert "is global" not in shared.run("remember", "outside", cwd=tmp_path).stderr


def test_order_of_precedence(repository, tmp_path, project_in, monkeypatch):
    assert project_in(tmp_path) is None
    git(repository, "config", "hivenode.project", "from git")
    assert project_in(repository) == "from git"
    monkeypatch.setenv("HIVENODE_PROJECT", "from-env")
    assert (project_in(repository), current_project("from-flag")) == ("from-env", "from-flag")


def test_commands_use_the_repository_they_run_in(desk, repository):
    assert desk.cli("remember", "rule for the app", cwd=repository)["project"].startswith("git:")
    assert desk.cli("remember", "rule for all", "--global", cwd=repository)["project"] is None
    desk.cli("remember", "rule for another", "--project", "another", cwd=repository)
    assert len(desk.cli("search", "rule", cwd=repository)["results"]) == 2
    assert len(desk.cli("search", "rule", "--all-projects", cwd=repository)["results"]) == 3


def test_a_dot_is_this_repository_in_every_command(desk, repository, tmp_path):
    def here(*arguments):
        return desk.cli(*arguments, "--project", ".", cwd=repository)

    git(repository, "config", "hivenode.project", "app")
    create_hive(desk, "private", "app")
    written = here("remember", "the port is 5433", "--channel", "sense")
    assert (written["project"], written["hive"]) == ("app", "private")
    assert [each["id"] for each in here("search", "port")["results"]] == [written["id"]]
    assert here("token", "create", "--agent", "bot")["projects"] == ["app"]
    assert here("capsule", "export", str(tmp_path / "app.capsule"))["exported"] == 1
    held = desk.post("decide", text="we move the port", project="app")
    assert [item["memory"]["id"] for item in here("review")["items"]] == [held["id"]]

    # What 0.1.0 stored under that name can still be read, and given to a project.
    old = desk.remember("the old port was 5432", project=".")
    assert desk.cli("search", "old", "--project", ".", cwd=tmp_path)["results"][0]["id"] == old["id"]
    desk.cli("project", "alias", ".", "shop", cwd=tmp_path)
    assert desk.found("old", project="shop") == ["the old port was 5432"]
