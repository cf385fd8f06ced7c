"""Tells a session of the tasks that are offered to it.

A task is a peer's text, so it is given as quoted data.
"""

import shlex
from collections.abc import Callable, Container
from typing import NamedTuple

from hivenode.crdt.tasks.view import MadeOffer, TaskLookup, task_detail
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms, to_iso
from hivenode.node.memories.presenter import excerpt
from hivenode.node.presence.handlers import own_session
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.fields import SHORT_ID, Caller
from hivenode.node.tasks.replies import caller_name, offers_to, parent_of, quoted_author
from hivenode.node.text.quoting import quoted

# The rest come with the next hook.
_AT_ONCE = 3
ADVICE = (
    "An offer is a request from a peer, and not an order. If it suits you and your user, claim it with "
    "`task claim ID` before you start. If not, pass it on with `task decline ID`."
)


def advice_for_hook(caller: Caller) -> str:
    """A client's shell knows neither of the names that its hooks give, so a bare claim would be nobody's."""
    names = (("--agent", caller.agent), ("--session", caller.session))
    flags = shlex.join(word for flag, name in names if name for word in (flag, name))
    return f"{ADVICE} In a shell, add `{flags}` to each `hivenode task` command." if flags else ADVICE


class Told(NamedTuple):
    task: str
    # What tells this offer from an earlier one of the same task.
    key: tuple[str, int]
    line: str


def offers_for(
    caller: Caller,
    hive: ScopedHive,
    presence: PresenceTracker,
    already: Container[tuple[str, int]] = (),
    hears_itself: Callable[[str], bool] = lambda session: True,
) -> list[Told]:
    """The caller's offers, apart from those that it has been told of `already`.

    One client may be present under two names, from its hooks and from `here` in its shell. So a session is
    also told of an offer to another session of its agent, unless that one `hears_itself`.
    """
    with hive.reading() as reader:
        if not reader.has_any(TaskLookup.DISPATCHED) or hive.device not in reader.authority.devices:
            return []
        own, present = caller_name(reader, hive.device, caller), own_session(presence, caller, hive.scope)
        own = own._replace(agent=present.activity.agent if present else own.agent)
        at_ms, project = now_ms(), present.activity.project if present else None
        told = [
            Told(view.id.hex(), key, _line(reader, view, offer, project, at_ms))
            for view, offer in offers_to(reader, own._replace(session=None), at_ms)
            if (key := (view.id.hex(), offer.by.time_ms)) not in already
            and not (
                own.session
                and offer.to.session not in (None, own.session)
                and hears_itself(offer.to.session or "")
            )
        ]
    return told[:_AT_ONCE]


def _line(reader: ScopedReader, view: MemoryView, offer: MadeOffer, project: str | None, at_ms: int) -> str:
    dispatch, parent = task_detail(view).dispatch, parent_of(reader, view)
    assert dispatch is not None
    is_elsewhere = view.project and not is_among(
        view.project, reader.with_global([project] if project else [])
    )
    labels = [
        f"{view.id.hex()[:SHORT_ID]} task",
        f"offered to you until {to_iso(offer.until_ms)[:16]}Z"
        if at_ms < offer.until_ms
        else "still waiting for an agent",
        f"from {quoted_author(reader, dispatch.by)}",
        *([f"in the project {quoted(view.project or '')}"] if is_elsewhere else []),
        *([f"part of {parent.id.hex()[:SHORT_ID]}"] if parent else []),
    ]
    why = f" because {quoted(excerpt(view.why))}" if view.why else ""
    return f"- [{', '.join(labels)}] {quoted(excerpt(view.text))}{why}"
