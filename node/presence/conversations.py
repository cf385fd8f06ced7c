"""What each session has been told. It outlasts presence, since a model remembers through a long silence."""

from dataclasses import dataclass, field

from hivenode.crdt import limits


@dataclass
class Conversation:
    given: list[str] = field(default_factory=list)
    warning: str | None = None
    process: int | None = None
    has_ended: bool = False


class Conversations:
    def __init__(self) -> None:
        # By token and session, with the latest last.
        self._held: dict[tuple[bytes, str], Conversation] = {}

    def of(self, token: bytes, session: str) -> Conversation:
        self._held[token, session] = conversation = self._held.pop((token, session), Conversation())
        if len(self._held) > 2 * limits.SESSIONS:
            del self._held[next(iter(self._held))]
        return conversation

    def current(self, token: bytes, process: int, started_as: str | None) -> str | None:
        """A server keeps the session id that it was started with, even after its client has begun another."""
        first = self._held.get((token, started_as or ""))
        if started_as and not (first and first.has_ended):
            return started_as
        running = (
            session
            for (owner, session), each in reversed(self._held.items())
            if (owner, each.process, each.has_ended) == (token, process, False)
        )
        return next(running, started_as)
