"""The `demo` command, which runs the real commands on three throwaway nodes that use only loopback."""

import json
import os
import secrets
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import hint, say
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home

_DEVICES = ("desk", "laptop", "server")
_FACT = "staging db port is 5433"
_QUESTION = "which port does staging use?"


class _Stage:
    """Runs the demo's commands, each in its device's own home, and narrates them."""

    def __init__(self, folder: Path, as_json: bool) -> None:
        self.tell = hint if as_json else say
        self.steps: list[str] = []
        self._folder = folder
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith("HIVENODE_")
        }
        self._environment |= {
            daemon.PASSPHRASE_VARIABLE: secrets.token_hex(16),
            "HIVENODE_TAILSCALE": "off",
            "HIVENODE_MODEL": "off",
        }

    def step(self, title: str) -> None:
        self.steps.append(title)
        self.tell("", f"{len(self.steps)}. {title}")

    def launch(self, device: str, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "hivenode.cli", *arguments, "--home", device],
            cwd=self._folder,
            env=self._environment,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def ask(self, device: str, *arguments: str) -> Any:
        """Run a command without showing it, and return its JSON reply."""
        reply = json.loads(self.launch(device, *arguments, "--json").communicate()[0])
        _expect("error" not in reply, f"`{arguments[0]}` failed with {reply.get('error')}")
        return reply

    def play(self, device: str, *arguments: str, expect: str = "") -> str:
        """Run a command as a person would see it, and check that its output holds `expect`."""
        self.tell(
            f"{device}$ hivenode {shlex.join(word if len(word) < 80 else 'CODE' for word in arguments)}"
        )
        child = self.launch(device, *arguments)
        output, errors = child.communicate()
        shown = errors if child.returncode else output
        self.tell(*(f"    {line}".rstrip() for line in shown.splitlines()))
        _expect(
            expect in shown and (child.returncode == 0 or bool(expect)),
            f"`{arguments[0]}` said something else",
        )
        return shown

    def admit(self, device: str) -> None:
        self.tell("desk$ hivenode invite --admit")
        with self.launch("desk", "invite", "--admit", "--json") as inviter:
            try:
                assert inviter.stdout
                self.play(device, "join", json.loads(inviter.stdout.readline())["code"], "--name", device)
                inviter.wait()
            finally:
                inviter.kill()
        self.ask(device, "sync")

    def clean_up(self) -> None:
        for device in _DEVICES:
            daemon.stop(Home(self._folder / device))


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise HivenodeError(
            "internal", f"the demo went wrong: {otherwise}; check that loopback is not blocked"
        )


def _play(stage: _Stage) -> None:
    stage.step("One device starts a hive, and two more join.")
    stage.tell("desk$ hivenode init")
    stage.ask("desk", "init", "--name", "desk", "--principal", "you")
    stage.admit("laptop")
    stage.admit("server")

    stage.step("An agent remembers what it saw, and another device finds it.")
    memory = stage.play("desk", "remember", _FACT, "--channel", "sense").split()[0]
    stage.ask("laptop", "sync")
    stage.play("laptop", "search", _QUESTION, expect="0.45")

    stage.step("Repeating it changes nothing. A second device seeing it does.")
    stage.play("desk", "remember", _FACT, "--channel", "sense", expect="0.45")
    stage.play("laptop", "remember", _FACT, "--channel", "sense", expect="0.675")
    stage.ask("desk", "sync")
    stage.play("desk", "show", memory, expect="0.675")

    stage.step("The desk and the laptop work apart, and hear from each other through the server.")
    stage.play("laptop", "stop")
    stage.play("desk", "remember", "deploys freeze on Fridays", "--channel", "told")
    stage.play("desk", "sync", expect="server")
    stage.play("desk", "stop")
    stage.play("laptop", "remember", "deploys need the VPN", "--channel", "act")
    stage.play("laptop", "sync", expect="server")
    stage.play("laptop", "search", "deploys", expect="Fridays")

    stage.step("The owner has it forgotten everywhere, in any spelling.")
    stage.play("desk", "owner", "forget", memory)
    stage.ask("desk", "sync")
    stage.play("laptop", "search", _QUESTION, expect="Nothing found")
    stage.play("laptop", "remember", "Staging DB port is 5433.", "--channel", "sense", expect="forgotten")
    digests = {
        (reply["set_digest"], reply["view_digest"]) for reply in (stage.ask(d, "sync") for d in _DEVICES)
    }
    _expect(len(digests) == 1, "the devices' digests differ")
    stage.tell("", "All three devices hold the same entries and believe the same things.")


def demo(run: Invocation) -> None:
    """Watch three throwaway devices share a memory.

    It touches no hive of yours, and removes everything when it ends.

    \b
    Example:
      hivenode demo
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="hivenode-demo-") as folder:
        stage = _Stage(Path(folder), run.as_json)
        try:
            _play(stage)
        finally:
            stage.clean_up()
    run.reply(
        {"ok": True, "steps": stage.steps}, ["The demo's nodes are gone. Start yours with `hivenode init`."]
    )
