"""What a repository's git settings ask of capture."""

from pathlib import Path

from hivenode.cli.capture.recogniser import SENSITIVITIES, Sensitivity
from hivenode.cli.invocation import Invocation
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.repository import git, settings_of

SENSITIVITY_SETTING = "hivenode.captureSensitivity"
OPTED_OUT = "this repository has opted out of hivenode"
HOW_TO_OPT_IN = "run `git config hivenode.enabled true`"


def chosen_sensitivity() -> Sensitivity:
    typed = next(iter(git(Path(), "config", SENSITIVITY_SETTING)), "").strip() or "normal"
    for each in SENSITIVITIES:
        if typed.lower() == each:
            return each
    raise HivenodeError(
        "invalid",
        f"{SENSITIVITY_SETTING} is {typed[:60]!r}; set it to low, normal or high with `git config`",
    )


def is_opted_out() -> bool:
    return not settings_of(Path()).is_enabled


def capture_home(run: Invocation) -> Home:
    """The home that this repository's commits go to. One that it names wins over the one in its hook."""
    own_home = settings_of(Path()).home
    return Home(own_home) if own_home else run.home
