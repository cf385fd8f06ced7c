"""The service as a runit service folder, in Termux or under a user's own `runsvdir`.

runit starts a service again however it ended, and the other managers restart only a failure. So `finish`
takes the service down after a clean exit, which lets `hivenode stop` work. But `sv restart` ends the node
cleanly too. The scripts in `control/` therefore leave a mark whenever runit itself signals the node, and
`finish` then leaves the choice to runit.
"""

import os
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

from hivenode.cli.service.definition import RESTART_SECONDS, Service, first_failure, wait_for_command
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import drafting, sync_stream
from hivenode.node.home.layout import Home

# Where people keep their own services. The first is used if none exists.
_USER_FOLDERS = ("service", ".local/service", ".config/service")
# `runsvdir` looks for new services every five seconds or so.
_NOTICE_SECONDS = 12
_STOP_SECONDS = 30
_SIGNALLED = "supervise/signalled"
# The home keeps the folder's path in this file, because a later shell may not have the same SVDIR.
_RECORD = "runit.json"


def termux_prefix() -> Path | None:
    prefix = os.environ.get("PREFIX", "")
    is_termux = prefix and ("TERMUX_VERSION" in os.environ or "/com.termux/" in prefix)
    return Path(prefix) if is_termux else None


def _scanned_folder() -> Path:
    """The folder in which this user's `runsvdir` is expected to look for services."""
    if chosen := os.environ.get("SVDIR"):
        return Path(chosen).absolute()
    if prefix := termux_prefix():
        return prefix / "var" / "service"
    usual = [Path.home() / name for name in _USER_FOLDERS]
    return next(filter(Path.is_dir, usual), usual[0])


class RunitService(Service):
    manager = "runit"

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        # A user's `runsvdir` is often started by root's, with root's environment or with none.
        self.environment["HOME"] = str(Path.home())
        self._folder = self._installed_folder() or _scanned_folder() / self.name

    def _installed_folder(self) -> Path | None:
        with suppress(HivenodeError):
            recorded = self.home.read(self.home.path / _RECORD, str)
            if recorded and (Path(recorded) / self.name / "run").exists():
                return Path(recorded) / self.name
        return None

    @property
    def file(self) -> Path:
        return self._folder / "run"

    def neighbours(self) -> list[list[str]]:
        scripts = (os.fsdecode(file.read_bytes()) for file in self._folder.parent.glob("hivenode-*/run"))
        return [shlex.split(line) for script in scripts for line in re.findall("(?m)^exec (.*)", script)]

    def _log_folder(self) -> Path:
        prefix = termux_prefix()
        return prefix / "var" / "log" / "sv" / self.name if prefix else self._folder / "log" / "main"

    def is_available(self) -> bool:
        return bool(shutil.which("sv")) and os.access(self._folder.parent, os.W_OK)

    def _scripts(self) -> dict[str, list[str]]:
        logs = shlex.quote(str(self._log_folder()))
        preamble = [
            "umask 077",
            *(f"export {name}={shlex.quote(value)}" for name, value in self.environment.items()),
        ]
        # A control script that fails lets runit send its signal as usual.
        mark = [f": >{_SIGNALLED}", "exit 1"]
        return {
            "log/run": [*preamble, f"mkdir -p {logs}", f"exec svlogd -tt {logs}"],
            "control/t": mark,
            "control/h": mark,
            "finish": [
                *preamble,
                f"[ -e {_SIGNALLED} ] && exit",
                f'if [ "$1" = 0 ]; then printf d >supervise/control; else sleep {RESTART_SECONDS}; fi',
            ],
            "run": [
                "exec 2>&1",
                *preamble,
                f"rm -f {_SIGNALLED}",
                "cd /",
                f"exec {shlex.join(self.command)}",
            ],
        }

    def _write_scripts(self, folder: Path) -> None:
        shell = (termux_prefix() or Path("/")) / "bin" / "sh"
        for name, lines in self._scripts().items():
            file = folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            with drafting(file.parent) as (draft, stream):
                stream.write(os.fsencode("\n".join([f"#!{shell}", *lines, ""])))
                sync_stream(stream)
                draft.chmod(0o700)
                draft.replace(file)

    def _hidden_folder(self) -> Path:
        """`runsvdir` passes over a name that starts with a dot, so it never sees half of a service."""
        hidden = self._folder.with_name(f".{self.name}")
        shutil.rmtree(hidden, ignore_errors=True)
        return hidden

    def install(self) -> str | None:
        wanted = _scanned_folder() / self.name
        if os.environ.get("SVDIR") and self.file.exists() and self._folder.resolve() != wanted.resolve():
            self.remove()
            self._folder = wanted
        is_new = not self._folder.exists()
        if is_new:
            self._write_scripts(hidden := self._hidden_folder())
            hidden.rename(self._folder)
        else:
            self._write_scripts(self._folder)
            # Termux's `sv-disable` leaves this file.
            (self._folder / "down").unlink(missing_ok=True)
        self.home.write(self.home.path / _RECORD, str(self._folder.parent))
        if not shutil.which("sv"):
            return "runit's `sv` is not on the PATH"
        if not wait_for_command(["sv", "status", str(self._folder)], _NOTICE_SECONDS, succeeds=True):
            return f"no `runsvdir` watches {self._folder.parent}"
        verb = "start" if is_new else "restart"
        return first_failure(["sv", "-w", str(_STOP_SECONDS), verb, str(self._folder)])

    def remove(self) -> str | None:
        # It is moved first, or `runsvdir` would start it again.
        hidden = self._folder.rename(self._hidden_folder())
        problem = None
        if first_failure(["sv", "status", str(hidden)]) is None:
            problem = first_failure(["sv", "-w", str(_STOP_SECONDS), "force-shutdown", str(hidden)])
        shutil.rmtree(hidden)
        (self.home.path / _RECORD).unlink(missing_ok=True)
        return problem

    def remedy(self) -> str:
        if termux_prefix():
            return "Run `pkg install termux-services`, and open a new session"
        return (
            f"Have `runsvdir {shlex.quote(str(self._folder.parent))}` start at login, or set SVDIR to the "
            "folder that yours watches and run this again"
        )

    def remarks(self) -> list[str]:
        return [f"Its log is {self._log_folder() / 'current'}."]
