"""The post-commit hook that runs `capture commit`.

hivenode's lines stand between two marks, so they can be found and taken out of a hook that others edit too.
Several repositories can share one folder of hooks, so the lines act only where a local git setting is true.
"""

import re
import shlex
import stat
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from hivenode.cli.capture.commits import require_repository
from hivenode.cli.capture.places import hooked_folders, note_this_repository
from hivenode.cli.installation import program
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.files import drafting, sync_stream
from hivenode.node.home.layout import Home
from hivenode.node.repository import git

_BEGIN, _END = "# hivenode capture: begin", "# hivenode capture: end"
_BLOCK = re.compile(f"{_BEGIN}\r?\n.*?{_END}\r?\n", re.DOTALL)
_SHELL = re.compile(r"#!.*[/ ](?:ba|da|k|z)?sh\b.*\n")
_COMMAND = re.compile(r'then \((.*) "\$\(git rev-parse HEAD\)"')
_SWITCH = "hivenode.capture"
_EARLIER = "post-commit.before-hivenode"


class HookCommand(NamedTuple):
    """The `hivenode` command that an installed hook runs, and the home that it gives."""

    program: Path
    home: Home


def hook_file() -> Path:
    require_repository()
    return Path(git(Path(), "rev-parse", "--git-path", "hooks")[0]).absolute() / "post-commit"


def has_our_lines(file: Path) -> bool:
    return _BEGIN in _text_of(file)


def is_switched_on() -> bool:
    return git(Path(), "config", "--local", _SWITCH) == ["true"]


def is_installed() -> bool:
    return is_switched_on() and has_our_lines(hook_file())


def command_in(file: Path) -> HookCommand | None:
    """What the hook runs, or None if hivenode's lines are not as `install_hook` writes them."""
    block = _BLOCK.search(_text_of(file))
    command = _COMMAND.search(block[0]) if block else None
    try:
        words = shlex.split(command[1]) if command else []
    except ValueError:
        return None
    match words:
        case [path, "capture", "commit", "--home", home]:
            return HookCommand(Path(path), Home(home))
    return None


def install_hook(home: Home) -> Path:
    """Add the hook, or bring it up to date. Returns its file."""
    file = hook_file()
    command = shlex.join([program("hivenode"), "capture", "commit", "--home", str(home.path)])
    if has_our_lines(file) and not file.is_symlink():
        file.chmod(file.stat().st_mode | stat.S_IXUSR)
    # Only a shell script of this repository's own, which git already runs, can take our lines.
    is_ours_to_edit = (
        _SHELL.match(_text_of(file)) and not file.is_symlink() and file.stat().st_mode & stat.S_IXUSR
    )
    earlier = file.with_name(_EARLIER)
    if (file.exists() or file.is_symlink()) and not is_ours_to_edit:
        if earlier.exists():
            raise HivenodeError("conflict", f"{earlier} is in the way; move or delete it")
        file.rename(earlier)
    # It runs detached, so it can neither delay nor fail a commit.
    run = f'({command} "$(git rev-parse HEAD)" </dev/null >/dev/null 2>&1 &)'
    block = f'{_BEGIN}\nif [ "$(git config --local {_SWITCH})" = true ]; then {run}; fi\n'
    if theirs := _without_our_lines(_text_of(file)):
        # It goes first, since the rest may exit.
        first, _, rest = theirs.partition("\n")
        _write(file, f"{first}\n{block}{_END}\n{rest}")
    else:
        _write(file, f"#!/bin/sh\n{block}{_chain_to(earlier)}{_END}\n")
    git(Path(), "config", "--local", _SWITCH, "true")
    if not is_switched_on():
        raise HivenodeError("unavailable", f"git could not set {_SWITCH}; check that .git/config is writable")
    note_this_repository(home)
    return file


def remove_hook() -> bool:
    """Stop capturing here, and put back the hook as it was. Returns whether it had hivenode's lines."""
    file = hook_file()
    was_installed = has_our_lines(file)
    git(Path(), "config", "--local", "--unset", _SWITCH)
    # A folder of hooks that the user's own settings name may serve other repositories.
    is_own_folder = git(Path(), "config", "core.hooksPath") == git(
        Path(), "config", "--local", "core.hooksPath"
    )
    if was_installed and is_own_folder:
        if theirs := _without_our_lines(_text_of(file)):
            _write(file.resolve(), theirs)
        else:
            file.unlink()
            if (earlier := file.with_name(_EARLIER)).exists():
                earlier.rename(file)
    return was_installed


def remove_every_hook(home: Home) -> tuple[list[Path], list[str]]:
    """Stop capturing wherever this home's hook was installed. Returns those folders, and any failures."""
    removed, failures = [], []
    for folder in filter(Path.is_dir, hooked_folders(home)):
        try:
            with chdir(folder):
                if git(Path(), "rev-parse", "--git-dir") and _captures_for(home) and remove_hook():
                    removed.append(folder)
        except OSError as error:
            failures.append(f"{folder} ({error.strerror})")
    return removed, failures


def _captures_for(home: Home) -> bool:
    """Whether this repository's hook is on, and has not been given to another home since."""
    command = command_in(hook_file())
    return is_switched_on() and (command is None or command.home.path.resolve() == home.path.resolve())


def _without_our_lines(text: str) -> str:
    """The rest of a hook. It is empty if hivenode made the whole file."""
    rest = _BLOCK.sub("", text)
    return "" if rest == "#!/bin/sh\n" and ".before-hivenode" in text else rest


def _chain_to(earlier: Path) -> str:
    """The shell line that runs the repository's earlier hook, which `install_hook` moved aside.

    A shell script is run with its old name as `$0`, because a hook dispatcher chooses what to do by that
    name.
    """
    shell = _SHELL.match(_text_of(earlier))
    moved = '"$0.before-hivenode"'
    run = f"{shlex.join(shell[0][2:].split())} -c '. {moved}' \"$0\"" if shell else moved
    return f"if [ -x {moved} ]; then exec {run}; fi\n"


def _text_of(file: Path) -> str:
    """A hook's text, in which bytes that are not UTF-8 survive being written back."""
    return file.read_bytes().decode(errors="surrogateescape") if file.is_file() else ""


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with drafting(file.parent) as (draft, stream):
        stream.write(text.encode(errors="surrogateescape"))
        sync_stream(stream)
        draft.chmod(stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o755)
        draft.replace(file)
