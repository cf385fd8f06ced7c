"""The `tool` commands that keep a program's own settings."""

from typing import Annotated

import msgspec
from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import CallerOptions
from hivenode.cli.terminal import counted, read_stdin, show_document, table
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.schema.tools import ReadSettings, SetSetting, ToolClear, ToolList, UnsetSetting

KeyArgument = Annotated[str, Argument(metavar="KEY", help="The setting's name.")]


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def tool_set(
    run: Invocation,
    key: KeyArgument,
    value: Annotated[str, Argument(metavar="VALUE", help="A text. `-` reads it from stdin.")],
    caller: CallerOptions,
    is_json: Annotated[
        bool, Option("--parse", help="Read VALUE as JSON, such as 3, true or a list.")
    ] = False,
) -> None:
    """Keep a setting for a tool, on this node only.

    The tool is the agent of HIVENODE_TOKEN, or the one that --agent names. No other tool's token can read it.

    \b
    Examples:
      hivenode tool set cursor 41b7 --agent planner
      hivenode tool set boards '["web", "api"]' --parse --agent planner
    """
    text = read_stdin(limits.TOOL_VALUE_BYTES).removesuffix("\n") if value == "-" else value
    try:
        parsed = msgspec.json.decode(text) if is_json else text
    except (ValueError, RecursionError) as error:
        raise HivenodeError(
            "invalid", f"VALUE is not JSON ({error}); correct it, or leave out --parse"
        ) from None
    change = run.call(SetSetting(key=key, value=parsed, **caller.fields()))
    run.reply(change, [f"Set {change.key} for {change.tool}."])


def tool_get(run: Invocation, key: KeyArgument, caller: CallerOptions) -> None:
    """Print one of a tool's settings: a text as it is, and anything else as JSON.

    \b
    Example:
      hivenode tool get cursor --agent planner
    """
    found = run.call(ReadSettings(key=key, **caller.fields()))
    if key not in found.settings:
        raise HivenodeError("not_found", f"{found.tool} has no such setting; see `hivenode tool settings`")
    value = found.settings[key]
    run.reply({"tool": found.tool, "key": key, "value": value}, [])
    if not run.as_json:
        show_document((value if isinstance(value, str) else _as_json(value)) + "\n")


def tool_unset(run: Invocation, key: KeyArgument, caller: CallerOptions) -> None:
    """Remove one of a tool's settings.

    \b
    Example:
      hivenode tool unset cursor --agent planner
    """
    change = run.call(UnsetSetting(key=key, **caller.fields()))
    said = (
        f"Removed {change.key} for {change.tool}."
        if change.existed
        else f"{change.tool} had no such setting."
    )
    run.reply(change, [said])


def tool_settings(run: Invocation, caller: CallerOptions) -> None:
    """List a tool's settings, with their values.

    \b
    Example:
      hivenode tool settings --agent planner
    """
    found = run.call(ReadSettings(**caller.fields()))
    lines = table([(key, _as_json(value)) for key, value in found.settings.items()])
    run.reply(
        found, lines or [f"{found.tool} has no settings. `hivenode tool list` shows the tools that have."]
    )


def tool_list(run: Invocation) -> None:
    """List the tools that have settings on this node.

    \b
    Example:
      hivenode tool list
    """
    found = run.call(ToolList())
    rows = [(each.tool, f"{each.settings:,}", f"{each.size_bytes:,}") for each in found.tools]
    run.reply(
        found, table([("TOOL", "SETTINGS", "BYTES"), *rows]) if rows else ["No tool has settings here."]
    )


def tool_clear(
    run: Invocation, tool: Annotated[str, Argument(metavar="TOOL", help="A name from `hivenode tool list`.")]
) -> None:
    """Delete all of a tool's settings. Its tokens and its links stay.

    \b
    Example:
      hivenode tool clear planner
    """
    cleared = run.call(ToolClear(tool))
    run.reply(cleared, [f"Deleted {counted(cleared.settings, 'setting')} of {cleared.tool}."])
