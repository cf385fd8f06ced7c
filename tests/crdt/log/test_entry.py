"""The envelope is frozen. If a pinned value here changes, existing hives stop agreeing with new nodes."""

import hashlib

import pytest

from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault, UpgradeNeeded
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, GOVERNANCE_LOG, load, parse, sign, verify
from hivenode.crdt.log.keys import Signer, is_signed, is_sound

SIGNER = Signer(bytes(range(32)))
BODY = b"\x81\xa4kind\xa4test"
LOW, HIGH = b"\x11" * 32, b"\x22" * 32

# Each is: version and log, author, seq and time, subject, body hash, body size and parent count, parents,
# signature, body.
GENESIS = bytes.fromhex(
    "0100"
    "03a107bff3ce10be1d70dd18e74bc09967e4d6309ba50d5f1ddc8664125531b8"
    "0000000000000000000001a3185c5000"
    "00000000000000000000000000000000"
    "445f12d0fce42dec954b34ba968f7f6a8c9c3209c1ac59985206a6d4115c5479"
    "0000000b00"
    "2fc354816b1c56a16aaed5b4ef0d3c8a53fb93ef330c3194e3ed4076227bda26"
    "a2a17e2c265c59e0f0dd3d34380ed1c1daa56315a78312e62bb080855b3dce02"
    "81a46b696e64a474657374"
)
MERGE = bytes.fromhex(
    "0100"
    "03a107bff3ce10be1d70dd18e74bc09967e4d6309ba50d5f1ddc8664125531b8"
    "0000000000000007000001a3185c5000"
    "73737373737373737373737373737373"
    "445f12d0fce42dec954b34ba968f7f6a8c9c3209c1ac59985206a6d4115c5479"
    "0000000b02"
    "1111111111111111111111111111111111111111111111111111111111111111"
    "2222222222222222222222222222222222222222222222222222222222222222"
    "1b2ee8cc591d82027aebce8e85de9d2e8c93c57fecb570f69493fba002119773"
    "c5e8ffd913daf3ebd6a4ddbf08a8fa8fb242e6bf3a18b184baacb433343aaf05"
    "81a46b696e64a474657374"
)
WRITE = bytes.fromhex(
    "0101"
    "03a107bff3ce10be1d70dd18e74bc09967e4d6309ba50d5f1ddc8664125531b8"
    "0000000000000001000001a3185c5000"
    "73737373737373737373737373737373"
    "445f12d0fce42dec954b34ba968f7f6a8c9c3209c1ac59985206a6d4115c5479"
    "0000000b01"
    "1111111111111111111111111111111111111111111111111111111111111111"
    "362e917db39a7404624526b41bc24c20cf7baa3ecafddf053aa912ab8e672b32"
    "b90bddd60d2d49767a337cd3552d1139ff806068edcde15ff795159b1346780c"
    "81a46b696e64a474657374"
)

# The eight points of small order, then other spellings of some of them.
SMALL_ORDER_KEYS = [
    "0100000000000000000000000000000000000000000000000000000000000000",
    "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
    "0000000000000000000000000000000000000000000000000000000000000000",
    "0000000000000000000000000000000000000000000000000000000000000080",
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc85",
    "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
    "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa",
    "0100000000000000000000000000000000000000000000000000000000000080",
    "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
    "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
    "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
]


def build(
    version=1, log=1, author=SIGNER.key, seq=1, time_ms=0, subject=b"s" * 16, parents=(LOW,), body=BODY
):
    """Lay out and sign an entry without the production encoder, which refuses to make a bad one."""
    header = b"".join(
        [
            bytes([version, log]),
            author,
            seq.to_bytes(8),
            time_ms.to_bytes(8),
            subject,
            hashlib.sha256(b"hivenode body\0" + body).digest(),
            len(body).to_bytes(4),
            bytes([len(parents)]),
            *parents,
        ]
    )
    return header + SIGNER.sign("entry", header) + body


def many_parents(count):
    return [number.to_bytes(32) for number in range(count)]


@pytest.mark.parametrize(
    ("data", "entry_id", "fields"),
    [
        (
            GENESIS,
            "4425f4bcdc1253378034035cff457f82dbcee42d42ad49db161023d26a30e1e0",
            (True, 0, (), AUTHORITY_SUBJECT),
        ),
        (
            MERGE,
            "ca60677399c147617d2b1e057d080151e6cd4290c4787c8a9db2a74484cd5016",
            (True, 7, (LOW, HIGH), b"s" * 16),
        ),
        (
            WRITE,
            "21bf6e5c4042e131dffe71b7a8e5766f581f4d9a8a086426606ec3dea4912062",
            (False, 1, (LOW,), b"s" * 16),
        ),
    ],
    ids=["genesis", "merge", "write"],
)
def test_pinned_entries_are_read_and_written_unchanged(data, entry_id, fields):
    act, seq, parents, subject = fields
    entry = verify(parse(data))
    assert entry.id.hex() == entry_id
    assert entry.id == hashlib.sha256(b"hivenode entry\0" + data[: -64 - len(BODY)]).digest()
    assert (entry.is_act, entry.seq, entry.parents, entry.subject) == fields
    assert entry.log == (GOVERNANCE_LOG if act else SIGNER.key)
    assert (entry.author, entry.time_ms, entry.body) == (SIGNER.key, 1_800_000_000_000, BODY)
    assert entry.encode() == data
    assert load(entry.id, data) == parse(data)
    assert entry == sign(
        SIGNER, act=act, seq=seq, parents=parents[::-1], time_ms=entry.time_ms, subject=subject, body=BODY
    )


def test_the_envelopes_limits_never_change():
    assert (limits.BODY_BYTES, limits.PARENTS, limits.LATEST_TIME_MS) == (1_048_576, 64, 253_402_300_799_999)


def test_a_device_entry_has_the_same_id_without_its_body():
    entry = verify(parse(WRITE[: -len(BODY)]))
    assert (entry.id, entry.body) == (parse(WRITE).id, None)


ACCEPTED = {
    "the largest body": build(body=bytes(limits.BODY_BYTES)),
    "a body that means nothing": build(body=b"\xc1"),
    "the most parents": build(log=0, parents=many_parents(limits.PARENTS)),
    "the latest time": build(time_ms=limits.LATEST_TIME_MS),
    "the greatest seq": build(seq=2**64 - 1),
}

REFUSED = {
    "nothing": (b"", "cut short"),
    "part of a header": (WRITE[:102], "cut short"),
    "part of a signature": (WRITE[: -len(BODY) - 1], "as long as"),
    "part of a body": (WRITE[:-1], "as long as"),
    "a trailing byte": (WRITE + b"\0", "as long as"),
    "another body": (WRITE[:-1] + b"!", "does not match"),
    "version 0": (build(version=0), "version or log"),
    "a third kind of log": (build(log=2), "version or log"),
    "an empty body": (build(body=b""), "size limits"),
    "too large a body": (build(body=bytes(limits.BODY_BYTES + 1)), "size limits"),
    "too many parents": (build(log=0, parents=many_parents(limits.PARENTS + 1)), "size limits"),
    "too late a time": (build(time_ms=limits.LATEST_TIME_MS + 1), "9999"),
    "unsorted parents": (build(log=0, parents=[HIGH, LOW]), "sorted and unique"),
    "a repeated parent": (build(log=0, parents=[LOW, LOW]), "sorted and unique"),
    "an act without its body": (MERGE[: -len(BODY)], "without its body"),
    "a genesis with a parent": (build(log=0, seq=0), "only a genesis"),
    "a later act with no parent": (build(log=0, parents=[]), "only a genesis"),
    "a write with no parent": (build(parents=[]), "one parent"),
    "a write with two parents": (build(parents=[LOW, HIGH]), "one parent"),
    "a write at seq 0": (build(seq=0), "seq from 1"),
    "a write under the authority subject": (build(subject=AUTHORITY_SUBJECT), "a subject"),
    "somebody else's name": (build(author=Signer(bytes(32)).key), "signature"),
}


@pytest.mark.parametrize("data", ACCEPTED.values(), ids=ACCEPTED)
def test_an_entry_at_a_limit_is_accepted(data):
    assert verify(parse(data)).encode() == data


@pytest.mark.parametrize(("data", "reason"), REFUSED.values(), ids=REFUSED)
def test_an_entry_that_breaks_a_rule_is_refused(data, reason):
    with pytest.raises(PeerFault, match=reason):
        verify(parse(data))


def test_every_byte_after_the_version_is_covered_by_the_signature():
    for at in range(1, len(WRITE)):
        with pytest.raises(PeerFault):
            verify(parse(WRITE[:at] + bytes([WRITE[at] ^ 1]) + WRITE[at + 1 :]))


@pytest.mark.parametrize(
    "data", [build(version=2), b"\x02", b"\xff" + bytes(500)], ids=["same", "short", "long"]
)
def test_a_later_version_asks_for_an_upgrade_whatever_its_layout(data):
    with pytest.raises(UpgradeNeeded):
        parse(data)


@pytest.mark.parametrize("spelling", SMALL_ORDER_KEYS)
def test_a_key_that_anybody_can_sign_for_is_refused(spelling):
    key = bytes.fromhex(spelling)
    assert not is_sound(key)
    # With the identity point as the key, this signature satisfies the equation for every message.
    assert not is_signed(key, bytes.fromhex(SMALL_ORDER_KEYS[0]) + bytes(32), "entry", b"")
    with pytest.raises(PeerFault, match="anybody"):
        parse(build(author=key))


def test_a_signature_is_good_for_one_purpose():
    signature = SIGNER.sign("hello", b"data")
    assert is_signed(SIGNER.key, signature, "hello", b"data")
    assert not is_signed(SIGNER.key, signature, "entry", b"data")
