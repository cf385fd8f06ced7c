"""The owner key at rest: sealed with ChaCha20-Poly1305, under a key that scrypt draws from the passphrase."""

import os
from typing import Annotated, Literal

import msgspec
from cryptography.exceptions import InvalidTag

from hivenode.cli.encryption import COST_LOG2, cipher
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import Signer, separated
from hivenode.node.home.layout import Home


class SealedKey(msgspec.Struct, frozen=True):
    format: Literal[1]
    hive: bytes
    owner: bytes
    # Bounded, so that a damaged file cannot ask for all the memory there is.
    scrypt_cost_log2: Annotated[int, msgspec.Meta(ge=10, le=20)]
    salt: bytes
    nonce: Annotated[bytes, msgspec.Meta(min_length=12, max_length=12)]
    # The owner key's seed, encrypted.
    sealed: bytes


def read_sealed(home: Home) -> SealedKey:
    sealed = home.read(home.owner_key_file, SealedKey)
    if sealed is None:
        raise HivenodeError(
            "unauthorized",
            "the owner key is not on this device; run this where it is, or bring it with `owner export-key` "
            "and `owner import-key`",
        )
    return sealed


def seal(seed: bytes, hive: bytes, passphrase: str) -> SealedKey:
    salt, nonce, owner = os.urandom(16), os.urandom(12), Signer(seed).key
    sealed = cipher(passphrase, salt, COST_LOG2).encrypt(nonce, seed, separated("owner key", hive + owner))
    return SealedKey(1, hive, owner, COST_LOG2, salt, nonce, sealed)


def unseal(key: SealedKey, passphrase: str) -> bytes:
    try:
        opener = cipher(passphrase, key.salt, key.scrypt_cost_log2)
        return opener.decrypt(key.nonce, key.sealed, separated("owner key", key.hive + key.owner))
    except InvalidTag:
        raise HivenodeError(
            "unauthorized", "that is not the owner's passphrase; check it and try again"
        ) from None
