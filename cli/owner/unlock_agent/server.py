"""Answers one caller at a time at the agent's socket, until the key locks."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import msgspec

from hivenode.cli.owner.unlock_agent import channel
from hivenode.cli.owner.unlock_agent.keeper import NEEDS_PASSPHRASE, Keeper
from hivenode.cli.owner.unlock_agent.messages import Answer, Ask, AskAdmit, AskJoiners, AskLock, AskRevoke
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.operation import Problem

# A wait does not count time spent suspended, so the agent wakes this often to look at its clocks.
_WAKE_SECONDS = 1
_REQUEST_SECONDS = 2
_decode_ask = msgspec.json.Decoder[Ask](Ask).decode


class Server:
    def __init__(self, keeper: Keeper, user: int) -> None:
        """Start to listen. Only processes of `user` are answered."""
        self._keeper, self._user = keeper, user
        self._file = channel.socket_file(keeper.hive_home)
        self._listener = channel.listen(self._file)
        self._identity = _identity_of(self._file)

    def run(self) -> None:
        """An agent whose socket is removed or replaced locks too, since `owner lock` cannot reach it."""
        self._listener.settimeout(_WAKE_SECONDS)
        try:
            while self._has_its_socket() and not self._keeper.is_locked():
                with suppress(TimeoutError, ConnectionError), self._listener.accept()[0] as connection:
                    self._serve(connection)
        finally:
            self._keeper.lock()
            self._remove_socket()
            self._listener.close()

    def _has_its_socket(self) -> bool:
        return _identity_of(self._file) == self._identity

    def _remove_socket(self) -> None:
        if self._has_its_socket():
            self._file.unlink(missing_ok=True)

    def _serve(self, connection: socket.socket) -> None:
        # A caller that has gone away, at whatever point, must not end the agent.
        with suppress(OSError):
            if channel.peer_of(connection).user != self._user:
                return
            answer = self._answer(channel.receive(connection, _REQUEST_SECONDS))
            if self._keeper.is_locked():
                # This comes before the answer, after which the caller may start another agent.
                self._remove_socket()
            channel.send(connection, answer)

    def _answer(self, line: bytes) -> Answer:
        keeper = self._keeper
        if not self._has_its_socket():
            keeper.lock()
        try:
            match _decode_ask(line):
                case AskLock():
                    keeper.lock()
                case AskJoiners():
                    keeper.find_joiners()
                case AskAdmit(permit):
                    keeper.admit(permit)
                case AskRevoke(permit):
                    keeper.revoke(permit)
                case _ if keeper.is_locked():
                    raise HivenodeError(NEEDS_PASSPHRASE, "the key has locked")
        except (ValueError, RecursionError):
            return Answer(error=Problem("invalid", "the unlock agent does not know that request"))
        except HivenodeError as error:
            return Answer(error=Problem(error.code, error.message))
        return Answer(state=keeper.state())


def _identity_of(file: Path) -> tuple[int, int] | None:
    try:
        status = os.lstat(file)
    except OSError:
        return None
    return status.st_dev, status.st_ino
