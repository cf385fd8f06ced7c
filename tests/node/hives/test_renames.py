"""A private project stays private when its name changes, or is mistyped."""

import pytest

from tests.harness import git
from tests.node.hives.people import create_hive, found_in, hives_of, sync

SHOP = "example.invalid/shop"


def remember(device, folder, text):
    return device.cli("remember", text, "--channel", "told", cwd=folder)


@pytest.mark.parametrize("moves", [True, False])
def test_a_first_remote_is_not_named_in_the_hive_that_had_the_project_before(desk, laptop, repository, moves):
    git(repository, "remote", "remove", "origin")
    git(repository, "commit", "--allow-empty", "-m", "Begin")
    create_hive(desk, "personal", options=["--without", "laptop"])
    remember(desk, repository, "the pond needs a pump")
    desk.cli("hive", "assign", ".", "personal", *["--move"] * moves, cwd=repository)

    git(repository, "remote", "add", "origin", "git@example.invalid:me/quokka.git")
    written = remember(desk, repository, "the hedge needs a trim")

    sync(desk, laptop)
    assert written["hive"] == "personal" and not laptop.holders("quokka")
    old = next(name for name in hives_of(desk)["personal"]["projects"] if name.startswith("git:"))
    desk.cli("hive", "assign", old, "personal", "--move")
    assert len(desk.cli("search", cwd=repository)["results"]) == 2


def test_a_repository_with_no_memories_keeps_its_hive_through_its_first_remote(desk, repository):
    git(repository, "remote", "remove", "origin")
    git(repository, "commit", "--allow-empty", "-m", "Begin")
    create_hive(desk, "personal")
    desk.cli("hive", "assign", repository, "personal")

    git(repository, "remote", "add", "origin", "git@example.invalid:me/quokka.git")

    assert remember(desk, repository, "the hedge needs a trim")["hive"] == "personal"


def test_after_a_change_of_remote_writes_wait_for_a_choice(desk, laptop, repository):
    create_hive(desk, "personal", options=["--without", "laptop"])
    desk.cli("hive", "assign", repository, "personal")
    # A project that is named by hand says nothing about the folder.
    desk.cli("remember", "tides turn twice", "--channel", "told", "--project", "other", cwd=repository)
    desk.stop()

    git(repository, "remote", "set-url", "origin", "git@example.invalid:me/quokka.git")
    desk.hook("session-start", session_id="one", cwd=str(repository))
    refused = desk.refused("remember", "the hedge needs a trim", "--channel", "told", cwd=repository / "src")

    sync(desk, laptop)
    assert "hivenode hive assign example.invalid/me/quokka NAME" in refused["message"]
    assert "quokka" not in str(laptop.post("who")) and not laptop.holders("quokka")
    desk.cli("hive", "assign", ".", "first", cwd=repository)
    assert remember(desk, repository, "the hedge needs a trim")["hive"] == "first"


def test_removing_an_alias_does_not_leave_the_project_in_the_shared_hive(desk):
    create_hive(desk, "team", "shop")
    assert "secret is now assigned to the hive team" in str(desk.cli("project", "alias", "secret", "shop"))

    for name in ("secret", "shop"):
        desk.cli("project", "alias", name, "--remove")

    assert "must choose" in desk.refused("remember", "the plan", "--project", "secret")["message"]
    desk.cli("hive", "assign", "secret", "first")
    desk.remember("the plan", project="secret")
    assert found_in(desk) == {"the plan": "first"} and hives_of(desk)["team"]["projects"] == ["shop"]


def test_a_folder_or_a_url_means_its_project_and_a_short_name_is_doubted(desk, repository):
    create_hive(desk, "personal")
    remember(desk, repository, "prices are in cents")

    assert f"If you meant {SHOP}" in str(desk.cli("hive", "assign", "Shop", "personal")["remarks"])
    assert f"If you meant {SHOP}" in desk.run("hive", "assign", "shop", "personal", "--dry-run").stdout
    desk.cli("hive", "assign", repository, "personal")
    desk.cli("hive", "assign", "https://example.invalid/Me/Blog.git", "personal")

    assert hives_of(desk)["personal"]["projects"] == ["Shop", "example.invalid/me/blog", SHOP]
    assert "not a git repository" in desk.refused("hive", "assign", "../none", "personal")["message"]
