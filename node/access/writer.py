"""The only way for a handler to write. It enforces the caller's scope, and offers redaction and holds.

Whatever a handler appends, itself or through one of the core's verbs, is checked against the scope before it
is signed. Redaction and holds are the handler's duty: it passes each text that the caller gave through
`clean` or `document` as it builds a body, and asks `hold_for` about each claim.
"""

from collections.abc import Callable, Iterable
from typing import Any, Concatenate, ParamSpec, TypeVar

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.log.entry import Verified
from hivenode.crdt.memories import verbs
from hivenode.crdt.memories.bodies import Claim, Recant
from hivenode.crdt.memories.confidence import entry_weight, known_channel, known_role
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access import judgements
from hivenode.node.access.holds import Hold, Holds
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.redaction import Redactor
from hivenode.node.access.shown import ShownLog
from hivenode.node.schema.fields import DEFAULT_AGENT, ProjectWriteFields, WriteFields

P = ParamSpec("P")
T = TypeVar("T")


class _ScopedAuthor(Author):
    """This device's key, which signs only within one caller's scope."""

    def __init__(self, author: Author, reader: ScopedReader) -> None:
        super().__init__(author.signer, author.now_ms, author.random)
        self._reader = reader

    def append(
        self, replica: Replica, subject: bytes, body: DeviceBody, *, time_ms: int | None = None
    ) -> Verified:
        # Going back to an earlier value recants its correction, whichever agent on this device made that.
        if not isinstance(body, Recant):
            self._reader.scope.require_agent(body.agent)
        if self._reader.readable is not None:
            for project in _projects_of(replica, subject, body):
                self._reader.require_writable(project)
        return super().append(replica, subject, body, time_ms=time_ms)


def _projects_of(replica: Replica, subject: bytes, body: DeviceBody) -> list[str | None]:
    """The project that a body names, and that of the view that it is about.

    A body with neither counts as global. So a token with chosen projects cannot write a new kind of body
    until that kind says which project it is in.
    """
    project: str | None = getattr(body, "project", None)
    if project and not hasattr(body, "memory"):
        return [project]
    view = replica.views.get(getattr(body, "memory", subject))
    return [view.project if view else None, *([project] if project else [])]


class GuardedWriter:
    """Writes on behalf of one request, or one item of a batch. It lasts for one transaction."""

    def __init__(
        self,
        replica: Replica,
        reader: ScopedReader,
        author: Author,
        holds: Holds,
        shown: ShownLog,
        fields: WriteFields,
    ) -> None:
        self._replica = replica
        self._author = _ScopedAuthor(author, reader)
        self._holds = holds
        self._shown = shown
        self._redactor = Redactor()
        self._remarks: list[str] = []
        # This reader sees the transaction's own writes.
        self.reader = reader
        self.device = author.key
        # The sorts of secret that have been removed so far.
        self.redacted = self._redactor.found
        bound, agent = reader.scope.agent, self.clean(fields.agent)
        reader.scope.require_agent(agent)
        # The fields that every body of this writer has.
        self.common_fields: dict[str, Any] = {
            "agent": agent or bound or DEFAULT_AGENT,
            "role": fields.role,
            "channel": fields.channel,
            "session": self.clean(fields.session),
            "why": self.clean(fields.why),
        }

    def for_item(self, fields: WriteFields) -> "GuardedWriter":
        """A writer for one item of a batch, which has its own agent, remarks and redactions."""
        return GuardedWriter(self._replica, self.reader, self._author, self._holds, self._shown, fields)

    def append(self, subject: bytes, body: DeviceBody) -> None:
        self._author.append(self._replica, subject, body)

    def run(self, verb: Callable[Concatenate[Replica, Author, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call one of the core's verbs. Only those are trusted with the replica, which ignores scope."""
        if not verb.__module__.startswith("hivenode.crdt."):
            raise TypeError(f"{verb.__qualname__} is not one of the core's verbs")
        return verb(self._replica, self._author, *args, **kwargs)

    def clean(self, text: str | None) -> str | None:
        """Redact and trim a text. Returns None if it is missing or blank."""
        return (self._redactor.clean(text).strip() or None) if text else None

    def document(self, text: str) -> str:
        """Redact a text without trimming it. A byte-order mark is dropped, and CRLF becomes LF."""
        return self._redactor.clean(text.removeprefix("\ufeff").replace("\r\n", "\n"))

    def project(self, request: ProjectWriteFields, default: str | None = None) -> str | None:
        return destination(self.reader, request, self.clean, default)

    def subject_for(self, text: str) -> bytes:
        """The subject of a memory's text. It refuses a text that is empty, forgotten or erased."""
        return verbs.writable_subject(self._replica, text)

    def require_unforgotten(self, lines: Iterable[str]) -> None:
        """Refuse text that resembles something forgotten. A claim is held for review instead."""
        if any(self._holds.resembles_forgotten(self._replica, line) for line in lines):
            raise HivenodeError(
                "forgotten", "a line repeats something that the owner had forgotten; leave it out"
            )

    def hold_for(self, claim: Claim, project: str | None, existing: MemoryView | None = None) -> Hold | None:
        """Why a claim in a project must wait for the owner's review, if it must.

        `existing` is the memory that it states again. That reverses nothing which it has been called distinct
        from.
        """
        projects = self.reader.with_global([project] if project else [])
        distinct: list[bytes] = []
        while (
            (hold := self._holds.judge(self._replica, claim, projects, distinct))
            and hold.reverses
            and existing
        ):
            signed = self.reader.relation_between(existing.id, hold.reverses)
            if not (signed and signed.relation == "distinct"):
                break
            distinct.append(hold.reverses)
        return hold

    def weighs(self, body: DeviceBody, kind: str) -> bool:
        """Whether a body's role and channel have any weight for a kind of memory."""
        role, channel = known_role(body.role), known_channel(body.channel)
        return bool(entry_weight(role, channel, kind, self.reader.authority.settings))

    def was_shown(self, session: str | None, memories: Iterable[bytes], by_ms: int) -> bool:
        """Whether a session may have been shown any of the memories before a time."""
        return self._shown.was_shown(session, memories, by_ms)

    def suspect(self, one: bytes, other: bytes, suspicion: judgements.Suspicion | None) -> None:
        """Record, on this node only, what two memories seem to be to each other. None clears the record."""
        judgements.record(self._replica, one, other, suspicion)

    def save_judge_position(self, version: bytes, position: int) -> None:
        judgements.save_position(self._replica, version, position)

    def remark(self, text: str) -> None:
        """Add a sentence to the reply."""
        self._remarks.append(text)

    def remarks(self) -> list[str]:
        redacted = [f"Redacted before signing: {', '.join(self.redacted)}."] if self.redacted else []
        return redacted + self._remarks


def destination(
    reader: ScopedReader,
    request: ProjectWriteFields,
    clean: Callable[[str], str | None],
    default: str | None = None,
) -> str | None:
    """The project that a write goes into. A token with one chosen project need not name it."""
    if request.is_global and request.project:
        raise HivenodeError("invalid", "`global` and `project` contradict each other; give one")
    default = default or reader.scope.only_project
    project = None if request.is_global else clean(request.project or "") or default
    reader.require_writable(project)
    return project
