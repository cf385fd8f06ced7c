"""Answers an agent's hooks: records the session's activity, and decides what to tell it at each event."""

import re
from functools import partial

from msgspec.structs import replace

from hivenode.node import limits
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.anchors.statuses import AnchorStatuses
from hivenode.node.clock import now_ms
from hivenode.node.context.handlers import context_from_index_as_it_is
from hivenode.node.context.rechecks import memories_to_recheck
from hivenode.node.context.session_history import SessionHistories, SessionHistory
from hivenode.node.handlers import handler
from hivenode.node.presence.handlers import collision_line, here
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.context import Context
from hivenode.node.schema.fields import DEFAULT_AGENT
from hivenode.node.schema.hooks import CurrentSession, Hook, HookReply, SessionOf
from hivenode.node.schema.presence import Here
from hivenode.node.search.engine import SearchEngine
from hivenode.node.text.quoting import quoted

# These are in characters. Clients move a hook's output into a file if it is longer than 10,000.
_START_BUDGET, _SUBAGENT_BUDGET, _PROMPT_BUDGET = 6_000, 3_000, 3_000
_NOTICES = 3
# A hook gives up after `_HOOK_SECONDS`, and usually waits at most `_INDEX_SECONDS` for the index.
_HOOK_SECONDS, _INDEX_SECONDS = 2, 0.05
# It spends at most this long on checking anchors.
_ANCHOR_SECONDS = 0.4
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
async def hook(
    request: Hook,
    hive: ScopedHive,
    engine: SearchEngine,
    presence: PresenceTracker,
    histories: SessionHistories,
    checkouts: Checkouts,
) -> HookReply:
    recall = partial(_recall, hive, engine, presence, checkouts)
    session = request.session or request.agent or DEFAULT_AGENT
    if request.replaces and request.process:
        await _end_others(request, hive, presence, histories, session)
    # A subagent starts with an empty context, and what it is told does not reach its parent.
    history = histories.of(hive.scope.id, session, request.subagent)
    if request.event == "subagent-start" and not request.subagent:
        history = SessionHistory()
    history.process, history.has_ended = request.process, request.event == "session-end"
    history.worktree = request.worktree
    if request.event == "pre-compact" or (request.event == "session-start" and not request.resumes):
        history.given, history.warning, history.rechecks = [], None, set()
    whereabouts = Here(
        agent=request.agent,
        session=request.session,
        project=request.project,
        worktree=request.worktree,
        branch=request.branch,
        edited=request.edited,
        leave=history.has_ended,
    )
    notices = (await here(whereabouts, hive, presence)).notices
    with hive.reading() as reader:
        warning = collision_line(presence, reader, request)
    lines: list[str | None] = []
    if request.event == "session-start" and request.defers:
        history.awaits_opening = True
    elif request.event == "session-start" or (request.event == "prompt" and history.awaits_opening):
        history.awaits_opening = False
        opening = replace(request, event="session-start", prompt=None)
        lines += [await recall(opening, history, _START_BUDGET), _trouble(hive)]
        lines += [f"hivenode: {notice.message}." for notice in notices[:_NOTICES]]
    if request.event == "subagent-start":
        lines.append(await recall(request, history, _SUBAGENT_BUDGET))
    elif request.event == "prompt" and request.prompt and request.prompt.strip():
        lines.append(await recall(request, history, _PROMPT_BUDGET))
        lines.append(_REMINDER if _ASKS_TO_REMEMBER.search(request.prompt[: limits.QUERY_CHARS]) else None)
    elif request.event == "post-tool":
        lines.append(f"hivenode: {warning}" if warning and warning != history.warning else None)
        lines.append(await memories_to_recheck(request, hive, checkouts, history))
    history.warning = None if request.event == "pre-compact" else warning
    return HookReply("\n".join(filter(None, lines)))


async def _end_others(
    request: Hook, hive: ScopedHive, presence: PresenceTracker, histories: SessionHistories, session: str
) -> None:
    """End the other sessions of the client's process, which this session replaces.

    Clients give the hook at a session's end little time, so after `/clear` it may never have arrived.
    """
    for earlier in histories.running_in(hive.scope.id, request.process):
        if earlier != session:
            histories.of(hive.scope.id, earlier).has_ended = True
            await here(Here(agent=request.agent, session=earlier, leave=True), hive, presence)


async def _recall(
    hive: ScopedHive,
    engine: SearchEngine,
    presence: PresenceTracker,
    checkouts: Checkouts,
    request: Hook,
    history: SessionHistory,
    budget: int,
) -> str:
    """Return a block of memories that the session has not been given yet, and record them as given."""
    asked = Context(
        query=request.prompt,
        budget=budget,
        known=history.given,
        only_relevant=bool(history.given) and request.event == "prompt",
        project=request.project,
        agent=request.agent,
        session=request.session,
    )
    await engine.index.catch_up_within(_patience_seconds(engine, request))
    anchors = AnchorStatuses(checkouts, hive, request.worktree, request.project, _ANCHOR_SECONDS)
    injected = await context_from_index_as_it_is(asked, hive, engine, presence, anchors)
    hive.note_shown(request.session, injected.ids)
    # After its deadline the hook reads no reply, so the memories do not count as given.
    if request.answer_by_ms is None or now_ms() < request.answer_by_ms:
        history.given = [*history.given, *injected.ids][-limits.REQUEST_ITEMS :]
    return injected.text if injected.ids or injected.warnings else ""


def _patience_seconds(engine: SearchEngine, request: Hook) -> float:
    """How long a hook waits for the search index to catch up.

    The wait is usually very short. But the index of a node that has just started lacks the newest memories,
    and those are worth half of the time that the hook has left.
    """
    if engine.index.has_caught_up_once:
        return _INDEX_SECONDS
    left_seconds = (request.answer_by_ms - now_ms()) / 1_000 if request.answer_by_ms else _HOOK_SECONDS
    return max(left_seconds / 2, _INDEX_SECONDS)


def _trouble(hive: ScopedHive) -> str | None:
    """A warning for the start of a session, if this device or a peer seems cut off from the hive."""
    if reason := hive.status.why_writes_reach_nobody() or hive.status.why_memories_are_missing():
        return f"hivenode: {reason}."
    silent = [f"{quoted(name)} for {days} days" for name, days in hive.status.days_of_silence()]
    if not silent:
        return None
    return f"hivenode: no word from {', '.join(silent[:_NOTICES])}, so what was learnt there may be missing."


@handler
async def session_of(request: SessionOf, hive: ScopedHive, histories: SessionHistories) -> CurrentSession:
    session = request.session or histories.current(hive.scope.id, request.process, request.started_as)
    return CurrentSession(session, histories.worktree_of(hive.scope.id, session))
