"""Fetches a model in a child process.

A process can be ended wherever the network has left it waiting, and its imports cost the caller nothing.
"""

import os
import select
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NamedTuple

import msgspec

from hivenode.node.home.layout import Home
from hivenode.node.search.semantic.files import FetchedModel, Unavailable, require_runtime

# Importing the runtime and trying the model use no network, but can be slow on a busy machine.
_LOCAL_STEP_SECONDS = 120
_EXIT_SECONDS = 2


class Patience(NamedTuple):
    """How long the hub may stay silent, and how long the whole download may take."""

    silence_seconds: float = 60
    total_seconds: float = float("inf")


class Downloading(msgspec.Struct, tag=True):
    """The child is waiting for the hub. The total is 0 until the hub has given the files' sizes."""

    received_bytes: int = 0
    total_bytes: int = 0


class Checking(msgspec.Struct, tag=True):
    """The child is trying the files that it has."""


class Finished(msgspec.Struct, tag=True):
    folder: str


class Failed(msgspec.Struct, tag=True):
    reason: str


Report = Downloading | Checking | Finished | Failed


def fetch(
    home: Home, name: str, patience: Patience, on_progress: Callable[[Downloading], None] = lambda _: None
) -> None:
    """Make sure that a model is on this machine and runs, and record in the home where it is.

    The hub is not contacted if the cache already has a copy that runs. Raises Unavailable on any failure.
    """
    require_runtime()
    # hivenode's own variables may hold the owner's passphrase, and the child needs none of them.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("HIVENODE_")}
    # Plain HTTP reports its progress steadily, which is how a slow hub is told from a silent one.
    environment |= {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    try:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "hivenode.node.search.semantic.download", name],
            env=environment,
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as child:
            assert child.stdout
            try:
                folder = _await_folder(child.stdout, patience, on_progress)
            finally:
                child.terminate()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_EXIT_SECONDS)
                child.kill()
        home.write(home.model_file, FetchedModel(name, folder))
    except (Unavailable, OSError) as error:
        raise Unavailable(f"{name} could not be fetched ({error})") from error


def _await_folder(reports: IO[bytes], patience: Patience, on_progress: Callable[[Downloading], None]) -> str:
    deadline = time.monotonic() + patience.total_seconds
    allowed_seconds: float = _LOCAL_STEP_SECONDS
    # A node can have more descriptors open than `select.select` allows.
    readable = select.poll()
    readable.register(reports, select.POLLIN)
    while readable.poll(allowed_seconds * 1_000):
        try:
            report: Report = msgspec.json.decode(reports.readline(), type=Report)
        except msgspec.DecodeError:
            raise Unavailable("the download ended unexpectedly") from None
        match report:
            case Finished(folder):
                return folder
            case Failed(reason):
                raise Unavailable(reason)
            case Checking():
                allowed_seconds = _LOCAL_STEP_SECONDS
            case Downloading():
                if time.monotonic() > deadline:
                    raise Unavailable("the download is too slow to wait for")
                allowed_seconds = patience.silence_seconds
                on_progress(report)
    raise Unavailable(f"the hub was silent for {allowed_seconds:g} seconds")
