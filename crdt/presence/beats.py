"""Beats, in which each device signs a list of its sessions, and the roster that they add up to."""

from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.log.body import Name, Project, Time
from hivenode.crdt.log.keys import Signer, is_signed
from hivenode.crdt.sync.frames import Count, SignedBeat

Path = Annotated[str, Meta(max_length=limits.PATH_CHARS)]


class CheckoutState(msgspec.Struct, frozen=True, omit_defaults=True):
    """A worktree as local git knows it. Nothing is fetched, so `behind` is as of its user's last fetch."""

    # The commits that no remote has, and those that the branch's upstream has besides. None is no upstream.
    unpushed: Count = 0
    behind: Count | None = None
    # The files with changes that are not committed.
    changed: Count = 0


class Activity(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One session, as its device last described it."""

    session: Name
    agent: Name
    # The time since its last call, when the beat was signed.
    idle_ms: Time = 0
    project: Project | None = None
    intent: Annotated[str, Meta(max_length=limits.INTENT_CHARS)] | None = None
    worktree: Path | None = None
    branch: Path | None = None
    files: Annotated[tuple[Path, ...], Meta(max_length=2 * limits.FILES)] = ()
    # How the session is known to be editing: `observed` or `declared`. None if it is not.
    mutation: Name | None = None
    # The sort of work that it is for, such as `qa`.
    work_class: Name | None = None
    # Its operating system, such as `linux`. A session on another machine than its node has none.
    system: Name | None = None
    checkout: CheckoutState | None = None
    # The tasks that it can be offered: `any`, or those of its own `project`. A session that cannot write has
    # none, and neither has one whose release knows no offers.
    takes: Name | None = None


class Beat(msgspec.Struct, frozen=True, omit_defaults=True):
    # Orders one device's beats. It is never compared with another device's number.
    number: Count = 0
    sessions: Annotated[tuple[Activity, ...], Meta(max_length=limits.SESSIONS)] = ()


def sign_beat(signer: Signer, hive: bytes, number: int, sessions: Sequence[Activity]) -> SignedBeat:
    """Sign a list of sessions, cut down to fit a beat.

    If the list is too large, each session's older files are dropped first, and then the idlest sessions.
    """
    sessions = sorted(sessions, key=lambda activity: activity.idle_ms)
    while len(content := msgspec.msgpack.encode(Beat(number, tuple(sessions)))) > limits.BEAT_BYTES:
        if most := max(len(activity.files) for activity in sessions):
            sessions = [msgspec.structs.replace(each, files=each.files[: most // 2]) for each in sessions]
        else:
            sessions = sessions[: len(sessions) // 2]
    return SignedBeat(signer.key, content, signer.sign("beat", hive + content))


def read_beat(signed: SignedBeat, hive: bytes) -> Beat:
    """Check a beat's signature and decode it. Raises PeerFault for a forgery.

    A signed beat that does not decode is read as blank, because the peer that relayed it is not at fault.
    """
    if not is_signed(signed.device, signed.signature, "beat", hive + signed.content):
        raise PeerFault("a beat's signature is wrong")
    try:
        return msgspec.msgpack.decode(signed.content, type=Beat)
    except (ValueError, RecursionError):
        return Beat()


class PresentSession(NamedTuple):
    device: bytes
    activity: Activity
    # The time since the session's last call.
    age_ms: int


def roster(beats: Iterable[tuple[bytes, Beat, int]], ttl_ms: int) -> list[PresentSession]:
    """The sessions that were active within the TTL, the most recent first.

    Each item of `beats` is a device, its beat, and the age of that beat in milliseconds.
    """
    everyone = (
        PresentSession(device, activity, held_ms + activity.idle_ms)
        for device, beat, held_ms in beats
        for activity in beat.sessions
    )
    return sorted(
        (present for present in everyone if present.age_ms < ttl_ms),
        key=lambda present: (present.age_ms, present.device, present.activity.session),
    )
