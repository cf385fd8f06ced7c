"""`hivenode mcp` from its start to the tool list: `python -m tests.bench.mcp_start [PAIRS]`.

The baseline is a server with no tools on the same SDK. It uses the SDK's low-level server, as ours does.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.bench.rig import p50, report
from tests.harness import HIVENODE, git, throwaway_devices

EMPTY_SERVER = """
import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

async def list_tools(*_):
    return types.ListToolsResult(tools=[])

async def run():
    server = Server("empty", on_list_tools=list_tools)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())

anyio.run(run)
"""
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


def cpu_milliseconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") * 1_000


def time_to_tools(command, **options):
    """The milliseconds that passed and that the server computed for, and how many tools it listed."""
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
    ) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=HELLO)
        assert "result" in json.loads(server.stdout.readline())
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        tools = json.loads(server.stdout.readline())["result"]["tools"]
        return (time.perf_counter() - started) * 1_000, cpu_milliseconds(server.pid), len(tools)


def main(pairs="20"):
    with throwaway_devices() as new:
        desk = new("desk", founds=True)
        checkout = desk.path.with_name("shop")
        git(desk.path.parent, "init", checkout.name)
        # Both sides run from bytecode, as an installed program does.
        bytecode = {
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(desk.path.with_name("bytecode")),
        }
        options = {"env": desk.environment(bytecode), "cwd": checkout}
        commands = ([HIVENODE, "mcp"], [sys.executable, "-c", EMPTY_SERVER])
        # The first pair compiles the sources, so it is left out.
        runs = [[time_to_tools(command, **options) for command in commands] for _ in range(int(pairs) + 1)][
            1:
        ]
    ours, empty = ([p50(column) for column in zip(*side, strict=True)] for side in zip(*runs, strict=True))
    assert ours[2] and not empty[2]
    for at, measure in enumerate(
        ("`hivenode mcp`, from start to the tool list, p50", "The same in CPU time")
    ):
        ratio = ours[at] / empty[at]
        report(measure, f"{ours[at]:.0f} ms", f"empty {empty[at]:.0f} ms: {ratio:.2f}x", ratio <= 1.25)


if __name__ == "__main__":
    main(*sys.argv[1:])
