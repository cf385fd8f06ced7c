"""All that a program could rely on in an earlier release is still there."""

import json
import subprocess
import sys

from hivenode.crdt.release import VERSION
from tests.frozen.stores import FOLDER, FROZEN
from tests.releases.compatibility import breaks
from tests.releases.surface import describe

# Correcting a wrong result is not a break. Each such change is listed as the comparison words it, with why.
CORRECTIONS = {
    # The command hid a proposal that had just been submitted. The route keeps its default, for programs.
    "since 0.1.0, commands: hivenode proposal list takes `--drafts` had the default False, and has True",
}


def test_every_released_surface_is_still_there(new_device):
    today = describe(sys.executable, new_device("desk"), new_device("laptop"))
    found = [
        f"since {version}, {problem}"
        for version in FROZEN
        for problem in breaks(json.loads((FOLDER / version / "surface.json").read_text()), today)
    ]
    unexplained = [problem for problem in found if problem not in CORRECTIONS]
    assert not unexplained, "\n".join(unexplained)
    assert CORRECTIONS.issubset(found), "a listed correction no longer applies; remove it"


def test_command_runs_as_a_module():
    """Installed services start it this way."""
    printed = subprocess.check_output([sys.executable, "-P", "-m", "hivenode.cli", "--version"], text=True)
    assert printed == f"hivenode {VERSION}\n"


def test_node_runs_as_a_module(tmp_path):
    """An old node that is told to restart runs today's module, with the arguments that it knows."""
    arguments = [tmp_path, "--foreground", "--json", "--restarted", "--listen="]
    done = subprocess.run([sys.executable, "-P", "-m", "hivenode.node", *arguments], capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "not_found")
