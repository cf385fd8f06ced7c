"""What a service runs, and what each manager must be able to do with one."""

import hashlib
import os
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Literal

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home

Manager = Literal["systemd", "launchd", "runit"]

RESTART_SECONDS = 5


class Service(ABC):
    """One home's service under one manager, whether or not it is installed.

    Under every manager, a node that fails is started again, and one that `hivenode stop` ends stays stopped.
    """

    manager: ClassVar[Manager]

    def __init__(self, home: Home) -> None:
        self.home = home
        self.name = "hivenode-" + hashlib.sha256(os.fsencode(home.path.resolve())).hexdigest()[:8]
        serve = ["serve", "--take-over", "--home", str(home.path)]
        self.command = [sys.executable, "-P", "-m", "hivenode.cli", *serve]
        # The node's own variables stay in the home. Here they would override every later `env set`.
        self.environment = {"PATH": os.environ["PATH"]} if "PATH" in os.environ else {}

    @property
    @abstractmethod
    def file(self) -> Path:
        """The file that defines the service. It exists for as long as the service is installed."""

    @abstractmethod
    def neighbours(self) -> list[list[str]]:
        """The command of each of hivenode's services in the folder that this one is, or would be, in."""

    @abstractmethod
    def is_available(self) -> bool:
        """Whether this user has the manager to hand."""

    @abstractmethod
    def install(self) -> str | None:
        """Write the service, and start it or restart it. Returns why it did not start, if it did not."""

    @abstractmethod
    def remove(self) -> str | None:
        """Stop the service, and delete it. Returns why the manager did not stop it, if it did not."""

    def remedy(self) -> str:
        """What to do if the service was written and did not start."""
        return "Run this again from a login session"

    def remarks(self) -> list[str]:
        """What to tell the person once the service has started."""
        return []

    def require_printable(self) -> None:
        if not all(word.isprintable() for word in (*self.command, *self.environment.values())):
            raise HivenodeError(
                "invalid", "the home's path or PATH has a control character in it; remove that"
            )


def first_failure(*commands: list[str]) -> str | None:
    """Run commands in turn until one fails, and describe that failure. Returns None if all succeed."""
    for command in commands:
        try:
            subprocess.run(command, check=True, capture_output=True, text=True, errors="replace", timeout=60)
        except (OSError, subprocess.SubprocessError) as error:
            return f"`{' '.join(command)}` failed: {(getattr(error, 'stderr', None) or str(error)).strip()}"
    return None


def wait_for_command(command: list[str], seconds: float, *, succeeds: bool) -> bool:
    """Run a command again and again until it succeeds, or until it fails. Returns whether that happened."""
    deadline = time.monotonic() + seconds
    while (first_failure(command) is None) != succeeds:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True
