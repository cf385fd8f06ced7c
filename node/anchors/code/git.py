"""Runs git so that it only reads, starts no other program, and stops at a deadline."""

import os
import selectors
import subprocess
import time

from hivenode.node.anchors.code import limits

_SETTINGS = (
    "core.fsmonitor=false",
    "submodule.recurse=false",
    "log.showSignature=false",
    "grep.lineNumber=false",
    "grep.column=false",
    "color.ui=false",
    # A partial clone would otherwise fetch the objects that it lacks.
    "protocol.allow=never",
)
# Every other variable of git's could point it at another repository, or change what a path means.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES")


class NoAnswer(Exception):
    """The deadline passed, or git could not answer. `partial` is what git had printed by then."""

    def __init__(self, partial: bytes = b"") -> None:
        self.partial = partial


class Refused(NoAnswer):
    """Git ended with an error."""


def require_time(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise NoAnswer


def run(folder: str, deadline: float, *arguments: str, literal_paths: bool = True) -> bytes:
    """What git prints. The exit status 1 is no error, since it means that nothing matched."""
    require_time(deadline)
    command = ["git", "--no-optional-locks", *(f for setting in _SETTINGS for f in ("-c", setting))]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _INHERITED}
    try:
        process = subprocess.Popen(
            [*command, *(["--literal-pathspecs"] if literal_paths else []), *arguments],
            cwd=folder,
            env=environment | {"GIT_FLUSH": "1", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
    except (OSError, ValueError):
        raise NoAnswer from None
    with process:
        assert process.stdout is not None
        try:
            output = _read_all(process.stdout.fileno(), deadline)
        except BaseException:
            process.kill()
            raise
    if process.returncode not in (0, 1):
        raise Refused
    return output


def _read_all(descriptor: int, deadline: float) -> bytes:
    output = bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        while len(output) <= limits.GIT_OUTPUT_BYTES:
            seconds = min(deadline - time.monotonic(), limits.PATIENT_SECONDS)
            if seconds <= 0 or not selector.select(seconds):
                break
            if not (chunk := os.read(descriptor, 1 << 16)):
                return bytes(output)
            output += chunk
    raise NoAnswer(bytes(output))


def fields(output: bytes) -> list[str]:
    """The complete fields in the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
