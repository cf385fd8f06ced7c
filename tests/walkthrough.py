"""Plays the commands of a page of the manual, to check that the page shows what they print."""

import re
import shlex
from contextlib import ExitStack

import pytest

from tests.harness import PASSPHRASE, eventually


class Walkthrough:
    """Types a page's `console` blocks at real terminals, and compares what the commands print with the page.

    A command is a line such as `desk$ hivenode init`, and the lines below it are its whole output. A line of
    `...` stands for any lines, and a command with no output below it only has to succeed. The page's ids and
    invite code differ from this run's, so each stands for the value that is first printed in its place.
    """

    ANSWERS = {
        "(Enter makes one): ": PASSPHRASE,
        "Again: ": PASSPHRASE,
        "Owner's passphrase: ": PASSPHRASE,
        "[mine/else] ": "mine",
        "[y/N] ": "y",
    }
    PLACEHOLDER = r"\b(?:ID|CODE|[0-9a-f]{10,32})\b"
    # A time, a recovery code, the home, and the devices in a sum, whose order follows their keys.
    VARYING = r"\d{4}-\d\d-\d\d \d\d:\d\d|(?:\w{5}-){7}\w{5}|~/\.local/share/hivenode|\((?:desk|laptop)\)"
    # Progress that was overwritten, and a remark on the variables that only the tests set.
    NOISE = r"(?:\r\x1b\[K[^\r\n]*)*\r\x1b\[K|\x1b\[[\d;]*m|This home now keeps .*\n"
    # These are run again until another device's write has arrived.
    READS = ("search", "show", "context", "devices")

    def __init__(self, new_device):
        self._new_device, self._devices, self._values = new_device, {}, {}

    def play(self, page):
        blocks = "".join(re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text()))
        before, *parts = re.split(r"(?m)^(\w+)\$ hivenode (.*)\n", blocks)
        assert parts and not before
        with ExitStack() as terminals:
            inviter = None
            for name, command, shown in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
                if command.startswith(("invite --admit", "hive share")):
                    inviter = terminals.enter_context(self._start(name, command))
                    self._await_code(inviter, shown)
                    continue
                self._run(name, command, shown)
                if inviter:
                    assert inviter.finish() == 0, inviter.screen
                    inviter = None

    def _start(self, name, command):
        if name not in self._devices:
            device = self._devices[name] = self._new_device(name)
            user = device.path.with_name(f"{name}-user")
            user.mkdir()
            device.env |= {"HOME": str(user), "HIVENODE_OWNER_PASSPHRASE": ""}
        typed = re.sub(self.PLACEHOLDER, lambda found: self._values[found[0]], command)
        return self._devices[name].at_terminal(*shlex.split(typed))

    def _answer_prompts(self, terminal):
        """Answer the prompt that the terminal waits at, if any, and give what a person would see."""
        screen = terminal._read()
        for prompt, reply in self.ANSWERS.items():
            if screen.endswith(prompt):
                terminal.answer(prompt, reply)
                eventually(lambda: terminal._read() != screen)
        return re.sub(r" *\r\n", "\n", re.sub(self.NOISE, "", terminal.screen))

    def _await_code(self, inviter, shown):
        eventually(lambda: re.search(r"hivenode join \S+\n", self._answer_prompts(inviter)))
        printed = self._answer_prompts(inviter)
        assert self._matches(shown + "...\n", printed[: printed.rindex("\n") + 1]), printed

    def _run(self, name, command, shown):
        for _ in range(20 if command.split()[0] in self.READS else 1):
            with self._start(name, command) as terminal:
                eventually(lambda: (self._answer_prompts(terminal), terminal._child.poll())[1] is not None)
                assert terminal.finish() == 0, terminal.screen
                printed = self._answer_prompts(terminal)
            if not shown or self._matches(shown, printed):
                return
        pytest.fail(f"{name}$ hivenode {command}\nThe page shows:\n{shown}\nIt printed:\n{printed}")

    def _matches(self, shown, printed):
        pattern, placeholders = "", []
        for at, part in enumerate(re.split(rf"(?m)(^\.\.\.\n|{self.VARYING}|{self.PLACEHOLDER})", shown)):
            if at % 2 == 0:
                pattern += re.escape(part)
            elif part == "...\n":
                pattern += r"(?:.*\n)*"
            elif re.fullmatch(self.PLACEHOLDER, part):
                pattern += r"(\w+)"
                placeholders.append(part)
            else:
                pattern += ".+"
        if not (found := re.fullmatch(pattern, printed)):
            return False
        values = dict(self._values)
        for placeholder, value in zip(placeholders, found.groups(), strict=True):
            if values.setdefault(placeholder, value) != value:
                return False
        self._values = values
        return True
