"""The next step for each of the core's refusals. The core knows nothing of the command line."""

import re
import shlex

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.notes.versions import NotAVersion
from hivenode.crdt.proposals.errors import NotGranted, OutOfTurn, StaleHead
from hivenode.crdt.views.visibility import Forgotten, NoSuchMemory

_ONE_HIVES_COMMAND = re.compile(r"(?<=`)hivenode (?:owner|invite|devices|peers)\b[^`]*(?=`)")


def with_advice(error: HivenodeError) -> str:
    """An error's message as a caller should see it."""
    match error:
        case Forgotten():
            advice = "only `hivenode owner unforget` brings it back"
        case NoSuchMemory():
            advice = "find it with `hivenode search`"
        case NotAVersion():
            advice = "`hivenode note read --json` gives one"
        case StaleHead():
            advice = "read it again with `hivenode proposal show`"
        case OutOfTurn():
            advice = "see `hivenode proposal show`, or submit a retry"
        case NotGranted(device=device, agent=agent, role=role):
            advice = f"the owner can run `hivenode owner grant {device.hex()[:12]} {agent} {role}`"
        case _:
            return error.message
    return f"{error.message}; {advice}"


def with_hive_option(advice: str, hive: str) -> str:
    """Point the commands in some advice that act on one hive at this one."""
    option = f" --hive {shlex.quote(hive)}"
    return _ONE_HIVES_COMMAND.sub(lambda found: found[0] + option * (" --hive " not in found[0]), advice)
