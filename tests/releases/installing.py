"""Real earlier releases, installed from git history with no network."""

import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from hivenode.crdt.release import VERSION
from tests.harness import CHECKOUT, HIVENODE, Device
from tests.releases.commits import RELEASES

_WHERE_THE_CODE_IS = """
import hivenode.cli, hivenode.crdt.release, hivenode.node
print(hivenode.crdt.release.VERSION, hivenode.cli.__file__, hivenode.crdt.__file__, hivenode.node.__file__,
      sep="\\n")
"""


class Environment:
    """A virtual environment that borrows the dependencies of the one that runs the tests."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python = str(folder / "bin" / "python")
        [self.site] = folder.glob("lib/python*/site-packages")
        # Python does not read the path files within a borrowed folder, so the checkout is not borrowed.
        (self.site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))


class Release(Environment):
    """One release, built from its commit and installed by pip, as its users have it."""

    def __init__(self, version, folder):
        super().__init__(folder)
        self.version = version
        self.hivenode = str(folder / "bin" / "hivenode")
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", RELEASES[version]])
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
            offline = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
            subprocess.run(
                [self.python, "-m", "pip", "--isolated", "-q", "install", *offline, source], check=True
            )
        found, *files = subprocess.check_output(
            [self.python, "-Pc", _WHERE_THE_CODE_IS], text=True
        ).splitlines()
        assert found == version, f"the commit listed for {version} holds {found}"
        assert all(Path(file).is_relative_to(self.site) for file in files), f"other code is in use: {files}"


class ComingRelease:
    """The checkout's own code, as the release that it will be. It has no commit to install it from."""

    version, python, hivenode = VERSION, sys.executable, HIVENODE


class ReleasedDevice(Device):
    """A device whose commands, hooks and node are all those of one release."""

    def __init__(self, path, release):
        super().__init__(path, executable=release.hivenode)
        self.release = release

    def start(self):
        self.cli("start")
        assert self.status()["version"] == self.release.version
        return self

    def upgraded(self):
        """The same home, with today's commands. A node that runs in it is left as it is."""
        return Device(self.path)
