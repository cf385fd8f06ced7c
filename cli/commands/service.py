"""The `service` commands, which keep a home's node running as a systemd user unit or a launchd agent."""

import hashlib
import os
import plistlib
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import hint
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import keep_environment
from hivenode.node.home.files import write_private
from hivenode.node.home.layout import Home

Manager = Literal["systemd", "launchd"]
ManagerOption = Annotated[Manager | None, Option(help="By default, launchd on macOS and systemd elsewhere.")]

_RESTART_SECONDS = 5
# launchd gives a job 20 seconds to end before it kills it.
_UNLOAD_SECONDS = 30


class _Service(NamedTuple):
    file: Path
    content: bytes
    # Commands to run once the file is written, and before it is removed.
    enable: list[list[str]]
    disable: list[list[str]]
    # Commands to run before the file of an installed service is replaced.
    unload: list[list[str]]
    # A command that succeeds for as long as the manager still has the unloaded service.
    is_loaded: list[str] | None = None


def _service(home: Home, manager: Manager | None) -> _Service:
    name = "hivenode-" + hashlib.sha256(os.fsencode(home.path.resolve())).hexdigest()[:8]
    command = [sys.executable, "-P", "-m", "hivenode.cli", "serve", "--take-over", "--home", str(home.path)]
    # The node's own variables stay in the home. Here they would override every later `env set`.
    environment = {"PATH": os.environ["PATH"]} if "PATH" in os.environ else {}
    if not all(word.isprintable() for word in (*command, *environment.values())):
        raise HivenodeError("invalid", "the home's path or PATH has a control character in it; remove that")
    is_launchd = manager == "launchd" if manager else sys.platform == "darwin"
    return (_launchd if is_launchd else _systemd)(name, command, environment)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _systemd(name: str, command: list[str], environment: dict[str, str]) -> _Service:
    unit, control = f"{name}.service", ["systemctl", "--user"]
    lines = [
        "[Unit]",
        "Description=hivenode, shared memory for AI agents",
        "StartLimitIntervalSec=0",
        "",
        "[Service]",
        # The colon turns off the expansion of `$`.
        f"ExecStart=:{' '.join(map(_quoted, command))}",
        *(f"Environment={_quoted(f'{variable}={value}')}" for variable, value in environment.items()),
        "Restart=on-failure",
        f"RestartSec={_RESTART_SECONDS}",
        "UMask=0077",
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
    ]
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    return _Service(
        folder / unit,
        "\n".join(lines).encode(),
        enable=[[*control, "daemon-reload"], [*control, "enable", unit], [*control, "restart", unit]],
        disable=[[*control, "disable", "--now", unit]],
        unload=[],
    )


def _launchd(name: str, command: list[str], environment: dict[str, str]) -> _Service:
    file, domain = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist", f"gui/{os.getuid()}"
    boot_out = ["launchctl", "bootout", f"{domain}/{name}"]
    job = {
        "Label": name,
        "ProgramArguments": command,
        "EnvironmentVariables": environment,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _RESTART_SECONDS,
        "Umask": 0o077,
    }
    return _Service(
        file,
        plistlib.dumps(job),
        enable=[["launchctl", "bootstrap", domain, str(file)]],
        disable=[boot_out],
        unload=[boot_out],
        is_loaded=["launchctl", "print", f"{domain}/{name}"],
    )


def _first_failure(commands: list[list[str]]) -> str | None:
    """Run commands in turn until one fails, and describe that failure. Returns None if all succeed."""
    for command in commands:
        try:
            subprocess.run(command, check=True, capture_output=True, text=True, errors="replace", timeout=60)
        except (OSError, subprocess.SubprocessError) as error:
            return f"`{' '.join(command)}` failed: {(getattr(error, 'stderr', None) or str(error)).strip()}"
    return None


def _wait_until_unloaded(service: _Service) -> None:
    """Wait for the job to end. `launchctl bootout` returns before that, and `bootstrap` fails until then."""
    deadline = time.monotonic() + _UNLOAD_SECONDS
    while service.is_loaded and _first_failure([service.is_loaded]) is None and time.monotonic() < deadline:
        time.sleep(0.1)


def service_install(run: Invocation, manager: ManagerOption = None) -> None:
    """Start this home's node at login, and again whenever it fails.

    \b
    Example:
      hivenode service install
    """
    with daemon.reachable(run.home):
        run.home.identity()
        keep_environment(run.home)
    service = _service(run.home, manager)
    if service.file.exists():
        _first_failure(service.unload)
        _wait_until_unloaded(service)
    service.file.parent.mkdir(parents=True, exist_ok=True)
    write_private(service.file, service.content)
    if problem := _first_failure(service.enable):
        raise HivenodeError(
            "unavailable",
            f"wrote {service.file}, but {problem}. Run this again from a login session; "
            "meanwhile, commands start the node when they need it",
        )
    run.reply({"file": str(service.file)}, [f"Wrote {service.file}, and started the service."])
    if service.file.suffix == ".service":
        hint("To keep it running while you are logged out: `loginctl enable-linger`")


def service_remove(run: Invocation, manager: ManagerOption = None) -> None:
    """Stop the service and remove it. The home stays as it is.

    \b
    Example:
      hivenode service remove
    """
    service = _service(run.home, manager)
    was_installed = service.file.exists()
    if was_installed:
        if problem := _first_failure(service.disable):
            hint(problem)
        else:
            _wait_until_unloaded(service)
        service.file.unlink()
    lines = [f"Removed {service.file}." if was_installed else "No service is installed for this home."]
    run.reply({"file": str(service.file), "removed": was_installed}, lines)
