"""Describes an installation's public surface: all that a program written against it can rely on.

A description has sections, such as `routes`, and each section has named items. An item can have:

- `takes`: the JSON Schema of what a caller may pass.
- `gives`: the JSON Schema of what a caller gets back.
- `positions`: the names of a function's positional parameters, in order.
- `has`: any other facts about it, as strings.

The section `types` holds the schemas that a `$ref` names. `compatibility.py` compares two descriptions.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.frozen.story import same_set
from tests.harness import make_key_quick_to_open


def describe(python, desk, laptop):
    """The two new devices run the installation that `python` imports. This makes a hive of them."""
    desk.cli("init", "--name", "desk")
    make_key_quick_to_open(desk)
    # Some metrics exist only once a peer has synced.
    same_set(desk, desk.admit(laptop))
    _, document = desk.request("GET", "/openapi.json")
    schemas = {name: _bare(schema) for name, schema in document["components"]["schemas"].items()}
    introspected = _output_of("introspect.py", python, desk)
    return {
        "routes": _routes(desk, document),
        "MCP tools": _mcp_tools(desk),
        "metrics": _metrics(desk),
        "command replies": _output_of("command_replies.py", python, desk),
        **introspected,
        "types": schemas | introspected["types"],
    }


def _output_of(script, python, device):
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-P", Path(__file__).with_name(script)]
        environment = device.environment({"HOME": folder})
        return json.loads(subprocess.check_output(command, cwd=folder, env=environment, input=b""))


def _bare(schema):
    """A schema without its prose, and with each reference reduced to a name."""
    if isinstance(schema, list):
        return list(map(_bare, schema))
    if not isinstance(schema, dict):
        return schema
    bare = {}
    for keyword, value in schema.items():
        if keyword == "properties":
            bare[keyword] = {name: _bare(member) for name, member in value.items()}
        elif keyword == "$ref":
            bare[keyword] = value.rpartition("/")[2]
        elif keyword not in ("description", "title"):
            bare[keyword] = value if keyword == "default" else _bare(value)
    return bare


def _routes(device, document):
    tokens = {
        "accepts a token with chosen projects": device.post("token_create", agent="a", projects=["p"]),
        "accepts a read-only token": device.post("token_create", agent="b", read_only=True),
    }

    def lets_in(token, path):
        # The body is not an object, so a call that gets past the guard is refused without being run.
        status, _ = device.request("POST", path, "[]", {"Authorization": f"Bearer {token['token']}"})
        assert status in (400, 401), (path, status)
        return status == 400

    def schema(part):
        return _bare(part["content"]["application/json"]["schema"])

    routes = {}
    for path, methods in document["paths"].items():
        post = methods["post"]
        routes[f"POST {path}"] = {
            "takes": schema(post["requestBody"]),
            "gives": schema(post["responses"]["200"]),
            "has": [fact for fact, token in tokens.items() if lets_in(token, path)],
        }
    routes["a refusal"] = {"gives": schema(document["paths"]["/v1/status"]["post"]["responses"]["default"])}
    return routes


def _mcp_tools(device):
    client = {"name": "surface", "version": "1"}
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    with device.launch("mcp") as server:

        def send(method, **fields):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **fields}) + "\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"] if "id" in fields else None

        send("initialize", id=1, params=greeting)
        send("notifications/initialized")
        tools = send("tools/list", id=2)["tools"]
        server.communicate()
    return {
        tool["name"]: {
            "takes": _bare(tool["inputSchema"]),
            "has": ["only reads"] if tool["annotations"]["readOnlyHint"] else [],
        }
        for tool in tools
    }


def _metrics(device):
    """The `process_` metrics are the library's and exist only on Linux, so they are left out."""
    return {
        sample.name: {"has": [f"type {family.type}", *(f"label {label}" for label in sorted(sample.labels))]}
        for family in text_string_to_metric_families(device.metrics())
        for sample in family.samples
        if re.fullmatch("hivenode_.*(?<!_created)", sample.name)
    }
