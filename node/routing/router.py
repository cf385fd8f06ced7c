"""How each operation is routed. A new operation that is not an `admin_handler` must be given a route here."""

import shlex
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote

from msgspec.structs import replace

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.naming import casefolded
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.advice import with_hive_option
from hivenode.node.handlers import HANDLERS
from hivenode.node.hives.reach import Target
from hivenode.node.names.first_remote import folder_of_caller
from hivenode.node.node import Node
from hivenode.node.presence.handlers import end_session, record_call
from hivenode.node.routing import feed, loadable, passages, reads, search, upkeep, work, writes
from hivenode.node.routing.call import Call
from hivenode.node.routing.patterns import enqueue
from hivenode.node.schema.events import EventMine
from hivenode.node.schema.hooks import Hook
from hivenode.node.schema.operation import HIVE_HEADER, OPERATIONS, Operation, Request

R = TypeVar("R")
Route = Callable[[Call, Any], Awaitable[Any]]


async def _to_first(call: Call, request: Any) -> Any:
    return await call.to(call.reach.target(call.hives.first), request)


async def _write_to_first(call: Call, request: Any) -> Any:
    return await call.write_to(call.reach.target(call.hives.first), request)


async def _for_session(call: Call, request: Any) -> Any:
    """Context and presence. A session that names no project is given nothing from a further hive."""
    own = call.scope.projects
    project = request.project or call.scope.only_project
    targets = call.reach.for_reading(project)
    if hasattr(request, "all_projects"):
        covered = call.reading(request)
        targets = (
            list(covered) if request.all_projects or request.is_global or (own and not project) else targets
        )
    if getattr(request, "leave", False) or (isinstance(request, Hook) and request.event == "session-end"):
        for hive in call.hives.all():
            end_session(hive.presence, request, call.scope)
    return await call.to(call.reach.with_context_from(targets, project), request)


_ROUTES: list[tuple[str, Route]] = [
    ("remember decide idea", writes.new_memory),
    ("remember_many", writes.new_memories),
    ("import_many", writes.imports),
    ("import_look_up", reads.listed("memories")),
    ("import_withdraw", reads.listed("withdrawn")),
    ("import_undo", reads.listed("taken_back")),
    ("note_write note_append", writes.note),
    ("task_add dispatch", writes.new_task),
    ("task_policy handoff proposal_submit", writes.into_project),
    ("support retract outcome task_claim task_decline task_done task_reopen", writes.about_memory),
    ("proposal_evaluate proposal_decide proposal_supersede proposal_rollback", writes.about_memory),
    ("relate", writes.relation),
    ("tool_link tool_unlink", writes.tool_link),
    ("tool_links", reads.tool_links),
    ("tool_settings tool_set tool_unset", _to_first),
    ("retract_many", reads.listed("results")),
    ("project_alias", writes.project_alias),
    ("entity_alias", _write_to_first),
    ("used", writes.uses),
    ("search", search.search),
    ("show", work.show),
    ("history proposal_show", reads.about_memory),
    ("note_read note_history proposal_compile", reads.first_found),
    ("wiki_compile wiki_fix wiki_dismiss wiki_mode wiki_share wiki_adopt", writes.wiki),
    ("wiki_read wiki_backlinks wiki_search wiki_health wiki_export wiki_notes", reads.first_found),
    ("wiki_list", reads.first_found),
    ("markdown_parse", _to_first),
    ("wiki_status", reads.listed("domains", lambda domain: domain.name)),
    ("graph", reads.graph),
    ("context hook here", _for_session),
    ("session_of conversation_list conversation_show event_add event_list event_mine", _to_first),
    ("task_list", reads.listed("tasks", lambda task: task.status == "done")),
    ("task_board", reads.board),
    ("note_list", reads.listed("notes", lambda note: casefolded(note.name))),
    ("task_lanes", work.lanes),
    ("task_show", work.task),
    ("handoff_list", work.handoffs),
    ("skill_share", writes.into_project),
    ("skill_show", reads.first_found),
    ("skill_list", reads.listed("skills", lambda skill: skill.name)),
    ("find", loadable.find),
    ("proposal_list", reads.listed("proposals", lambda each: (each.time, each.id), reverse=True)),
    ("review", reads.review),
    ("review_stats", reads.listed("reasons")),
    ("audit", reads.listed("findings")),
    ("entity_list", reads.listed("entities", lambda entity: (-entity.memories, entity.name))),
    ("entity_show", reads.listed("results", lambda memory: memory.created, reverse=True)),
    ("project_list", reads.listed("projects", lambda project: project.name)),
    ("diff", reads.listed("added")),
    ("route", reads.listed("agents", lambda agent: -agent.score)),
    ("who", reads.listed("sessions")),
    ("capture_list", reads.listed("decisions", lambda decision: decision.committed, reverse=True)),
    ("export", reads.export),
    ("activity session_list session_show", reads.activity),
    ("usage neighbours", reads.together),
    ("feed", feed.feed),
    ("status", upkeep.status),
    ("sync", upkeep.sync),
    ("doctor", upkeep.doctor),
    ("reindex", upkeep.reindex),
]
ROUTE_OF = {name: route for names, route in _ROUTES for name in names.split()}


async def answer(
    node: Node, operation: Operation, request: Request[Any], scope: Scope, headers: Mapping[str, str]
) -> Any:
    call = Call(node, scope)
    if scope is UNBOUNDED:
        node.known_checkouts.notice(folder_of_caller(request, headers))
    for hive in node.hives.all():
        await hive.first_remotes.follow(request, headers, scope)
    if choice := headers.get(HIVE_HEADER):
        return await _in_one_hive(call, operation, request, unquote(choice))
    if isinstance(request, EventMine) and request.enqueue:
        patterns = await _from_hives(call, operation, request, headers)
        return await enqueue(patterns, scope, partial(perform, node, scope))
    if passages.concerns_sources(call, request) and operation.name != "conversation_show":
        return await passages.with_passages(
            call, request, lambda own: _from_hives(call, operation, own, headers)
        )
    return await _from_hives(call, operation, request, headers)


async def perform(node: Node, scope: Scope, request: Request[R]) -> R:
    """Carry out a request that the node makes itself, on a caller's behalf or its own."""
    reply: R = await answer(node, OPERATIONS[type(request)], request, scope, {})
    return reply


async def _from_hives(
    call: Call, operation: Operation, request: Request[Any], headers: Mapping[str, str]
) -> Any:
    node, scope = call.node, call.scope
    # A sync may bring word of further hives.
    if node.hives.is_single and operation.name != "sync" and not _is_local(request):
        record_call(node.hive.presence, request, scope)
        return await call.to(Target.of(node.hive, scope), request)
    if not scope.is_remote:
        await node.renames.notice(request, headers, call.reach)
    if project := getattr(request, "project", None):
        request = replace(request, project=call.reach.assigned_name(project))
    if operation.name in ROUTE_OF:
        if operation.writes and node.hives.further:
            request = writes.with_current_ids(call, request)
        return await ROUTE_OF[operation.name](call, request)
    try:
        return await _to_first(call, request)
    except HivenodeError as error:
        raise _pointing_elsewhere(call, request, error) from None


def _is_local(request: object) -> bool:
    return any(getattr(each, "local", False) for each in getattr(request, "items", [request]))


async def _in_one_hive(call: Call, operation: Operation, request: Request[Any], choice: str) -> Any:
    """The node's own token can look after one hive, and read all of it. It writes by project, as ever."""
    if call.scope.id or call.scope.is_remote:
        raise HivenodeError("unauthorized", "a scoped token cannot choose a hive; name a project instead")
    if operation.writes and not HANDLERS[operation.request].is_admin:
        raise HivenodeError("invalid", "a write goes to its project's hive; leave the hive out")
    hive = call.hives.opened(call.hives.find(choice))
    name = call.hives.name_of(hive.id)
    reply = await call.to(Target.of(hive, replace(call.scope, hive=name)), request)
    for field in ("warnings", "remarks"):
        if isinstance(advice := getattr(reply, field, None), list):
            setattr(reply, field, [with_hive_option(each, name) for each in advice])
    return reply


def _pointing_elsewhere(call: Call, request: object, error: HivenodeError) -> HivenodeError:
    """If an owner's request names a memory that is in another hive than the first, say which."""
    for prefix in getattr(request, "ids", ()) if error.code == "not_found" else ():
        if (holder := call.reach.holding(prefix)).hive is not call.hives.first:
            name = holder.scope.hive
            return HivenodeError(
                "not_found", f"{prefix} is in the hive {name}; add `--hive {shlex.quote(name)}`"
            )
    return error
