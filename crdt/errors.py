"""The caller's errors and the peer's, which are never mixed."""


class HivenodeError(Exception):
    """A request was refused. `code` is for programs; `message` gives the cause and the next step."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class PeerFault(Exception):
    """Bytes from elsewhere broke the format or the protocol. It costs the sender its connection."""


class UpgradeNeeded(Exception):
    """Bytes from elsewhere belong to a later version. The sender is not at fault."""
