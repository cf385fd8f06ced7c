"""What is in the set must not change with the version of msgspec."""

from unittest.mock import patch

import msgspec
import pytest

from hivenode.crdt import encoding
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log import body as bodies

EVERY_LENGTH = 65_536


def test_every_golden_case_holds():
    assert [name for name, attempt, pinned in encoding.cases(EVERY_LENGTH) if attempt() != pinned] == []
    encoding.require_pinned_encoding()


def test_the_cases_begin_with_every_type_byte():
    """A type that has a small value in its first byte is tried at both ends of its range."""
    tried = {
        attempt.args[0][3] for _, attempt, pinned in encoding.cases(EVERY_LENGTH) if type(pinned) is bool
    }
    assert tried >= {0x00, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, *range(0xC0, 0xE1), 0xFF}


def sorting_keys(value):
    return msgspec.msgpack.encode(value, order="sorted")


def shortening_floats(value):
    return msgspec.msgpack.encode(value).replace(b"\xcb\x3f\xf0" + bytes(6), b"\xca\x3f\x80\0\0")


def raising_another_error(value):
    raise msgspec.EncodeError("this is no ValueError")


class ReadingKeysFromText(msgspec.Struct, tag_field="kind", tag="admit"):
    device: object


@pytest.mark.parametrize(
    "change",
    [
        {"_encode": sorting_keys},
        {"_encode": shortening_floats},
        {"_encode": raising_another_error},
        {"_any": msgspec.msgpack.Decoder(ext_hook=lambda code, data: bytes(data))},
        {"_new_devices": msgspec.msgpack.Decoder(ReadingKeysFromText)},
    ],
    ids=["sorted keys", "short floats", "another error", "no extensions", "lax types"],
)
def test_a_msgspec_that_differs_is_refused_with_the_version_to_install(change):
    with patch.multiple(bodies, **change), pytest.raises(HivenodeError) as refusal:
        encoding.require_pinned_encoding()
    assert f"install msgspec=={encoding.KNOWN_GOOD_MSGSPEC}" in refusal.value.message
