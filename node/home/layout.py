"""The folder that holds a node's whole state. Clients read it too, so this module stays light."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import open_private, remove_abandoned_drafts, write_private
from hivenode.node.home.locks import NODE_LOCK, is_at, is_node_running, lock
from hivenode.node.home.scratch import remove_abandoned_scratch

FORMAT = 1
# The names of the hive that the home itself holds, and of the one that never leaves this device.
FIRST, LOCAL = "first", "local"

T = TypeVar("T")
_Bytes32 = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]


class Identity(msgspec.Struct, frozen=True):
    """Who this device is. `init` or `join` writes it once."""

    format: int
    hive: _Bytes32
    seed: _Bytes32
    name: str
    # On the first device, the genesis and the device's own admission. `init` cannot store them itself,
    # because only the node may open the store.
    founding: list[bytes] = []


class Endpoint(msgspec.Struct, frozen=True):
    """What the running node tells its clients."""

    url: Annotated[str, msgspec.Meta(pattern=r"^http://127\.0\.0\.1:\d{1,5}$")]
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
        # The repositories in which this home's post-commit hook was installed.
        self.capture_file = self.path / "capture.json"
        self.environment_file = self.path / "environment.json"
        self.api_listen_file = self.path / "api-listen.json"
        # Which memories each imported file gave, so that importing it again can replace them.
        self.imports_file = self.path / "imports.sqlite"
        self.model_file = self.path / "model.json"
        self.activity_file = self.path / "activity.jsonl"
        self.presence_file = self.path / "presence.json"
        self.log_file = self.path / "node.log"
        self.output_file = self.path / "node.out"
        self.node_lock_file = self.path / NODE_LOCK
        self.start_lock_file = self.path / "start.lock"
        self.store_folder = self.path / "store"
        self.index_folder = self.path / "index"
        # The sources: which folders are followed, their indexes, the archive and the journal of events.
        self.folders_file = self.path / "folders.json"
        self.passages_folder = self.path / "passages"
        self.archive_settings_file = self.path / "conversations.json"
        self.conversations_folder = self.path / "conversations"
        self.event_files = (self.path / "events.1.jsonl", self.path / "events.jsonl")
        # The fingerprints of the erased strings that the sources are known to be rid of.
        self.scrubbed_file = self.path / "scrubbed.json"
        # Each tool's own settings.
        self.tools_folder = self.path / "tools"
        # Copies of the store, which programs have asked for with the `snapshot` operation.
        self.snapshot_folder = self.path / "snapshots"
        # Each further hive has a folder in here, which is laid out like a home.
        self.hives_folder = self.path / "hives"
        # The project that each repository last had. It is kept only once there are several hives.
        self.repositories_file = self.path / "repositories.json"
        # The checkouts that were last worked in, where the inbox looks for changed code.
        self.checkouts_file = self.path / "checkouts.json"
        # An empty hive, which takes the place of a damaged first hive so that the others can go on.
        self.stand_in_folder = self.path / "stand-in"
        # Two copies of which project is in which hive. Without it, private writes would go to the first.
        self.placement_files = (self.path / "hives.json", self.hives_folder / "hives.json")
        # Present from a restore until the node's next start.
        self.restored_file = self.hives_folder / "restored"

    def of_hive(self, hive: bytes | None) -> "Home":
        """The folder of a further hive, or with None that of the local one."""
        return Home(self.hives_folder / (hive.hex()[:32] if hive else LOCAL))

    def hive_homes(self) -> list["Home"]:
        """The folders of the further hives, and of the local one."""
        return [Home(file.parent) for file in sorted(self.hives_folder.glob("[!.]*/device.json"))]

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)

    def read(self, file: Path, shape: type[T]) -> T | None:
        try:
            return msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=shape)
        except FileNotFoundError:
            return None
        except ValueError as error:
            # A damaged `setup.json` counts as missing. `setup --remove` can still take hivenode's own parts
            # out of each file without it.
            if file == self.setup_file:
                return None
            raise HivenodeError("invalid", f"{file} is damaged ({error}); {self._remedy(file)}") from error

    def _remedy(self, file: Path) -> str:
        return {
            self.identity_file: "restore a backup with `hivenode restore FILE --force`, or join again "
            "from a new home",
            self.owner_key_file: "bring a copy with `hivenode owner import-key FILE`, or make a new key with "
            "`hivenode owner recover`",
            self.environment_file: "correct it, or start it afresh with `hivenode env set` or `env unset`",
        }.get(file, "delete it, and it is made again")

    def store_is_cut_short(self) -> HivenodeError:
        return HivenodeError(
            "unavailable",
            f"the store in {self.store_folder} is cut short or unreadable; restore a backup, "
            "or move that folder away and run `hivenode sync` to refill it from the peers",
        )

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
        while True:
            with os.fdopen(open_private(self.start_lock_file), "rb") as file:
                lock(file.fileno(), wait=True)
                # If the file was deleted during the wait, later commands lock a new one.
                if is_at(file.fileno(), self.start_lock_file):
                    yield
                    return

    def drop_copies_of_store(self) -> None:
        """Delete unclaimed snapshots and what killed commands left, which an erase would otherwise miss."""
        shutil.rmtree(self.snapshot_folder, ignore_errors=True)
        remove_abandoned_scratch(self.path)
        # The next write into these folders may be a long way off.
        for folder in (self.path, self.hives_folder, self.tools_folder):
            remove_abandoned_drafts(folder)

    def is_running(self) -> bool:
        """Whether a node holds this home's locks. `api.json` is no proof: a crash or a copy leaves one."""
        return is_node_running(self.path)
