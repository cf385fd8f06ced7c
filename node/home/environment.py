"""The variables that configure a node, which its home keeps.

A node is started by whatever needs it first: a shell, a hook, a service, or an agent's client that passes on
only a few variables. It must behave the same for all of them. So the home saves these variables whenever they
are set as it is created or its node starts, and supplies them whenever they are not.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home

MODEL, PROXY, TAILSCALE = "HIVENODE_MODEL", "HIVENODE_PROXY", "HIVENODE_TAILSCALE"
REMIND_EVERY, REMIND_PHRASES = "HIVENODE_REMIND_EVERY", "HIVENODE_REMIND_PHRASES"
VARIABLES = (MODEL, PROXY, TAILSCALE, REMIND_EVERY, REMIND_PHRASES)


def given_variables() -> dict[str, str]:
    """The node's variables that are set in this process. An empty one counts as unset."""
    return {name: portable(name, value) for name in VARIABLES if (value := os.environ.get(name, "").strip())}


def portable(name: str, value: str) -> str:
    """Make a relative path absolute, since the node runs in another folder. `OFF` is `off`."""
    if name != PROXY and value.lower() == "off":
        return "off"
    path = Path(os.path.expanduser(value))  # noqa: PTH111  (`Path.expanduser` raises for an unknown user)
    is_model_folder = name == MODEL and os.path.isdir(path)  # noqa: PTH112
    return str(path.absolute()) if is_model_folder or (name == TAILSCALE and "/" in value) else value


def saved_variables(home: Home) -> dict[str, str]:
    """The variables that the home has saved. Raises HivenodeError if their file is damaged."""
    saved = home.read(home.environment_file, dict[str, str]) or {}
    return {name: saved[name] for name in VARIABLES if saved.get(name) and saved[name].isprintable()}


def save_variables(home: Home, changes: Mapping[str, str | None]) -> None:
    """Change the saved variables. A value of None removes its variable, and a damaged file is replaced."""
    try:
        before = saved_variables(home)
    except HivenodeError:
        before = None
    after = {name: value for name, value in {**(before or {}), **changes}.items() if value}
    if after != before:
        home.write(home.environment_file, after)


def keep_environment(home: Home) -> None:
    """Save the variables that this process has, and leave the others as they were saved."""
    given = {name: value for name, value in given_variables().items() if value.isprintable()}
    if given and home.path.is_dir():
        save_variables(home, given)


def create_home(home: Home) -> None:
    """Make the folder, and save the variables that this process has."""
    home.create()
    keep_environment(home)


def shown(name: str, value: str) -> str:
    """`NAME=value`, without the password that a proxy's address may hold."""
    return f"{name}={re.sub(r'(?<=//).*@', '***@', value) if name == PROXY else value}"
