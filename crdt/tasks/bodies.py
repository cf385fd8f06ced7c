"""What agents say about tasks. The rules for changing a body are in `log/body.py`."""

from collections.abc import Callable
from typing import Annotated

from msgspec import Meta, Struct

from hivenode.crdt import limits
from hivenode.crdt.log.body import DeviceBody, Key, MemoryId, Name, Project

Seconds = Annotated[int, Meta(ge=1, le=limits.LEASE_SECONDS)]
Devices = Annotated[tuple[Key, ...], Meta(max_length=limits.NAMED_DEVICES)]


class Lease(DeviceBody, frozen=True, kw_only=True, tag="lease"):
    """A claim on a task, from the entry's time."""

    memory: MemoryId
    seconds: Seconds


class Close(DeviceBody, frozen=True, kw_only=True, tag="close"):
    memory: MemoryId


class Reopen(DeviceBody, frozen=True, kw_only=True, tag="reopen"):
    memory: MemoryId


class WorkerName(Struct, frozen=True, omit_defaults=True):
    """One session of one agent, on the device that has this seat."""

    device: Key
    agent: Name
    session: Name | None = None


class Wanted(Struct, frozen=True, omit_defaults=True):
    """The limits that a worker must meet to be offered a task. One that is left out allows any worker."""

    devices: Devices = ()
    not_devices: Devices = ()
    agent: Name | None = None
    work_class: Name | None = None
    system: Name | None = None
    # How long each offer runs.
    offer_seconds: Seconds = 300

    def allows(self, worker: WorkerName, seat_of: Callable[[bytes], bytes] = lambda device: device) -> bool:
        """Whether a worker meets the limits on names. Its class and system are known only from presence.

        `seat_of` gives the seat that a named device has now, which is another once it has been reinstalled.
        """
        return (
            (not self.devices or worker.device in map(seat_of, self.devices))
            and worker.device not in map(seat_of, self.not_devices)
            and (self.agent or worker.agent).casefold() == worker.agent.casefold()
        )


class Terms(DeviceBody, frozen=True, kw_only=True, tag="terms"):
    """What a task is part of, and who it is for. It replaces the terms that its writer had seen."""

    memory: MemoryId
    parent: MemoryId | None = None
    person: Name | None = None
    # With this, the task is dispatched: nodes offer it to one agent after another until it is closed.
    wanted: Wanted | None = None


class Offer(DeviceBody, frozen=True, kw_only=True, tag="offer"):
    """Asks one worker to claim a task, from the entry's time. It keeps nobody else from doing so."""

    memory: MemoryId
    to: WorkerName
    seconds: Seconds
    reasons: Annotated[tuple[Name, ...], Meta(max_length=limits.OFFER_REASONS)] = ()
    # Those who have had their turn since the task was dispatched, so that the last offer says it all.
    passed: Annotated[tuple[WorkerName, ...], Meta(max_length=limits.PASSED_WORKERS)] = ()


class Decline(DeviceBody, frozen=True, kw_only=True, tag="decline"):
    """Ends the offers of a task that its writer had seen."""

    memory: MemoryId


class Routing(DeviceBody, frozen=True, kw_only=True, tag="routing"):
    """A project's policy on who is offered its tasks. One with neither field removes the policy."""

    project: Project
    preferred_device: Key | None = None
    allowed_agents: Annotated[tuple[Name, ...], Meta(max_length=limits.ALLOWED_AGENTS)] = ()


# Only these decide who holds a task, so a release that knows no others agrees on that.
HoldingBody = Lease | Close | Reopen
TaskBody = HoldingBody | Terms | Offer | Decline
