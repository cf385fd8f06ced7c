"""What every command shares: its home, its node, and `--json`."""

import functools
import inspect
import json
import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import typer

from hivenode.cli import daemon
from hivenode.cli.terminal import hint, is_interactive, progress, say
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import given_variables, saved_variables, shown
from hivenode.node.home.layout import Home
from hivenode.node.repository import settings_of
from hivenode.node.schema.operation import Request

R = TypeVar("R")

HomeOption = Annotated[
    Path | None, typer.Option("--home", metavar="DIR", help="The node's folder. Also HIVENODE_HOME.")
]
_HiveOption = Annotated[
    str | None, typer.Option("--hive", metavar="NAME", help="Only this hive, from `hivenode hive list`.")
]
_JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


class Invocation:
    """One run of the program. `main` makes it, and each command takes it as its first parameter."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.home_path: Path | None = None
        # The hive that `--hive` names. Without it, a command that acts on one hive acts on the first.
        self.hive: str | None = None
        # Once this is set, `main` reports an error on stderr, so that stdout does not get a second reply.
        self.has_replied = False

    @functools.cached_property
    def home(self) -> Home:
        return Home(self.home_path or os.environ.get("HIVENODE_HOME") or settings_of(Path()).home)

    @functools.cached_property
    def hive_home(self) -> Home:
        """The folder of the chosen hive, which has its owner key if this device does."""
        if self.hive is None:
            return self.home
        from hivenode.node.schema.health import Status

        hive = bytes.fromhex(self.call(Status()).hive)
        homes = (self.home.of_hive(None), self.home)
        return next(
            (each for each in homes if each.identity_file.exists() and each.identity().hive == hive),
            self.home.of_hive(hive),
        )

    @property
    def hive_option(self) -> str:
        """What a suggested command must end with, to act on the same hive as this one."""
        return f" --hive {shlex.quote(self.hive)}" if self.hive else ""

    def in_hive(self, hive: str | None) -> "Invocation":
        """The same run, for another hive."""
        other = Invocation(self.as_json)
        other.home_path, other.hive = self.home.path, hive
        return other

    def call(self, request: Request[R]) -> R:
        with progress(lambda: "waiting for the node"):
            return self.call_quietly(request)

    def call_quietly(self, request: Request[R], timeout_seconds: float | None = daemon.CALL_SECONDS) -> R:
        return daemon.call(self.home, request, timeout_seconds, hive=self.hive)

    def reply(self, value: object, lines: Iterable[str]) -> None:
        """Print a command's result: `value` with `--json`, and otherwise `lines`."""
        self.has_replied = True
        if self.as_json:
            # ASCII escapes keep it valid in any locale, and keep C1 controls away from the terminal.
            print(json.dumps(msgspec.to_builtins(value)), flush=True)
        else:
            say(*lines)


@contextmanager
def _announcing_saved_variables(run: Invocation) -> Iterator[None]:
    """After a command, tell the person of any variable that it caused the home to keep.

    Someone who sets a variable for one command would not expect it to last.
    """

    def unsaved() -> set[tuple[str, str]]:
        try:
            return given.items() - saved_variables(run.home).items()
        except (HivenodeError, OSError):
            return set(given.items())

    given = given_variables() if is_interactive() else {}
    before = unsaved() if given else set()
    try:
        yield
    finally:
        for name, value in sorted(before and before - unsaved()):
            hint(f"This home now keeps {shown(name, value)}. `hivenode env unset {name}` clears it.")


def as_command(function: Callable[..., None], run: Invocation, *, takes_hive: bool) -> Callable[..., None]:
    """Bind a command's first parameter, and add the options that every command takes.

    A parameter whose type is a dataclass stands for the options that are its fields.
    """
    own = list(inspect.signature(function).parameters.values())[1:]
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}

    def command(*, home: Path | None, as_json: bool, **options: Any) -> None:
        run.home_path = home or run.home_path
        run.as_json, run.hive = as_json, options.pop("chosen_hive", None)
        for name, group in groups.items():
            options[name] = group(**{field.name: options.pop(field.name) for field in fields(group)})
        with _announcing_saved_variables(run):
            function(run, **options)

    keyword = inspect.Parameter.KEYWORD_ONLY
    grouped = [member for group in groups.values() for member in inspect.signature(group).parameters.values()]
    parameters = [
        *(parameter.replace(kind=keyword) for parameter in (*own, *grouped) if parameter.name not in groups),
        *[inspect.Parameter("chosen_hive", keyword, default=None, annotation=_HiveOption)] * takes_hive,
        inspect.Parameter("home", keyword, default=None, annotation=HomeOption),
        inspect.Parameter("as_json", keyword, default=False, annotation=_JsonOption),
    ]
    command.__doc__ = function.__doc__
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command
