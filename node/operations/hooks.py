"""What an agent is told at each event of its session."""

import re

from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.memory.confidence import DAY_MS
from hivenode.node.access.tokens import Scope
from hivenode.node.api.handlers import handler
from hivenode.node.clock import now_ms
from hivenode.node.health.surroundings import SILENT_MS
from hivenode.node.node import SHUT_OUT, Node
from hivenode.node.operations.context import context_from_index_as_it_is
from hivenode.node.operations.presence import collision_line, here
from hivenode.node.operations.reading import why_memories_are_missing
from hivenode.node.presence.conversations import Conversation
from hivenode.node.presenting.block import quoted
from hivenode.node.schema.fields import DEFAULT_AGENT
from hivenode.node.schema.hooks import CurrentSession, Hook, SessionOf, Told
from hivenode.node.schema.presence import Here
from hivenode.node.schema.recall import Context

# Clients move more than 10,000 characters into a file.
_START_BUDGET, _SUBAGENT_BUDGET, _PROMPT_BUDGET = 6_000, 3_000, 3_000
_NOTICES = 3
# A hook gives up after the first of these, and usually waits no longer than the second for the index.
_HOOK_SECONDS, _INDEX_SECONDS = 2, 0.05
_ASKS_TO_REMEMBER = re.compile(
    r"(?:^|[.!?:,;]\s*|\b(?:please|and|also|always|should|(?:can|could|will|would) you)\s+)"
    r"remember\b(?! when)"
    r"|\b(?:don['\u2019]?t forget|do not forget|from now on|keep in mind|for future reference|make a note)\b",
    re.IGNORECASE | re.MULTILINE,
)
_REMINDER = (
    "hivenode: the user may be asking for something to be remembered. "
    "The `remember` tool, with the channel `told`, keeps it for every agent and later sessions."
)


@handler
async def hook(node: Node, request: Hook, scope: Scope) -> Told:
    session = request.session or request.agent or DEFAULT_AGENT
    if request.replaces and request.process:
        await _end_others(node, request, scope, session)
    # A subagent starts with an empty context, and what it is told does not reach its parent.
    conversation = node.conversations.of(scope.id, session, request.subagent)
    if request.event == "subagent-start" and not request.subagent:
        conversation = Conversation()
    conversation.process, conversation.has_ended = request.process, request.event == "session-end"
    conversation.worktree = request.worktree
    if request.event == "pre-compact" or (request.event == "session-start" and not request.resumes):
        conversation.given, conversation.warning = [], None
    whereabouts = Here(
        agent=request.agent,
        session=request.session,
        project=request.project,
        worktree=request.worktree,
        branch=request.branch,
        edited=request.edited,
        leave=conversation.has_ended,
    )
    notices = (await here(node, whereabouts, scope)).notices
    with node.reading(scope) as lens:
        warning = collision_line(node, lens, request)
    lines: list[str | None] = []
    if request.event == "session-start" and request.defers:
        conversation.awaits_opening = True
    elif request.event == "session-start" or (request.event == "prompt" and conversation.awaits_opening):
        conversation.awaits_opening = False
        opening = replace(request, event="session-start", prompt=None)
        lines += [await _recall(node, opening, scope, conversation, _START_BUDGET), _trouble(node)]
        lines += [f"hivenode: {notice.message}." for notice in notices[:_NOTICES]]
    if request.event == "subagent-start":
        lines.append(await _recall(node, request, scope, conversation, _SUBAGENT_BUDGET))
    elif request.event == "prompt" and request.prompt and request.prompt.strip():
        lines.append(await _recall(node, request, scope, conversation, _PROMPT_BUDGET))
        lines.append(_REMINDER if _ASKS_TO_REMEMBER.search(request.prompt[: limits.QUERY_CHARS]) else None)
    elif request.event == "post-tool" and warning and warning != conversation.warning:
        lines.append(f"hivenode: {warning}")
    conversation.warning = None if request.event == "pre-compact" else warning
    return Told("\n".join(filter(None, lines)))


async def _end_others(node: Node, request: Hook, scope: Scope, session: str) -> None:
    """Clients give the hook at a session's end little time, so after `/clear` it may never have arrived."""
    for earlier in node.conversations.running_in(scope.id, request.process):
        if earlier != session:
            node.conversations.of(scope.id, earlier).has_ended = True
            await here(node, Here(agent=request.agent, session=earlier, leave=True), scope)


async def _recall(node: Node, request: Hook, scope: Scope, conversation: Conversation, budget: int) -> str:
    asked = Context(
        query=request.prompt,
        budget=budget,
        known=conversation.given,
        only_relevant=bool(conversation.given) and request.event == "prompt",
        project=request.project,
        agent=request.agent,
        session=request.session,
    )
    await node.index.catch_up_within(_patience_seconds(node, request))
    injected = await context_from_index_as_it_is(node, asked, scope)
    if request.answer_by_ms is None or now_ms() < request.answer_by_ms:
        conversation.given = [*conversation.given, *injected.ids][-limits.REQUEST_ITEMS :]
    return injected.text if injected.ids or injected.warnings else ""


def _patience_seconds(node: Node, request: Hook) -> float:
    """A node that has just started lacks its newest memories, which are worth most of the hook's time."""
    if node.index.has_caught_up_once:
        return _INDEX_SECONDS
    left_seconds = (request.answer_by_ms - now_ms()) / 1_000 if request.answer_by_ms else _HOOK_SECONDS
    return max(left_seconds / 2, _INDEX_SECONDS)


def _trouble(node: Node) -> str | None:
    if node.mesh.is_shut_out():
        return f"hivenode: {SHUT_OUT}."
    if reason := why_memories_are_missing(node):
        return f"hivenode: {reason}."
    with node.store.read() as replica:
        authority = replica.authority
    # A peer that is heard only through others is not dialled, and has no problem.
    silent = [
        f"{quoted(device.name)} for {(now_ms() - synced_ms) // DAY_MS} days"
        for key, device in authority.devices.items()
        if key != node.author.key and authority.is_member(key) and not node.mesh.is_linked(key)
        if (synced_ms := node.mesh.progress.of[key].synced_ms) and now_ms() - synced_ms > SILENT_MS
        if node.mesh.problem(key) or len(node.mesh.links) < limits.DIALLED_LINKS
    ]
    if not silent:
        return None
    return f"hivenode: no word from {', '.join(silent[:_NOTICES])}, so what was learnt there may be missing."


@handler
async def session_of(node: Node, request: SessionOf, scope: Scope) -> CurrentSession:
    session = request.session or node.conversations.current(scope.id, request.process, request.started_as)
    return CurrentSession(session, node.conversations.worktree_of(scope.id, session))
