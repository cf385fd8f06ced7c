"""Handlers for tools' own settings."""

from typing import Any

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.handlers import admin_handler, handler
from hivenode.node.schema.tools import (
    ReadSettings,
    SetSetting,
    SettingChange,
    ToolClear,
    ToolList,
    Tools,
    ToolSettings,
    ToolSummary,
    UnsetSetting,
)
from hivenode.node.tools.store import ScopedSettings, SettingsStore


@handler
async def tool_settings(request: ReadSettings, settings: ScopedSettings) -> ToolSettings:
    values = await settings.read(request)
    wanted = {key: values[key] for key in sorted(values) if request.key in (None, key)}
    return ToolSettings(tool=settings.tool_of(request), settings=wanted)


@handler
async def tool_set(request: SetSetting, settings: ScopedSettings) -> SettingChange:
    _require_small(request.value)

    def with_value(before: dict[str, Any]) -> dict[str, Any]:
        after = {**before, request.key: request.value}
        if len(after) > limits.TOOL_SETTINGS or len(msgspec.json.encode(after)) > limits.TOOL_SETTINGS_BYTES:
            raise HivenodeError(
                "quota",
                f"a tool can keep {limits.TOOL_SETTINGS} settings, of {limits.TOOL_SETTINGS_BYTES >> 10} KiB "
                "in all; remove some first",
            )
        return after

    before = await settings.change(request, with_value)
    return SettingChange(tool=settings.tool_of(request), key=request.key, existed=request.key in before)


def _require_small(value: object) -> None:
    try:
        size_bytes = len(msgspec.json.encode(value))
    except RecursionError:
        size_bytes = 0
    if size_bytes > limits.TOOL_VALUE_BYTES:
        raise HivenodeError(
            "too_large",
            f"`value` has more than {limits.TOOL_VALUE_BYTES >> 10} KiB as JSON; split or shorten it",
        )
    if _is_deeper(value, limits.TOOL_VALUE_DEPTH):
        raise HivenodeError(
            "too_large", f"`value` is nested more than {limits.TOOL_VALUE_DEPTH} deep; flatten it"
        )


def _is_deeper(value: object, depth: int) -> bool:
    if not isinstance(value, (dict, list)):
        return False
    members = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(member, depth - 1) for member in members)


@handler
async def tool_unset(request: UnsetSetting, settings: ScopedSettings) -> SettingChange:
    before = await settings.change(request, lambda old: {key: old[key] for key in old if key != request.key})
    return SettingChange(tool=settings.tool_of(request), key=request.key, existed=request.key in before)


@admin_handler
async def tool_list(request: ToolList, store: SettingsStore) -> Tools:
    return Tools(await store.summaries())


@admin_handler
async def tool_clear(request: ToolClear, store: SettingsStore) -> ToolSummary:
    return await store.clear(request.tool.strip())
