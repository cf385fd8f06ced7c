"""Offering to forget or erase the memories that say the same as a named one.

They are never taken unasked, because a match can be wrong and an erase cannot be undone.
"""

import shlex
from collections.abc import Mapping
from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.render import preview
from hivenode.cli.terminal import confirm, is_interactive, say
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.hives import HiveCopies

RestatementsOption = Annotated[
    bool, Option("--with-restatements", help="Also the memories that say the same in other words.")
]


def _listed(texts: Mapping[str, str]) -> list[str]:
    return [f"  {memory[:SHORT_ID]}  {preview(text)}" for memory, text in texts.items()]


def wants_restatements(run: Invocation, texts: Mapping[str, str], verb: str) -> bool:
    """Ask a person at a terminal. `texts` has each restatement's text, by its id."""
    if run.as_json or not is_interactive():
        return False
    say("These say the same in other words:", *_listed(texts))
    return confirm(f"{verb} them too?")


def restatements_left(texts: Mapping[str, str], command: str) -> list[str]:
    advice = (
        "These say the same in other words. They stay, with any support that it gave them, unless you "
        f"{command} them too (--with-restatements):"
    )
    return [advice, *_listed(texts)] if texts else []


def copies_left(run: Invocation, ids: list[str], verb: str) -> list[str]:
    """A warning for each other hive that has the same text, as it does after a move."""
    copies = run.in_hive(None).call(HiveCopies(ids=ids)).copies if ids and run.home.hive_homes() else []
    return [
        f"Warning: the hive {each.hive} has that text too. To {verb} it there: "
        f"`hivenode owner {verb} {each.id[:SHORT_ID]} --hive {shlex.quote(each.hive)}`"
        for each in copies
    ]
