import pytest

from tests.harness import git


@pytest.fixture
def repository(tmp_path):
    """Its project is `example.invalid/shop`."""
    folder = (tmp_path / "shop").resolve()
    (folder / "src").mkdir(parents=True)
    git(folder, "init", "-b", "trunk")
    git(folder, "commit", "--allow-empty", "-m", "start")
    git(folder, "remote", "add", "origin", "https://example.invalid/shop.git")
    return folder
