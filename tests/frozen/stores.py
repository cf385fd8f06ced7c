"""Where each release's frozen files are, and how a frozen store is put into a home."""

import hashlib
import json
import time
import zipfile
from pathlib import Path

import lmdb

from hivenode.crdt.release import release_order

FOLDER = Path(__file__).parent
CHECKSUMS = "SHA256SUMS"
# A whole home, as a stopped node leaves it. Every other zip file is a backup.
HOME = "home.zip"
# Every frozen version, oldest first. The last may be the coming release, which is not among `RELEASES` yet.
FROZEN = sorted((folder.name for folder in FOLDER.glob("[0-9]*.*.*")), key=release_order)
_DAY_SECONDS = 86_400


def answers_file(archive):
    """What the archive's own release said about it, as one JSON object to a line."""
    return archive.with_suffix(".answers.jsonl")


def checksum_lines(folder):
    files = sorted(file for file in folder.iterdir() if file.name != CHECKSUMS and file.name[0] != ".")
    return [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}" for file in files]


def clock_variables(frozen_at_seconds):
    """The variables that make a process's clock read a day after a freeze."""
    shift_seconds = frozen_at_seconds + _DAY_SECONDS - time.time()
    return {"CLOCK_SHIFT_NS": str(int(shift_seconds * 1e9)), "PYTHONPATH": str(FOLDER / "clock")}


def thaw(archive, device):
    """Fill the device's home from a frozen home or backup. Its node is not started."""
    if archive.name == HOME:
        device.path.mkdir(mode=0o700)
        with zipfile.ZipFile(archive) as home:
            home.extractall(device.path)
        for path in device.path.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
    else:
        device.cli("restore", archive)
    for home in (device.home, *device.home.hive_homes()):
        _drop_cards(home.store_folder)
        _change(home.path / "peers.json", cards=[])
    # The port of the day of the freeze may be taken now.
    _change(device.home.api_listen_file, address="127.0.0.1:0")
    return device


def _change(file, **fields):
    if file.exists():
        file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def _drop_cards(store):
    """Peers' cards name the loopback ports of the day of the freeze, which must not be dialled now.

    This uses LMDB directly, so that the node under test is the first hivenode to open the store.
    """
    with lmdb.open(str(store), max_dbs=32, mode=0o600) as environment:
        local = environment.open_db(b"local", create=False)
        with environment.begin(local, write=True) as transaction:
            for key in [key for key, _ in transaction.cursor() if key.startswith(b"card ")]:
                transaction.delete(key)
