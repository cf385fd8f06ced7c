"""Declares the operations that the dashboard may call, in TypeScript, so that `make lint` checks its scripts.

Run as `python -m tests.node.dashboard.script_types FILE`.
"""

import json
import sys
from pathlib import Path

from msgspec import inspect

from hivenode.node.api.routes import ROUTES
from hivenode.node.dashboard.permissions import OPERATIONS

PLAIN = {
    inspect.StrType: "string",
    inspect.BytesType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
    inspect.AnyType: "unknown",
}


def declared(info, interfaces):
    """A type's TypeScript. The structs that it names are added to `interfaces`."""
    match info:
        case inspect.Metadata():
            return declared(info.type, interfaces)
        case inspect.UnionType():
            return " | ".join(declared(each, interfaces) for each in info.types)
        case inspect.LiteralType():
            return " | ".join(map(json.dumps, info.values))
        case inspect.ListType() | inspect.VarTupleType():
            return f"Array<{declared(info.item_type, interfaces)}>"
        case inspect.TupleType():
            return f"[{', '.join(declared(each, interfaces) for each in info.item_types)}]"
        case inspect.DictType():
            return f"{{[key: string]: {declared(info.value_type, interfaces)}}}"
        case inspect.StructType():
            return interface(info, interfaces)
    return PLAIN[type(info)]


def interface(info, interfaces):
    name = info.cls.__name__
    if name not in interfaces:
        interfaces[name] = ""
        omits = info.cls.__struct_config__.omit_defaults
        interfaces[name] = "; ".join(
            f"{field.encode_name}{'?' if omits and not field.required else ''}: "
            + declared(field.type, interfaces)
            for field in info.fields
        )
    return name


def declarations():
    interfaces, rows = {}, []
    for name in sorted(OPERATIONS):
        operation = ROUTES[f"/v1/{name}"]
        request, reply = (
            declared(inspect.type_info(each), interfaces) for each in (operation.request, operation.reply)
        )
        rows.append(f"{name}: {{request: {request}; reply: {reply}}}")
    interfaces["Operations"] = "; ".join(rows)
    lines = [f"  interface {name} {{{fields}}}\n" for name, fields in interfaces.items()]
    return f"declare namespace Hive {{\n{''.join(lines)}}}\n"


if __name__ == "__main__":
    Path(sys.argv[1]).parent.mkdir(parents=True, exist_ok=True)
    Path(sys.argv[1]).write_text(declarations())
