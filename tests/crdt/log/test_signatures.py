"""The shortcut through libsodium must not change which signatures are valid."""

import hashlib
import sys
from itertools import product

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from hivenode.crdt.log import sodium
from hivenode.crdt.log.keys import Signer, is_signed, separated

bindings = pytest.importorskip("nacl.bindings")

ORDER = 2**252 + 27742317777372353535851937790883648493
IDENTITY = (1).to_bytes(32, "little")
OF_ORDER_EIGHT = bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
SEED, MESSAGE = bytes(range(32)), separated("entry", b"a header")


@pytest.fixture(autouse=True)
def library_is_chosen_afresh():
    sodium._library.cache_clear()
    yield
    sodium._library.cache_clear()


def point(scalar, eighths):
    """A multiple of the base point, plus a multiple of a point of order eight."""
    total = IDENTITY
    if scalar:
        total = bindings.crypto_scalarmult_ed25519_base_noclamp(scalar.to_bytes(32, "little"))
    for _ in range(eighths):
        total = bindings.crypto_core_ed25519_add(total, OF_ORDER_EIGHT)
    return total


def openssl_accepts(key, signature, message):
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def test_signatures_that_libraries_disagree_about_get_the_verdict_of_openssl():
    verdicts = set()
    for in_key, in_r, nonce, excess in product(range(8), range(8), (0, 12345), (0, ORDER)):
        key, r = point(77, in_key), point(nonce, in_r)
        challenge = int.from_bytes(hashlib.sha512(r + key + MESSAGE).digest(), "little")
        signature = r + ((nonce + challenge * 77) % ORDER + excess).to_bytes(32, "little")
        is_valid = is_signed(key, signature, "entry", b"a header")
        assert is_valid == openssl_accepts(key, signature, MESSAGE)
        verdicts.add((is_valid, sodium.is_surely_signed(key, signature, MESSAGE)))
    assert verdicts == {(True, True), (True, False), (False, False)}


def test_a_signature_cannot_borrow_bytes_from_its_message():
    signer = Signer(SEED)
    signature = signer.sign("entry", b"a header")
    assert not sodium.is_surely_signed(signer.key, signature + MESSAGE[:1], MESSAGE[1:])


@pytest.mark.parametrize("sort", sodium.INVALID)
def test_a_libsodium_that_accepts_more_is_not_used(sort, monkeypatch):
    case, strict = bytes.fromhex(sodium.INVALID[sort]), bindings.crypto_sign_open
    key, signature = case[:32], case[32:]
    monkeypatch.setattr(
        bindings, "crypto_sign_open", lambda signed, by: by + signed == case or strict(signed, by)
    )
    assert not openssl_accepts(key, signature, b"")
    assert not sodium.is_surely_signed(key, signature, b"")


@pytest.mark.parametrize("is_installed", [True, False])
def test_signing_is_the_same_with_and_without_it(is_installed, monkeypatch):
    if not is_installed:
        monkeypatch.setitem(sys.modules, "nacl", None)
    signer = Signer(SEED)
    signature = signer.sign("entry", b"a header")
    assert signature == Ed25519PrivateKey.from_private_bytes(SEED).sign(MESSAGE)
    assert is_signed(signer.key, signature, "entry", b"a header")
    assert sodium.is_surely_signed(signer.key, signature, MESSAGE) == is_installed
