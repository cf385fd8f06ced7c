"""Where the owner's passphrase comes from: a file, the environment or the terminal, and never an argument."""

import getpass
import os
import textwrap
from pathlib import Path
from typing import Annotated

from typer import Option

from hivenode.cli.daemon import PASSPHRASE_VARIABLE
from hivenode.cli.encryption import supplied_passphrase
from hivenode.cli.terminal import hint, is_interactive
from hivenode.crdt.errors import HivenodeError
from hivenode.node.codes import spell

PassphraseFileOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help=f"Read the owner's passphrase here, not from {PASSPHRASE_VARIABLE} or the terminal.",
    ),
]


def existing_passphrase(file: Path | None) -> str:
    if passphrase := supplied_passphrase(file, PASSPHRASE_VARIABLE):
        return passphrase
    if not is_interactive():
        raise HivenodeError(
            "unauthorized",
            "this needs the owner's passphrase; run it at a terminal, or give --passphrase-file or "
            + PASSPHRASE_VARIABLE,
        )
    return getpass.getpass("Owner's passphrase: ")


def new_passphrase(file: Path | None, variable: str = PASSPHRASE_VARIABLE) -> tuple[str, bool]:
    """A passphrase, and whether it was made here and so must be shown."""
    if passphrase := supplied_passphrase(file, variable):
        return passphrase, False
    while is_interactive() and (
        typed := getpass.getpass("Choose the owner's passphrase (Enter makes one): ")
    ):
        if getpass.getpass("Again: ") == typed:
            return typed, False
        hint("Those differ.")
    return "-".join(textwrap.wrap(spell("passphrase", os.urandom(16))[:24], 4)), True
