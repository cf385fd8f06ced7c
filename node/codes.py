"""Bytes spelled for a person to copy: base 32 with a checksum, in any letter case, spacing or wrapping."""

import base64
import hashlib
import re

_CHECK_BYTES = 3
# The longest invite code, with every address and project at its limit, has about 110,000.
_MOST_CHARS = 250_000


def spell(purpose: str, data: bytes) -> str:
    return base64.b32encode(data + _check(purpose, data)).decode().rstrip("=").lower()


def unspell(purpose: str, text: str) -> bytes:
    """The bytes that `spell` was given. Raises ValueError if anything is missing or mistyped."""
    if len(text) > _MOST_CHARS:
        raise ValueError("too long")
    letters = re.sub(r"[\s\ufeff-]", "", text)
    raw = base64.b32decode(letters + "=" * (-len(letters) % 8), casefold=True, map01=b"L")
    data = raw[:-_CHECK_BYTES]
    if raw[-_CHECK_BYTES:] != _check(purpose, data):
        raise ValueError("wrong checksum")
    return data


def _check(purpose: str, data: bytes) -> bytes:
    return hashlib.sha256(purpose.encode() + b"\0" + data).digest()[:_CHECK_BYTES]
