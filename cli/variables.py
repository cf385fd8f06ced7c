"""Changing a variable that a home keeps for its node."""

import os

from hivenode.cli import daemon
from hivenode.cli.terminal import hint, progress
from hivenode.node.home.environment import VARIABLES, create_home, given_variables, save_variables, shown
from hivenode.node.home.layout import Home


def change_variable(home: Home, name: str, value: str | None) -> bool:
    """Save or remove a variable. Returns whether a running node was restarted to apply it."""
    in_shell = given_variables().get(name)
    # The restarted node must take its variables from the home, and not from this process.
    for variable in VARIABLES:
        os.environ.pop(variable, None)
    with daemon.reachable(home):
        create_home(home)
        was_running = home.is_running()
    with progress(lambda: "restarting the node"):
        with daemon.paused(home):
            save_variables(home, {name: value})
        if was_running:
            daemon.start(home)
    if in_shell and in_shell != value:
        hint(f"This shell has {shown(name, in_shell)}. Unset it, or a node that starts from here saves it.")
    return was_running
