"""Finding, starting and stopping a home's node, and calling it."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import msgspec

from hivenode.cli.remote import TOKEN_VARIABLE, URL_VARIABLE, Remote, remote_for
from hivenode.cli.transport import post, post_remotely
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION, release_order
from hivenode.node.home.environment import given_variables
from hivenode.node.home.files import open_private
from hivenode.node.home.layout import Endpoint, Home
from hivenode.node.home.locks import NO_LOCKS, has_locks
from hivenode.node.home.node_lock import NodeLock
from hivenode.node.schema.operation import Failure, Request

PASSPHRASE_VARIABLE = "HIVENODE_OWNER_PASSPHRASE"
NEW_PASSPHRASE_VARIABLE = "HIVENODE_NEW_OWNER_PASSPHRASE"
CAPSULE_PASSPHRASE_VARIABLE = "HIVENODE_CAPSULE_PASSPHRASE"
CALL_SECONDS = 300

# After an upgrade, a node rebuilds its views before it answers.
_START_SECONDS = 600
_STOP_SECONDS = 60
# How long a node in the foreground is given to come back after it stops for a restart.
_RETURN_SECONDS = 10
_POLL_SECONDS = 0.01
# Git sets these for its hooks. A node that such a hook starts would take any folder for that repository.
_GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG_PARAMETERS")

R = TypeVar("R")


def call(
    home: Home,
    request: Request[R],
    timeout_seconds: float | None = CALL_SECONDS,
    token: str | None = None,
    hive: str | None = None,
    *,
    starts: bool = True,
) -> R:
    """Call the home's node, or else the one that HIVENODE_URL names.

    The home's node is started if need be, unless `starts` is false.
    """
    if remote := remote_of(home, token):
        if hive:
            raise HivenodeError(
                "invalid", "--hive works only on the node's own machine; name a project instead"
            )
        return post_remotely(remote, request, timeout_seconds)
    token = token or os.environ.get(TOKEN_VARIABLE)
    with reachable(home):
        endpoint = _endpoint(home)
        if not starts:
            with suppress(ConnectionRefusedError):
                if endpoint:
                    return post(endpoint, request, timeout_seconds, token, hive)
            raise HivenodeError("unavailable", "the node is not running; `hivenode start` starts it")
        if endpoint is None or is_older(endpoint):
            endpoint = start(home)
        try:
            return post(endpoint, request, timeout_seconds, token, hive)
        except ConnectionRefusedError:
            # It stopped just now. Nothing was sent, so even a write is safe to send again.
            _wait(lambda: _endpoint(home) is None, 1)
            return post(start(home), request, timeout_seconds, token, hive)


def remote_of(home: Home, token: str | None = None) -> Remote | None:
    try:
        return remote_for(home.path, token)
    except OSError as error:
        raise HivenodeError("unavailable", str(error)) from error


def require_node(home: Home) -> None:
    """Raise HivenodeError unless the home has a hive, or stands for a node on another machine."""
    if not remote_of(home):
        with reachable(home):
            home.identity()


@contextmanager
def reachable(home: Home) -> Iterator[None]:
    """Turn an OSError within the block into a HivenodeError that names its likely cause."""
    if not has_locks():
        raise HivenodeError("unavailable", NO_LOCKS)
    try:
        yield
    except TimeoutError as error:
        raise HivenodeError("unavailable", f"the node did not answer in time; see {home.log_file}") from error
    except (ConnectionResetError, BrokenPipeError) as error:
        raise HivenodeError(
            "unavailable",
            "the node stopped during the call, which may or may not have taken effect; try again",
        ) from error
    except OSError as error:
        what = (
            f"{error.filename} cannot be used"
            if error.filename
            else "the node cannot be reached on 127.0.0.1"
        )
        raise HivenodeError(
            "unavailable",
            f"{what} ({error.strerror or error}); a sandbox must allow loopback and {home.path}",
        ) from error


def _endpoint(home: Home) -> Endpoint | None:
    """Where the node answers, or None if no node runs or it has yet to write a sound `api.json`."""
    try:
        return home.read(home.endpoint_file, Endpoint) if home.is_running() else None
    except HivenodeError:
        # The node rewrites a damaged file, but a node of release 0.1.0 does so only if the file is missing.
        home.endpoint_file.unlink(missing_ok=True)
        return None


def is_older(endpoint: Endpoint) -> bool:
    try:
        return release_order(endpoint.version) < release_order(VERSION)
    except ValueError:
        return True


def _wait(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _settled_endpoint(home: Home, seconds: float) -> Endpoint | None:
    """Wait while a node is starting or stopping. Returns its endpoint, or None if no node runs."""
    deadline = time.monotonic() + seconds
    while not (endpoint := _endpoint(home)) and home.is_running():
        if time.monotonic() > deadline:
            raise _stuck(home)
        time.sleep(_POLL_SECONDS)
    return endpoint


def _stuck(home: Home) -> HivenodeError:
    pid = "PID"
    with suppress(OSError, ValueError):
        pid = str(int(home.node_lock_file.read_text()))
    return HivenodeError(
        "unavailable", f"the node does not answer; see {home.log_file}, and end it with `kill {pid}`"
    )


def node_command(home: Home, listen: str | None, *flags: str) -> tuple[list[str], dict[str, str]]:
    """The node's arguments, and an environment without the owner's passphrase."""
    arguments = [sys.executable, "-P", "-m", "hivenode.node", str(home.path), *flags]
    secret = (PASSPHRASE_VARIABLE, NEW_PASSPHRASE_VARIABLE, CAPSULE_PASSPHRASE_VARIABLE)
    environment = {name: value for name, value in os.environ.items() if name not in (*secret, *_GIT_PLACES)}
    environment |= given_variables()
    # Each idle BLAS thread reserves memory, and the node's sums are too small to share out.
    environment["OPENBLAS_NUM_THREADS"] = "1"
    return [*arguments, *([f"--listen={listen}"] if listen else [])], environment


def require_own_node(home: Home) -> None:
    if remote := remote_of(home):
        raise HivenodeError(
            "invalid",
            f"commands here go to the node at {remote.url}; run this on its machine, or unset {URL_VARIABLE}",
        )


def start(home: Home, listen: str | None = None) -> Endpoint:
    """Return once a node of this release or a later one answers. A new `listen` restarts it."""
    require_own_node(home)
    with reachable(home):
        home.identity()
        with home.exclusively():
            endpoint = _settled_endpoint(home, _START_SECONDS)
            if endpoint and not listen and not is_older(endpoint):
                return endpoint
            if not (endpoint and _stop(home, endpoint, restart=True, listen=listen)):
                return _spawn(home, listen)
        _wait(home.is_running, _RETURN_SECONDS)
        with home.exclusively():
            endpoint = _settled_endpoint(home, _START_SECONDS)
            if endpoint and not is_older(endpoint):
                return endpoint
            # It failed to return, or its supervisor runs another, older installation.
            if endpoint:
                _stop(home, endpoint)
            return _spawn(home, listen)


@contextmanager
def paused(home: Home) -> Iterator[None]:
    """Keep any node from running during the block. One that ran in the foreground comes back afterwards."""
    with home.exclusively():
        with reachable(home):
            endpoint = _settled_endpoint(home, _STOP_SECONDS)
            returns = endpoint and _stop(home, endpoint, restart=True)
            # The node's own lock is held too, since `serve` does not wait for `start.lock`, and that file can
            # be deleted.
            lock = NodeLock(home)
        try:
            yield
        finally:
            lock.release()
    if returns:
        _wait(home.is_running, _RETURN_SECONDS)


def _spawn(home: Home, listen: str | None) -> Endpoint:
    import signal
    import subprocess
    import threading

    arguments, environment = node_command(home, listen, "--json")
    home.endpoint_file.unlink(missing_ok=True)
    with os.fdopen(open_private(home.output_file, os.O_TRUNC), "wb") as output:
        child = subprocess.Popen(
            arguments,
            env=environment,
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    # A client that outlives the node must not leave it a zombie.
    threading.Thread(target=child.wait, daemon=True).start()
    if not _wait(lambda: child.returncode is not None or home.endpoint_file.exists(), _START_SECONDS):
        raise _stuck(home)
    if endpoint := _settled_endpoint(home, _START_SECONDS):
        return endpoint
    if child.wait() == -signal.SIGBUS:
        raise home.store_is_cut_short()
    with suppress(ValueError, IndexError):
        problem = msgspec.json.decode(home.output_file.read_bytes().splitlines()[-1], type=Failure).error
        raise HivenodeError(problem.code, problem.message)
    # On a full disk the node could not even say why.
    if not os.statvfs(home.path).f_bavail:
        raise HivenodeError(
            "unavailable", f"the node did not start: the disk of {home.path} is full; free some space"
        )
    raise HivenodeError("unavailable", f"the node did not start; see {home.output_file} and {home.log_file}")


def stop(home: Home) -> bool:
    """Return once no node runs, and say whether one did."""
    with reachable(home):
        if not home.is_running():
            return False
        with home.exclusively():
            if endpoint := _settled_endpoint(home, _STOP_SECONDS):
                _stop(home, endpoint)
        return True


def _stop(home: Home, endpoint: Endpoint, *, restart: bool = False, listen: str | None = None) -> bool:
    """Stop the node and wait until it has gone.

    Returns True if it will come back by itself once the home is no longer held exclusively, as a node in the
    foreground does after `restart`.
    """
    from hivenode.node.schema.health import Stop

    returns = False
    try:
        returns = post(endpoint, Stop(restart, listen), _STOP_SECONDS / 6).returns
    except TimeoutError:
        raise _stuck(home) from None
    except ConnectionError:
        # It may be stopping already. If not, a sandbox is the likely cause, and the caller says so.
        if not _wait(lambda: _endpoint(home) is None, 1):
            raise
    if not _wait(lambda: not home.is_running(), _STOP_SECONDS):
        raise _stuck(home)
    return returns
