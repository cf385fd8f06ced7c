"""Which files make up the index, and their checksums.

Whoosh never calls fsync and unpickles what it reads. So each commit ends by writing a manifest, and an index
that does not match its manifest is deleted unread.
"""

import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from hivenode.node.home.files import write_private

MANIFEST_FILE = "seal.json"


class Manifest(msgspec.Struct):
    layout: str
    epoch: bytes
    # The last change that the index covers.
    position: int = 0
    segments: list[str] = []
    checksums: dict[str, int] = {}
    # In the file, the checksum of the fields above.
    own_checksum: int = 0


def _with_own_checksum(manifest: Manifest) -> Manifest:
    fields = msgspec.json.encode(msgspec.structs.replace(manifest, own_checksum=0))
    return msgspec.structs.replace(manifest, own_checksum=zlib.crc32(fields))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_private(folder / MANIFEST_FILE, msgspec.json.encode(_with_own_checksum(manifest)))


def read_manifest(folder: Path) -> Manifest:
    manifest = msgspec.json.decode((folder / MANIFEST_FILE).read_bytes(), type=Manifest)
    if manifest != _with_own_checksum(manifest):
        raise ValueError("its manifest is damaged, or is of an earlier release")
    return manifest


def checksum(file: Path) -> int:
    total = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def is_intact(folder: Path, manifest: Manifest, names: Iterable[str] | None = None) -> bool:
    """Whether these files match their checksums. None stands for all of them."""
    expected = manifest.checksums
    try:
        return all(
            checksum(folder / name) == expected[name] for name in (expected if names is None else names)
        )
    except OSError:
        return False


def remove_unlisted(folder: Path, manifest: Manifest) -> None:
    """Whatever else is there belongs to a merged segment, or to a commit that did not finish."""
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name not in (MANIFEST_FILE, *manifest.checksums):
            path.unlink()
