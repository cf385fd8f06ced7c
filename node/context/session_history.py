"""Remembers what each agent session has been told, so that hooks do not repeat it.

This is kept apart from presence, which drops a silent session. A model keeps its context through a long
silence.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hivenode.crdt import limits
from hivenode.node import limits as node_limits
from hivenode.node.access.activity import Record


@dataclass
class SessionHistory:
    """What the node knows about one session, or about one of its subagents, from its hooks."""

    # The ids of the memories that are already in the model's context.
    given: list[str] = field(default_factory=list)
    # Whether it has had the briefing, or at least the preferences. None until the activity log has been
    # asked.
    is_briefed: bool | None = None
    prompts_since_reminder: int = 0
    # The memories that it has been asked to check again, because it edited their code.
    rechecks: set[bytes] = field(default_factory=set)
    # The offers of tasks that it has been told of, each as the task's id and the offer's time.
    offers: set[tuple[str, int]] = field(default_factory=set)
    # When its shell command started. Without a hook before tools, that is taken to be at its last prompt or
    # the end of its last command.
    command_ms: int | None = None
    is_running_command: bool = False
    # The collision warning at the last hook. After a tool call, only a different one is reported.
    warning: str | None = None
    # The id of the client's process.
    process: int | None = None
    worktree: str | None = None
    # Whether the client asked for the opening context to come with the next prompt.
    awaits_opening: bool = False
    has_ended: bool = False
    # The proposals that it was given as lessons, each with the reason, which names the task and the status.
    lessons: dict[str, str] = field(default_factory=dict)
    # Its tasks and the hives' last changes, when a hook last found no lesson to add.
    lessons_settled_at: tuple[list[list[bytes]], list[int]] | None = None

    def forget_context(self) -> None:
        self.given, self.is_briefed, self.warning, self.rechecks = [], False, None, set()
        self.offers = set()
        self.lessons, self.lessons_settled_at = {}, None

    def restore(self, newest_first: Iterable[Record]) -> None:
        """Learn from its records what the session was given before the node last started."""
        self.is_briefed = False
        for record in newest_first:
            self.given = [*record.memories, *self.given][-node_limits.REQUEST_ITEMS :]
            lessons = {each: why for each, why in record.memories.items() if why.startswith("lesson")}
            self.lessons = lessons | self.lessons
            self.is_briefed |= record.operation in ("session-start", "prompt")
            if record.starts_afresh:
                break


class SessionHistories:
    """The histories of recent sessions. When there are too many, the least recently used is dropped."""

    def __init__(self) -> None:
        # By token, session and subagent, with the latest last.
        self._histories: dict[tuple[bytes, str, str | None], SessionHistory] = {}

    def of(self, token: bytes, session: str, subagent: str | None = None) -> SessionHistory:
        """Find or create a history, and mark it as the most recently used."""
        key = (token, session, subagent)
        self._histories[key] = history = self._histories.pop(key, SessionHistory())
        if len(self._histories) > 2 * limits.SESSIONS:
            del self._histories[next(iter(self._histories))]
        return history

    def has_hooks(self, session: str) -> bool:
        return any(name == session for _, name, _ in self._histories)

    def running_in(self, token: bytes, process: int | None) -> list[str]:
        """The sessions of one client's process that have not ended, with the latest first."""
        return [
            session
            for (owner, session, subagent), each in reversed(self._histories.items())
            if (owner, subagent, each.process, each.has_ended) == (token, None, process, False)
        ]

    def current(self, token: bytes, process: int, started_as: str | None) -> str | None:
        """The session that a client's process is running, for an MCP server that the client started.

        A server keeps the id that it was started with, `started_as`, even after its client has begun another
        session. That id is used unless hooks show that the process runs only other sessions.
        """
        running = self.running_in(token, process)
        return running[0] if running and started_as not in running else started_as

    def worktree_of(self, token: bytes, session: str | None) -> str | None:
        history = self._histories.get((token, session or "", None))
        return history.worktree if history else None
