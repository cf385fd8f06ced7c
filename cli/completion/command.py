"""The `completion` command, which prints, installs or removes a shell's completion script."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli.completion.scripts import SCRIPTS, Shell, file_changes
from hivenode.cli.invocation import Invocation
from hivenode.cli.setup.changes import FileChanges
from hivenode.crdt.errors import HivenodeError


def completion(
    run: Invocation,
    shell: Annotated[
        Shell | None,
        Argument(metavar="[bash|zsh|fish]", help="By default the one in SHELL, and with --remove all three."),
    ] = None,
    install: Annotated[
        bool, Option("--install", help="Save the script, and have new shells load it.")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="Undo --install.")] = False,
) -> None:
    """Have your shell complete commands, options and their values.

    Without --install it prints the script. For bash and zsh, --install adds a line to `.bashrc` or `.zshrc`.

    \b
    Examples:
      hivenode completion --install
      eval "$(hivenode completion bash)"
    """
    if install and remove:
        raise HivenodeError("invalid", "--install and --remove contradict each other; give one")
    shells = list(SCRIPTS) if remove and not shell else [shell or _login_shell()]
    if not (install or remove):
        script = SCRIPTS[shells[0]]
        run.reply({"shell": shells[0], "script": script}, script.splitlines())
        return
    changes = FileChanges(run.home)
    wanted = [change for each in shells for change in file_changes(each)]
    if remove:
        # Another shell's start-up file need not be UTF-8, and must not stop the removal.
        wanted = [each for each in wanted if each.file.is_file() and b"hivenode" in each.file.read_bytes()]
    steps = [changes.plan(change, removes=remove) for change in wanted]
    for step in steps:
        changes.apply(step)
    due = [step for step in steps if step.new != step.old]
    lines = [f"{step.change.file}: {step.summary}" for step in due]
    if install:
        lines.append(f"A new {shells[0]} completes hivenode's commands.")
    reply = {"shells": shells, "files": [str(step.change.file) for step in due], "removed": remove}
    run.reply(reply, lines or ["Completion is not installed."])


def _login_shell() -> Shell:
    name = Path(os.environ.get("SHELL", "")).name
    for shell in SCRIPTS:
        if shell == name:
            return shell
    raise HivenodeError("invalid", f"SHELL names none of {', '.join(SCRIPTS)}; say which one you use")
