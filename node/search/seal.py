"""Which files make up the index, and their checksums.

Whoosh never calls fsync and unpickles what it reads. So each commit ends by writing a seal, and an index
that does not match its seal is deleted unread.
"""

import shutil
import zlib
from pathlib import Path

import msgspec

SEAL_FILE = "seal.json"
PACKED_SUFFIX = ".packed"


class Seal(msgspec.Struct):
    layout: str
    epoch: bytes
    # The last change that the index covers.
    position: int = 0
    segments: list[str] = []
    # The changes, as 64-bit integers, whose documents are in those segments and dead.
    dead: bytes = b""
    checksums: dict[str, int] = {}


def read_seal(folder: Path) -> Seal:
    return msgspec.json.decode((folder / SEAL_FILE).read_bytes(), type=Seal)


def checksum(file: Path) -> int:
    total = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def is_intact(folder: Path, seal: Seal) -> bool:
    try:
        return all(checksum(folder / name) == expected for name, expected in seal.checksums.items())
    except OSError:
        return False


def remove_unsealed(folder: Path, seal: Seal) -> None:
    """Whatever else is there belongs to a merged segment, or to a commit that did not finish."""
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name not in (SEAL_FILE, *seal.checksums):
            path.unlink()
