"""`who` and `here`, and the beat that any call carries."""

import logging

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.replica import Replica
from hivenode.node.access.lens import Lens
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.node import Node
from hivenode.node.presence.sessions import SessionKey
from hivenode.node.presenting.presence import Company
from hivenode.node.schema.fields import DEFAULT_AGENT, Caller
from hivenode.node.schema.hooks import Hook
from hivenode.node.schema.memories import RememberMany
from hivenode.node.schema.presence import Here, Roster, Surroundings, Who

log = logging.getLogger(__name__)


def _key(caller: Caller, scope: Scope) -> SessionKey:
    agent = scope.agent or caller.agent
    return SessionKey(scope.id, caller.session or agent or DEFAULT_AGENT, agent)


def note_call(node: Node, request: object, scope: Scope) -> None:
    """It never fails the call."""
    try:
        for caller in request.items if isinstance(request, RememberMany) else [request]:
            if isinstance(caller, Caller) and caller.session and not isinstance(caller, (Here, Hook)):
                project = getattr(caller, "project", None)
                if scope.projects and project not in scope.projects:
                    project = scope.projects[0]
                with node.board.calling(_key(caller, scope)) as session:
                    session.project = session.project or (project and project.strip())
    except Exception:
        log.exception("a session's beat was lost")


def collision_line(node: Node, lens: Lens, caller: Caller) -> str | None:
    sessions, own = node.board.roster(_key(caller, lens.scope))
    return own and Company(lens, sessions, lens.readable).warning(own)


@handler
async def who(node: Node, request: Who, scope: Scope) -> Roster:
    sessions, _ = node.board.roster()
    project = None if request.all_projects or request.is_global else request.project

    def read(replica: Replica) -> Roster:
        lens = Lens(replica, scope)
        company = Company(lens, sessions, lens.projects(request))
        ttl_seconds = lens.replica.authority.settings.presence_ttl_seconds / 1_000
        return Roster(
            sessions=list(map(company.live, company.sessions)),
            collisions=company.collided(),
            scope="project" if project else "global" if request.is_global else "all",
            project=project,
            ttl_seconds=ttl_seconds,
            meaning=f"Present means that it called hivenode in the last {ttl_seconds:g} s. "
            "A session in a long, silent build drops off.",
        )

    return await node.store.read_in_thread(read)


@handler
async def here(node: Node, request: Here, scope: Scope) -> Surroundings:
    if scope.agent and request.agent not in (None, scope.agent):
        raise HivenodeError("unauthorized", f"this token speaks as {scope.agent}; leave the agent out")
    key = _key(request, scope)
    if request.leave:
        node.board.leave(key)
        return Surroundings(session=None, collisions=[], notices=[])
    project = request.project and request.project.strip()
    with node.reading(scope) as lens:
        if project:
            lens.require_writable(project)
    with node.board.calling(key) as session:
        session.project = session.project or next(iter(scope.projects), None)
        session.describe(request, project)
    sessions, own = node.board.roster(key)
    with node.reading(scope) as lens:
        company = Company(lens, sessions, lens.readable)
        return Surroundings(
            session=own and company.live(own),
            collisions=company.collided(own) if own else [],
            notices=company.notices(own) if own else [],
        )
