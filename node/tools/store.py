"""Tools' settings, which stay on this node.

They are kept under the agent's name and not the token, so that a new token for the same tool finds them. They
may hold a tool's own credentials, and may change every second, so they are in neither the set nor a backup.
Each tool has one private file, which is replaced whole, so that a removed value leaves the home at once.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import digest
from hivenode.crdt.views.naming import casefolded
from hivenode.node import limits
from hivenode.node.access.scope import Scope
from hivenode.node.access.tokens import Quotas
from hivenode.node.home.files import sync_folder, write_private
from hivenode.node.schema.fields import DEFAULT_AGENT, Caller
from hivenode.node.schema.tools import ToolSettings, ToolSummary

_Values = dict[str, Any]


class SettingsStore:
    """Every tool's settings. It ignores scope, so an ordinary handler gets a `ScopedSettings`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._changing = asyncio.Lock()
        # These changes add nothing to the hive, so they have an allowance of their own.
        self.quotas = Quotas()

    async def read(self, tool: str) -> _Values:
        return await asyncio.to_thread(self._load, tool)

    async def change(self, tool: str, edit: Callable[[_Values], _Values]) -> _Values:
        """Replace a tool's settings with what `edit` makes of them. Returns those from before."""

        def replace() -> _Values:
            before = self._load(tool)
            self._save(tool, edit(before))
            return before

        async with self._changing:
            return await asyncio.to_thread(replace)

    async def summaries(self) -> list[ToolSummary]:
        everything = await asyncio.to_thread(lambda: [summary_of(each) for each in self._all()])
        return sorted(everything, key=lambda each: each.tool)

    async def clear(self, tool: str) -> ToolSummary:
        """This works on a damaged file too."""
        async with self._changing:
            if not self._file(tool).exists():
                raise HivenodeError("not_found", "that tool has no settings; see `hivenode tool list`")
            before: _Values = {}
            with suppress(HivenodeError):
                before = await self.read(tool)
            await asyncio.to_thread(self._save, tool, {})
        return summary_of(ToolSettings(tool=tool, settings=before))

    async def holding(self, needle: str, *, removes: bool) -> int:
        """Count the settings whose key or value holds a string in lower case, and perhaps remove them."""

        def search() -> int:
            found = 0
            for each in self._all():
                clean = {
                    key: value for key, value in each.settings.items() if not _holds([key, value], needle)
                }
                found += len(each.settings) - len(clean)
                if removes and len(clean) < len(each.settings):
                    self._save(each.tool, clean)
            return found

        async with self._changing:
            return await asyncio.to_thread(search)

    def _file(self, tool: str) -> Path:
        # A tool's name can hold anything, and two names can differ only in case.
        return self._folder / f"{digest('tool', tool.encode())[:16].hex()}.json"

    def _all(self) -> Iterator[ToolSettings]:
        for file in self._folder.glob("*.json"):
            with suppress(OSError, ValueError):
                yield msgspec.json.decode(file.read_bytes(), type=ToolSettings)

    def _load(self, tool: str) -> _Values:
        try:
            return msgspec.json.decode(self._file(tool).read_bytes(), type=ToolSettings).settings
        except FileNotFoundError:
            return {}
        except (OSError, ValueError) as error:
            raise HivenodeError(
                "unavailable",
                f"this tool's settings cannot be read ({error}); `hivenode tool clear` starts them afresh",
            ) from error

    def _save(self, tool: str, values: _Values) -> None:
        file = self._file(tool)
        try:
            if values:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                if not file.exists() and len(list(self._folder.glob("*.json"))) >= limits.TOOLS:
                    raise HivenodeError(
                        "quota",
                        f"{limits.TOOLS} tools have settings already; remove some with `hivenode tool clear`",
                    )
                write_private(file, msgspec.json.encode(ToolSettings(tool=tool, settings=values)))
            elif file.exists():
                file.unlink()
                sync_folder(self._folder)
        except OSError as error:
            raise HivenodeError("unavailable", f"nothing was changed ({error}); check the disk") from error


class ScopedSettings:
    """The settings that one caller may use: a scoped token's own, or any agent's for the node's token."""

    def __init__(self, store: SettingsStore, scope: Scope) -> None:
        self._store = store
        self._scope = scope

    def tool_of(self, caller: Caller) -> str:
        named = caller.agent and caller.agent.strip()
        self._scope.require_agent(named)
        return self._scope.agent or named or DEFAULT_AGENT

    async def read(self, caller: Caller) -> _Values:
        return await self._store.read(self.tool_of(caller))

    async def change(self, caller: Caller, edit: Callable[[_Values], _Values]) -> _Values:
        self._scope.require_writing()
        allowance = limits.TOOL_SETTING_CHANGES_PER_HOUR if self._scope.id else None
        with self._store.quotas.spending(msgspec.structs.replace(self._scope, writes_per_hour=allowance), 1):
            return await self._store.change(self.tool_of(caller), edit)


def summary_of(stored: ToolSettings) -> ToolSummary:
    size_bytes = len(msgspec.json.encode(stored.settings))
    return ToolSummary(tool=stored.tool, settings=len(stored.settings), size_bytes=size_bytes)


def _holds(value: object, needle: str) -> bool:
    if isinstance(value, (dict, list)):
        members = [*value, *value.values()] if isinstance(value, dict) else value
        return any(_holds(member, needle) for member in members)
    return needle in casefolded(value if isinstance(value, str) else msgspec.json.encode(value).decode())
