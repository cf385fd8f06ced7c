"""Writes `docs/commands.md` and `docs/http.md` from the code: `make docs`."""

import inspect
import re
from collections import Counter
from pathlib import Path

import typer

from hivenode.cli.command_table import SECTIONS
from hivenode.cli.invocation import Invocation
from hivenode.cli.main import build_app
from hivenode.crdt.governance.settings import SETTINGS, Settings, as_typed
from hivenode.node.api.openapi import openapi_document
from hivenode.node.api.routes import ROUTES
from hivenode.node.handlers import HANDLERS

DOCS = Path(__file__).parent.parent / "docs"

_MADE = "`make docs` writes this page from the code."
_COMMON = 6


def _cell(text):
    return " ".join(str(text or "").split()).replace("|", "\\|")


def _table(headings, rows):
    lines = [f"| {' | '.join(map(_cell, row))} |" for row in (headings, *rows)]
    return [lines[0], "|---" * len(headings) + "|", *lines[1:], ""] if rows else []


def _parameter(parameter, context):
    names, meaning = parameter.get_help_record(context)
    return f"`{re.sub(r' <(str|path|list.*)>$', '', names)}`", meaning


def _settings():
    return [(f"`{key}`", default, SETTINGS[key].meaning) for key, default in as_typed(Settings()).items()]


def commands():
    root, found = typer.main.get_command(build_app(Invocation(as_json=False))), {}
    for name in (name for section in SECTIONS.values() for name in section):
        group, _, verb = name.rpartition(" ")
        found[name] = (root.commands[group] if group else root).commands[verb]
    rows = {
        name: [_parameter(each, typer.Context(command)) for each in command.params]
        for name, command in found.items()
    }
    uses = Counter(row for own in rows.values() for row in own if row[0].startswith("`--"))
    # Only the commonest meaning of each name, so that a name alone is unambiguous.
    commonest = {row[0].split()[0]: row for row, _ in reversed(uses.most_common())}.values()
    common = [row for row in uses if row in commonest and uses[row] >= _COMMON]
    lines = [
        "# Commands",
        "",
        f"{_MADE} Each command's `--help` adds examples. Many share these options:",
        "",
    ]
    lines += _table(["Option", "Meaning"], common)
    for title, section in SECTIONS.items():
        lines += [f"## {title}", ""]
        for name in section:
            about = inspect.cleandoc(found[name].help).partition("\b")[0].strip()
            shared = [
                row[0].split()[0].strip("`") for row in rows[name] if row in common and uses[row] < len(found)
            ]
            lines += [f"### {name}", "", about + f" Also takes `{' '.join(shared)}`." * bool(shared), ""]
            lines += _table(["Setting", "Default", "Meaning"], _settings() if name == "owner set" else [])
            lines += _table(["Takes", "Meaning"], [row for row in rows[name] if row not in common])
    return "\n".join(lines)


def _type(schema):
    if "$ref" in schema:
        return schema["$ref"].rpartition("/")[2]
    if "anyOf" in schema:
        return " or ".join(_type(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    return f"list of {_type(schema['items'])}" if schema.get("items") else schema.get("type", "any")


def http():
    schemas = openapi_document()["components"]["schemas"]
    lines = [
        "# HTTP operations",
        "",
        f"{_MADE} Each is `POST /v1/NAME` with a JSON object; see [Programs](programs.md).",
    ]
    lines += ["`GET /openapi.json` has every type and limit. A field with `*` is required.", ""]
    for operation in sorted(ROUTES.values(), key=lambda operation: operation.name):
        request, reply = (schemas[shape.__name__] for shape in (operation.request, operation.reply))
        access = "Writes" if operation.writes else "Reads"
        access += ", and refuses scoped tokens." if HANDLERS[operation.request].is_admin else "."
        fields = [
            f"`{name}`{'*' * (name in request['required'])} ({re.sub('`', '', _type(schema))})".replace(
                "*", "\\*"
            )
            for name, schema in request["properties"].items()
        ]
        lines += [f"## {operation.name}", "", f"{inspect.getdoc(operation.request)} {access}", ""]
        lines += [f"- Takes: {', '.join(fields)}"] if fields else []
        lines += [f"- Gives: {', '.join(f'`{name}`' for name in reply['properties']) or 'nothing'}", ""]
    return "\n".join(lines)


PAGES = {"commands.md": commands, "http.md": http}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page())
