"""Ed25519 signatures and domain-separated hashes."""

import hashlib
from functools import lru_cache

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from hivenode.crdt.log import sodium

_FIELD = 2**255 - 19
_ORDER_EIGHT_Y = 0x05FC536D880238B13933C6D305ACDFD5F098EFF289F4C345B027B2C28F95E826
_SMALL_ORDER_Y = frozenset({0, 1, _FIELD - 1, _ORDER_EIGHT_Y, _FIELD - _ORDER_EIGHT_Y})


def separated(domain: str, data: bytes) -> bytes:
    """Prefix `data` so that nothing hashed or signed for one purpose is valid for another."""
    return b"hivenode " + domain.encode() + b"\0" + data


def digest(domain: str, data: bytes) -> bytes:
    return hashlib.sha256(separated(domain, data)).digest()


@lru_cache(maxsize=4096)
def is_sound(key: bytes) -> bool:
    """Whether a public key is safe to accept.

    A small-order key is not, because anyone can sign for it. Nor is a second encoding of another key.
    """
    y = int.from_bytes(key, "little") & ((1 << 255) - 1)
    return len(key) == 32 and y < _FIELD and y not in _SMALL_ORDER_Y


class Signer:
    """A private key, made from 32 random bytes."""

    def __init__(self, seed: bytes) -> None:
        private = Ed25519PrivateKey.from_private_bytes(seed)
        self.key = private.public_key().public_bytes_raw()
        self._sign = sodium.signer_for(seed) or private.sign

    def sign(self, domain: str, data: bytes) -> bytes:
        return self._sign(separated(domain, data))


_public_key = lru_cache(maxsize=4096)(Ed25519PublicKey.from_public_bytes)


def is_signed(key: bytes, signature: bytes, domain: str, data: bytes) -> bool:
    if not is_sound(key):
        return False
    message = separated(domain, data)
    if sodium.is_surely_signed(key, signature, message):
        return True
    try:
        _public_key(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True
