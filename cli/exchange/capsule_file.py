"""A capsule: JSON that holds signed contents, which may be encrypted."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from cryptography.exceptions import InvalidTag
from msgspec import Meta

from hivenode.cli.encryption import COST_LOG2, cipher
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import Signer, is_signed
from hivenode.node.clock import from_iso, now_ms
from hivenode.node.schema.exchange import Portable

CAPSULE_BYTES = 256 << 20

_DOMAIN = "capsule"


class CapsuleContents(msgspec.Struct, kw_only=True):
    # The name that the signing device gives itself. The signature proves only its key.
    device_name: str
    created: str
    expires: str | None
    memories: list[Portable]


class _Seal(msgspec.Struct):
    scrypt_cost_log2: Annotated[int, Meta(ge=10, le=20)]
    salt: bytes
    nonce: Annotated[bytes, Meta(min_length=12, max_length=12)]


class _Capsule(msgspec.Struct):
    hivenode_capsule: Literal[1]
    seal: _Seal | None
    # The signer's key, the signature, and the contents as JSON.
    data: bytes


def pack(contents: CapsuleContents, signer: Signer, passphrase: str | None) -> bytes:
    encoded = msgspec.json.encode(contents)
    data, seal = signer.key + signer.sign(_DOMAIN, encoded) + encoded, None
    if passphrase:
        seal = _Seal(COST_LOG2, os.urandom(16), os.urandom(12))
        data = cipher(passphrase, seal.salt, seal.scrypt_cost_log2).encrypt(
            seal.nonce, data, _DOMAIN.encode()
        )
    if len(packed := msgspec.json.encode(_Capsule(1, seal, data))) > CAPSULE_BYTES:
        raise HivenodeError("too_large", f"a capsule holds {CAPSULE_BYTES >> 20} MiB at most; share less")
    return packed + b"\n"


def unpack(file: Path, passphrase: Callable[[], str]) -> tuple[bytes, CapsuleContents]:
    """Return the signer's key and the contents. A capsule that is altered or has expired is refused."""
    if file.stat().st_size > CAPSULE_BYTES + 1:
        raise HivenodeError("too_large", f"a capsule holds {CAPSULE_BYTES >> 20} MiB at most; check the file")
    try:
        capsule = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=_Capsule)
        data = capsule.data
        if seal := capsule.seal:
            data = cipher(passphrase(), seal.salt, seal.scrypt_cost_log2).decrypt(
                seal.nonce, data, _DOMAIN.encode()
            )
        if len(data) < 96 or not is_signed(data[:32], data[32:96], _DOMAIN, data[96:]):
            raise HivenodeError("unauthorized", f"{file} was altered after it was signed; ask for it again")
        contents = msgspec.json.decode(data[96:], type=CapsuleContents)
    except InvalidTag:
        raise HivenodeError(
            "unauthorized", "the passphrase is wrong, or the capsule is damaged; check both"
        ) from None
    except (ValueError, RecursionError) as error:
        raise HivenodeError(
            "invalid", f"{file} is not a capsule that this release reads ({error}); check it"
        ) from None
    if contents.expires and from_iso(contents.expires) <= now_ms():
        raise HivenodeError("stale", f"this capsule expired at {contents.expires}; ask for a new one")
    return data[:32], contents
