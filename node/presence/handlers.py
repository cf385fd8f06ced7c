"""Answers `who`, records what a session says of itself, and counts any call as a sign of its presence."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hivenode.crdt.presence.beats import PresentSession
from hivenode.node.access.clean_names import clean_name, clean_project
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Scope
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.handlers import handler
from hivenode.node.presence.presenter import PresencePresenter
from hivenode.node.presence.sessions import LocalSession, SessionKey
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.fields import DEFAULT_AGENT, Caller
from hivenode.node.schema.hooks import Hook
from hivenode.node.schema.memories import RememberMany
from hivenode.node.schema.presence import Here, PresenceReport, Roster, Who

# Android's Python calls itself by that name, and is Linux as far as work goes.
_THIS_SYSTEM = "macos" if sys.platform == "darwin" else "linux"

log = logging.getLogger(__name__)


def _key(caller: Caller, scope: Scope) -> SessionKey:
    agent = scope.agent or (caller.agent and clean_name(caller.agent))
    return SessionKey(scope.id, clean_name(caller.session or agent or DEFAULT_AGENT), agent)


def _default_project(scope: Scope) -> str | None:
    """The first of a token's projects that belongs in this hive. Another must not be named to its members."""
    is_here = (project for project in scope.projects if project not in scope.elsewhere)
    return next(is_here, None)


@contextmanager
def _calling(presence: PresenceTracker, caller: Caller, scope: Scope) -> Iterator[LocalSession]:
    with presence.calling(_key(caller, scope)) as session:
        session.system = session.system or (None if scope.is_remote else _THIS_SYSTEM)
        # The first call says what the token may do. Some later ones come with a scope that is cut down.
        if not (session.takes or scope.read_only):
            session.takes = "project" if scope.projects else "any"
        yield session


def record_call(presence: PresenceTracker, request: object, scope: Scope) -> None:
    """Mark the session that a request names as present. A failure is logged, and never fails the call."""
    try:
        for caller in request.items if isinstance(request, RememberMany) else [request]:
            if isinstance(caller, Caller) and caller.session and not isinstance(caller, (Here, Hook)):
                project = getattr(caller, "project", None)
                if scope.projects and project not in scope.projects:
                    project = _default_project(scope)
                with _calling(presence, caller, scope) as session:
                    session.project = session.project or clean_project(project)
    except Exception:
        log.exception("a session's beat was lost")


def own_session(presence: PresenceTracker, caller: Caller, scope: Scope) -> PresentSession | None:
    return presence.roster(_key(caller, scope))[1]


def is_present(presence: PresenceTracker, caller: Caller, scope: Scope) -> bool:
    return own_session(presence, caller, scope) is not None


def end_session(presence: PresenceTracker, caller: Caller, scope: Scope) -> None:
    presence.leave(_key(caller, scope))


def collision_line(presence: PresenceTracker, reader: ScopedReader, caller: Caller) -> str | None:
    """A warning if the caller's session is editing where another is, and otherwise None."""
    sessions, own = presence.roster(_key(caller, reader.scope))
    return own and PresencePresenter(reader, sessions, reader.readable).warning(own)


@handler
async def who(request: Who, hive: ScopedHive, presence: PresenceTracker) -> Roster:
    sessions, _ = presence.roster()
    project = None if request.all_projects or request.is_global else request.project

    def read(reader: ScopedReader) -> Roster:
        presenter = PresencePresenter(reader, sessions, reader.projects(request))
        ttl_seconds = reader.authority.settings.presence_ttl_seconds / 1_000
        return Roster(
            sessions=list(map(presenter.live, presenter.sessions)),
            collisions=presenter.collided(),
            scope="project" if project else "global" if request.is_global else "all",
            project=project,
            ttl_seconds=ttl_seconds,
            meaning=f"Present means that it called hivenode in the last {ttl_seconds:g} s. "
            "A session in a long, silent build drops off.",
        )

    return await hive.read_in_thread(read)


def describe_session(request: Here, hive: ScopedHive, presence: PresenceTracker) -> LocalSession | None:
    """Record what a session says of itself. Returns None if it has left."""
    scope = hive.scope
    scope.require_agent(request.agent)
    if request.leave:
        end_session(presence, request, scope)
        return None
    project = clean_project(request.project)
    with hive.reading() as reader:
        if project:
            reader.require_writable(project)
    with _calling(presence, request, scope) as session:
        session.project = session.project or _default_project(scope)
        session.describe(request, project)
    return session


def surroundings(caller: Caller, hive: ScopedHive, presence: PresenceTracker) -> PresenceReport:
    sessions, own = presence.roster(_key(caller, hive.scope))
    with hive.reading() as reader:
        presenter = PresencePresenter(reader, sessions, reader.readable)
        return PresenceReport(
            session=own and presenter.live(own),
            collisions=presenter.collided(own) if own else [],
            notices=presenter.notices(own) if own else [],
        )
