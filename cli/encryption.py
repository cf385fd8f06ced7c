"""ChaCha20-Poly1305, under a key that scrypt draws from a passphrase."""

import os
import unicodedata
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from hivenode.crdt.errors import HivenodeError

# 128 MiB for each guess.
COST_LOG2 = 17


def cipher(passphrase: str, salt: bytes, cost_log2: int) -> ChaCha20Poly1305:
    # Keyboards differ in how they compose accents.
    typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return ChaCha20Poly1305(Scrypt(salt, length=32, n=1 << cost_log2, r=8, p=1).derive(typed))


def supplied_passphrase(file: Path | None, variable: str) -> str | None:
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
