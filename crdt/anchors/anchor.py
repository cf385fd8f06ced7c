"""An anchor: where some code was when a memory was written, and a fingerprint of that code.

An anchor is signed, synced and kept for ever, so it is small and holds no source text. The rules for changing
it are those of `log/body.py`. `scheme` says how the fingerprint was made. A reader that does not know the
scheme cannot check the anchor, and reports `unknown`. The bounds leave room for later schemes.
"""

from typing import Annotated

import msgspec
from msgspec import Meta

MOST_ANCHORS = 8
PATH_CHARS = 1_024
SYMBOL_CHARS = 200

_Count = Annotated[int, Meta(ge=0, le=2**32 - 1)]
_Small = Annotated[int, Meta(ge=0, le=255)]


class Anchor(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # A POSIX path, relative to the top of the checkout. It comes from a peer, so a reader must not trust it.
    path: Annotated[str, Meta(min_length=1, max_length=PATH_CHARS)]
    # The full name of a definition or a key in that file, such as `Client.send` or `server.port`.
    symbol: Annotated[str, Meta(min_length=1, max_length=SYMBOL_CHARS)] | None = None
    scheme: _Small = 1
    # What must stay the same: the `symbol`, some `lines`, the whole `file`, or only that the `path` exists.
    covers: Annotated[str, Meta(max_length=16)] = "symbol"
    # Where the code was: its first line, counted from 1, and how many lines it had.
    line: _Count = 0
    lines: _Count = 0
    # The length and the hash of the code once its layout is removed. They decide whether it is the same.
    size: _Count = 0
    digest: Annotated[bytes, Meta(max_length=32)] = b""
    # Short hashes of the code's rarest words. They tell edited code from deleted code.
    sketch: Annotated[bytes, Meta(max_length=48)] = b""
    # Short hashes of the line before, the line after and the name of the enclosing definition.
    around: Annotated[bytes, Meta(max_length=24)] = b""
    # How many others it could be mistaken for: identical lines in the file, or namesakes in other files.
    twins: _Small = 0
    # How many of the hashes in `around` the most similar twin shared.
    likeness: _Small = 0
