"""A faster way to the same Ed25519 results: libsodium takes less than half as long as OpenSSL.

Libraries disagree about some signatures that only a key's holder can make, and on purpose. Two nodes that
disagreed about one would never converge, so OpenSSL's rule is the hive's: S is reduced, and R is exactly the
encoding of SB - hA. libsodium uses the same equation, and also refuses an R of small order. So what it
accepts is valid, and what it refuses is left to OpenSSL.

A libsodium that multiplied the equation by the cofactor, or were lax about encodings, would accept more. So
it is first tried on one signature of each such sort, and is not used if it accepts any. Nor is it needed:
PyNaCl is not installed on every platform.
"""

from collections.abc import Callable
from functools import cache
from types import ModuleType

_SIGNATURE_BYTES = 64

# A key and its signature of the empty message, in hexadecimal. None of them is valid.
INVALID = {
    "R has a part of small order": (
        "aa6df914f7a0f04e7f852adf459873f17dba5b1671ea62e82cc10ed6aecc489c"
        "131604d01865fbedf9f662d25311c68a197cf286f2683724873a147fed6ada35"
        "24a07c33374b7c3bc941e1b967daaa5ae35f16d61d0b95d4a89734fa61728907"
    ),
    "the key has a part of small order": (
        "2e8a452a4819eadef740111cd50be0a2366742eab1824bd8097cddac57374137"
        "edc876d6831fd2105d0b4389ca2e283166469289146e2ce06faefe98b22548df"
        "1923a8932a7f7774c9eb3506faad188f7b1f8f75d345654a15400e01119a1103"
    ),
    "R is not in its shortest encoding": (
        "aa6df914f7a0f04e7f852adf459873f17dba5b1671ea62e82cc10ed6aecc489c"
        "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"
        "cd6d4bcc2e32a316d1434bc86f0987a7bf1a9be553eb12df095de7cfcc77f00a"
    ),
    "S is not reduced": (
        "aa6df914f7a0f04e7f852adf459873f17dba5b1671ea62e82cc10ed6aecc489c"
        "edc876d6831fd2105d0b4389ca2e283166469289146e2ce06faefe98b22548df"
        "15d8593cd2e31f7addaed9d3ca0849ae21998c278b7c916f9fbb6e6e528b4912"
    ),
}


@cache
def _library() -> ModuleType | None:
    # It is loaded on first use, because most commands never sign or check anything.
    try:
        from nacl import bindings
    except ImportError:
        return None
    cases = map(bytes.fromhex, INVALID.values())
    return None if any(_opens(bindings, case[:32], case[32:]) for case in cases) else bindings


def _opens(library: ModuleType, key: bytes, signed: bytes) -> bool:
    try:
        library.crypto_sign_open(signed, key)
    except Exception:
        # Whatever went wrong, OpenSSL decides.
        return False
    return True


def is_surely_signed(key: bytes, signature: bytes, message: bytes) -> bool:
    """True means that the signature is valid. False means nothing."""
    library = _library()
    if library is None or len(key) != 32 or len(signature) != _SIGNATURE_BYTES:
        return False
    return _opens(library, key, signature + message)


def signer_for(seed: bytes) -> Callable[[bytes], bytes] | None:
    """A function that signs a message, if libsodium is in use. Every library makes the same signature."""
    if (library := _library()) is None:
        return None
    _, secret = library.crypto_sign_seed_keypair(seed)
    return lambda message: bytes(library.crypto_sign(message, secret)[:_SIGNATURE_BYTES])
