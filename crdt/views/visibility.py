"""Refusing to use a view or a subject that the owner has forgotten or erased."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.rulings import read_rulings
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView


class Forgotten(HivenodeError):
    def __init__(self) -> None:
        super().__init__("forgotten", "the owner has had this forgotten")


class Erased(HivenodeError):
    def __init__(self) -> None:
        super().__init__("forgotten", "the owner has erased this, which is final; leave it out")


class NoSuchMemory(HivenodeError):
    def __init__(self, memory: bytes) -> None:
        super().__init__("not_found", f"no memory has the id {memory.hex()}")


def require_visible(view: MemoryView) -> MemoryView:
    if view.is_hidden:
        raise Erased if view.state == "erased" else Forgotten
    return view


def visible(replica: Replica, memory: bytes) -> MemoryView:
    """A memory's view. Raises if there is none, or if the owner has forgotten or erased it."""
    view = replica.views.get(memory)
    if view is None:
        raise NoSuchMemory(memory)
    return require_visible(view)


def require_unforgotten(replica: Replica, subject: bytes) -> None:
    authority = replica.authority
    if subject in authority.erased_subjects:
        raise Erased
    # The subject's acts decide, because the memory may be new in this kind or project.
    acts = [entry for entry in replica.kept(subject, only=()) if entry.is_act]
    if acts and read_rulings(replica.entries, authority, acts).is_forgotten:
        raise Forgotten
