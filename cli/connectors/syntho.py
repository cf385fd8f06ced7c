"""A Syntho vault whose raw notes are the hive's reviewed memories. Syntho's command is `synto`.

A model writes each article from several memories, so no one memory can be taken out of it. When text leaves
the mirror, the articles and Syntho's database are deleted, and compiled again from what is left. Syntho's git
commits are turned off, because its history would keep the text.
"""

import re
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from tomlkit.exceptions import TOMLKitError

from hivenode.cli.connectors import pages
from hivenode.cli.connectors.connector import Changes, Row
from hivenode.cli.connectors.material import Material
from hivenode.cli.connectors.mirror import MANIFEST, Mirror
from hivenode.cli.connectors.program import ProgramConnector, quoted
from hivenode.cli.connectors.settings import require_plain_address
from hivenode.cli.written_files import file_hash
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import write_private
from hivenode.node.schema.exchange import Portable

_REQUIRED = {"mcp.source_access.mode": "deny", "pipeline.auto_commit": False}
# The hash of each article as Syntho left it, which tells it from one that a person wrote or edited.
_COMPILED = ".hivenode-compiled.json"
# While Syntho runs, this lists the articles that were a person's beforehand.
_RUNNING = ".hivenode-running.json"
# How long after its database Syntho may have written an article.
_GRACE_SECONDS = 30
# `synto run` reports these failures, and still ends with the status 0.
_FAILED = re.compile(r"(?:Ingest|Analysis|concept\(s\)) failed.*(?:\n  .*){0,2}", re.IGNORECASE)


def is_reviewed(memory: Portable, now: datetime) -> bool:
    """Whether a memory has passed the write guard or the review queue, and stands undisputed.

    Notes and tasks pass through neither, and an idea is only a guess.
    """
    return (
        memory.kind not in ("note", "task", "idea")
        and memory.state in ("asserted", "corroborated", "active")
        and not (memory.valid_from and datetime.fromisoformat(memory.valid_from) > now)
        and not (memory.valid_until and datetime.fromisoformat(memory.valid_until) <= now)
    )


def _raw_note(memory: Portable) -> str:
    reason = f"Why:\n\n{pages.as_text(memory.why)}" if memory.why else ""
    return pages.page({"title": pages.title(memory), "kind": memory.kind}, pages.as_text(memory.text), reason)


def _table_of(config: Any, key: str) -> tuple[Any, str]:
    """The table that holds a dotted key, which is made if it is missing, and the key's last part."""
    *tables, last = key.split(".")
    for name in tables:
        config = config.setdefault(name, tomlkit.table())
    return config, last


class Syntho(ProgramConnector):
    name, program = "syntho", "synto"
    installing = "install it in an environment of its own, with `pipx install synto`"
    mode = "articles compiled by a model from reviewed memories, with access to sources denied"
    credentials = ("SYNTO_API_KEY",)
    repair = (
        "Check the model with `synto doctor` in the vault, or choose one with `hivenode connect syntho setup "
        "--model NAME --model-url URL`, and then sync again."
    )
    beyond_erase = (
        "Whatever was sent to the model's provider, packs that you exported, files that you edited or added "
        "(articles among them are moved to `kept`), and backups or commits of the vault."
    )

    @property
    def mirror(self) -> Mirror:
        return Mirror(self.folder / "raw", self.name, self.settings)

    @property
    def _config_file(self) -> Path:
        return self.folder / "synto.toml"

    def _config(self) -> Any:
        try:
            return tomlkit.parse(self._config_file.read_text(encoding="utf-8"))
        except (FileNotFoundError, TOMLKitError) as error:
            raise HivenodeError(
                "invalid",
                f"{self._config_file} is missing or damaged ({error}); correct or delete it, and run "
                "`hivenode connect syntho setup`",
            ) from error

    def setup(self) -> None:
        settings = self.settings
        if settings.conversations:
            raise HivenodeError("invalid", "nobody has reviewed a conversation; leave out --conversations")
        if settings.model_url:
            require_plain_address("--model-url", settings.model_url, ("http", "https"), "SYNTO_API_KEY")
        self.choose_folder()
        self.call("--version")
        is_ours = any(file.exists() for file in (self.mirror.folder / MANIFEST, self.folder / _COMPILED))
        if not is_ours and self.folder.is_dir() and any(self.folder.iterdir()):
            raise HivenodeError(
                "conflict", f"{self.folder} holds other files; give Syntho a new or an empty folder"
            )
        self.mirror.create(self.run.home)
        self.folder.chmod(0o700)
        if not self._config_file.exists():
            self._call_recording_articles("init", str(self.folder), "--non-interactive")
        chosen = {
            "providers.default.name": settings.provider or ("custom" if settings.model_url else None),
            "providers.default.url": settings.model_url,
            "models.fast.model": settings.model,
            "models.heavy.model": settings.model,
        }
        config = self._config()
        if settings.provider and not settings.model_url:
            # The address that is there is another provider's. Without one, Syntho uses this provider's own.
            _table_of(config, "providers.default.url")[0].pop("url", None)
        for key, value in (_REQUIRED | chosen).items():
            if value is not None:
                table, last = _table_of(config, key)
                table[last] = value
        write_private(self._config_file, tomlkit.dumps(config).encode())

    def _require_safe_config(self) -> None:
        config = self._config()
        for key, value in _REQUIRED.items():
            table, last = _table_of(config, key)
            if table.get(last) != value:
                raise HivenodeError(
                    "conflict",
                    f"{key} in {self._config_file} must be {tomlkit.item(value).as_string()}; "
                    "`hivenode connect syntho setup` puts it back",
                )

    def check(self) -> None:
        self.mirror.manifest()
        self._require_safe_config()
        self.call("--version")

    def _articles(self) -> dict[str, str]:
        files = (file for file in (self.folder / "wiki").rglob("*") if file.is_file())
        return {file.relative_to(self.folder).as_posix(): file_hash(file.read_bytes()) for file in files}

    def _compiled(self) -> dict[str, str]:
        self._finish_recording(was_killed=True)
        with suppress(FileNotFoundError, ValueError):
            return msgspec.json.decode((self.folder / _COMPILED).read_bytes(), type=dict[str, str])
        return {}

    def _finish_recording(self, *, was_killed: bool) -> None:
        """Record what a run of Syntho wrote. Of a killed one, that is what is as old as Syntho's database."""
        if not (running := self.folder / _RUNNING).exists():
            return
        persons = msgspec.json.decode(running.read_bytes(), type=set[str])
        ended = (
            max(file.lstat().st_mtime for file in (running, *self.folder.glob(".synto/*"))) + _GRACE_SECONDS
        )
        written = {
            path: found
            for path, found in self._articles().items()
            if path not in persons and not (was_killed and (self.folder / path).stat().st_mtime > ended)
        }
        write_private(self.folder / _COMPILED, msgspec.json.encode(written))
        running.unlink()

    def _call_recording_articles(self, *arguments: str) -> None:
        before, compiled = self._articles(), self._compiled()
        persons = [path for path, found in before.items() if compiled.get(path) != found]
        write_private(self.folder / _RUNNING, msgspec.json.encode(persons))
        try:
            done = self.attempt(*arguments, is_long=True)
        finally:
            self._finish_recording(was_killed=False)
        output = done.stdout + done.stderr
        if failed := _FAILED.search(output):
            # Syntho keeps the model's unusable answers too, and would get the same ones again.
            self.attempt("maintain", "--vault", str(self.folder), "--clear-cache")
        if failed or done.returncode:
            raise self.failure(f"could not finish ({quoted(failed[0] if failed else output)})")

    def _delete_compiled(self) -> None:
        compiled = self._compiled()
        for path, found in self._articles().items():
            file = self.folder / path
            if compiled.get(path) != found:
                # Left in place, it could be overwritten by the next article of that name.
                (self.folder / "kept").mkdir(exist_ok=True)
                file.rename(self.folder / "kept" / f"{file.stem}-{found[:8]}{file.suffix}")
            else:
                file.unlink()
        if (self.folder / ".synto").exists():
            shutil.rmtree(self.folder / ".synto")
        write_private(self.folder / _COMPILED, b"{}")

    def _kept_warnings(self) -> list[str]:
        return [
            f"{file} is an article that you wrote or edited. It may hold text that the hive no longer has. "
            "Move it elsewhere, or delete it."
            for file in sorted(self.folder.glob("kept/*"))
        ]

    def sync(self, material: Material) -> Changes:
        now = datetime.now(UTC)
        reviewed = [each for each in material.memories.values() if is_reviewed(each, now)]
        changes = self.mirror.update({Path(pages.path(each)).name: _raw_note(each) for each in reviewed})
        if self.mirror.manifest().has_lost_text:
            self._delete_compiled()
            self.mirror.mark_purged()
        if reviewed and (self.mirror.manifest().is_unread or material.changed is None):
            self._require_safe_config()
            self._call_recording_articles("run", "--vault", str(self.folder), "--auto-approve")
        self.mirror.mark_read()
        changes.warnings += self._kept_warnings()
        return changes

    def query(self, text: str, mode: str | None, limit: int) -> list[Row]:
        self._require_safe_config()
        return [{"text": self.call("query", "--vault", str(self.folder), "--", text).strip()}]

    def remove(self) -> list[str]:
        if (self.folder / _COMPILED).exists():
            self._delete_compiled()
        return self.mirror.remove() + self._kept_warnings()


CONNECTOR = Syntho
