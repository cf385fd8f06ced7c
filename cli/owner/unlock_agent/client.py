"""Starting, asking and stopping a hive's unlock agent."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from hivenode.cli import daemon
from hivenode.cli.owner.unlock_agent import channel
from hivenode.cli.owner.unlock_agent.keeper import NEEDS_PASSPHRASE
from hivenode.cli.owner.unlock_agent.messages import Answer, Ask, AskLock, AskState, Handover, State
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home

_START_SECONDS = 60
# An answer can take several calls to the node, and can wait behind another caller's.
_ANSWER_SECONDS = 90
_STATE_SECONDS = 30
_LOCK_SECONDS = 3


@contextmanager
def _connected(hive_home: Home) -> Iterator[socket.socket | None]:
    """A connection, or None if no agent of this user listens. A crash leaves a socket that refuses."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_LOCK_SECONDS)
        try:
            with channel.address_of(channel.socket_file(hive_home)) as address:
                connection.connect(address)
            is_ours = channel.peer_of(connection).user == os.geteuid()
        except OSError:
            is_ours = False
        yield connection if is_ours else None


def _answer(connection: socket.socket, seconds: float) -> Answer:
    answer = msgspec.json.decode(channel.receive(connection, seconds), type=Answer)
    if answer.error:
        raise HivenodeError(answer.error.code, answer.error.message)
    return answer


def ask(hive_home: Home, request: Ask, seconds: float = _ANSWER_SECONDS) -> State:
    with _connected(hive_home) as connection:
        try:
            if connection:
                channel.send(connection, request)
            state = _answer(connection, seconds).state if connection else None
        except TimeoutError:
            raise HivenodeError(
                "unavailable", "the unlock agent does not answer; end it with `hivenode owner lock`"
            ) from None
        except ConnectionError:
            state = None
    if state is None:
        raise HivenodeError(NEEDS_PASSPHRASE, "the key has locked")
    return state


def state_of(hive_home: Home) -> State | None:
    """What the hive's key is unlocked for, or None if it is locked."""
    try:
        return ask(hive_home, AskState(), _STATE_SECONDS)
    except HivenodeError as error:
        if error.code != NEEDS_PASSPHRASE:
            raise
        return None


def stop(hive_home: Home) -> bool:
    """Lock the key, and say whether it was unlocked. An agent that is busy or stuck is killed."""
    with _connected(hive_home) as connection:
        if connection:
            with suppress(ConnectionError, ProcessLookupError):
                pid = channel.peer_of(connection).pid
                try:
                    channel.send(connection, AskLock())
                    channel.receive(connection, _LOCK_SECONDS)
                except TimeoutError:
                    # An agent in another container has no id here, and locks when it misses its socket.
                    if pid > 0:
                        os.kill(pid, signal.SIGKILL)
    channel.socket_file(hive_home).unlink(missing_ok=True)
    return connection is not None


def start(handover: Handover) -> State:
    """Start an agent in place of any that runs. The key goes to it over a socket that has no name."""
    import subprocess

    hive_home = Home(handover.hive_home)
    _, environment = daemon.node_command(hive_home, None)
    ours, theirs = socket.socketpair()
    with hive_home.exclusively(), ours:
        stop(hive_home)
        with theirs:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", "hivenode.cli.owner.unlock_agent"],
                env=environment,
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        state = None
        try:
            _answer(ours, _START_SECONDS)
            channel.send(ours, handover)
            state = _answer(ours, _START_SECONDS).state
        except (OSError, HivenodeError) as error:
            raise HivenodeError(
                "unavailable",
                f"the unlock agent did not start ({error}), so the key is locked; it needs to make a Unix "
                f"socket in {hive_home.path}",
            ) from error
        finally:
            if state is None:
                child.kill()
    assert state is not None
    return state
