"""What a device can say about memories. The caller commits each verb's entries together or not at all."""

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Reject, decode_governance
from hivenode.crdt.log.body import DeviceBody, require_readable
from hivenode.crdt.memories.bodies import CLAIM_KINDS, Claim, MemoryBody, Outcome, Recant, Retract, Support
from hivenode.crdt.memories.statement import is_against
from hivenode.crdt.memories.text import subject_of
from hivenode.crdt.views.authoring import Author, saw
from hivenode.crdt.views.naming import memory_id
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView, Tally
from hivenode.crdt.views.visibility import (
    require_unforgotten,
    visible,
)


def writable_subject(replica: Replica, text: str) -> bytes:
    """The subject for a text. Raises if the text is empty, forgotten or erased."""
    subject = subject_of(replica.hive.id, text)
    if subject == subject_of(replica.hive.id, ""):
        raise HivenodeError(
            "invalid", "the text is empty, or only spaces and invisible characters; give some words"
        )
    require_unforgotten(replica, subject)
    return subject


def remember(replica: Replica, author: Author, claim: Claim) -> MemoryView:
    """Write the claim, and a stance against each memory that it replaces."""
    require_readable(claim)
    if claim.memory_kind not in CLAIM_KINDS:
        raise HivenodeError("invalid", f"there is no such kind; use one of {', '.join(CLAIM_KINDS)}")
    subject = writable_subject(replica, claim.text)
    replaced = [visible(replica, old) for old in claim.replaces]
    existing = replica.views.get(memory_id(subject, claim.memory_kind, claim.project))
    if existing and existing.id in claim.replaces:
        raise HivenodeError("invalid", "a memory cannot replace itself; change the text, or use `support`")
    if existing and not claim.respells and _is_repetition(replica, author, existing, claim):
        written = existing
    else:
        entry = author.append(replica, subject, claim)
        written = visible(replica, memory_id(subject, claim.memory_kind, claim.project, entry.id))
    # A held memory replaces nothing until the owner approves it.
    for old in () if claim.held and not written.is_live else replaced:
        stance = Retract(
            memory=old.id,
            replacement=written.id,
            agent=claim.agent,
            role=claim.role,
            channel=claim.channel,
            session=claim.session,
        )
        take_stance(replica, author, stance)
    return written


def take_stance(replica: Replica, author: Author, stance: Support | Retract | Recant | Outcome) -> MemoryView:
    """Write a statement about a memory, unless it only repeats one. Returns the memory's view."""
    view = visible(replica, stance.memory)
    if view.kind not in CLAIM_KINDS:
        raise HivenodeError(
            "invalid",
            f"nobody stands for or against a {view.kind}; write a new one, or have the owner forget it",
        )
    if isinstance(stance, Outcome) and view.kind != "decision":
        raise HivenodeError(
            "invalid",
            f"only a decision has an outcome, and this is a {view.kind}; use `support` or `retract`",
        )
    if not _is_repetition(replica, author, view, stance):
        author.append(replica, view.subject, stance)
    return visible(replica, stance.memory)


def _is_repetition(replica: Replica, author: Author, view: MemoryView, body: MemoryBody) -> bool:
    """Whether this voice recently said the same, so that saying it again would change nothing.

    Raises if the voice is new to the memory and its device already has too many there.
    """
    tally = (view.outcome or Tally()) if isinstance(body, Outcome) else view.belief
    seat = replica.authority.seat(author.key).device
    stances = {voice.agent: voice.stance for voice in tally.voices if voice.device == seat}
    if body.agent not in stances and len(stances) >= limits.VOICES:
        raise HivenodeError(
            "quota",
            f"{limits.VOICES} agent names on this device have spoken about that memory; use one of them, "
            "and tell sessions apart with `session`",
        )
    is_objection = is_against(body)
    if not replica.authority.is_member(author.key):
        return False
    kept = replica.kept(view.subject, only=[view.id])
    own = [entry for entry in kept if entry.log == author.key]
    acts = (decode_governance(entry.body) for entry in kept if entry.is_act)
    rejected = {entry_id for act in acts if isinstance(act, Reject) for entry_id in act.saw}
    has_new_support_here = False
    for entry in sorted(own, key=lambda entry: entry.position, reverse=True):
        earlier = replica.hive.kinds.decode_device_body(entry.body)
        if earlier and earlier.agent == body.agent:
            is_recent = 0 <= author.now_ms() - entry.time_ms < limits.REPEAT_SECONDS * 1000
            # An objection reaches only what came before it, so one that follows new entries is no repeat.
            has_news = is_objection and (
                has_new_support_here or earlier.saw != saw(replica, view.subject, author.key)
            )
            # A statement that the owner has rejected counts as unchanged, so that repeating it at once does
            # not reopen the matter.
            has_same_stance = entry.id in rejected or stances.get(body.agent) == (
                "against" if is_objection else "for"
            )
            return (
                is_recent and has_same_stance and not has_news and _comparable(earlier) == _comparable(body)
            )
        has_new_support_here |= bool(earlier and not is_against(earlier))
    return False


def _comparable(body: DeviceBody) -> object:
    """A body without the fields that may differ between a statement and a mere repeat of it."""
    body = msgspec.structs.replace(body, salt=b"", saw=(), session=None)
    return msgspec.structs.replace(body, text="") if isinstance(body, Claim) else body
