"""The service as a launchd agent."""

import os
import plistlib
from pathlib import Path

from hivenode.cli.service.definition import RESTART_SECONDS, Service, first_failure, wait_for_command
from hivenode.node.home.files import write_private

# launchd gives a job 20 seconds to end before it kills it.
_UNLOAD_SECONDS = 30


def _domain() -> str:
    return f"gui/{os.getuid()}"


class LaunchdService(Service):
    manager = "launchd"

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"

    def neighbours(self) -> list[list[str]]:
        jobs = (plistlib.loads(file.read_bytes()) for file in self.file.parent.glob("hivenode-*.plist"))
        return [job.get("ProgramArguments", []) for job in jobs]

    def is_available(self) -> bool:
        return first_failure(["launchctl", "print", _domain()]) is None

    def install(self) -> str | None:
        job = {
            "Label": self.name,
            "ProgramArguments": self.command,
            "EnvironmentVariables": self.environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_SECONDS,
            "Umask": 0o077,
        }
        if self.file.exists():
            self._boot_out()
            self._wait_until_unloaded()
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.file, plistlib.dumps(job))
        return first_failure(["launchctl", "bootstrap", _domain(), str(self.file)])

    def remove(self) -> str | None:
        if not (problem := self._boot_out()):
            self._wait_until_unloaded()
        self.file.unlink()
        return problem

    def _boot_out(self) -> str | None:
        return first_failure(["launchctl", "bootout", f"{_domain()}/{self.name}"])

    def _wait_until_unloaded(self) -> None:
        """`launchctl bootout` returns before the job has ended, and `bootstrap` fails until it has."""
        wait_for_command(["launchctl", "print", f"{_domain()}/{self.name}"], _UNLOAD_SECONDS, succeeds=False)
