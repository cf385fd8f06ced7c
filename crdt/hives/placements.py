"""Which hive each project is assigned to, and which of a person's devices stay out of which hive.

These are one person's choices, and no hive's business. So they are not entries: the person's own devices tell
them to each other directly, and to nobody else. Each record is a register in which the later time wins, so
devices that have heard from each other, even through a third, agree.

A device that is left out of a hive is told that hive's id, its exclusions and a hash of each of its projects,
and no names. That is enough for it to refuse a write that would otherwise go into the first hive.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, Self

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.log.body import Key
from hivenode.crdt.log.keys import digest

_Time = Annotated[int, Meta(ge=0, le=2**62)]
# How many of the hives that a project was in before are remembered.
_EARLIER = 8
# In place of a hive: the project takes no writes until the person has chosen one for it.
UNDECIDED = bytes(32)
# In place of a device: every device that has no exclusion of its own, such as one that is added later.
OTHER_DEVICES = bytes(32)


class Assignment(msgspec.Struct, frozen=True, omit_defaults=True):
    # The hash of the project's name.
    key: Key
    hive: Key
    time_ms: _Time
    # It is empty on a device that is left out of the hive.
    project: Annotated[str, Meta(max_length=limits.PROJECT_CHARS)] = ""
    # The hives that it was assigned to before, from which a move also takes its memories.
    earlier: Annotated[tuple[Key, ...], Meta(max_length=_EARLIER)] = ()


class Exclusion(msgspec.Struct, frozen=True):
    hive: Key
    device: Key
    time_ms: _Time
    # False undoes an earlier exclusion.
    is_out: bool


class HiveName(msgspec.Struct, frozen=True):
    hive: Key
    name: Annotated[str, Meta(max_length=limits.NAME_CHARS)]


@lru_cache(maxsize=1_024)
def project_key(project: str) -> bytes:
    return digest("assigned project", project.encode())


class Placements(msgspec.Struct, frozen=True, omit_defaults=True):
    """One device's knowledge. Every method returns a new value."""

    names: Annotated[tuple[HiveName, ...], Meta(max_length=limits.PLACEMENTS)] = ()
    assignments: Annotated[tuple[Assignment, ...], Meta(max_length=limits.PLACEMENTS)] = ()
    exclusions: Annotated[tuple[Exclusion, ...], Meta(max_length=limits.PLACEMENTS)] = ()

    def __bool__(self) -> bool:
        return bool(self.names or self.assignments or self.exclusions)

    def assignment_of(self, project: str) -> Assignment | None:
        key = project_key(project)
        return next((each for each in self.assignments if each.key == key), None)

    def closed_to(self, device: bytes) -> set[bytes]:
        """The hives that a device is left out of."""
        is_out = {
            each.hive: each.is_out
            for named in (OTHER_DEVICES, device)
            for each in self.exclusions
            if each.device == named
        }
        return {hive for hive in is_out if is_out[hive]}

    def merged(self, other: "Placements") -> Self:
        names = sorted((*self.names, *other.names), key=lambda each: each.name, reverse=True)
        assignments = sorted(
            (*self.assignments, *other.assignments),
            key=lambda each: (each.time_ms, each.hive, each.project, each.earlier),
        )
        exclusions = sorted(
            (*self.exclusions, *other.exclusions), key=lambda each: (each.time_ms, each.is_out)
        )
        return type(self)(
            tuple(value for _, value in sorted({each.hive: each for each in names}.items())),
            tuple(value for _, value in sorted({each.key: each for each in assignments}.items())),
            tuple(
                value for _, value in sorted({(each.hive, each.device): each for each in exclusions}.items())
            ),
        )

    def as_told_to(self, device: bytes) -> Self:
        """What one of the person's devices may know.

        It gets every exclusion. Once it is let into a hive, it must know which other devices are in it too.
        """
        closed = {*self.closed_to(device), UNDECIDED}
        return type(self)(
            tuple(each for each in self.names if each.hive not in closed),
            tuple(replace(each, project="") if each.hive in closed else each for each in self.assignments),
            self.exclusions,
        )

    def with_name(self, hive: bytes, name: str) -> Self:
        return self.merged(Placements(names=(HiveName(hive, name),)))

    def with_assignment(self, project: str, hive: bytes, now_ms: int) -> Self:
        """The new record is dated after the one that it replaces, whatever the clocks say."""
        old = self.assignment_of(project)
        if old and (old.hive, old.project) == (hive, project):
            return self
        earlier = tuple(
            each for each in dict.fromkeys((old.hive, *old.earlier) if old else ()) if each != hive
        )
        time_ms = max(now_ms, old.time_ms + 1) if old else now_ms
        new = Assignment(project_key(project), hive, time_ms, project, earlier[:_EARLIER])
        return self.merged(Placements(assignments=(new,)))

    def with_exclusions(self, hive: bytes, devices: Iterable[bytes], now_ms: int, *, is_out: bool) -> Self:
        time_ms = max([now_ms, *(each.time_ms + 1 for each in self.exclusions if each.hive == hive)])
        return self.merged(
            Placements(exclusions=tuple(Exclusion(hive, each, time_ms, is_out) for each in devices))
        )
