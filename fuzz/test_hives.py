"""A few histories of several hives, and proof that their checks can fail."""

import subprocess
import sys

import pytest

from tests.harness import CHECKOUT

RUN = "import asyncio, fuzz.hives.simulate as s\n{}\nfor seed in range(3): asyncio.run(s.simulate(seed))"
BUGS = {
    "a write ignores the assignment": "from hivenode.node.hives.reach import Reach\n"
    "Reach.hive_of = lambda self, project: self._hives.first.id",
    "a move takes from every hive": "from hivenode.node.hives.registry import Hives\n"
    "Hives.earlier_hives = lambda self, project, to: [each for each in self.all() if each.id != to]",
    "a guest is told of the hives": "from hivenode.node.hives.own_devices import OwnDevices\n"
    "OwnDevices._is_own = lambda self, device: True",
}


def run(bug=""):
    return subprocess.run(
        [sys.executable, "-c", RUN.format(bug)], cwd=CHECKOUT, capture_output=True, text=True
    )


def test_no_entry_is_ever_in_the_wrong_hive():
    done = run()
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(bug):
    assert "AssertionError" in run(BUGS[bug]).stderr
