"""Names for devices and principals."""

import socket
from typing import Annotated

from typer import Option

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.redaction import Redactor

NameOption = Annotated[
    str | None, Option("--name", metavar="NAME", help="What to call this device. By default, its host name.")
]


def checked_name(name: str) -> str:
    """Return a name with its spaces tidied, or refuse it if it is unprintable, too long or like a secret.

    Principals are compared by name, so stray spaces must not make a second one.
    """
    tidy = " ".join(name.split())
    if not 0 < len(tidy) <= limits.NAME_CHARS or not tidy.isprintable():
        raise HivenodeError(
            "invalid", f"{name[:60]!r} cannot be a name; use 1 to {limits.NAME_CHARS} printable characters"
        )
    if Redactor().clean(tidy) != tidy:
        raise HivenodeError(
            "invalid", "that name looks like a secret, and names are never erased; choose another"
        )
    return tidy


def device_name(chosen: str | None) -> str:
    return checked_name((socket.gethostname().partition(".")[0] or "device") if chosen is None else chosen)
