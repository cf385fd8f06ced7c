"""Accepting a hive's projects, which is the only way for one to be assigned to a hive that someone else owns.

A hive cannot capture a project. One that its owner adds later is only offered.
"""

from collections.abc import Iterable
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.hive import Hive
from hivenode.node.hives.registry import Hives
from hivenode.node.hives.summaries import memories_by_project


def accept(hives: Hives, hive: bytes, projects: Iterable[str]) -> list[str]:
    """Assign those of the projects that are in no other further hive. Returns remarks about the rest."""
    remarks = []
    for project in projects:
        assignment = hives.assignment_of(project)
        if assignment is None or assignment.hive in (hive, hives.first.id):
            hives.assign(project, hive)
        else:
            remarks.append(f"{project} stays in its own hive. `hivenode hive assign` can change that.")
    return remarks


async def offered_by(hives: Hives, hive: Hive) -> list[str]:
    return unassigned_among(hives, hive, await memories_by_project(hive))


def unassigned_among(hives: Hives, hive: Hive, projects: Iterable[str]) -> list[str]:
    with hive.scoped(UNBOUNDED).reading() as reader:
        assigned = reader.with_global(hives.projects_in(hive.id))
    return [project for project in projects if project not in assigned]


async def accept_after_first_sync(hives: Hives, hive: Hive) -> None:
    """Carry out a `join --yes` whose code listed no projects, if the hive can now be synced with.

    The person has not seen those projects' names. So one that they have memories of is only offered.
    """
    if hive.id in hives.choices.accepting and hive.membership.is_member() and await hive.refill.sync():
        offered = await offered_by(hives, hive)
        own = {name for each in hives.all() if each is not hive for name in await memories_by_project(each)}
        if hive.id in hives.choices.accepting:
            accept(hives, hive.id, [project for project in offered if project not in own])
            hives.change_choices(accepting=tuple(each for each in hives.choices.accepting if each != hive.id))


async def follow_admission(hives: Hives, hive: Hive) -> None:
    """Once the owner has admitted this device, accept what is due and let the person's other devices know."""
    while not hive.membership.is_member() or hive.id in hives.choices.accepting:
        changed = hive.mesh.next_change()
        if hive.mesh.links:
            with suppress(HivenodeError):
                await accept_after_first_sync(hives, hive)
        if not hive.membership.is_member() or hive.id in hives.choices.accepting:
            await changed.wait()
    hives.first.mesh.spread_news()
