"""What agents say about memories. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, Links, MemoryId, Name, Origin, Project, Time


class Claim(DeviceBody, frozen=True, kw_only=True, tag="claim"):
    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    normalisation: int
    memory_kind: Name = "fact"
    project: Project | None = None
    tags: Annotated[tuple[Name, ...], Meta(max_length=limits.TAGS)] = ()
    volatile: bool = False
    # When it holds in the world, as against when it was said.
    valid_from_ms: Time | None = None
    valid_until_ms: Time | None = None
    replaces: Links = ()
    key: Name | None = None
    entities: Annotated[tuple[Name, ...], Meta(max_length=limits.TAGS)] = ()
    importance: Annotated[int, Meta(ge=0, le=1_000)] = 0  # In thousandths.
    # What a decision drew on, and the decision that was chosen instead of a dead end.
    informed: Links = ()
    instead: MemoryId | None = None
    # Why the write guard holds it for review, and the decision that it reverses.
    held: Name | None = None
    reverses: MemoryId | None = None
    origin: Origin | None = None


class Support(DeviceBody, frozen=True, kw_only=True, tag="support"):
    memory: MemoryId


class Retract(DeviceBody, frozen=True, kw_only=True, tag="retract"):
    memory: MemoryId
    replacement: MemoryId | None = None


class Recant(DeviceBody, frozen=True, kw_only=True, tag="recant"):
    """The voice's support so far ends, and its objections and outcomes are as if never written."""

    memory: MemoryId


class Outcome(DeviceBody, frozen=True, kw_only=True, tag="outcome"):
    memory: MemoryId
    good: bool


MemoryBody = Claim | Support | Retract | Recant | Outcome

# The kinds of memory that a claim can state. Nobody stands for or against a view of any other kind.
CLAIM_KINDS = ("fact", "preference", "dead_end", "idea", "decision", "task")


# These are true or false, so they have a confidence. A decision or a task is simply made, and has none.
BELIEF_KINDS = ("fact", "preference", "dead_end", "idea")
