"""The `hivenode` command. Only the module of the command being run is imported."""

import errno
import os
import sys
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hivenode.cli.command_table import COMMANDS, DAILY, GROUPS, SECTIONS, TAKE_A_HIVE
from hivenode.cli.invocation import HomeOption, Invocation, as_command
from hivenode.cli.terminal import hint
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.home.locks import NO_LOCKS, has_locks
from hivenode.node.schema.operation import Failure, Problem

_ABOUT = """Shared, signed memory for AI agents, with no server.

\b
Examples:
  hivenode init && hivenode setup
  hivenode remember "staging db port is 5433" --channel sense
  hivenode search "which port does staging use?"
"""
_LIST_ALL = "hivenode.list_all"
_RELEASE = f"hivenode {VERSION}"


def _print_version(wanted: bool) -> None:
    if wanted:
        print(_RELEASE)
        raise typer.Exit


def _print_all_commands(context: typer.Context, wanted: bool) -> None:
    if wanted:
        context.meta[_LIST_ALL] = True
        print(context.get_help())
        raise typer.Exit


class _Listing(TyperGroup):
    """Lists commands with their whole first sentences, and at the top level in sections."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: Mapping[str, Iterable[str]]
        if ctx.parent:
            sections = {"Commands": self.commands}
        elif ctx.meta.get(_LIST_ALL):
            sections = SECTIONS
        else:
            sections = {title: names.split() for title, names in DAILY.items()}
        for title, names in sections.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(8), self._summary(name)) for name in names])

    def _summary(self, name: str) -> str:
        command: Any = self
        for word in name.split():
            command = command.commands[word]
        return str(command.get_short_help_str(200))


def _new_app(about: str) -> typer.Typer:
    return typer.Typer(
        cls=_Listing,
        help=about,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"max_content_width": 110},
    )


def build_app(run: Invocation, first_word: str = "") -> typer.Typer:
    """Build the command line. If `first_word` names a command or a group, only that one is loaded."""
    app = _new_app(_ABOUT)

    @app.callback()
    def before_command(
        home: HomeOption = None,
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the release.")
        ] = False,
        help_all: Annotated[
            bool,
            typer.Option(
                "--help-all", callback=_print_all_commands, is_eager=True, help="List every command."
            ),
        ] = False,
    ) -> None:
        run.home_path = home

    groups = {"": app}
    for name in [name for name in COMMANDS if name.split()[0] == first_word] or COMMANDS:
        group, _, verb = name.rpartition(" ")
        if group not in groups:
            groups[group] = _new_app(GROUPS.get(group, ""))
            app.add_typer(groups[group], name=group)
        module = import_module(f"hivenode.cli.{COMMANDS[name]}")
        stem = name.removeprefix("owner ").replace(" ", "_").replace("-", "_")
        # A trailing underscore keeps a function from hiding a built-in.
        function = getattr(module, stem, None) or getattr(module, stem + "_")
        groups[group].command(verb)(as_command(function, run, takes_hive=name.split()[0] in TAKE_A_HIVE))
    return app


def _usage_problem(error: typer.TyperException) -> Problem:
    message = error.format_message().rstrip(".")
    context = getattr(error, "ctx", None)
    if message.startswith("No such option") and "possible options" not in message.lower():
        message += ". Put `--` before text that starts with a dash"
    return Problem("invalid", f"{message}. See `{context.command_path if context else 'hivenode'} --help`")


def _complete(run: Invocation, words: list[str]) -> None:
    from hivenode.cli.completion.candidates import candidates

    def load(name: str) -> Any:
        root: Any = typer.main.get_command(build_app(run, name))
        return root.commands[name]

    *typed, partial = words or [""]
    print(*candidates(typed, partial, load).lines(), sep="\n")


def _has_no_command(run: Invocation, arguments: list[str]) -> bool:
    """Whether the arguments are at most `--json` and `--home`, which is then noted.

    Typer could tell this too, but only after loading every command.
    """
    match [argument for argument in arguments if argument != "--json"]:
        case []:
            return True
        case ["--home", folder] if not folder.startswith("-"):
            run.home_path = Path(folder)
        case [option] if option.startswith("--home="):
            run.home_path = Path(option.removeprefix("--home="))
        case _:
            return False
    return True


def _command_word(arguments: list[str]) -> str:
    """The word that names the command, which a `--home` may come before."""
    match arguments:
        case ["--home", _, word, *_]:
            return word
        case [option, word, *_] if option.startswith("--home="):
            return word
    return arguments[0]


def _run(run: Invocation, arguments: list[str]) -> int | Problem:
    if not has_locks():
        return Problem("unavailable", NO_LOCKS)
    if len(arguments) == 1 and arguments[0] in GROUPS:
        arguments = [*arguments, "--help"]
    try:
        if arguments[:1] == ["__complete"]:
            _complete(run, arguments[1:])
            return 0
        if arguments == ["--version"]:
            print(_RELEASE)
            return 0
        if _has_no_command(run, arguments):
            from hivenode.cli.commands.overview import overview

            overview(run)
            return 0
        app = build_app(run, _command_word(arguments))
        return int(app(arguments, prog_name="hivenode", standalone_mode=False) or 0)
    except HivenodeError as error:
        return Problem(error.code, error.message)
    except typer.TyperException as error:
        return _usage_problem(error)
    except typer.Abort:
        return Problem("invalid", "the input ended before an answer was given; nothing was changed")
    except OSError as error:
        return Problem("unavailable", f"{error}; check the disk, permissions and any sandbox")
    except Exception as error:
        if isinstance(error, RuntimeError) and getattr(error.__context__, "errno", None) == errno.ELOOP:
            # This is how `Path.resolve` reports it before Python 3.13.
            return Problem("invalid", f"{error.__context__}; repair the link, or name another path")
        if os.environ.get("HIVENODE_DEBUG"):
            raise
        return Problem("internal", f"hivenode met a fault ({error!r}); set HIVENODE_DEBUG=1 for the details")


def main() -> None:
    arguments = sys.argv[1:]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Known before parsing, so that a usage error is JSON too.
    run = Invocation(as_json="--json" in arguments[: [*arguments, "--"].index("--")])
    outcome = _run(run, arguments)
    if isinstance(outcome, int):
        sys.exit(outcome)
    if run.as_json and not run.has_replied:
        run.reply(Failure(outcome), [])
    else:
        hint(f"error: {outcome.message}")
    sys.exit(1)
