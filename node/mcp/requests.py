"""Turns the arguments that a model gave a tool into the request of an operation."""

from collections.abc import Mapping
from typing import Any

import msgspec

from hivenode.crdt.errors import HivenodeError
from hivenode.node.mcp.schemas import HINTS, field_schema
from hivenode.node.mcp.tools import Tool
from hivenode.node.schema import presence
from hivenode.node.schema.decoding import decode_request
from hivenode.node.schema.operation import OPERATIONS, Request

# Models fill optional arguments with empty strings. Each of these names something, so it is then left out.
_NAMING = ("replaces", "parent", "person", "device", "to", "class")


def goes_into_a_project(request: Request[Any]) -> bool:
    """Whether a request stores something new in the project that it names.

    A correction does not, because it goes where the memory that it replaces is.
    """
    fields = msgspec.structs.asdict(request)
    return (
        OPERATIONS[type(request)].writes
        and not isinstance(request, presence.Here)
        and "project" in fields
        and not (fields.get("dry_run") or fields.get("parent"))
        and not (fields.get("is_global") or fields.get("replaces"))
    )


def request_for(tool: Tool, arguments: Mapping[str, Any], ambient: Mapping[str, Any]) -> Request[Any]:
    """Turn a tool's arguments into an operation's request, or raise an error that a model can act on.

    `ambient` has what the server knows, such as the project, and fills whichever fields the request has.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    chosen = "" if list(tool.actions) == [""] else given.pop("action", "")
    if not isinstance(chosen, str) or chosen not in tool.actions:
        raise HivenodeError("invalid", f"`action` must be one of {', '.join(filter(None, tool.actions))}")
    action = tool.actions[chosen]
    infos, takes = action.infos(), ", ".join(action.names()) or "nothing"
    if unknown := given.keys() - action.names():
        raise HivenodeError("invalid", f"there is no argument {min(unknown)[:80]!r} here; it takes {takes}")
    if missing := [name for name in action.required() if name not in given]:
        raise HivenodeError(
            "invalid", f"`{missing[0]}` is missing. {HINTS.get(missing[0], f'It takes {takes}.')}"
        )
    fields = {name: value for name, value in ambient.items() if name in infos}
    given = {
        name: _decoded_if_string(value, field_schema(infos[name].type)["type"])
        for name, value in given.items()
    }
    for name in _NAMING:
        if given.get(name) == "" and name not in action.required():
            del given[name]
    if given.get("global") or "replaces" in given:
        fields.pop("project", None)
    return decode_request(action.request, msgspec.json.encode({**action.defaults, **fields, **given}))


def _decoded_if_string(value: object, wanted: str) -> object:
    """Decode a list, a number or a boolean that a model sent as a string, as models often do."""
    if wanted == "string" or not isinstance(value, str):
        return value
    if wanted == "array" and not value.lstrip().startswith("["):
        return [part.strip() for part in value.split(",") if part.strip()]
    try:
        return msgspec.json.decode(value)
    except ValueError:
        return value
