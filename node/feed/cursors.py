"""A cursor names a position in the feed, without showing its number.

Plain numbers would tell a scoped token how much has changed outside its scope.
"""

import re

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import digest
from hivenode.node.access.reader import ScopedReader

START = "0"


class FeedCursors:
    """Converts between change numbers and cursors.

    A cursor is a change's stamp, followed by its number under a mask that only this node can compute. The
    stamp shows whether the number still names the same change.
    """

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def _mask(self, stamp: bytes) -> int:
        return int.from_bytes(digest("feed cursor", self._secret + stamp)[:8])

    def cursor(self, number: int, stamp: bytes | None) -> str:
        return (stamp + (number ^ self._mask(stamp)).to_bytes(8)).hex() if stamp else START

    def number(self, reader: ScopedReader, cursor: str) -> int:
        """The number of the change that a cursor names, which is 0 at the start."""
        if cursor in (START, "now"):
            return reader.last_change() if cursor == "now" else 0
        if not re.fullmatch("[0-9a-f]{24}", cursor):
            raise HivenodeError(
                "invalid", f"{cursor!r} is not a cursor; use one that the feed gave, `0` or `now`"
            )
        stamp = bytes.fromhex(cursor[:8])
        number = int(cursor[8:], 16) ^ self._mask(stamp)
        if reader.stamp_of(number) != stamp:
            raise HivenodeError(
                "stale", "that cursor is from another node, or from before a restore; start again from `0`"
            )
        return number
