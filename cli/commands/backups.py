"""`backup` and `restore`. A backup is a zip file of a home's keys and a copy of its store."""

import os
import shutil
import tempfile
import time
import zipfile
import zlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import counted, hint, progress
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home import Home, open_private, sync_folder
from hivenode.node.schema.running import Snapshot

_STORE = "store/data.mdb"
# `device.json` is last, because a home that has it counts as whole.
_MEMBERS = (_STORE, "owner.key", "owner.moved", "network.json", "device.json")


def backup(
    run: Invocation,
    path: Annotated[Path, Argument(metavar="PATH", help="A new file, or a folder to put one in.")],
) -> None:
    """Save this device's keys and the whole hive to one file, while the node runs.

    \b
    Example:
      hivenode backup /media/stick
    """
    file = path / f"hivenode-{time.strftime('%Y%m%d-%H%M%S')}.zip" if path.is_dir() else path
    if file.exists():
        raise HivenodeError("conflict", f"{file} exists; name a new file, or a folder")
    if not file.absolute().parent.is_dir():
        raise HivenodeError("not_found", f"there is no folder {file.parent}; make it first")
    if file.resolve().is_relative_to(run.home.path.resolve()):
        raise HivenodeError("invalid", "a backup in the home would be lost with it; put it elsewhere")
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    with progress(lambda: "backing up"):
        snapshot = daemon.call(run.home, Snapshot(), timeout_seconds=None)
        try:
            _pack(run.home, Path(snapshot.file), draft)
            draft.replace(file)
            sync_folder(file.absolute().parent)
        finally:
            draft.unlink(missing_ok=True)
            shutil.rmtree(Path(snapshot.file).parent, ignore_errors=True)
    reply = {"file": str(file), "entries": snapshot.entries, "set_digest": snapshot.set_digest}
    run.reply(reply, [f"Saved {counted(snapshot.entries, 'entry', 'entries')} to {file}."])
    hint("It holds this device's key and every memory, unencrypted, and no later erase reaches it.")


def _pack(home: Home, store: Path, file: Path) -> None:
    with os.fdopen(open_private(file, os.O_TRUNC), "wb") as stream:
        with zipfile.ZipFile(
            stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive:
            archive.write(store, _STORE)
            for name in _MEMBERS[1:]:
                if (home.path / name).exists():
                    archive.write(home.path / name, name)
        stream.flush()
        os.fsync(stream.fileno())


def restore(
    run: Invocation,
    path: Annotated[Path, Argument(metavar="PATH", help="A file from `hivenode backup`.")],
    force: Annotated[bool, Option("--force", help="Set aside the hive that this home holds.")] = False,
) -> None:
    """Put a backup into a home. What is newer then comes from the peers.

    \b
    Example:
      hivenode restore /media/stick/hivenode-20260301-143000.zip
    """
    home = run.home
    is_used = home.identity_file.exists() or home.store_folder.exists()
    if is_used and not force:
        raise HivenodeError(
            "conflict", f"{home.path} holds a hive; add --force to set it aside, or give another `--home`"
        )
    with daemon.reachable(home):
        home.create()
    with home.restoring() as unpacked, progress(lambda: "restoring"):
        _unpack(path, unpacked)
        identity = unpacked.identity()
        with daemon.paused(home):
            aside = _set_aside(home) if is_used else None
            shutil.rmtree(home.index_folder, ignore_errors=True)
            for name in ("store", *_MEMBERS[1:]):
                if (unpacked.path / name).exists():
                    (unpacked.path / name).replace(home.path / name)
            sync_folder(home.path)
    lines = [
        f"Restored {identity.name}. Run `hivenode sync` before it writes, and make its scoped tokens again."
    ]
    lines += (
        [f"What the home held is in {aside}. Delete that once you are sure; no erase reaches it."]
        if aside
        else []
    )
    run.reply({"hive": identity.hive.hex(), "name": identity.name, "set_aside": aside and str(aside)}, lines)


def _unpack(file: Path, into: Home) -> None:
    """Only the known names are read, and each is checked against its CRC."""
    if not file.is_file():
        raise HivenodeError(
            "not_found", f"there is no file {file}; name the one that `hivenode backup` wrote"
        )
    into.store_folder.mkdir(mode=0o700)
    try:
        with zipfile.ZipFile(file) as archive:
            for name in {_STORE, "device.json", *set(_MEMBERS).intersection(archive.namelist())}:
                with archive.open(name) as source, os.fdopen(open_private(into.path / name), "wb") as target:
                    shutil.copyfileobj(source, target, 1 << 20)
                    target.flush()
                    os.fsync(target.fileno())
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        raise HivenodeError(
            "invalid", f"{file} is not a whole backup ({error}); nothing was changed"
        ) from None
    sync_folder(into.store_folder)


def _set_aside(home: Home) -> Path:
    aside = Path(tempfile.mkdtemp(prefix=f"{home.path.name}.before-restore-", dir=home.path.parent))
    for path in (home.identity_file, home.owner_key_file, home.network_file, home.store_folder):
        if path.exists():
            shutil.move(path, aside)
    return aside
