"""The `hivenode` command. Only the module of the command being run is imported."""

import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hivenode.cli.invocation import HomeOption, Invocation, as_command
from hivenode.cli.terminal import hint
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.locks import NO_LOCKS, has_locks
from hivenode.node.schema.operation import Failure, Problem

# The sections of `--help`, each with its commands under the modules that have their functions.
_SECTIONS = {
    "Every day": (
        ("commands.writing", "remember"),
        ("commands.reading", "search, show"),
        ("commands.writing", "decide, idea"),
        ("commands.stances", "support, retract, outcome"),
        ("commands.recall", "context"),
        ("commands.dashboard", "ui"),
    ),
    "Getting started": (
        ("owner.founding", "init"),
        ("setup.command", "setup"),
        ("owner.inviting", "invite"),
        ("commands.joining", "join"),
        ("commands.demo", "demo"),
    ),
    "Working together": (
        ("commands.presence", "who, here"),
        ("commands.notes", "note read, note write, note append, note edit, note list, note history"),
        ("commands.work", "task add, task list, task claim, task done, task reopen, handoff, route"),
        ("proposals.writing", "proposal submit, proposal evaluate, proposal decide"),
        ("proposals.writing", "proposal supersede, proposal rollback"),
        ("proposals.reading", "proposal show, proposal list, proposal compile"),
    ),
    "Looking after the memory": (
        ("commands.upkeep", "review, audit"),
        ("commands.recall", "history, diff"),
        ("commands.names", "entity list, entity show, entity alias, project list, project alias"),
        ("owner.rulings", "owner approve, owner reject, owner pin, owner unpin"),
        ("owner.rulings", "owner forget, owner unforget, owner forgotten"),
        ("owner.erasing", "owner erase"),
        ("owner.acts", "owner admit, owner revoke, owner set, owner log"),
        ("owner.deciding", "owner grant, owner decide, owner supersede, owner rollback"),
        ("owner.custody", "owner passphrase, owner export-key, owner import-key"),
        ("owner.recovering", "owner recover"),
    ),
    "In and out": (
        ("exchange.importing", "import"),
        ("exchange.exporting", "export"),
        ("exchange.capsules", "capsule export, capsule search, capsule import"),
        ("setup.capture", "capture install, capture remove, capture commit"),
        ("agents.mcp", "mcp"),
        ("commands.upkeep", "feed"),
        ("commands.tokens", "token create, token list, token revoke"),
    ),
    "The node": (
        ("commands.node", "status, devices, sync, start, stop, serve"),
        ("commands.service", "service install, service remove"),
        ("commands.environment", "env list, env set, env unset"),
        ("commands.peers", "peers list, peers add, peers remove"),
        ("commands.checking", "doctor, reindex"),
        ("commands.backups", "backup, restore"),
    ),
}
SECTIONS = {
    title: {n: module for module, names in rows for n in names.split(", ")}
    for title, rows in _SECTIONS.items()
}
COMMANDS = {name: module for section in SECTIONS.values() for name, module in section.items()}
_GROUPS = {
    "note": "Living documents that several agents edit at once.",
    "task": "Work to do, and who holds it.",
    "proposal": "A ledger of changes to skills, prompts and workflows.",
    "capture": "Keep the decisions that commits state.",
    "capsule": "Share part of the hive with someone outside it.",
    "entity": "The things that memories are about.",
    "project": "The projects that memories belong to.",
    "peers": "Where this node dials its peers.",
    "service": "Run the node at login, and again if it fails.",
    "env": "The variables that this home keeps for its node.",
    "token": "Scoped tokens for local tools.",
    "owner": "Govern the hive, with the owner's passphrase.",
}
_ABOUT = """Shared, signed memory for AI agents, with no server.

\b
Examples:
  hivenode init
  hivenode setup             # connects your agents
  hivenode remember "staging db port is 5433" --channel sense
  hivenode search "which port does staging use?"
  hivenode invite --admit    # then `hivenode join CODE` on another device
"""


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hivenode {VERSION}")
        raise typer.Exit


class _Listing(TyperGroup):
    """Lists commands with their whole first sentences, and at the top level in sections."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections = {"Commands": list(self.commands)} if ctx.parent else SECTIONS
        for title, names in sections.items():
            words = dict.fromkeys(name.split()[0] for name in names)
            with formatter.section(title):
                formatter.write_dl(
                    [(word.ljust(8), self.commands[word].get_short_help_str(200)) for word in words]
                )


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
    app = _new_app(_ABOUT)

    @app.callback()
    def before_command(
        home: HomeOption = None,
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the release.")
        ] = False,
    ) -> None:
        run.home_path = home

    groups = {"": app}
    for name in [name for name in COMMANDS if name.split()[0] == first_word] or COMMANDS:
        group, _, verb = name.rpartition(" ")
        if group not in groups:
            groups[group] = _new_app(_GROUPS[group])
            app.add_typer(groups[group], name=group)
        module = import_module(f"hivenode.cli.{COMMANDS[name]}")
        stem = name.removeprefix("owner ").replace(" ", "_").replace("-", "_")
        # A trailing underscore keeps a function from hiding a built-in.
        function = getattr(module, stem, None) or getattr(module, stem + "_")
        groups[group].command(verb)(as_command(function, run))
    return app


def _usage_problem(error: typer.TyperException) -> Problem:
    message = error.format_message().rstrip(".")
    context = getattr(error, "ctx", None)
    if message.startswith("No such option") and "possible options" not in message.lower():
        message += ". Put `--` before text that starts with a dash"
    return Problem("invalid", f"{message}. See `{context.command_path if context else 'hivenode'} --help`")


def _run(run: Invocation, arguments: list[str]) -> int | Problem:
    if not has_locks():
        return Problem("unavailable", NO_LOCKS)
    if not arguments or (len(arguments) == 1 and arguments[0] in _GROUPS):
        arguments = [*arguments, "--help"]
    try:
        return int(build_app(run, arguments[0])(arguments, prog_name="hivenode", standalone_mode=False) or 0)
    except HivenodeError as error:
        return Problem(error.code, error.message)
    except typer.TyperException as error:
        return _usage_problem(error)
    except typer.Abort:
        return Problem("invalid", "the input ended before an answer was given; nothing was changed")
    except OSError as error:
        return Problem("unavailable", f"{error}; check the disk, permissions and any sandbox")
    except Exception as error:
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
