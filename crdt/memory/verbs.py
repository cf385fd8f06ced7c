"""What a device can say about memories. The caller commits each verb's entries together or not at all."""

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.authoring import Author
from hivenode.crdt.bodies import Claim, Retract, Support, decode_device_body, require_readable
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memory.fold import is_forgotten
from hivenode.crdt.memory.text import memory_id, normalise, subject_of
from hivenode.crdt.memory.view import KINDS, MemoryView
from hivenode.crdt.replica import Replica

FORGOTTEN = "the owner has had this forgotten; only `hivenode owner unforget` brings it back"


def visible(replica: Replica, memory: bytes) -> MemoryView:
    view = replica.views.get(memory)
    if view is None:
        raise HivenodeError(
            "not_found", f"no memory has the id {memory.hex()}; find it with `hivenode search`"
        )
    if view.is_hidden:
        raise HivenodeError("forgotten", FORGOTTEN)
    return view


def remember(replica: Replica, author: Author, claim: Claim) -> MemoryView:
    """Write the claim, and a stance against each memory that it replaces."""
    require_readable(claim)
    if claim.memory_kind not in KINDS:
        raise HivenodeError("invalid", f"there is no such kind; use one of {', '.join(KINDS)}")
    if not normalise(claim.text):
        raise HivenodeError(
            "invalid", "the text is empty, or only spaces and invisible characters; give some words"
        )
    subject = subject_of(replica.hive.id, claim.text)
    # The subject's acts decide, because the memory may be new in this kind or project.
    if is_forgotten(replica.entries, [entry for entry in replica.kept(subject) if entry.is_act]):
        raise HivenodeError("forgotten", FORGOTTEN)
    replaced = [visible(replica, old) for old in claim.replaces]
    existing = replica.views.get(memory_id(subject, claim.memory_kind, claim.project))
    if existing and existing.id in claim.replaces:
        raise HivenodeError("invalid", "a memory cannot replace itself; change the text, or use `support`")
    if existing and not replaced and _is_repetition(replica, author, existing, claim):
        return existing

    memory = memory_id(subject, claim.memory_kind, claim.project, author.append(replica, subject, claim).id)
    for old in replaced:
        stance = Retract(
            memory=old.id,
            replacement=memory,
            agent=claim.agent,
            role=claim.role,
            channel=claim.channel,
            session=claim.session,
        )
        author.append(replica, old.subject, stance)
    return visible(replica, memory)


def take_stance(replica: Replica, author: Author, stance: Support | Retract) -> MemoryView:
    view = visible(replica, stance.memory)
    if isinstance(stance, Retract) or not _is_repetition(replica, author, view, stance):
        author.append(replica, view.subject, stance)
    return visible(replica, stance.memory)


def _is_repetition(replica: Replica, author: Author, view: MemoryView, body: Claim | Support) -> bool:
    """Whether this voice lately said the same, and nobody has objected."""
    own = [entry for entry in replica.kept(view.subject) if entry.log == author.key]
    if not replica.authority.is_member(author.key) or any(voice.stance != "for" for voice in view.voices):
        return False
    for entry in sorted(own, key=lambda entry: entry.position, reverse=True):
        said = decode_device_body(entry.body)
        if said and said.agent == body.agent:
            is_recent = 0 <= author.now_ms() - entry.time_ms < limits.REPEAT_SECONDS * 1000
            return is_recent and _substance(said) == _substance(body)
    return False


def _substance(body: Claim | Support | Retract) -> object:
    body = msgspec.structs.replace(body, salt=b"", saw=(), session=None)
    return msgspec.structs.replace(body, text="") if isinstance(body, Claim) else body
