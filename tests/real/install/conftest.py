import json
import shutil
import subprocess
import sys

import pytest

from hivenode.node.home.layout import Home
from tests.harness import CHECKOUT, Device, Terminal, git
from tests.real.clients.headless import offline_network
from tests.real.install.packages import download_packages

# Besides `sh`, `git` and `uv`, these are all that `install.sh` may count on.
UTILITIES = ("cat", "cp", "dirname", "grep", "mkdir", "mktemp", "mv", "rm", "sed", "sleep", "tr", "uname")


class User:
    """A person with an empty home folder, whose PATH has no Python, in a network with no route out."""

    def __init__(self, folder, prefix, packages, cache, shell):
        self.folder, self.prefix = folder / "home of a user", prefix
        self.folder.mkdir(parents=True)
        self.programs = folder / "programs"
        self.programs.mkdir()
        for name in ("sh", *UTILITIES):
            program = "busybox" if shell == "busybox" else shell if name == "sh" else name
            self.add_program(name, shutil.which(program))
        self.add_program("git", shutil.which("git"))
        self.add_program("uv", packages / "uv/bin/uv")
        (folder / "uv.toml").write_text(f"no-index = true\nfind-links = ['{packages / 'wheels'}']\n")
        self.env = {
            "HOME": str(self.folder),
            "PATH": str(self.programs),
            "SHELL": "/bin/bash",
            "HIVENODE_TAILSCALE": "off",
            "HIVENODE_MODEL": "off",
            "UV_CONFIG_FILE": str(folder / "uv.toml"),
            "UV_CACHE_DIR": str(cache),
            "UV_COMPILE_BYTECODE": "0",
            # The wheels are for this Python.
            "UV_PYTHON": sys._base_executable,
        }
        self.home = Home(self.folder / ".local/share/hivenode")
        self.command = self.folder / ".local/bin/hivenode"

    def add_program(self, name, target):
        (self.programs / name).symlink_to(target)

    def _typed(self, line):
        variables = [f"{name}={value}" for name, value in self.env.items() if value]
        return [*self.prefix, "env", "-i", *variables, "sh", "-c", line]

    def launch(self, line, cwd=None):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            self._typed(line), cwd=cwd or self.folder, text=True, start_new_session=True, **pipes
        )

    def run(self, line, cwd=None, status=0):
        """Run a line of shell with no terminal, and return all that it printed."""
        with self.launch(line, cwd) as child:
            printed, _ = child.communicate()
        assert child.returncode == status and "Traceback" not in printed, printed
        return printed

    def at_terminal(self, line, cwd=None):
        return Terminal(self._typed(line), None, cwd or self.folder)

    def hivenode(self, arguments=""):
        return json.loads(self.run(f"~/.local/bin/hivenode {arguments} --json 2>/dev/null"))

    def files(self):
        return {path.relative_to(self.folder) for path in self.folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="session")
def packages():
    return download_packages()


@pytest.fixture(scope="session")
def uv_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("uv-cache")


@pytest.fixture
def network():
    with offline_network() as prefix:
        yield prefix


@pytest.fixture
def new_user(tmp_path, network, packages, uv_cache):
    made = []

    def make(name, shell="dash"):
        made.append(User(tmp_path / name, network, packages, uv_cache, shell))
        return made[-1]

    yield make
    for user in made:
        if user.home.is_running():
            Device(user.home.path).kill()


@pytest.fixture
def checkout(tmp_path):
    """A repository with today's source, which a test may change."""
    copy = tmp_path / "the checkout"
    for package in ("crdt", "node", "cli"):
        shutil.copytree(CHECKOUT / package, copy / package, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".gitignore", "install.sh"):
        shutil.copy(CHECKOUT / file, copy)
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "release"]):
        git(copy, *command)
    return copy
