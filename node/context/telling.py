"""Composes what one hook tells a session, and keeps track of what that session has been given."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from hivenode.crdt.anchors.view import AnchorLookup
from hivenode.node import limits
from hivenode.node.access.activity import REDACTED_CHARS, Record
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.clock import now_ms
from hivenode.node.context.about_errors import about_error
from hivenode.node.context.about_files import about_files, paths_of
from hivenode.node.context.block import block
from hivenode.node.context.briefing import briefing
from hivenode.node.context.composer import Composer, composers_for
from hivenode.node.context.rechecks import memories_to_recheck
from hivenode.node.context.relevant import likely_to_help
from hivenode.node.context.session_history import SessionHistory
from hivenode.node.context.sources import ContextSources
from hivenode.node.context.task_lessons import lessons_for_hook
from hivenode.node.dispatch.telling import advice_for_hook, offers_for
from hivenode.node.schema.context import Context, Injected
from hivenode.node.schema.fields import DEFAULT_AGENT
from hivenode.node.schema.hooks import Hook
from hivenode.node.text.logs import condensed, error_lines, lines_of

# These are in characters. Clients move a hook's output into a file if it is longer than 10,000.
_START_BUDGET, _SUBAGENT_BUDGET, _PROMPT_BUDGET, _TOOL_BUDGET = 4_000, 1_500, 3_000, 2_500
# A hook gives up after `_HOOK_SECONDS`, and usually waits at most `_INDEX_SECONDS` for the index.
_HOOK_SECONDS, _INDEX_SECONDS = 2, 0.05
# It spends at most this long on checking anchors.
_ANCHOR_SECONDS = 0.4


class Telling:
    """Each method that returns text gives memories that the session has not been given yet, or nothing."""

    def __init__(
        self, request: Hook, history: SessionHistory, sources: ContextSources, checkouts: Checkouts
    ) -> None:
        self._request, self._history, self._sources, self._checkouts = request, history, sources, checkouts
        self._hive = hive = sources.each[0].hive
        self._record = Record(
            time_ms=now_ms(),
            operation=request.event,
            agent=hive.scope.agent or request.agent or DEFAULT_AGENT,
            session=request.session,
            subagent=request.subagent,
            project=request.project,
        )

    def start_afresh(self) -> None:
        """Note that the model's context is empty, or is about to be."""
        self._history.forget_context()
        self._record.starts_afresh = True

    async def briefing(self, other_chars: int) -> str:
        """`other_chars` is the length of the lines that go with it, which count towards its budget."""
        budget = max(_START_BUDGET - other_chars, 0)
        if self._history.is_briefed:
            # A resumed session gets only new handoffs, pins and warnings, and not what had no room before.
            return _said(await self._tell(likely_to_help, budget, only_relevant=True))
        injected = await self._tell(briefing, budget)
        self._history.is_briefed = self._is_in_time()
        return injected.text

    async def briefing_for_subagent(self) -> str:
        self._record.subagent = self._request.subagent or "subagent"
        return _said(await self._tell(partial(briefing, is_for_subagent=True), _SUBAGENT_BUDGET))

    async def about_prompt(self) -> str:
        self._record.text = (self._request.prompt or "")[:REDACTED_CHARS]
        injected = await self._tell(
            likely_to_help, _PROMPT_BUDGET, only_relevant=bool(self._history.is_briefed)
        )
        self._history.is_briefed = self._history.is_briefed or self._is_in_time()
        return _said(injected)

    def about_offers(self, has_hooks: Callable[[str], bool]) -> str:
        """An offered task is named even if it has been given before, as an open one."""
        presence, history = self._sources.each[0].presence, self._history
        offers = offers_for(self._request, self._hive, presence, history.offers, has_hooks)
        if not offers:
            return ""
        text = (
            block([f"{offer.line}\n" for offer in offers], 0)
            + f"\nhivenode: {advice_for_hook(self._request)}"
        )
        self._note(Injected(text, [offer.task for offer in offers], 0, 0, ["offered task"] * len(offers)))
        history.offers |= {offer.key for offer in offers if self._is_in_time()}
        return text

    async def about_files(self) -> str:
        request = self._request
        if not (request.files and any(_has_anchors(source.hive) for source in self._sources.each)):
            return ""
        paths = await paths_of(CallersCheckout(self._checkouts, self._hive, request.worktree), request.files)
        self._record.text = " ".join(sorted(paths))[:REDACTED_CHARS]
        tool_input = (request.tool_input or "")[: limits.QUERY_CHARS]
        return _said(await self._tell(partial(about_files, paths=paths, tool_input=tool_input), _TOOL_BUDGET))

    async def about_error(self) -> str:
        output = condensed(self._request.error or "", limits.QUERY_CHARS)
        if not output.strip():
            return ""
        self._record.text = " ".join(error_lines(lines_of(output), 2)) or output[:REDACTED_CHARS]
        compose = partial(about_error, output=output, command=self._request.tool_input or "")
        return _said(await self._tell(compose, _TOOL_BUDGET))

    async def about_edits(self) -> str:
        """A memory whose code the session has changed is named even if it has been given before."""
        texts = []
        for source in self._sources.each:
            if injected := await memories_to_recheck(self._request, source, self._checkouts, self._history):
                self._note(injected)
                texts.append(injected.text)
        return "\n".join(texts)

    def about_held_tasks(self) -> str:
        """The lessons of the session's tasks. A subagent holds none, although it has its parent's session."""
        if self._request.subagent:
            return ""
        injected = lessons_for_hook(self._sources, self._request, self._history)
        self._note(injected)
        if self._is_in_time():
            self._history.lessons |= zip(injected.ids, injected.reasons, strict=True)
        return injected.text

    def record(self) -> None:
        """Add this event to the activity log. A tool's call is there only if it brought something."""
        record = self._record
        if record.memories or record.starts_afresh or record.operation in ("session-start", "prompt"):
            self._hive.record_activity(record)

    async def _tell(
        self,
        compose: Callable[[Sequence[Composer]], Awaitable[Injected]],
        budget: int,
        *,
        only_relevant: bool = False,
    ) -> Injected:
        request = self._request
        asked = Context(
            query=request.prompt,
            budget=budget,
            known=self._history.given,
            only_relevant=only_relevant,
            unasked=True,
            project=request.project,
            branch=request.branch,
            worktree=request.worktree,
            agent=request.agent,
            session=request.session,
        )
        indexes = [source.engine.index for source in self._sources.each]
        patience_seconds = self._patience_seconds(all(index.has_caught_up_once for index in indexes))
        for index in indexes:
            await index.catch_up_within(patience_seconds / len(indexes))
        injected = await compose(composers_for(asked, self._sources, self._checkouts, _ANCHOR_SECONDS))
        if not set(injected.ids).isdisjoint(self._history.given):
            # A client runs the hooks of parallel tool calls at once, and another has just given these.
            return await self._tell(compose, budget, only_relevant=only_relevant)
        self._note(injected)
        return injected

    def _note(self, injected: Injected) -> None:
        for source in self._sources.each:
            source.hive.note_shown(self._request.session, injected.ids)
        if self._is_in_time():
            self._history.given = [*self._history.given, *injected.ids][-limits.REQUEST_ITEMS :]
            self._record.memories |= zip(injected.ids, injected.reasons, strict=True)

    def _is_in_time(self) -> bool:
        """After its deadline the hook reads no reply, so nothing counts as given."""
        return self._request.answer_by_ms is None or now_ms() < self._request.answer_by_ms

    def _patience_seconds(self, has_caught_up_once: bool) -> float:
        """How long a hook waits for the search index to catch up.

        The wait is usually very short. But the index of a node that has just started lacks the newest
        memories, and those are worth half of the time that the hook has left.
        """
        if has_caught_up_once:
            return _INDEX_SECONDS
        answer_by_ms = self._request.answer_by_ms
        left_seconds = (answer_by_ms - now_ms()) / 1_000 if answer_by_ms else _HOOK_SECONDS
        return max(left_seconds / 2, _INDEX_SECONDS)


def _has_anchors(hive: ScopedHive) -> bool:
    with hive.reading() as reader:
        return reader.has_any(AnchorLookup.PATH)


def _said(injected: Injected) -> str:
    return injected.text if injected.ids or injected.warnings else ""
