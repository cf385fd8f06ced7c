"""The service as a systemd user unit."""

import os
import re
import shlex
from pathlib import Path

from hivenode.cli.service.definition import RESTART_SECONDS, Service, first_failure
from hivenode.node.home.files import write_private

_CONTROL = ["systemctl", "--user"]


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


class SystemdService(Service):
    manager = "systemd"

    @property
    def file(self) -> Path:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        return settings / "systemd" / "user" / f"{self.name}.service"

    def neighbours(self) -> list[list[str]]:
        units = (file.read_text() for file in self.file.parent.glob("hivenode-*.service"))
        lines = (line for unit in units for line in re.findall("(?m)^ExecStart=:(.*)", unit))
        return [shlex.split(line.replace("%%", "%")) for line in lines]

    def is_available(self) -> bool:
        # Containers, and WSL without systemd, often have the command and nothing for it to talk to.
        return first_failure([*_CONTROL, "show-environment"]) is None

    def install(self) -> str | None:
        lines = [
            "[Unit]",
            "Description=hivenode, shared memory for AI agents",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            # The colon turns off the expansion of `$`.
            f"ExecStart=:{' '.join(map(_quoted, self.command))}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in self.environment.items()),
            "Restart=on-failure",
            f"RestartSec={RESTART_SECONDS}",
            "UMask=0077",
            "",
            "[Install]",
            "WantedBy=default.target",
            "",
        ]
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_private(self.file, "\n".join(lines).encode())
        unit = self.file.name
        return first_failure(
            [*_CONTROL, "daemon-reload"], [*_CONTROL, "enable", unit], [*_CONTROL, "restart", unit]
        )

    def remove(self) -> str | None:
        problem = first_failure([*_CONTROL, "disable", "--now", self.file.name])
        self.file.unlink()
        return problem

    def remarks(self) -> list[str]:
        return ["To keep it running while you are logged out: `loginctl enable-linger`"]
