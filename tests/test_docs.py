"""The examples in the docs, run as they are written."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from tests.harness import CHECKOUT, eventually


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.MULTILINE | re.DOTALL)


class Reader:
    """Types a transcript. A word in capitals in its output is a value, which later commands reuse."""

    def __init__(self, new_device):
        self._new_device = new_device
        self._devices = {}
        self._values = {}

    def play(self, transcript):
        steps = re.findall(r"^(\w+)\$ hivenode (.*)\n((?:(?!\w+\$ ).*\n)*)", transcript, re.MULTILINE)
        assert len(steps) == transcript.count("$ ")
        for name, command, shown in steps:
            if name not in self._devices:
                self._devices[name] = self._new_device(name)
            self._type(self._devices[name], [self._values.get(w, w) for w in shlex.split(command)], shown)

    def _type(self, device, arguments, shown):
        if arguments[:2] == ["invite", "--admit"]:
            self._inviter = device.launch(*arguments)
            assert self._matches(shown, self._inviter.stdout.readline())
        elif arguments[0] in ("search", "review"):
            eventually(lambda: self._matches(shown, device.run(*arguments).stdout))
        else:
            done = device.run(*arguments)
            assert done.returncode == 0 and (not shown or self._matches(shown, done.stdout)), done
        if arguments[0] == "join":
            assert self._inviter.communicate() and self._inviter.returncode == 0

    def _matches(self, shown, printed):
        names = re.findall(r"\b(?:CODE|ID|OLD|NEW)\b", shown)
        match = re.fullmatch(re.sub(r"\b(?:CODE|ID|OLD|NEW)\b", r"(\\w+)", re.escape(shown)), printed)
        if match:
            self._values.update(zip(names, match.groups(), strict=True))
        return match


@pytest.mark.parametrize("page", ["README.md", "docs/memories.md"])
def test_walk_through(new_device, page):
    [transcript] = blocks(page, "console")
    Reader(new_device).play(transcript)


def test_python_example(desk):
    [program] = blocks("docs/programs.md", "python")
    printed = subprocess.check_output([sys.executable, "-c", program], env=desk.environment(), text=True)
    assert printed == "staging db port is 5433 0.45\n"


def test_http_example(desk):
    [script] = blocks("docs/programs.md", "sh")
    printed = subprocess.check_output(["sh", "-ec", script], env=desk.environment())
    assert json.loads(printed)["state"] == "asserted"


def test_links_lead_somewhere():
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
