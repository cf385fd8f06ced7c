"""What agents say about memories. The rules for changing a body are in `log/body.py`."""

from typing import Annotated

from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, Links, MemoryId, Name, Origin, Project, Time


class Claim(DeviceBody, frozen=True, kw_only=True, tag="claim"):
    """States a memory. Claims of the same text, kind and project are one memory, unless they are ideas."""

    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    # The version of the rules in `text.py` by which the writer found the text's subject.
    normalisation: int
    memory_kind: Name = "fact"
    project: Project | None = None
    tags: Annotated[tuple[Name, ...], Meta(max_length=limits.TAGS)] = ()
    # Whether it soon goes out of date, so that its confidence decays faster.
    volatile: bool = False
    # When it holds in the world, as against when it was said.
    valid_from_ms: Time | None = None
    valid_until_ms: Time | None = None
    replaces: Links = ()
    # Names the slot that it fills in its project, such as `staging-port`.
    key: Name | None = None
    entities: Annotated[tuple[Name, ...], Meta(max_length=limits.TAGS)] = ()
    importance: Annotated[int, Meta(ge=0, le=1_000)] = 0  # In thousandths.
    # For a decision, the memories that it drew on.
    informed: Links = ()
    # For a dead end, the decision that was chosen instead.
    instead: MemoryId | None = None
    # Why the write guard holds it for review, and the decision that it reverses.
    held: Name | None = None
    reverses: MemoryId | None = None
    origin: Origin | None = None
    # The id of the owner's policy that covers the hold. A release that ignores this shows the claim as held.
    policy: MemoryId | None = None
    # Whether its text is to be the memory's spelling. A release that ignores this keeps the first spelling.
    respells: bool = False


class Support(DeviceBody, frozen=True, kw_only=True, tag="support"):
    memory: MemoryId
    # If the voice did not name this memory but said the same in other words, the memory that has those words.
    restatement: MemoryId | None = None


class Retract(DeviceBody, frozen=True, kw_only=True, tag="retract"):
    """Objects to a memory. One that names a replacement is a correction."""

    memory: MemoryId
    replacement: MemoryId | None = None


class Recant(DeviceBody, frozen=True, kw_only=True, tag="recant"):
    """Ends the voice's support so far, and makes its earlier objections and outcomes count for nothing."""

    memory: MemoryId


class Outcome(DeviceBody, frozen=True, kw_only=True, tag="outcome"):
    """Says how a decision turned out."""

    memory: MemoryId
    good: bool


MemoryBody = Claim | Support | Retract | Recant | Outcome

# The kinds of memory that a claim can state. Nobody stands for or against a view of any other kind.
CLAIM_KINDS = ("fact", "preference", "dead_end", "idea", "decision", "task")


# These are true or false, so they have a confidence. A decision or a task is simply made, and has none.
BELIEF_KINDS = ("fact", "preference", "dead_end", "idea")
