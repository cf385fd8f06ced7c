"""Fixtures that run real earlier releases. A test that takes one of them runs once for each release."""

import os

import pytest

from tests.releases.commits import RELEASES, is_in_history
from tests.releases.installing import Release, ReleasedDevice


def require_history():
    """A source archive has no history. CI must have it, or the promises would go unchecked."""
    if missing := [version for version, commit in RELEASES.items() if not is_in_history(commit)]:
        reason = (
            f"this checkout's git history lacks release {missing[0]}; "
            "use a full clone, or run `git fetch --unshallow`"
        )
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    require_history()
    return Release(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture
def only_the_first_release(release):
    """For a test of how an old node behaves without something that every later release has."""
    if release.version != "0.1.0":
        pytest.skip("this is about what 0.1.0 lacks")


@pytest.fixture
def new_old_device(release, tmp_path):
    """Like `new_device`, for devices that run the earlier release."""
    made = []

    def make(name):
        made.append(ReleasedDevice(tmp_path / name, release))
        return made[-1]

    yield make
    for device in made:
        if device.home.is_running():
            device.kill()
