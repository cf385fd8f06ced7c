"""The `env` commands, which show and change the variables that a home keeps for its node."""

import re
import shutil
from typing import Annotated

from typer import Argument

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.terminal import hint
from hivenode.cli.variables import change_variable
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import (
    PROXY,
    REMIND_EVERY,
    TAILSCALE,
    VARIABLES,
    given_variables,
    portable,
    saved_variables,
    shown,
)
from hivenode.node.home.layout import Home

NameArgument = Annotated[str, Argument(metavar="NAME", help=f"One of {', '.join(VARIABLES)}.")]


def env_list(run: Invocation) -> None:
    """List the variables that this home keeps for its node.

    The home saves the variables that `env set` takes when a command that has them set creates it, starts its
    node, or runs `setup` or `service install`. A node that starts without them uses the saved ones.

    \b
    Example:
      hivenode env list
    """
    with daemon.reachable(run.home):
        saved = saved_variables(run.home)
    lines = [shown(name, value) for name, value in saved.items()]
    run.reply({"variables": saved}, lines or ["This home keeps no variables."])
    hint(*unapplied_hints(run.home))


def env_set(
    run: Invocation,
    name: NameArgument,
    value: Annotated[str | None, Argument(metavar="VALUE", help="Or give both as NAME=VALUE.")] = None,
) -> None:
    """Save a variable in this home, and restart its node if that is running.

    It also works before `init` or `join`, which may need the variable.

    \b
    Examples:
      hivenode env set HIVENODE_MODEL off
      hivenode env set HIVENODE_PROXY=http://127.0.0.1:1055
      hivenode env set HIVENODE_REMIND_PHRASES "house rule, merk dir"
    """
    if value is None:
        name, _, value = name.partition("=")
    name, value = _known(name), value.strip()
    if not value or not value.isprintable():
        raise HivenodeError("invalid", f"give {name} a value on one line, or run `hivenode env unset {name}`")
    if name == PROXY and not re.fullmatch(r"https?://\S+", value):
        raise HivenodeError("invalid", f"{name} is the address of an HTTP proxy; give it as http://HOST:PORT")
    if name == REMIND_EVERY and not value.isdecimal():
        raise HivenodeError("invalid", f"{name} is a number of prompts; give one such as 20, or 0 for never")
    value = portable(name, value)
    if name == TAILSCALE and value != "off" and not shutil.which(value):
        raise HivenodeError("not_found", f"{value} is not a command; give the path of `tailscale`, or `off`")
    _change(run, name, value)


def env_unset(run: Invocation, name: NameArgument) -> None:
    """Remove a variable from this home, and restart its node if that is running.

    \b
    Example:
      hivenode env unset HIVENODE_TAILSCALE
    """
    _change(run, _known(name), None)


def _known(name: str) -> str:
    whole = "HIVENODE_" + name.strip().upper().removeprefix("HIVENODE_")
    if whole not in VARIABLES:
        raise HivenodeError("invalid", f"a home does not keep {name}; name one of {', '.join(VARIABLES)}")
    return whole


def _change(run: Invocation, name: str, value: str | None) -> None:
    home = run.home
    was_running = change_variable(home, name, value)
    done = f"Saved {shown(name, value)}" if value else f"This home no longer keeps {name}"
    run.reply(
        {"variables": saved_variables(home), "restarted": was_running},
        [f"{done}. The node has restarted." if was_running else f"{done}."],
    )


def saved_rows(home: Home) -> list[tuple[str, str]]:
    """Rows for `status`, which is where a person looks when a forgotten variable has an effect."""
    try:
        saved = saved_variables(home)
    except HivenodeError as error:
        return [("note", error.message)]
    listed = ", ".join(shown(name, value) for name, value in saved.items())
    return [("keeps", f"{listed} (`hivenode env unset NAME` clears one)")] if saved else []


def unapplied_hints(home: Home) -> list[str]:
    """A hint for each variable that this shell sets and the home lacks, as a running node ignores it."""
    try:
        unsaved = given_variables().items() - saved_variables(home).items()
    except HivenodeError:
        return []
    return [
        f"This shell has {shown(name, value)}, which applies when it next starts the node. "
        "`hivenode env set` applies a value now."
        for name, value in sorted(unsaved)
    ]
