"""What each session has been told. It outlasts presence, since a model remembers through a long silence."""

from dataclasses import dataclass, field

from hivenode.crdt import limits


@dataclass
class SessionHistory:
    given: list[str] = field(default_factory=list)
    warning: str | None = None
    process: int | None = None
    worktree: str | None = None
    awaits_opening: bool = False
    has_ended: bool = False


class SessionHistories:
    def __init__(self) -> None:
        # By token, session and subagent, with the latest last.
        self._held: dict[tuple[bytes, str, str | None], SessionHistory] = {}

    def of(self, token: bytes, session: str, subagent: str | None = None) -> SessionHistory:
        key = (token, session, subagent)
        self._held[key] = conversation = self._held.pop(key, SessionHistory())
        if len(self._held) > 2 * limits.SESSIONS:
            del self._held[next(iter(self._held))]
        return conversation

    def running_in(self, token: bytes, process: int | None) -> list[str]:
        """The sessions of one client's process that have not ended, with the latest first."""
        return [
            session
            for (owner, session, subagent), each in reversed(self._held.items())
            if (owner, subagent, each.process, each.has_ended) == (token, None, process, False)
        ]

    def current(self, token: bytes, process: int, started_as: str | None) -> str | None:
        """A server keeps the session id that it was started with, even after its client has begun another."""
        running = self.running_in(token, process)
        return running[0] if running and started_as not in running else started_as

    def worktree_of(self, token: bytes, session: str | None) -> str | None:
        conversation = self._held.get((token, session or "", None))
        return conversation.worktree if conversation else None
