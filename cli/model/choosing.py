"""What `init`, `join`, `setup` and the `model` commands do about the model. They tell of it on stderr."""

from contextlib import suppress
from typing import Annotated

from typer import Option

from hivenode.cli import daemon
from hivenode.cli.terminal import hint, progress
from hivenode.cli.variables import change_variable
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import MODEL, given_variables, saved_variables
from hivenode.node.home.layout import Home
from hivenode.node.schema.health import LoadModel
from hivenode.node.search.semantic.fetching import Downloading, Patience, fetch
from hivenode.node.search.semantic.files import DEFAULT, OFF, Unavailable, recorded_folder, require_runtime

NoModelOption = Annotated[
    bool,
    Option(
        "--no-model", help="Do not fetch or use the model, now or later. Search then goes by words alone."
    ),
]

_STAYS_LOCAL = "The model runs locally: no memory leaves this machine."

# A first step does not need the model in order to succeed, so it does not wait long.
_FIRST_STEP_PATIENCE = Patience(silence_seconds=8, total_seconds=60)


def chosen_model(home: Home) -> str:
    """The name of the model that a node started from here would use, or `off`."""
    with suppress(HivenodeError):
        return given_variables().get(MODEL) or saved_variables(home).get(MODEL, DEFAULT)
    return DEFAULT


def decline_model(home: Home) -> bool:
    """Have the home remember that it uses no model. Returns whether its node was restarted to unload one."""
    return change_variable(home, MODEL, OFF)


def offer_model(home: Home) -> None:
    """Fetch the model, unless it is here already or was declined. A failure is reported, and not raised."""
    name = chosen_model(home)
    if name == OFF or recorded_folder(home, name):
        return
    try:
        require_runtime()
    except Unavailable as error:
        hint(f"Search works by words alone, because {error}.")
        return
    try:
        fetch_with_progress(home, name, _FIRST_STEP_PATIENCE)
    except (Unavailable, KeyboardInterrupt) as error:
        cause = str(error) or "the download was interrupted"
        hint(f"Search works by words for now, because {cause}. Run `hivenode model fetch` to try again.")
        return
    hint("Search by meaning is ready.")
    # A node that cannot be told finds the model by itself a little later.
    with suppress(HivenodeError):
        if home.is_running():
            daemon.call(home, LoadModel())


def fetch_with_progress(home: Home, name: str, patience: Patience) -> None:
    """Raises Unavailable if the model cannot be had."""
    latest = Downloading()

    def note(report: Downloading) -> None:
        nonlocal latest
        if report.total_bytes and not latest.total_bytes:
            hint(
                f"Downloading {report.total_bytes / 1e6:,.0f} MB from the Hugging Face hub. Ctrl-C skips it."
            )
        latest = report

    def describe() -> str:
        if not latest.total_bytes:
            return "looking for the model"
        return f"{latest.received_bytes / 1e6:,.1f} of {latest.total_bytes / 1e6:,.1f} MB"

    hint("", f"Getting {name}, for search by meaning.", _STAYS_LOCAL)
    with progress(describe):
        fetch(home, name, patience, note)
