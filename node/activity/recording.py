"""Describes a call of the API for the activity log."""

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.activity import REDACTED_CHARS, Record
from hivenode.node.access.scope import Scope
from hivenode.node.access.shown import memories_in
from hivenode.node.clock import now_ms
from hivenode.node.schema.activity import UsedMemories
from hivenode.node.schema.context import Injected
from hivenode.node.schema.fields import DEFAULT_AGENT, WriteFields
from hivenode.node.schema.memories import NewMemoryFields, RememberedMany, Results, Search, Written

_LISTED_MEMORIES = 64


def record_of_reply(operation: str, request: object, reply: object, scope: Scope) -> Record | None:
    """The record of a write, a query or a use. Other calls leave none, and a hook makes its own."""
    if isinstance(reply, Injected):
        memories = dict(zip(reply.ids, reply.reasons, strict=True))
    elif isinstance(reply, UsedMemories):
        memories = dict.fromkeys(reply.ids, "")
    elif (isinstance(request, Search) and isinstance(reply, Results)) or isinstance(reply, RememberedMany):
        memories = {memory.id: "" for memory in reply.results}
    elif isinstance(request, WriteFields):
        own = getattr(reply, "id", None)
        memories = dict.fromkeys([own] if own else memories_in(reply), "")
    else:
        return None
    record = _record(operation, request, scope)
    record.memories = dict(list(memories.items())[:_LISTED_MEMORIES])
    if isinstance(reply, Written):
        record.project = reply.project
        if reply.state == "held":
            record.error_code, record.error_message = "held", reply.not_in_context_because
        elif isinstance(request, NewMemoryFields) and reply.state == "refuted":
            record.error_code, record.error_message = "rejected", reply.not_in_context_because
    return record


def record_of_refusal(operation: str, request: object, error: HivenodeError, scope: Scope) -> Record:
    """`request` is None if it was refused before it could be read."""
    record = _record(operation, request, scope)
    record.error_code, record.error_message = error.code, error.message
    return record


def _record(operation: str, request: object, scope: Scope) -> Record:
    asked = " ".join(filter(None, (getattr(request, name, None) for name in ("query", "where"))))
    return Record(
        time_ms=now_ms(),
        operation=operation,
        agent=scope.agent or getattr(request, "agent", None) or DEFAULT_AGENT,
        token=scope.id,
        session=getattr(request, "session", None),
        project=getattr(request, "project", None),
        text=asked[:REDACTED_CHARS] or None,
    )
