"""What a correction takes from the memory that it replaces, and which memory that is.

A writer who fixes one word does not repeat the rest. So a correction keeps whatever its request leaves out.
"""

from typing import TypeVar

from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.governance.settings import THOUSAND
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.text import normalise
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.clock import from_iso, now_ms, to_iso
from hivenode.node.memories.volatility import reports_status
from hivenode.node.relations.corrections import successors
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.kinds import shown_kind
from hivenode.node.schema.memories import NewMemoryFields

_Request = TypeVar("_Request", bound=NewMemoryFields)
_QUOTED_CHARS = 120


def live_replacements(writer: GuardedWriter, old: MemoryView, project: str | None) -> list[MemoryView]:
    """The memories that now stand in an old one's place, the latest last.

    A correction must replace these too, or they would stay live beside it. Another project's are left alone.
    """
    reader = writer.reader
    projects = {old.project, *(reader.project_aliases.group(project) if project else ())}
    return [
        each
        for each in successors(old, reader.get)
        if each.is_live and each.project in projects and reader.is_writable(each.project)
    ]


def remark_on_replacements(writer: GuardedWriter, named: MemoryView, replacements: list[MemoryView]) -> None:
    for each in replacements:
        text = " ".join(each.text.split())
        quoted = text[:_QUOTED_CHARS] + "..." * (len(text) > _QUOTED_CHARS)
        writer.remark(
            f"{named.id.hex()[:SHORT_ID]} had already been corrected, so this replaces the correction: "
            f'{each.id.hex()[:SHORT_ID]}, "{quoted}".'
        )


def default_kind(old: MemoryView | None, text: str) -> str:
    """The kind of a write that gives none.

    A decision or a dead end is often overtaken by a fact, so it keeps its kind only if it keeps its words.
    """
    if old and old.kind in ("decision", "dead_end") and normalise(text) == normalise(old.text):
        return old.kind
    return shown_kind(old) if old and old.kind in ("preference", "fact") else "fact"


def with_attributes_of(old: MemoryView, request: _Request) -> _Request:
    """The request, with the old memory's dates, volatility and importance wherever it gives none."""
    start, end = _window_of(old)
    # Dates that lie wholly outside the old ones begin a new period.
    if request.valid_from and end is not None and from_iso(request.valid_from) >= end:
        end = None
    if request.valid_until and start is not None and from_iso(request.valid_until) <= start:
        start = None
    # Where the old memory only followed its wording in being lasting, the new wording decides.
    volatile = old.volatile if old.volatile or reports_status(old.text) else None
    return replace(
        request,
        valid_from=_given_or(request.valid_from, start),
        valid_until=_given_or(request.valid_until, end),
        volatile=volatile if request.volatile is None else request.volatile,
        importance=request.importance or old.importance_hint / THOUSAND,
    )


def _window_of(view: MemoryView) -> tuple[int | None, int | None]:
    """A claim has no gaps. Of a memory that is now in one, it takes the part that is still to come."""
    now = now_ms()
    resumes = next((end for start, end in view.gaps if start <= now < end), None)
    return resumes or view.valid_from_ms, view.valid_until_ms


def _given_or(given: str | None, inherited_ms: int | None) -> str | None:
    return to_iso(inherited_ms) if given is None and inherited_ms is not None else given


def with_reasons_of(old: MemoryView, claim: Claim, *, is_same_memory: bool) -> Claim:
    """The claim, with the old memory's reason and links where those still apply.

    A fact's reason is the evidence for its old wording, and a decision with a new reason is a new decision.
    """
    if claim.memory_kind != old.kind:
        return claim
    why = claim.why or (old.why if is_same_memory or old.kind == "dead_end" else None)
    drew_on = {memory for voice in old.informed for memory in voice.memories}
    informed = tuple(sorted(drew_on))[: limits.LINKS] if is_same_memory or why == old.why else ()
    return replace(claim, why=why, informed=claim.informed or informed, instead=claim.instead or old.instead)


def remark_on_inheritance(
    writer: GuardedWriter, asked: NewMemoryFields, old: MemoryView, new: MemoryView
) -> None:
    """Say what a correction kept or lost that its writer may not expect."""
    state = new.state_at(now_ms())
    bound = {"upcoming": asked.valid_from, "expired": asked.valid_until}
    if state in bound and bound[state] is None:
        writer.remark(
            f"It keeps the dates of what it corrects, so it is {state} too. "
            "If it holds now, give it other dates, or state it as a new memory."
        )
    if old.pinned and not new.pinned:
        writer.remark("The owner's pin stays with the old memory, and this one has none.")
