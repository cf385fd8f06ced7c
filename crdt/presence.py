"""Who is at work, and who is in whose way: a pure function of the devices' beats and their ages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta

from hivenode.crdt import limits
from hivenode.crdt.bodies import Name, Project, Time
from hivenode.crdt.errors import PeerFault
from hivenode.crdt.keys import Signer, is_signed
from hivenode.crdt.sync.frames import Count, SignedBeat

Path = Annotated[str, Meta(max_length=limits.PATH_CHARS)]
WHOLE_REPOSITORY = "."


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
    mutation: Name | None = None  # observed or declared


class Beat(msgspec.Struct, frozen=True, omit_defaults=True):
    # Only ever compared with the same device's other numbers.
    number: Count = 0
    sessions: Annotated[tuple[Activity, ...], Meta(max_length=limits.SESSIONS)] = ()


def sign_beat(signer: Signer, hive: bytes, number: int, sessions: Sequence[Activity]) -> SignedBeat:
    """One that is too large sheds each session's older files, and then the idlest sessions."""
    sessions = sorted(sessions, key=lambda activity: activity.idle_ms)
    while len(content := msgspec.msgpack.encode(Beat(number, tuple(sessions)))) > limits.BEAT_BYTES:
        if most := max(len(activity.files) for activity in sessions):
            sessions = [msgspec.structs.replace(each, files=each.files[: most // 2]) for each in sessions]
        else:
            sessions = sessions[: len(sessions) // 2]
    return SignedBeat(signer.key, content, signer.sign("beat", hive + content))


def read_beat(signed: SignedBeat, hive: bytes) -> Beat:
    """Raises PeerFault for a forgery. A beat that its own device garbled is blank."""
    if not is_signed(signed.device, signed.signature, "beat", hive + signed.content):
        raise PeerFault("a beat's signature is wrong")
    try:
        return msgspec.msgpack.decode(signed.content, type=Beat)
    except (ValueError, RecursionError):
        return Beat()


class Present(NamedTuple):
    device: bytes
    activity: Activity
    age_ms: int


class Collision(NamedTuple):
    one: Present
    other: Present
    shares_worktree: bool
    files: list[str]


def roster(beats: Iterable[tuple[bytes, Beat, int]], ttl_ms: int) -> list[Present]:
    """From each device's beat and that beat's age. The most recently active come first."""
    everyone = (
        Present(device, activity, held_ms + activity.idle_ms)
        for device, beat, held_ms in beats
        for activity in beat.sessions
    )
    return sorted(
        (present for present in everyone if present.age_ms < ttl_ms),
        key=lambda present: (present.age_ms, present.device, present.activity.session),
    )


def shares_worktree(one: Present, other: Present) -> bool:
    worktree = one.activity.worktree
    return bool(worktree) and (one.device, worktree) == (other.device, other.activity.worktree)


class _WorkingSet:
    def __init__(self, present: Present) -> None:
        self.present = present
        self.paths = set(present.activity.files)
        # Most paths share their folder with others, so each folder's own folders are listed only once.
        nearest = {path.rpartition("/")[0] for path in self.paths}
        self._enclosing = {folder for each in nearest for folder in _with_folders_above(each)}

    def covers(self, other: "_WorkingSet") -> set[str]:
        """The paths of this set that are, or hold, a path of the other."""
        return self.paths & other.paths | self.paths & other._enclosing


def _with_folders_above(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield WHOLE_REPOSITORY


def collisions(
    sessions: Sequence[Present], name_of: Callable[[str], str], only: Present | None = None
) -> Iterator[Collision]:
    """`name_of` gives one name for all of a project's aliases. With `only`, that session is each `one`."""
    projects: dict[str | None, list[Present]] = {}
    for present in sessions:
        if present.activity.mutation:
            project = present.activity.project
            projects.setdefault(project and name_of(project), []).append(present)
    for project, editing in projects.items():
        if only and not any(present is only for present in editing):
            continue
        sets = list(map(_WorkingSet, editing))
        own = [each for each in sets if each.present is only]
        pairs = ((a, b) for a in own for b in sets if a is not b) if only else combinations(sets, 2)
        for a, b in pairs:
            is_shared = shares_worktree(a.present, b.present)
            # With no project, equal paths in two folders are not the same file.
            files = sorted(a.covers(b) | b.covers(a)) if project or is_shared else []
            if is_shared or files:
                yield Collision(a.present, b.present, is_shared, files)
