"""The `model` commands, which turn search by meaning on and off."""

from hivenode.cli import daemon
from hivenode.cli.invocation import Invocation
from hivenode.cli.model.choosing import chosen_model, decline_model, fetch_with_progress
from hivenode.cli.variables import change_variable
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.environment import MODEL, create_home, given_variables, save_variables
from hivenode.node.schema.health import LoadModel
from hivenode.node.search.semantic.fetching import Patience
from hivenode.node.search.semantic.files import DEFAULT, OFF, Unavailable


def model_fetch(run: Invocation) -> None:
    """Fetch the model for search by meaning, and use it from now on.

    A running node starts to use it at once. This also undoes `--no-model` and `model off`, and replaces a
    damaged download. HIVENODE_MODEL can name another model than the default.

    \b
    Example:
      hivenode model fetch
    """
    home = run.home
    if given_variables().get(MODEL) == OFF:
        raise HivenodeError("conflict", f"this shell has {MODEL}=off; unset it, and run this again")
    with daemon.reachable(home):
        create_home(home)
        choice = chosen_model(home)
    name = DEFAULT if choice == OFF else choice
    try:
        fetch_with_progress(home, name, Patience())
    except Unavailable as error:
        raise HivenodeError("unavailable", f"{error}; search works by words until this succeeds") from error
    if choice == OFF:
        save_variables(home, {MODEL: None})
    # A node keeps the model that it has loaded, so changing to another one takes a restart.
    if home.is_running() and run.call(LoadModel()).model != name:
        change_variable(home, MODEL, given_variables().get(MODEL) or (None if name == DEFAULT else name))
    run.reply({"model": name}, [f"Search goes by words and meaning, with {name}."])


def model_off(run: Invocation) -> None:
    """Stop using the model, so that search goes by words alone.

    The home remembers this as HIVENODE_MODEL=off. A running node restarts. The model's files stay in the
    Hugging Face cache, where other programs may use them.

    \b
    Example:
      hivenode model off
    """
    run.reply(
        {"model": None, "restarted": decline_model(run.home)},
        ["Search goes by words alone. `hivenode model fetch` turns the model on again."],
    )
