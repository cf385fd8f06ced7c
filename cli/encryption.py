"""Encryption with a passphrase: ChaCha20-Poly1305, under a key that scrypt derives."""

import os
import unicodedata
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from hivenode.crdt.errors import HivenodeError

# At this cost, each guess at a passphrase needs 128 MiB of memory.
COST_LOG2 = 17


def cipher(passphrase: str, salt: bytes, cost_log2: int) -> ChaCha20Poly1305:
    # Keyboards differ in how they compose accents.
    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return ChaCha20Poly1305(Scrypt(salt, length=32, n=1 << cost_log2, r=8, p=1).derive(typed))


def supplied_passphrase(file: Path | None, variable: str) -> str | None:
    """The passphrase in a file if one is named, or else in an environment variable, or else None."""
    if file is None:
        return os.environ.get(variable) or None
    try:
        passphrase = file.read_text(encoding="utf-8-sig").strip("\r\n")
    except (OSError, UnicodeDecodeError) as error:
        raise HivenodeError(
            "invalid", f"{file} cannot be read as UTF-8 text ({error}); check the file"
        ) from None
    if not passphrase:
        raise HivenodeError("invalid", f"{file} is empty; put the passphrase in it")
    return passphrase
