"""Creating, joining, listing and leaving hives, and assigning projects to them."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.crdt.log.entry import parse, verify
from hivenode.crdt.views.view import MemoryView
from hivenode.node.access.redaction import Redactor
from hivenode.node.access.scope import UNBOUNDED
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.clock import now_ms
from hivenode.node.handlers import admin_handler
from hivenode.node.hive import Hive
from hivenode.node.hives.accepting import accept, accept_after_first_sync, unassigned_among
from hivenode.node.hives.registry import Hives
from hivenode.node.hives.summaries import holdings_of, memories_by_project, summaries, summary_of
from hivenode.node.home.layout import FIRST, LOCAL
from hivenode.node.peers.invite_code import parse_invite_code
from hivenode.node.peers.joining import join
from hivenode.node.schema.hives import (
    Copies,
    Copy,
    HiveAssign,
    HiveChanged,
    HiveCopies,
    HiveCreate,
    HiveJoin,
    HiveLeave,
    HiveList,
    HiveSummaries,
    JoinedHive,
)
from hivenode.node.schema.peers import Join


@admin_handler
async def hive_list(request: HiveList, hives: Hives, caller: ScopedHive) -> HiveSummaries:
    opened = {hive.id.hex(): hive for hive in hives.all()}
    listed = summaries(hives, caller.scope)
    for summary in listed:
        if hive := opened.get(summary.id):
            summary.holdings = await holdings_of(hive)
            summary.has_owner_key = hive is hives.local or hive.home.owner_key_file.exists()
            if hive.id in hives.further:
                held = (each.project for each in summary.holdings if each.project)
                summary.offered = unassigned_among(hives, hive, held)
    return HiveSummaries(listed)


def _is_taken(hives: Hives, name: str) -> bool:
    return name.casefold() in (FIRST, LOCAL, *map(str.casefold, hives.names.values()))


def _new_name(hives: Hives, typed: str) -> str:
    name = " ".join(typed.split())
    if not name.isprintable():
        raise HivenodeError("invalid", "a hive's name cannot have control characters; choose another")
    if _is_taken(hives, name):
        raise HivenodeError("conflict", f"a hive here is already called {name}; choose another name")
    return name


@admin_handler
async def hive_create(request: HiveCreate, hives: Hives) -> HiveChanged:
    try:
        hive = [verify(parse(act)) for act in request.acts][0].id  # noqa: RUF015
    except (PeerFault, UpgradeNeeded):
        raise HivenodeError("invalid", "those are not signed acts; use `hivenode hive create`") from None
    async with hives.changing:
        name = _new_name(hives, request.name)
        if hive in hives.meshes or hives.damage_of(hive):
            raise HivenodeError("conflict", "this node has that hive already; `hivenode hive list` shows it")
        await hives.add(hive, hives.device_name(), request.acts)
        hives.change_choices(placements=hives.left_out(hive, request.without).with_name(hive, name))
    return HiveChanged(summary_of(hives, hive))


@admin_handler
async def hive_join(request: HiveJoin, hives: Hives) -> JoinedHive:
    code, key = parse_invite_code(request.code), hives.first.author.key
    if code.hive == hives.first.id:
        raise HivenodeError("invalid", "that code is for this home's first hive; use `join`")
    async with hives.changing:
        if hives.damage_of(code.hive):
            raise HivenodeError("unavailable", hives.why_absent(code.hive))
        name = hives.names.get(code.hive) or _name_for(hives, request.hive_name, code.name, code.hive)
        is_new, has_left = (
            code.hive not in hives.further,
            code.hive in hives.choices.placements.closed_to(key),
        )
        hive = hives.further.get(code.hive) or await hives.add(code.hive, hives.device_name(), [])
        try:
            if has_left:
                await hive.refill.begin()
            asked = Join(code=request.code, name=request.name, address=request.address)
            joined = await join(asked, hive.identity, hive.store, hive.mesh, hive.author, hive.membership)
        except BaseException:
            if is_new:
                await hives.remove(code.hive)
            raise
        accepting = (code.hive,) if request.accepts and not code.projects else ()
        hives.change_choices(
            placements=hives.left_out(code.hive, request.without).with_name(code.hive, name),
            accepting=(*hives.choices.accepting, *accepting),
        )
        remarks = accept(hives, code.hive, code.projects) if request.accepts else []
    if joined.admitted:
        await hive.refill.sync()
        await accept_after_first_sync(hives, hive)
    return JoinedHive(
        hive=joined.hive,
        device=joined.device,
        name=joined.name,
        admitted=joined.admitted,
        hive_name=hives.name_of(code.hive),
        projects=list(hives.projects_in(code.hive)),
        coming=[
            each.hex()
            for each in hives.own_devices()
            if each not in hive.authority().devices
            and hive.id not in hives.choices.placements.closed_to(each)
        ],
        remarks=remarks
        + [remark for each in hives.projects_in(hive.id) for remark in await _staying(hives, each, hive.id)],
    )


def _name_for(hives: Hives, chosen: str | None, suggested: str, hive: bytes) -> str:
    """The person's own choice, or else the inviter's name for the hive, if that is free."""
    if chosen:
        return _new_name(hives, chosen)
    name = " ".join(suggested.split())[:100] if suggested.strip() and suggested.isprintable() else "shared"
    return f"{name}-{hive.hex()[:4]}" if _is_taken(hives, name) else name


def assignable(hives: Hives, project: str, choice: str) -> tuple[str, bytes]:
    """A project's name as writes store it, and the id of a hive that it can be assigned to."""
    if choice.strip().casefold() == LOCAL:
        raise HivenodeError(
            "invalid",
            "the local hive takes single memories, with `remember --local`; to keep a whole project here, "
            "run `hivenode hive create NAME --without DEVICE` for your other devices, and assign it to that",
        )
    return Redactor().clean(project).strip(), hives.find(choice)


@admin_handler
async def hive_assign(request: HiveAssign, hives: Hives) -> HiveChanged:
    project, hive = assignable(hives, request.project, request.hive)
    is_shared = hives.assign(project, hive)
    remarks = (
        [] if is_shared else ["This holds on this device alone, since it is not in the project's own hive."]
    )
    remarks += await doubts_about(hives, project) + await _staying(hives, project, hive)
    return HiveChanged(summary_of(hives, hive), remarks)


async def doubts_about(hives: Hives, project: str) -> list[str]:
    """A warning if a name is probably not the project that was meant, which would then stay where it is."""
    known = {name for hive in hives.all() for name in await memories_by_project(hive)}
    alike = sorted(name for name in known if project.casefold() in name.casefold())
    if project in known or not alike:
        return []
    return [f"Warning: no memory has the project {project}. If you meant {alike[0]}, assign that name."]


async def _staying(hives: Hives, project: str, hive: bytes) -> list[str]:
    """A remark for each hive that keeps memories of a project which is now assigned to another."""
    command = f"hivenode hive assign {shlex.quote(project)} {shlex.quote(hives.name_of(hive))} --move"
    return [
        f"The hive {hives.name_of(source.id)} keeps its {count:,} memories of {project}, which you "
        f"{'still' if source is hives.first else 'no longer'} see. To carry them across: `{command}`"
        for source in hives.earlier_hives(project, hive)
        if (count := (await memories_by_project(source)).get(project))
    ]


@admin_handler
async def hive_leave(request: HiveLeave, hives: Hives) -> HiveChanged:
    async with hives.changing:
        hive = hives.find(request.hive)
        if hive == hives.first.id:
            raise HivenodeError("invalid", "the first hive is the home itself; to leave it, delete the home")
        summary, choices = summary_of(hives, hive), hives.choices
        if summary.name != LOCAL:
            # This is saved first, so that a node which crashes now finishes the removal at its next start.
            hives.change_choices(
                placements=choices.placements.with_exclusions(
                    hive, [hives.first.author.key], now_ms(), is_out=True
                ),
                accepting=tuple(each for each in choices.accepting if each != hive),
                leaving=(*choices.leaving, hive),
            )
        await hives.remove(hive)
    await hives.shared.activity.erase(projects=summary.projects)
    summary.membership, summary.problem = "absent", None
    return HiveChanged(summary)


@admin_handler
async def hive_copies(request: HiveCopies, hives: Hives) -> Copies:
    found: list[Copy] = []
    for prefix, holder in product(request.ids, hives.all()):
        with holder.scoped(UNBOUNDED).reading() as reader, suppress(HivenodeError):
            found += _copies_outside(hives, holder, reader.find(prefix))
    return Copies(found)


def _copies_outside(hives: Hives, holder: Hive, view: MemoryView) -> Iterator[Copy]:
    for other in (each for each in hives.all() if each is not holder):
        with other.scoped(UNBOUNDED).reading() as reader:
            alike = reader.with_the_words_of(view)
        yield from (Copy(hives.name_of(other.id), each.id.hex()) for each in alike if each.state != "erased")
