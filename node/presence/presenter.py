"""Sessions and collisions, as one caller may see them."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

from msgspec.structs import asdict, astuple
from propcache import cached_property

from hivenode.crdt.presence.beats import PresentSession
from hivenode.crdt.presence.collisions import Collision, collisions, shares_worktree
from hivenode.crdt.tasks.bodies import WorkerName
from hivenode.crdt.tasks.holders import holders, is_by
from hivenode.crdt.tasks.view import HeldLease, TaskLookup
from hivenode.node import limits
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.clock import now_ms
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.presence import CheckoutReport, Collided, LiveSession, Notice, SessionName
from hivenode.node.text.quoting import quoted

_NAMED = 3
_NAME_CHARS = 80

T = TypeVar("T")


def _short(text: str) -> str:
    return quoted(text if len(text) <= _NAME_CHARS else text[:_NAME_CHARS] + "...")


def _some(things: Sequence[T], name: Callable[[T], str]) -> str:
    more = f" and {len(things) - _NAMED} more" if len(things) > _NAMED else ""
    return ", ".join(map(name, things[:_NAMED])) + more


class PresencePresenter:
    """Presents the sessions that one caller may see, and their collisions.

    Models read its messages, so any text that another session chose is quoted.
    """

    def __init__(self, reader: ScopedReader, sessions: list[PresentSession], projects: Projects) -> None:
        self._reader = reader
        # A cache for `_collisions`, by the `id()` of its argument.
        self._found: dict[int, list[Collision]] = {}
        # A token for chosen projects reads global memories, but a session with no project is not shared.
        self.sessions = [
            present
            for present in sessions
            if is_among(project := present.activity.project, projects)
            and (project or not reader.scope.projects)
        ]

    def _name(self, present: PresentSession) -> SessionName:
        admitted = self._reader.authority.devices.get(present.device)
        return SessionName(
            session=present.activity.session,
            agent=present.activity.agent,
            device=present.device.hex(),
            device_name=admitted.name if admitted else present.device.hex()[:12],
        )

    def _called(self, present: PresentSession) -> str:
        name = self._name(present)
        return f"{_short(name.agent)} (session {_short(name.session)}) on {_short(name.device_name)}"

    def live(self, present: PresentSession) -> LiveSession:
        activity, name = present.activity, self._name(present)
        return LiveSession(
            session=name.session,
            agent=name.agent,
            device=name.device,
            device_name=name.device_name,
            project=activity.project,
            intent=activity.intent,
            worktree=activity.worktree,
            branch=activity.branch,
            files=list(activity.files),
            mutation=activity.mutation,
            age_seconds=round(present.age_ms / 1_000, 1),
            work_class=activity.work_class,
            system=activity.system,
            checkout=CheckoutReport(**asdict(activity.checkout)) if activity.checkout else None,
            task=next((task.hex() for task in self.tasks_held_by(present)), None),
        )

    @cached_property
    def _leases(self) -> list[tuple[bytes, HeldLease]]:
        """The running leases with their tasks' ids, the latest first.

        They are in the set, so no beat has them.
        """
        at_ms, leased = now_ms(), self._reader.look_up(TaskLookup.STATUS, "leased")
        held = [(view.id, holder) for view in leased if (holder := holders(view, at_ms)[0])]
        return sorted(held, key=lambda pair: -pair[1].by.time_ms)

    def worker_name(self, present: PresentSession) -> WorkerName:
        """A session as entries would name it. One that is named after its agent has named no session."""
        activity, authority = present.activity, self._reader.authority
        seat = (
            authority.seat(present.device).device if present.device in authority.devices else present.device
        )
        return WorkerName(
            seat, activity.agent, None if activity.session == activity.agent else activity.session
        )

    def tasks_held_by(self, present: PresentSession) -> list[bytes]:
        name = astuple(self.worker_name(present))
        return [task for task, lease in self._leases if is_by(lease.by, *name)]

    def _collisions(self, only: PresentSession | None) -> list[Collision]:
        aliases = self._reader.project_aliases
        if id(only) not in self._found:
            found = collisions(self.sessions, lambda project: min(aliases.group(project)), only)
            self._found[id(only)] = list(taking_turns(islice(found, limits.RESULTS)))
        return self._found[id(only)]

    def collided(self, only: PresentSession | None = None) -> list[Collided]:
        return [
            Collided(
                sessions=[self._name(each.one), self._name(each.other)],
                project=each.one.activity.project,
                reason="worktree" if each.shares_worktree else "files",
                worktree=each.one.activity.worktree if each.shares_worktree else None,
                files=each.files,
                message=f"{self._called(each.one)} and {self._called(each.other)} are both editing "
                + _where(each),
            )
            for each in taking_turns(self._collisions(only))
        ]

    def warning(self, own: PresentSession) -> str | None:
        """One line that warns a session of all its collisions, or None if it has none."""
        others = _some(self._collisions(own), lambda each: f"{self._called(each.other)} in {_where(each)}")
        return f"Collision: also editing now: {others}. Agree who goes on first." if others else None

    def notices(self, own: PresentSession) -> list[Notice]:
        """A notice for each session that edits the same worktree as `own` and does not collide with it."""
        colliding = {id(each.other) for each in self._collisions(own)}
        return [
            Notice(session=self._name(other), message=f"{self._called(other)} is editing this worktree")
            for other in self.sessions
            if other is not own
            and other.activity.mutation
            and shares_worktree(own, other)
            and id(other) not in colliding
        ]


def _where(collision: Collision) -> str:
    return "the same worktree" if collision.shares_worktree else _some(collision.files, _short)
