"""Hives as a caller sees them."""

from hivenode.crdt.governance.authority import Authority
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.advice import with_hive_option
from hivenode.node.hive import Hive
from hivenode.node.hives.registry import Hives
from hivenode.node.home.layout import LOCAL
from hivenode.node.names.handlers import projects_in
from hivenode.node.peers.replies import membership_of
from hivenode.node.schema.hives import HiveSummary, Holding

_NAMED_READERS = 8


def readers_of(authority: Authority, this_device: bytes, *, with_revoked: bool = False) -> list[str]:
    """The devices' names. Another person's device has that person beside it."""
    return [
        device.name + f" ({device.principal})" * (not authority.share_a_principal(key, this_device))
        for key, device in authority.devices.items()
        if with_revoked or authority.is_member(key)
    ]


def who_can_read(hives: Hives, hive: Hive) -> str:
    """A sentence for the reply to a write."""
    if hive is hives.local:
        return "It stays on this device."
    readers = readers_of(hive.authority(), hive.author.key)
    more = f" and {len(readers) - _NAMED_READERS} more" * (len(readers) > _NAMED_READERS)
    place = "the first hive" if hive is hives.first else f"the hive {hives.name_of(hive.id)}"
    return f"It is in {place}, which {', '.join(readers[:_NAMED_READERS])}{more} can read."


async def memories_by_project(hive: Hive) -> dict[str, int]:
    listed = await projects_in(hive.scoped(UNBOUNDED), hive.search)
    return {project.name: project.memories for project in listed.projects}


async def holdings_of(hive: Hive) -> list[Holding]:
    listed = await projects_in(hive.scoped(UNBOUNDED), hive.search)
    of_projects = [Holding(project.name, project.memories) for project in listed.projects]
    return [Holding(None, listed.global_memories)] * bool(listed.global_memories) + of_projects


def summary_of(hives: Hives, hive: bytes) -> HiveSummary:
    summary = HiveSummary(
        id=hive.hex(), name=hives.name_of(hive), projects=list(hives.projects_in(hive)), membership="absent"
    )
    opened = next((each for each in hives.all() if each.id == hive), None)
    if opened is None or hives.damage_of(hive):
        summary.membership = "damaged" if hives.damage_of(hive) else "absent"
        summary.problem = hives.why_absent(hive)
        return summary
    with opened.store.read() as replica:
        summary.membership = membership_of(replica, opened.author.key)
        summary.readers = readers_of(replica.authority, opened.author.key)
        if not opened.membership.is_ready(replica):
            summary.problem = opened.membership.why_not_ready(replica)
    summary.problem = summary.problem or opened.membership.why_writes_reach_nobody()
    if opened is not hives.first:
        summary.problem = summary.problem and with_hive_option(summary.problem, summary.name)
    return summary


def summaries(hives: Hives, scope: Scope = UNBOUNDED) -> list[HiveSummary]:
    """A caller on another machine is not told of the local hive."""
    known = dict.fromkeys([hives.first.id, *sorted({*hives.further, *hives.names}, key=hives.name_of)])
    listed = [summary_of(hives, hive) for hive in known]
    if scope.is_remote:
        return listed
    if hives.local:
        listed.append(summary_of(hives, hives.local.id))
    if damage := hives.damage_of(None):
        problem = f"the local hive is damaged: {damage}"
        listed.append(HiveSummary(id="", name=LOCAL, projects=[], membership="damaged", problem=problem))
    return listed
