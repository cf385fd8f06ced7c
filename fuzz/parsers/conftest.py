import pytest


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    """Readers write their files, and look for those that a text names, in the current folder."""
    monkeypatch.chdir(tmp_path)
