"""Runs the commands whose `--json` reply is not simply a route's, and prints each reply's shape as JSON.

`surface.py` runs this with the Python of the installation that it describes, in an empty folder, for a home
that has the owner key and a member called `laptop`. The commands share one process, to save time.
"""

import io
import json
import re
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path

from hivenode.cli.main import main as hivenode

_ID = re.compile("[0-9a-f]{64}")
_TYPES = {str: "string", int: "number", float: "number", bool: "boolean"}

shapes = {}


def shape_of(value):
    """One example cannot tell what a null stands for, so a null allows anything."""
    if isinstance(value, dict):
        # A key that is a device's id is data, and not the name of a field.
        properties = {name: shape_of(member) for name, member in value.items() if not _ID.fullmatch(name)}
        return {"type": "object", "properties": properties, "required": list(properties)}
    if isinstance(value, list):
        return {"type": "array", "items": shape_of(value[0]) if value else {}}
    return {} if value is None else {"type": _TYPES[type(value)]}


def run(command, *arguments):
    """The reply is filed under `command`. The arguments are those that differ from run to run."""
    sys.argv = ["hivenode", *command.split(), *arguments, "--json"]
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as output, suppress(SystemExit):
        hivenode()
    output.seek(0)
    reply = json.loads(output.read())
    assert "error" not in reply, (command, reply)
    shapes[f"hivenode {command}"] = {"gives": shape_of(reply)}
    return reply


def main():
    run("init --if-missing")
    run("start")
    memory = run("remember", "the port is 5433", "--channel", "sense", "--project", "shop")["id"]
    run("export shop.jsonl")
    with Path("shop.jsonl").open("a") as exported:
        exported.write('{"text": "brought in from a file"}\n')
    run("import shop.jsonl --dry-run")
    run("import --undo", run("import shop.jsonl")["batch"])
    run("capsule export shop.capsule --project shop")
    run("capsule search shop.capsule")
    run("capsule import shop.capsule --dry-run")
    run("proposal compile ledger")
    run("backup backup.zip")
    run("restore backup.zip --home restored")
    run("setup claude --dry-run")

    subprocess.run(["git", "init", "-q"], check=True)
    run("capture install")
    run("capture remove")

    for verb in ("pin", "unpin", "forget"):
        run(f"owner {verb}", memory)
    run("owner forgotten")
    run("owner unforget", memory)
    run("owner erase", memory)
    run("owner erase --yes", memory)
    run("owner approve", run("decide", "deploy on Mondays")["id"])
    run("owner reject", run("decide", "freeze the schema")["id"])
    run("owner set device_cap 3")
    run("owner grant laptop cli decider")
    run("owner admit laptop --principal guest")
    run("owner revoke laptop")
    run("owner export-key exported.key")
    run("owner import-key exported.key")
    run("stop")
    print(json.dumps(shapes))


if __name__ == "__main__":
    main()
