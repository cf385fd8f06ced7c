"""The root key, which exists only as a code for the owner to keep."""

import os
import textwrap

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import Signer, digest
from hivenode.node.codes import spell, unspell

_PURPOSE = "recovery"
# With the checksum this fills forty letters exactly.
_SECRET_BYTES = 22


def new_recovery_code() -> str:
    return "-".join(textwrap.wrap(spell(_PURPOSE, os.urandom(_SECRET_BYTES)).upper(), 5))


def root_signer(code: str) -> Signer:
    try:
        return Signer(digest("root key", unspell(_PURPOSE, code)))
    except ValueError:
        raise HivenodeError(
            "invalid", "that recovery code has a mistake; check its eight groups of five"
        ) from None


def secret_lines(recovery_code: str, made_passphrase: str | None) -> list[str]:
    """The lines that show a new hive's secrets. A passphrase that the person chose is not among them."""
    lines = ["", f"  Recovery code:     {recovery_code}"]
    if made_passphrase:
        lines.append(f"  Owner passphrase:  {made_passphrase}  (also shown only now)")
    return [*lines, ""]
