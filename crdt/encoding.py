"""Golden bytes for the MessagePack behaviour that every node of a hive must share.

A body counts only if msgspec decodes it and encodes it back to the same bytes. That decides which acts admit
a device, and so what is in the set. The ids of proposals and the subjects of aliases are hashes of msgspec's
output too. A msgspec that drew any of these lines elsewhere would split a hive without a sign, so a node
tries the cases here when it starts, and refuses to run if one differs.

Each case records what release 0.1.0 does, odd or not. Add cases freely, and never change one.
"""

from collections.abc import Callable, Iterator
from functools import partial

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.body import introduced_by, is_shallow_map, without
from hivenode.crdt.names.aliases import alias_subject

KNOWN_GOOD_MSGSPEC = "0.23.0"
# The longest arrays and maps would add a tenth of a second to every start, so only the tests try them.
_ITEMS_AT_START = 256

# Values in hexadecimal: those that a body may hold, and then those that make it malformed.
_VALUES = {
    "nil and booleans": ("c0 c2 c3", "c1"),
    "unsigned integers": (
        "00 7f cc80 ccff cd0100 cdffff ce00010000 ceffffffff cf0000000100000000 cf7fffffffffffffff "
        "cf8000000000000000 cfffffffffffffffff",
        "cc00 cc7f cd00ff ce0000ffff cf00000000ffffffff cd01",
    ),
    "signed integers": (
        "ff e0 d0df d080 d1ff7f d18000 d2ffff7fff d280000000 d3ffffffff7fffffff d38000000000000000",
        "d000 d07f d0e0 d1ff80 d10100 d2ffff8000 d200010000 d3ffffffff80000000 d30000000100000000",
    ),
    # Zero of both signs, one, the least and the greatest, infinities, and three sorts of NaN.
    "floats": (
        "cb0000000000000000 cb8000000000000000 cb3ff0000000000000 cb0000000000000001 cb7fefffffffffffff "
        "cb7ff0000000000000 cbfff0000000000000 cb7ff8000000000000 cbfff8000000000001 cb7ff0000000000001",
        "ca00000000 ca3f800000 ca7fc00000 cb3ff0",
    ),
    # Each length of a UTF-8 character. Stray bytes, overlong forms and surrogates are refused.
    "text": (
        "a100 a17f a2c280 a2dfbf a3e0a080 a3efbbbf a3efbfbf a4f0908080 a4f48fbfbf a365cc81",
        "a1ff a180 a1c2 a2c080 a3e08080 a3eda080 a6eda0bdedb09d a4f4908080 a261",
    ),
    "extensions": (
        "d40000 d47f00 d48000 d4fe00",
        "c7010100 c702010000 c7040100000000 d4ff00 c700ff c704ff00000000 d501",
    ),
    # Whole microseconds in the years 1 to 9999, each in the shortest of the three layouts that holds it.
    "timestamps": (
        "d6ff00000000 d6ffffffffff d7ff0000000100000000 d7ff00000003ffffffff d7ff00000fa000000000 "
        "d7ffee6b186000000000 c70cff000000000000000400000000 c70cff00000000ffffffffffffffff "
        "c70cff000003e8ffffffffffffffff c70cff000000000000003afff4417f c70cff00000000fffffff1886e0900",
        "d7ff0000000000000001 d7ff0000000400000000 d7ffee6b27fc00000000 d7ffee6b280000000000 "
        "c70cff0000000000000003ffffffff c70cff000000000000003afff44180 c70cff00000000fffffff1886e08ff",
    ),
    # Anything can be a key but a map, or an extension other than a timestamp.
    "the keys of a map": (
        "81c000 81c300 810100 81cb3ff000000000000000 81c40000 819000 81910100 81d6ff0000000000",
        "818000 81918000 81d4010000 81a161",
    ),
    # Keys keep their order. They repeat if Python finds them equal, as it does 1, 1.0 and true, but no NaN.
    "the order and repetition of keys": (
        "82a16200a16100 82a16100c4016100 82cb7ff800000000000000cb7ff800000000000000",
        "82a16100a16100 820100c300 820100cb3ff000000000000000 820000cb800000000000000000 8291010091c300",
    ),
    # The body's own map is the first of sixteen levels.
    "nesting": (
        f"{'91' * 14}90 {'8100' * 14}80 81{'91' * 14}0000",
        f"{'91' * 15}90 {'8100' * 15}80 81{'91' * 15}0000",
    ),
    "lengths beyond the body": ("", "dbffffffff c6ffffffff ddffffffff dfffffffff c9ffffffff01"),
}

# For each type that has a length: (length, its shortest header, the next longer header), at each boundary.
_HEADERS = {
    "text": [
        (0, "a0", "d900"),
        (31, "bf", "d91f"),
        (32, "d920", "da0020"),
        (255, "d9ff", "da00ff"),
        (256, "da0100", "db00000100"),
        (65_535, "daffff", "db0000ffff"),
        (65_536, "db00010000", None),
    ],
    "binary": [
        (0, "c400", "c50000"),
        (255, "c4ff", "c500ff"),
        (256, "c50100", "c600000100"),
        (65_535, "c5ffff", "c60000ffff"),
        (65_536, "c600010000", None),
    ],
    "array": [
        (0, "90", "dc0000"),
        (15, "9f", "dc000f"),
        (16, "dc0010", "dd00000010"),
        (65_535, "dcffff", "dd0000ffff"),
        (65_536, "dd00010000", None),
    ],
    "map": [
        (0, "80", "de0000"),
        (15, "8f", "de000f"),
        (16, "de0010", "df00000010"),
        (65_535, "deffff", "df0000ffff"),
        (65_536, "df00010000", None),
    ],
    "extension": [
        (0, "c70001", "c8000001"),
        (1, "d401", "c70101"),
        (2, "d501", "c70201"),
        (3, "c70301", "c8000301"),
        (4, "d601", "c70401"),
        (8, "d701", "c70801"),
        (16, "d801", "c71001"),
        (17, "c71101", "c8001101"),
        (255, "c7ff01", "c800ff01"),
        (256, "c8010001", "c90000010001"),
        (65_535, "c8ffff01", "c90000ffff01"),
        (65_536, "c90001000001", None),
    ],
}

_KEY = b"k" * 32
_ADMIT, _DEVICE = b"\xa4kind\xa5admit", b"\xa6device\xc4\x20" + _KEY
_NOBODY = None, None
# Acts, each with the (owner key, device key) that it introduces.
_ACTS = {
    "an admission": (b"\x82" + _ADMIT + _DEVICE, (None, _KEY)),
    "an appointment": (b"\x82\xa4kind\xa7appoint\xa5owner\xc4\x20" + _KEY, (_KEY, None)),
    "an act whose kind comes last": (b"\x82" + _DEVICE + _ADMIT, (None, _KEY)),
    "an act with an unknown field": (b"\x83" + _ADMIT + _DEVICE + b"\xa1x\x81\x01\xd4\x01\x00", (None, _KEY)),
    "an act with a field named by a number": (b"\x83" + _ADMIT + _DEVICE + b"\x01\x01", _NOBODY),
    "an act with a field named in binary": (b"\x83" + _ADMIT + _DEVICE + b"\xc4\x01x\x01", _NOBODY),
    "an act whose kind is binary": (b"\x82\xa4kind\xc4\x05admit" + _DEVICE, _NOBODY),
    "an act whose key is text": (b"\x82" + _ADMIT + b"\xa6device\xd9\x20" + _KEY, _NOBODY),
    "an act whose key is an array": (b"\x82" + _ADMIT + b"\xa6device\xdc\x00\x20" + _KEY, _NOBODY),
    "an act whose key is short": (b"\x82" + _ADMIT + b"\xa6device\xc4\x1f" + _KEY[1:], _NOBODY),
    "an act whose key is long": (b"\x82" + _ADMIT + b"\xa6device\xc4\x21k" + _KEY, _NOBODY),
    "an act with bytes after its end": (b"\x82" + _ADMIT + _DEVICE + b"\x00", _NOBODY),
    "an act that is an array": (b"\x94" + _ADMIT + _DEVICE, _NOBODY),
}

# What a case is called, the call that tries it, and what that must return.
Case = tuple[str, Callable[[], object], object]


def require_pinned_encoding() -> None:
    """Raise unless the installed msgspec reads and writes bodies as every other node's does."""
    for name, attempt, expected in cases(_ITEMS_AT_START):
        try:
            is_as_pinned = attempt() == expected
        except Exception:
            # Raising where other nodes give an answer is a difference too.
            is_as_pinned = False
        if not is_as_pinned:
            raise HivenodeError(
                "unavailable",
                f"msgspec {msgspec.__version__} differs from other nodes on {name}, which could split the "
                f"hive; install msgspec=={KNOWN_GOOD_MSGSPEC} beside hivenode, or upgrade hivenode",
            )


def cases(most_items: int) -> Iterator[Case]:
    """Every case but the arrays and maps that have more than `most_items`."""
    for name, value, is_accepted in _values(most_items):
        yield name, partial(is_shallow_map, b"\x81\xa1x" + value), is_accepted
    for name, (act, introduced) in _ACTS.items():
        yield name, partial(introduced_by, act), introduced
    rest = b"\xa1z\x92\xcb\x3f\xf0" + bytes(6) + b"\xcd\x01\x00\xa1a\xc4\x01a"
    salted = b"\x83\xa4salt\xc4\x00" + rest
    yield "the bytes that name a proposal", partial(without, salted, ["salt"]), b"\x82" + rest
    yield (
        "the subject of an alias",
        partial(alias_subject, _KEY, "entity", "caf\u00e9" * 8),
        bytes.fromhex("18d7ade59fdc739f8d6917cee1357639"),
    )


def _values(most_items: int) -> Iterator[tuple[str, bytes, bool]]:
    """Each pinned value, with its name and whether a body may hold it."""
    for sort, (accepted, refused) in _VALUES.items():
        for listed, is_accepted in ((accepted, True), (refused, False)):
            for value in listed.split():
                yield f"{sort} ({value})", bytes.fromhex(value), is_accepted
    for sort, headers in _HEADERS.items():
        for length, shortest, longer in headers:
            if sort in ("array", "map") and length > most_items:
                continue
            # The letter is also an array's item, the number 97. A map's items are distinct keys with nil.
            content = (
                b"".join(b"\xc4\x02%b\xc0" % number.to_bytes(2) for number in range(length))
                if sort == "map"
                else b"a" * length
            )
            yield f"{sort} of length {length} ({shortest})", bytes.fromhex(shortest) + content, True
            if longer:
                yield f"{sort} of length {length} ({longer})", bytes.fromhex(longer) + content, False
