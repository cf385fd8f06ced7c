"""The folder that holds a node's whole state. Clients read it too, so this module stays light."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from hivenode.crdt.errors import HivenodeError

FORMAT = 1

_RESTORING = "restoring-"

T = TypeVar("T")
_Bytes32 = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]


class Identity(msgspec.Struct, frozen=True):
    """Who this device is. `init` or `join` writes it once."""

    format: int
    hive: _Bytes32
    seed: _Bytes32
    name: str
    # On the first device, the genesis and its own admission: only the node may open the store.
    founding: list[bytes] = []


class Endpoint(msgspec.Struct, frozen=True):
    """What the running node tells its clients."""

    url: str
    token: str
    version: str


class Home:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("HIVENODE_HOME")
        if not chosen:
            import platformdirs

            chosen = platformdirs.user_data_dir("hivenode", appauthor=False)
        self.path = Path(chosen).expanduser().absolute()
        self.identity_file = self.path / "device.json"
        self.owner_key_file = self.path / "owner.key"
        # Present once the key has been exported or imported, so that acts signed elsewhere are no surprise.
        self.key_moved_file = self.path / "owner.moved"
        self.endpoint_file = self.path / "api.json"
        self.network_file = self.path / "network.json"
        self.certificate_file = self.path / "tls.pem"
        self.setup_file = self.path / "setup.json"
        self.log_file = self.path / "node.log"
        self.output_file = self.path / "node.out"
        self.node_lock_file = self.path / "node.lock"
        self.store_folder = self.path / "store"
        self.index_folder = self.path / "index"
        # Copies of the store, on their way into a backup.
        self.snapshot_folder = self.path / "snapshots"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)

    def read(self, file: Path, shape: type[T]) -> T | None:
        try:
            return msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=shape)
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise HivenodeError(
                "invalid", f"{file} is damaged ({error}); restore it from a backup"
            ) from error

    def write(self, file: Path, value: object) -> None:
        write_private(file, msgspec.json.format(msgspec.json.encode(value)) + b"\n")

    def identity(self) -> Identity:
        identity = self.read(self.identity_file, Identity)
        if identity is None:
            raise HivenodeError(
                "not_found",
                f"there is no hive in {self.path}: run `hivenode init` to start one, or `hivenode join CODE`",
            )
        if identity.format > FORMAT:
            raise HivenodeError(
                "unavailable", f"a newer release wrote {self.path}; upgrade hivenode to open it"
            )
        return identity

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Take turns with other commands that create, start or stop this home's node."""
        with os.fdopen(open_private(self.path / "start.lock"), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def restoring(self) -> Iterator["Home"]:
        """A scratch home to unpack a backup in. It is locked for as long as this process lives."""
        import tempfile

        with tempfile.TemporaryDirectory(prefix=_RESTORING, dir=self.path) as folder:
            scratch = Home(folder)
            with os.fdopen(open_private(scratch.node_lock_file), "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield scratch

    def drop_copies_of_store(self) -> None:
        """Delete what an interrupted backup or restore left, which an erase would otherwise miss."""
        import shutil

        abandoned = [folder for folder in self.path.glob(f"{_RESTORING}*") if not Home(folder).is_running()]
        for folder in (self.snapshot_folder, *abandoned):
            shutil.rmtree(folder, ignore_errors=True)

    def is_running(self) -> bool:
        """The lock decides: a crash or a copied home leaves an `api.json` that names another process."""
        try:
            with self.node_lock_file.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False


def open_private(file: Path, flags: int = 0) -> int:
    return os.open(file, os.O_RDWR | os.O_CREAT | flags, 0o600)


def write_private(file: Path, data: bytes) -> None:
    """Replace a file so that a crash leaves the old content or the new."""
    draft = file.with_name(file.name + ".new")
    with os.fdopen(open_private(draft, os.O_TRUNC), "wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
    sync_folder(file.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
