"""Answers an agent's hooks: records the session's activity, and decides what to tell it at each event."""

from typing import get_args

from hivenode.node.access.clean_names import clean_name
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.clock import now_ms
from hivenode.node.context.reminders import reminder_for
from hivenode.node.context.session_history import SessionHistories, SessionHistory
from hivenode.node.context.sources import ContextSource, ContextSources
from hivenode.node.context.telling import Telling
from hivenode.node.dispatch.dispatcher import Dispatcher
from hivenode.node.handlers import handler
from hivenode.node.presence.checkouts import CheckoutWatcher
from hivenode.node.presence.handlers import collision_line, describe_session, surroundings
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.fields import DEFAULT_AGENT
from hivenode.node.schema.hooks import CurrentSession, Hook, HookEvent, HookReply, SessionOf
from hivenode.node.schema.presence import Here
from hivenode.node.sources.scoped import ScopedSources
from hivenode.node.text.quoting import quoted

_NOTICES = 3
_STARTS = ("session-start", "subagent-start", "prompt")
# How long a hook waits for git, and for the offer of a task that waits. Both go on without it.
_GIT_SECONDS, _OFFER_SECONDS = 0.3, 0.3
_HOOK_EVENTS = get_args(HookEvent)
_GIVE_LESSONS = ("session-start", "prompt", "pre-tool", "post-tool", "tool-failed")
_BEFORE_COMPACTION = (
    "hivenode: details are about to be summarised away. Ask the agent to save what should last."
)


@handler
async def hook(
    request: Hook,
    sources: ContextSources,
    histories: SessionHistories,
    checkouts: Checkouts,
    local: ScopedSources,
    watcher: CheckoutWatcher,
    dispatcher: Dispatcher,
) -> HookReply:
    hive, _, presence, _ = sources.each[0]
    event, session = request.event, request.session or request.agent or DEFAULT_AGENT
    if request.replaces and request.process:
        _end_others(request, hive, presence, histories, session)
    history = _history_of(request, hive, histories, session)
    telling = Telling(request, history, sources._replace(local=local), checkouts)
    if event == "pre-compact" or (event == "session-start" and not request.resumes):
        telling.start_afresh()
    await _record_whereabouts(request, sources.each[0], history, checkouts, watcher)
    local.note_hook(request)
    with hive.reading() as reader:
        warning = collision_line(presence, reader, request)
    offers = await _new_offers(request, telling, histories, dispatcher) if _can_hear_offers(request) else ""
    lines: list[str | None] = [offers]
    if event == "session-start" and request.defers:
        history.awaits_opening = True
    elif event == "session-start" or (event == "prompt" and history.awaits_opening):
        history.awaits_opening = False
        trouble = f"hivenode: {sources.problem}." if sources.problem else _trouble(hive)
        notices = surroundings(request, hive, presence).notices
        remarks = [trouble, *(f"hivenode: {notice.message}." for notice in notices[:_NOTICES])]
        lines += [await telling.briefing(sum(len(line) + 1 for line in (offers, *remarks) if line)), *remarks]
    if event == "subagent-start":
        lines.append(await telling.briefing_for_subagent())
    elif event == "prompt" and request.prompt and request.prompt.strip():
        reminder = reminder_for(request.prompt, history.prompts_since_reminder + 1)
        history.prompts_since_reminder = 0 if reminder else history.prompts_since_reminder + 1
        lines += [await telling.about_prompt(), reminder]
    elif event in ("pre-tool", "post-tool", "tool-failed"):
        if event == "post-tool":
            lines.append(f"hivenode: {warning}" if warning and warning != history.warning else None)
            lines.append(await telling.about_edits())
        lines += [await telling.about_files(), await telling.about_error()]
    if event in _GIVE_LESSONS and not history.awaits_opening:
        lines.append(telling.about_held_tasks())
    if event not in ("stop", "pre-compact", "pre-tool", "tool-failed"):
        history.warning = warning
    telling.record()
    return HookReply("\n".join(filter(None, lines)), _BEFORE_COMPACTION if event == "pre-compact" else None)


async def _record_whereabouts(
    request: Hook,
    source: ContextSource,
    history: SessionHistory,
    checkouts: Checkouts,
    watcher: CheckoutWatcher,
) -> None:
    whereabouts = Here(
        agent=request.agent,
        session=request.session,
        project=request.project,
        worktree=request.worktree,
        branch=request.branch,
        edited=request.edited,
        leave=history.has_ended,
        work_class=request.work_class,
        system=request.system,
    )
    session = describe_session(whereabouts, source.hive, source.presence)
    has_run = request.may_edit and request.event != "pre-tool"
    since_ms = history.command_ms if has_run else None
    # Of several commands that run at once, the first to start counts.
    if has_run or request.event in _STARTS or (request.may_edit and not history.is_running_command):
        history.command_ms, history.is_running_command = now_ms(), request.may_edit and not has_run
    if session and (has_run or request.event in (*_STARTS, "stop")):
        await watcher.refresh(
            source.presence,
            session,
            CallersCheckout(checkouts, source.hive, session.worktree),
            wait_seconds=_GIT_SECONDS if has_run or request.event == "session-start" else 0,
            edits_since_ms=since_ms,
        )


def _can_hear_offers(request: Hook) -> bool:
    """An offer is for the session itself, and only some events can put text before its model."""
    is_silent = request.defers or request.event in ("stop", "pre-compact", "session-end", "subagent-start")
    return not (is_silent or request.subagent)


async def _new_offers(
    request: Hook, telling: Telling, histories: SessionHistories, dispatcher: Dispatcher
) -> str:
    if request.event in ("session-start", "prompt"):
        # A session that has just come is offered what waits, and hears of it at once.
        await dispatcher.look(_OFFER_SECONDS)
    return telling.about_offers(histories.has_hooks)


def _history_of(request: Hook, hive: ScopedHive, histories: SessionHistories, session: str) -> SessionHistory:
    # A subagent starts with an empty context, and what it is told does not reach its parent.
    history = histories.of(hive.scope.id, session, request.subagent)
    if request.event == "subagent-start" and not request.subagent:
        history = SessionHistory(is_briefed=False)
    history.process, history.has_ended = request.process, request.event == "session-end"
    history.worktree = request.worktree
    if history.is_briefed is None:
        own = hive.scope.id, *(name and clean_name(name) for name in (request.session, request.subagent))
        history.restore(
            record
            for record in (hive.activity() if request.session else ())
            if (record.token, record.session, record.subagent) == own and record.operation in _HOOK_EVENTS
        )
    return history


def _end_others(
    request: Hook, hive: ScopedHive, presence: PresenceTracker, histories: SessionHistories, session: str
) -> None:
    """End the other sessions of the client's process, which this session replaces.

    Clients give the hook at a session's end little time, so after `/clear` it may never have arrived.
    """
    for earlier in histories.running_in(hive.scope.id, request.process):
        if earlier != session:
            histories.of(hive.scope.id, earlier).has_ended = True
            describe_session(Here(agent=request.agent, session=earlier, leave=True), hive, presence)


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
