"""The import contracts can fail."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import CHECKOUT


def lint_with(tmp_path, file=None, planted=""):
    for package in ("crdt", "node", "cli"):
        shutil.copytree(CHECKOUT / package, tmp_path / "hivenode" / package)
    if file:
        with (tmp_path / "hivenode" / file).open("a") as source:
            source.write(f"\n\ndef planted():\n    {planted}\n")
    command = [
        Path(sys.executable).with_name("lint-imports"),
        "--no-cache",
        "--config",
        CHECKOUT / "pyproject.toml",
    ]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)


def test_untouched_copy_passes(tmp_path):
    assert lint_with(tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("file", "planted", "contract"),
    [
        (
            "node/api/server.py",
            "from hivenode.cli.owner.key import unseal",
            "Only owner commands reach the owner key",
        ),
        (
            "cli/memories/writing.py",
            "import hivenode.cli.owner.key",
            "Only owner commands reach the owner key",
        ),
        (
            "cli/client.py",
            "from hivenode.cli.owner import signing",
            "Only owner commands reach the owner key",
        ),
        ("crdt/views/replica.py", "import hivenode.node.clock", "Imports point down"),
        ("crdt/views/authoring.py", "import time", "The core has no I/O, clock or randomness"),
        ("crdt/views/replica.py", "import hivenode.crdt.notes.fold", "The core's mechanism names no feature"),
        ("node/store/commits.py", "import hivenode.node.search.index", "The node's layers"),
        ("cli/terminal.py", "import hivenode.cli.notes.commands", "The command line's layers"),
        (
            "node/memories/writing.py",
            "import hivenode.node.review.queue",
            "No two folders or modules import each other",
        ),
        (
            "node/notes/handlers.py",
            "from hivenode.node.store.commits import Store",
            "Features cannot reach round a token's scope",
        ),
    ],
)
def test_planted_import_breaks_its_contract(tmp_path, file, planted, contract):
    done = lint_with(tmp_path, file, planted)
    assert done.returncode == 1
    assert f"{contract} BROKEN" in done.stdout
