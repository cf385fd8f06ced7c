"""A connector's folder of files. Its manifest says whose it is, and how far the tool has read it."""

from contextlib import suppress
from pathlib import Path

import msgspec
import platformdirs

from hivenode.cli.connectors.connector import Changes
from hivenode.cli.connectors.settings import Settings
from hivenode.cli.written_files import Edited, Hashes, Obstructed, Step, file_hash, step_for, take_steps
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import write_private
from hivenode.node.home.layout import Home

MANIFEST = ".hivenode-mirror.json"


class Manifest(msgspec.Struct):
    owner: str
    files: Hashes = {}
    # Whether the tool has yet to read the latest files, and whether it holds text that they no longer have.
    is_unread: bool = False
    has_lost_text: bool = False


def default_folder(name: str, settings: Settings) -> str:
    return str(platformdirs.user_data_path("hivenode-mirrors", appauthor=False) / settings.device[:8] / name)


def _loses_text(old: bytes, new: bytes) -> bool:
    return any(not line.startswith(b"state: ") for line in set(old.split(b"\n")) - set(new.split(b"\n")))


class Mirror:
    def __init__(self, folder: Path, name: str, settings: Settings) -> None:
        self.folder, self._name, self._owner = folder, name, f"{name} {settings.device}"

    def create(self, home: Home) -> None:
        if self.folder.resolve().is_relative_to(home.path.resolve()):
            raise HivenodeError(
                "invalid", f"{self.folder} is in the node's home, which holds no mirror; name another folder"
            )
        if any(each.exists() and not each.is_dir() for each in (self.folder, *self.folder.parents)):
            raise HivenodeError("invalid", f"a file is in the way of {self.folder}; name another folder")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (self.folder / MANIFEST).exists():
            self._save(Manifest(self._owner))
        self.manifest()

    def manifest(self) -> Manifest:
        file = self.folder / MANIFEST
        try:
            manifest = msgspec.json.decode(file.read_bytes(), type=Manifest)
        except FileNotFoundError as error:
            raise HivenodeError(
                "not_found",
                f"there is no mirror in {self.folder}; if its drive is unplugged, plug it in, and otherwise "
                f"delete what is left of it and run `hivenode connect {self._name} setup`",
            ) from error
        except ValueError as error:
            raise HivenodeError(
                "invalid",
                f"{file} is damaged, so the mirror's files cannot be told from yours; take yours out, delete "
                f"the folder, and run `hivenode connect {self._name} setup`",
            ) from error
        if manifest.owner != self._owner:
            raise HivenodeError(
                "conflict", f"{self.folder} is another connector's or device's mirror; name another folder"
            )
        return manifest

    def _save(self, manifest: Manifest) -> None:
        write_private(self.folder / MANIFEST, msgspec.json.encode(manifest))

    def paths(self) -> list[str]:
        return [path for path in self.manifest().files if (self.folder / path).is_file()]

    def is_edited(self, path: str) -> bool:
        file, known = self.folder / path, self.manifest().files.get(path)
        return bool(known and file.is_file() and file_hash(file.read_bytes()) not in known)

    def accept_edits(self, paths: list[str]) -> None:
        """Let the next update replace these files, since what it writes has their edits."""
        for path in filter(self.is_edited, paths):
            manifest = self.manifest()
            manifest.files[path] = [file_hash((self.folder / path).read_bytes())]
            self._save(manifest)

    def mark_read(self) -> None:
        """Record that the tool has caught up with the files."""
        self._save(Manifest(self._owner, self.manifest().files))

    def mark_purged(self) -> None:
        """Record that the tool has dropped its copy, and has yet to read the files again."""
        self._save(Manifest(self._owner, self.manifest().files, is_unread=True))

    def update(self, pages: dict[str, str]) -> Changes:
        """Make the mirror's files be these, by their paths."""
        manifest, changes, steps = self.manifest(), Changes(), list[Step]()
        wanted = {path: text.encode() for path, text in pages.items()}
        for path in sorted(wanted.keys() | manifest.files.keys()):
            file, new, known = self.folder / path, wanted.get(path), manifest.files.get(path, [])
            if new is not None and known == [file_hash(new)] and file.is_file():
                continue
            try:
                steps.append(step_for(self.folder, manifest.files, path, new))
            except Obstructed:
                changes.warnings.append(f"Something of yours is in the way of {file}. Move it, and sync.")
            except Edited:
                changes.warnings.append(
                    f"{file} is yours or has your edits, so it was left as it is. It may hold text that the "
                    "hive no longer has. Delete it, and sync."
                )
        for path, old, new in steps:
            manifest.is_unread = True
            manifest.has_lost_text |= path in manifest.files and (old is None or _loses_text(old, new or b""))
            changes.added += old is None and new is not None
            changes.updated += old is not None and new is not None
            changes.removed += new is None
        take_steps(self.folder, manifest.files, steps, lambda: self._save(manifest))
        return changes

    def remove(self) -> list[str]:
        if not (self.folder / MANIFEST).exists():
            return [f"There was no mirror in {self.folder}, so nothing was deleted there."]
        self.update({})
        edited = self.paths()
        (self.folder / MANIFEST).unlink()
        with suppress(OSError):
            self.folder.rmdir()
        return [f"{self.folder / path} has your edits, so it stays." for path in edited]
