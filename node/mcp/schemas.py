"""The JSON Schema of each tool's arguments, made from the types of its operations' fields."""

from typing import Any

from msgspec import inspect

from hivenode.node.mcp.tools import TOOLS, Tool

HINTS = {
    "channel": "How you know: sense (saw it), act (did it), told (by a person), introspect (reasoned it).",
    "files": "The code that it is about, as path or path:first-last.",
    "global": "For every project, not only this one.",
    "local": "True of this machine alone, such as its paths. It never leaves it.",
    "project": "The project's name, such as example.com/team/app, unless your token has only one.",
    "full": "Do not shorten long texts.",
    "budget": "Characters.",
    "for_review": "Hold it for the owner, with this conversation as evidence.",
    "where": "A filter: (tag:db OR path:src/db) AND NOT agent:ci AND created:[2026-01 TO 2026-03]",
}
# Every character of the list of tools is paid for in every session, so only one tool explains each of these.
_EXPLAINED_ONCE = dict.fromkeys(("channel", "files", "global", "local"), "remember")
_SCALARS = {
    inspect.StrType: "string",
    inspect.IntType: "integer",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
}


def field_schema(info: inspect.Type) -> dict[str, Any]:
    """The JSON Schema of a field's type. It has no unions, because some clients skip those."""
    match info:
        case inspect.Metadata(type=inner):
            return field_schema(inner)
        case inspect.UnionType(types=members):
            structs = [each for each in members if isinstance(each, inspect.StructType)]
            return field_schema(
                next(each for each in (*structs, *members) if not isinstance(each, inspect.NoneType))
            )
        case inspect.StructType(fields=fields):
            return {
                "type": "object",
                "properties": {each.encode_name: field_schema(each.type) for each in fields},
            }
        case inspect.LiteralType(values=values):
            return {"type": "string", "enum": list(values)}
        case inspect.ListType(item_type=item):
            return {"type": "array", "items": field_schema(item)}
        case inspect.DictType(value_type=value):
            return {"type": "object", "additionalProperties": field_schema(value)}
    return {"type": _SCALARS[type(info)]}


def input_schema(tool: Tool) -> dict[str, Any]:
    named = [name for name in tool.actions if name]
    properties: dict[str, Any] = {"action": {"type": "string", "enum": named}} if named else {}
    required = [] if "" in tool.actions else ["action"]
    for action in tool.actions.values():
        for name in action.names():
            is_explained = name in HINTS and (
                name not in _EXPLAINED_ONCE or tool is TOOLS[_EXPLAINED_ONCE[name]]
            )
            hint = {"description": HINTS[name]} if is_explained else {}
            properties[name] = field_schema(action.infos()[name].type) | hint
    if tool.takes_full():
        properties["full"] = {
            "type": "boolean",
            **({"description": HINTS["full"]} if tool is TOOLS["search"] else {}),
        }
    if tool.takes_folder():
        # A reply that needs this says what it is.
        properties["folder"] = {"type": "string"}
    required += [
        name for name in properties if all(name in action.required() for action in tool.actions.values())
    ]
    # `request_for` refuses any other argument, and names those that it takes.
    return {"type": "object", "properties": properties, **({"required": required} if required else {})}


def remote_input_schema(tool: Tool) -> dict[str, Any]:
    """The schema for a client on another machine, whose files and folders mean nothing to the node."""
    schema = input_schema(tool)
    properties = {
        name: each for name, each in schema["properties"].items() if name not in ("folder", "files", "local")
    }
    if tool is TOOLS["presence"]:
        properties["files"] = schema["properties"]["files"]
    if tool.takes_folder():
        hint = {"description": HINTS["project"]} if tool is TOOLS["context"] else {}
        properties["project"] = {"type": "string", **hint}
    return {**schema, "properties": properties}
