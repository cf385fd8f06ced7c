"""Tab at a real terminal, in real bash, zsh and fish, after `hivenode completion --install`."""

import os
import shutil
from pathlib import Path

import pytest

from tests.harness import HIVENODE, Terminal, eventually

# What is typed before Tab, and what the line then holds.
CASES = {
    "remem": "remember",
    "owner export-": "owner export-key",
    "remember 'two words' --chan": "remember two words --channel",
    "remember x --channel se": "remember x --channel sense",
    "remember x --channel=intro": "remember x --channel=introspect",
    "remember x --channel=act --role sub": "remember x --channel=act --role subagent",
    "--home elsewhere service install --manager ru": "--home elsewhere service install --manager runit",
    "setup gem": "setup gemini",
    "import notes.js": "import notes.jsonl",
    "status --home no": "status --home notebooks",
}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes(new_device, tmp_path, shell):
    device, user = new_device("unused"), tmp_path / "a user"
    (user / "notebooks").mkdir(parents=True)
    (user / "notes.jsonl").touch()
    path = f"{Path(HIVENODE).parent}:{os.environ['PATH']}"
    device.env |= {"HOME": str(user), "SHELL": shutil.which(shell), "PATH": path, "TERM": "xterm"}
    device.cli("completion", "--install")
    # With this folder, fish does not start reading the system's manuals in the background.
    (user / ".local/share/fish/generated_completions").mkdir(parents=True)
    lines = user / "lines"
    lines.touch()
    with Terminal([shell, "-i"], device.environment(), user) as terminal:

        def line_count():
            terminal._read()
            return len(lines.read_text().splitlines())

        terminal.press("", "bindkey -e\n" * (shell == "zsh") + "echo ready >>lines\n")
        for count, typed in enumerate(CASES, 1):
            eventually(lambda count=count: line_count() == count)
            # Ctrl-A goes to the start of the line, so that the line is printed and not run.
            terminal.press("", f"hivenode {typed}\t\x01echo >>lines \n")
        eventually(lambda: line_count() == len(CASES) + 1)
    completed = [line.rstrip("/") for line in lines.read_text().splitlines()[1:]]
    assert completed == [f"hivenode {line}" for line in CASES.values()]
    assert not device.path.exists()
