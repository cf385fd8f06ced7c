"""What differs on macOS and Windows, with the difference put in by hand."""

import errno
import fcntl
import os
import subprocess
import sys

import pytest

from hivenode.node.home.files import DRAFT_PREFIX, drafting, write_private
from tests.harness import HIVENODE


@pytest.fixture
def without_fcntl(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['fcntl'] = None\n")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    return lambda *command: subprocess.run(command, env=environment, input="", capture_output=True, text=True)


@pytest.mark.parametrize("command", [[HIVENODE, "--help"], [sys.executable, "-m", "hivenode.cli", "status"]])
def test_windows_is_pointed_to_wsl(without_fcntl, command):
    done = without_fcntl(*command)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), "WSL" in done.stderr) == (1, "", 1, True)


def test_hook_on_windows_rejects_no_prompt(without_fcntl):
    done = without_fcntl(f"{HIVENODE}-hook", "prompt")
    assert (done.returncode, done.stdout, "WSL" in done.stderr) == (0, "", True)


def test_python_client_on_windows_is_pointed_to_wsl(without_fcntl):
    done = without_fcntl(sys.executable, "-c", "from hivenode.cli.client import Client; Client().status()")
    assert "HivenodeError" in done.stderr and "WSL" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("refusal", "expected"), [(None, ["full", "full"]), (errno.ENOTSUP, ["full", "plain", "full", "plain"])]
)
def test_macos_flushes_the_file_and_its_folder_through_the_drive(monkeypatch, tmp_path, refusal, expected):
    flushes = []

    def full_flush(descriptor, command):
        flushes.append("full" if command == fcntl.F_FULLFSYNC else command)
        if refusal:
            raise OSError(refusal, "not supported")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full_flush)
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushes.append("plain"))
    write_private(tmp_path / "key", b"secret")
    assert (flushes, (tmp_path / "key").read_bytes()) == (expected, b"secret")


def test_writing_a_file_clears_abandoned_drafts_and_nothing_else(tmp_path):
    (tmp_path / f"{DRAFT_PREFIX}of-a-killed-export").write_text("half")
    (tmp_path / "memories.jsonl.new").write_text("the user's own")
    with drafting(tmp_path) as (under_way, _):
        write_private(tmp_path / "memories.jsonl", b"whole")
        assert {path.name for path in tmp_path.iterdir()} == {
            "memories.jsonl",
            "memories.jsonl.new",
            under_way.name,
        }
    assert not under_way.exists()
