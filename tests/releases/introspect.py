"""Prints, as JSON, the parts of the public surface that only the installed code can tell.

`surface.py` runs this with the Python of the installation that it describes, so it imports nothing from the
tests. Types are written as JSON Schema, so that one comparison serves Python, commands and HTTP.
"""

import ast
import collections.abc
import enum
import inspect
import json
import re
import types
import typing
from importlib.metadata import distribution
from pathlib import Path

import msgspec
import typer

import hivenode.cli
import hivenode.node
from hivenode.cli import client
from hivenode.cli.agents.hook import EVENTS
from hivenode.cli.invocation import Invocation
from hivenode.cli.main import build_app
from hivenode.node.mcp.tools import TOOLS

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_SEQUENCES = (list, collections.abc.Sequence, collections.abc.Iterable)

# The fields of each class that a signature mentions, by its name.
classes = {}


def schema_of(annotation):
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in (typing.Any, object, inspect.Parameter.empty):
        return {}
    if origin is typing.Annotated:
        return schema_of(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [schema_of(member) for member in arguments]}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in _SEQUENCES:
        return {"type": "array", "container": origin.__name__, "items": schema_of(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    kind = origin or (type(None) if annotation is None else annotation)
    if kind in _SCALARS:
        return {"type": _SCALARS[kind]}
    if issubclass(kind, enum.Enum):
        return {"enum": [member.value for member in kind]}
    if issubclass(kind, msgspec.Struct) or typing.is_typeddict(kind):
        name = f"python.{kind.__name__}"
        if name not in classes:
            # The name is taken first, in case the class mentions itself.
            classes[name] = {}
            classes[name] = _fields_of(kind)
        return {"$ref": name}
    return {"type": kind.__name__}


def _fields_of(kind):
    if typing.is_typeddict(kind):
        fields, required = typing.get_type_hints(kind), sorted(kind.__required_keys__)
    else:
        # An instance has every attribute, whether or not its field has a default.
        fields = {field.name: field.type for field in msgspec.structs.fields(kind)}
        required = list(fields)
    properties = {name: schema_of(annotation) for name, annotation in fields.items()}
    return {"type": "object", "properties": properties, "required": required}


def _with_default(schema, default):
    return schema | {"default": json.loads(json.dumps(default, default=str))}


def _signature_of(function):
    """`takes` has what can be passed by name, and `positions` has the names that can be passed in order."""
    signature = inspect.signature(function, eval_str=True)
    takes, positions = {"type": "object", "properties": {}, "required": []}, []
    for name, parameter in signature.parameters.items():
        if name == "self":
            continue
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            keywords = _fields_of(typing.get_args(parameter.annotation)[0])
            takes["properties"] |= keywords["properties"]
            takes["required"] += keywords["required"]
            continue
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            positions.append(name if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else f"{name}/")
        schema = schema_of(parameter.annotation)
        if parameter.default is not parameter.empty:
            schema = _with_default(schema, parameter.default)
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            takes["required"].append(name)
        takes["properties"][name] = schema
    return {"takes": takes, "positions": positions, "gives": schema_of(signature.return_annotation)}


def python_names():
    found = {}
    for name in client.__all__:
        value = getattr(client, name)
        if inspect.isfunction(value):
            found[name] = _signature_of(value)
        elif typing.is_typeddict(value):
            found[name] = {"takes": schema_of(value)}
        elif issubclass(value, msgspec.Struct):
            found[name] = {"gives": schema_of(value)}
        else:
            found[name] = {"has": [base.__name__ for base in value.__mro__ if base.__module__ == "builtins"]}
            for method, function in inspect.getmembers(value, inspect.isfunction):
                if method == "__init__" or not method.startswith("_"):
                    found[f"{name}.{method}"] = _signature_of(function)
    return found


def _value_of(parameter):
    """Any word is a valid path, and an option is never given as null, so neither is part of its type."""
    annotation = parameter.type_descriptor.annotation
    is_repeated = parameter.multiple or parameter.nargs == -1
    schema = schema_of(typing.get_args(annotation)[0] if is_repeated else annotation)
    schema = {"type": "string"} if schema == {"type": "Path"} else schema
    limits = {"minimum": parameter.min, "maximum": parameter.max}
    schema = schema | {name: limit for name, limit in limits.items() if limit is not None}
    return (schema if parameter.default is None else _with_default(schema, parameter.default)), is_repeated


def commands(command, name="hivenode"):
    takes, has = {"type": "object", "properties": {}, "required": []}, []
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        schema, is_repeated = _value_of(parameter)
        if parameter in arguments:
            spellings = [f"argument {arguments.index(parameter) + 1}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        takes["required"] += spellings[:1] if parameter.required else []
        variables = [parameter.envvar] if isinstance(parameter.envvar, str) else parameter.envvar or []
        for spelling in spellings:
            takes["properties"][spelling] = schema
            has += [f"{spelling}, repeated"] if is_repeated else []
            has += [f"{spelling}, from {variable}" for variable in variables]
    found = {name: {"takes": takes, "has": has}}
    for verb, subcommand in getattr(command, "commands", {}).items():
        found |= commands(subcommand, f"{name} {verb}")
    return found


def mcp_actions():
    """A tool's schema merges its actions, but each action refuses the arguments of the others."""
    return {
        f"{name} {verb}": {
            "takes": {
                "type": "object",
                "properties": {argument: {} for argument in action.names()},
                "required": action.required(),
            }
        }
        for name, tool in TOOLS.items()
        for verb, action in tool.actions.items()
        if verb
    }


def variables():
    """The names that the code holds as whole strings. A mention in a message or a comment does not count."""
    folders = [Path(package.__file__).parent for package in (hivenode.cli, hivenode.node)]
    return {
        node.value: {}
        for file in (file for folder in folders for file in folder.rglob("*.py"))
        if "HIVENODE_" in (source := file.read_text())
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and re.fullmatch("HIVENODE_[A-Z_]+", str(node.value))
    }


def main():
    scripts = distribution("hivenode").entry_points.select(group="console_scripts")
    sections = {
        "commands": commands(typer.main.get_command(build_app(Invocation(as_json=False)))),
        "console scripts": {script.name: {"has": [script.value]} for script in scripts},
        "environment variables": variables(),
        "hook events": {event: {} for event in EVENTS},
        "MCP actions": mcp_actions(),
        "Python names": python_names(),
        "types": classes,
    }
    print(json.dumps(sections))


if __name__ == "__main__":
    main()
