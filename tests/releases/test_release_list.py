"""These tell a maintainer when a release must be frozen, and when the version must be raised."""

import re

import pytest

from hivenode.crdt.release import VERSION, release_order
from tests.frozen.stores import FROZEN
from tests.harness import CHECKOUT, git
from tests.releases.commits import RELEASES
from tests.releases.conftest import require_history


def unfrozen(repository, current, listed):
    """A version counts as released once it is tagged, or once a commit has replaced it with another."""
    changes = git(repository, "log", "--format=", "--patch", "--follow", "--", "crdt/release.py")
    replaced = set(re.findall(r'(?m)^[-+]VERSION = "(.*)"', changes)) - {current}
    tagged = set(re.findall(r"(?m)^v?(\d+\.\d+\.\d+)$", git(repository, "tag", "--merged")))
    return sorted((replaced | tagged) - set(listed))


def test_every_release_is_frozen():
    require_history()
    missing = unfrozen(CHECKOUT, VERSION, RELEASES)
    assert not missing, (
        f"{missing[0]} has been released: add its commit to RELEASES in tests/releases/commits.py, "
        f"and run `python -m tests.frozen.freeze {missing[0]}` if it has no frozen files"
    )


def test_only_the_coming_release_is_frozen_without_a_commit():
    assert set(FROZEN) - {VERSION} == set(RELEASES)


def test_version_is_above_every_release():
    """A command restarts a running node only if the node's version is lower than its own."""
    assert release_order(VERSION) > max(map(release_order, RELEASES)), "raise VERSION in crdt/release.py"


def test_a_tag_or_a_raised_version_calls_for_a_freeze(tmp_path):
    (tmp_path / "crdt").mkdir()
    git(tmp_path, "init")
    for version in ("0.1.0", "0.2.0"):
        (tmp_path / "crdt" / "release.py").write_text(f'VERSION = "{version}"\n')
        git(tmp_path, "add", ".")
        git(tmp_path, "commit", "-m", version)
    assert unfrozen(tmp_path, "0.2.0", ["0.1.0"]) == []
    assert unfrozen(tmp_path, "0.3.0", ["0.1.0"]) == ["0.2.0"]
    git(tmp_path, "tag", "v0.2.0")
    assert unfrozen(tmp_path, "0.2.0", ["0.1.0"]) == ["0.2.0"]


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_missing_history_is_a_skip_and_in_ci_a_failure(monkeypatch, ci, outcome):
    monkeypatch.setitem(RELEASES, "0.0.1", "0" * 40)
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="lacks release") as raised:
        require_history()
    assert raised.type is outcome
