"""The view of a lone entry, stored as its difference from that entry.

Most memories are stated once, and nothing more is ever said about them. Nearly all of such a view is in its
entry already: the text, the subject, the author, the time and the entry's id. So the view is compressed with
the entry as the dictionary, which leaves about 40 of its 300 bytes:

    packed view = 0xc1 | the entry's chain u32 | its seq u64 | raw DEFLATE

MessagePack never uses the first byte, so it tells a packed view from a plain one. A packed view can be read
only for as long as its entry keeps its body.
"""

import struct
import zlib

from hivenode.crdt.log.entryset import EntrySet, Place

_HEAD = struct.Struct(">BIQ")
_MARK = 0xC1
# What such views have in common. A change to these bytes must raise `OLDEST_READABLE_VERSION`.
_COMMON = (
    b"\xa6active\xaaungrounded\xa8decision\xaapreference\xa8subagent\xa8asserted\xc0\xa4fact"
    b"\xc0\x90\x90\xc0\xc2\xc2\xcf\xc0\xc0\x90\x93\x91\x99\xc4 \xa3for\xce;\x9a\xca\x00\xc3\xc4 \xa7primary"
    b"\xa5sense\xcf\xce;\x9a\xca\x00\xcd\x02\xbc\xc0\x00\x00\x90\x90\x90\xc0\xc0\xc0\x90\xc0\xc0"
    b"\xdc\x00\x1d\xc4\x10"
)
_RAW_DEFLATE = -zlib.MAX_WBITS
# A compressor clears its tables when it starts, which with the default size costs more than the work itself.
_MEMORY_LEVEL = 4


def pack(encoded_view: bytes, memory: bytes, place: Place, entry_record: bytes) -> bytes:
    dictionary = entry_record + _COMMON + memory
    packer = zlib.compressobj(wbits=_RAW_DEFLATE, memLevel=_MEMORY_LEVEL, zdict=dictionary)
    return _HEAD.pack(_MARK, *place) + packer.compress(encoded_view) + packer.flush()


def packed_against(stored: bytes) -> Place | None:
    """The place of the entry that a stored view is packed against, or None if the view is plain."""
    return _HEAD.unpack_from(stored)[1:] if len(stored) > _HEAD.size and stored[0] == _MARK else None


def unpack(stored: bytes, memory: bytes, entries: EntrySet) -> bytes:
    """A stored view in MessagePack, whether or not it was packed. Raises ValueError if it is damaged."""
    place = packed_against(stored)
    if place is None:
        return stored
    dictionary = (entries.record_at(place) or b"") + _COMMON + memory
    try:
        return zlib.decompressobj(_RAW_DEFLATE, dictionary).decompress(stored[_HEAD.size :])
    except zlib.error as error:
        raise ValueError(f"the view {memory.hex()} does not fit its entry ({error})") from None
