"""What a memory can be looked up by, without a scan of the views."""

from collections.abc import Iterator
from enum import IntEnum

from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.memories.choice import read_choice
from hivenode.crdt.memories.positions import read_positions
from hivenode.crdt.views.lookups import LookupKey
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import MemoryView


class MemoryLookup(IntEnum):
    # These two are plain lists, so their keys have an empty name.
    IDEA = 1
    AWAITS_REVIEW = 3
    # These three are looked up by `slot_name`, by an entity's folded name, and by `choice_name`.
    SLOT = 5
    ENTITY = 6
    CHOICE = 7
    # These two are looked up by another memory's id, in hexadecimal.
    INFORMED_BY = 8
    INSTEAD = 9
    # Live decisions, looked up by `position_name`.
    POSITION = 20
    # A plain list of the held writes that are rejected although their writers stand by them.
    TURNED_DOWN = 24


def choice_name(chosen: str, dropped: str) -> str:
    return f"{chosen}\n{dropped}"


def position_name(is_for: bool, topic: tuple[str, ...]) -> str:
    return " ".join(("for" if is_for else "against", *topic))


def slot_name(key: str, project: str | None) -> str:
    """The name under which a key is listed. It includes the project, since each has its own slots."""
    return f"{casefolded(key)}\n{project or ''}"


def lookup_keys(view: MemoryView) -> Iterator[LookupKey]:
    if view.kind == "idea":
        yield MemoryLookup.IDEA, ""
    if view.state == "held" or view.disputed_by:
        yield MemoryLookup.AWAITS_REVIEW, ""
    if view.is_turned_down:
        yield MemoryLookup.TURNED_DOWN, ""
    if view.informed and view.state not in ("held", "refuted"):
        for voice in view.informed:
            yield from ((MemoryLookup.INFORMED_BY, memory.hex()) for memory in voice.memories)
    if not view.is_live:
        return
    for entity in view.entities:
        yield MemoryLookup.ENTITY, casefolded(entity)
    if view.key:
        yield MemoryLookup.SLOT, slot_name(view.key, view.project)
    if view.instead:
        yield MemoryLookup.INSTEAD, view.instead.hex()
    if view.kind == "decision":
        if choice := read_choice(view.text):
            yield MemoryLookup.CHOICE, choice_name(choice.chosen, choice.dropped)
        for position in read_positions(view.text):
            yield MemoryLookup.POSITION, position_name(position.is_for, position.topic)


def opposing_keys(text: str) -> Iterator[LookupKey]:
    """The keys that list every live decision which a decision with this text could reverse."""
    if choice := read_choice(text):
        yield MemoryLookup.CHOICE, choice_name(choice.dropped, choice.chosen)
    for position in read_positions(text):
        yield MemoryLookup.POSITION, position_name(not position.is_for, position.topic)


def affected_by(before: Authority, after: Authority) -> Iterator[MemoryLookup]:
    # Going from one principal to several, or back, changes whose support gives an idea weight.
    if before.has_one_principal() != after.has_one_principal():
        yield MemoryLookup.IDEA
    if before.policies != after.policies:
        yield from (MemoryLookup.AWAITS_REVIEW, MemoryLookup.TURNED_DOWN)
