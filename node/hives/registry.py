"""The hives that a node has open, and the person's choices about them."""

import asyncio
import logging
import os
import shutil
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.hives.placements import OTHER_DEVICES, UNDECIDED, Assignment, Placements, project_key
from hivenode.crdt.views.authoring import Author, found_hive
from hivenode.node.clock import now_ms
from hivenode.node.hive import Hive, SharedParts
from hivenode.node.hives.choices import read_choices, write_choices
from hivenode.node.hives.running import StoreReplaced, close_hive, open_hive, run_hive
from hivenode.node.home.files import sync_folder
from hivenode.node.home.layout import FIRST, FORMAT, LOCAL, Home, Identity
from hivenode.node.home.local_owner import local_owner, local_root
from hivenode.node.peers.mesh import Mesh
from hivenode.node.presence.tracker import PresenceTracker

_SHORT_ID = 8
# A folder is given this prefix before it is deleted, so that a crash leaves no half of a hive.
_LEAVING = ".leaving-"

log = logging.getLogger(__name__)


class Hives:
    def __init__(self, first: Hive, shared: SharedParts) -> None:
        self.first = first
        self.shared = shared
        self.local: Hive | None = None
        self.further: dict[bytes, Hive] = {}
        # The meshes that peers may call. The listener and the network's watcher hold this same mapping.
        self.meshes: dict[bytes, Mesh] = {first.id: first.mesh}
        # Why a hive does not open, by the name of its folder.
        self.damage: dict[str, str] = {}
        # Awaited for each further hive as it opens, before its jobs start.
        self.on_open: Callable[[Hive], Awaitable[None]] | None = None
        # For the sessions of a project whose hive this device lacks. No peer is told of them.
        self.unshared_presence = PresenceTracker(first.id, first.author.signer, first.authority)
        # Held while a hive is added or removed.
        self.changing = asyncio.Lock()
        self._home, self._is_closed = shared.home, False
        self._tasks: dict[bytes, asyncio.Task[None]] = {}
        self.choices = read_choices(self._home)
        self._index_choices()
        first.first_remotes.on_rename = partial(self.follow_rename, first.id)
        if first.membership.damage:
            self.damage[self._home.of_hive(first.id).path.name] = first.membership.damage
            self.meshes.clear()

    @property
    def is_single(self) -> bool:
        """Whether there is only the first hive, and no project is known to belong elsewhere."""
        return not (self.local or self.further or self.damage or self.choices.placements)

    def all(self) -> list[Hive]:
        return [self.first, *self.further.values(), *filter(None, [self.local])]

    def name_of(self, hive: bytes) -> str:
        if hive == self.first.id:
            return FIRST
        return LOCAL if self.local and hive == self.local.id else self.names.get(hive, hive.hex()[:_SHORT_ID])

    def assignment_of(self, project: str) -> Assignment | None:
        return self._assignments.get(project_key(project))

    def projects_in(self, hive: bytes) -> tuple[str, ...]:
        return self._projects.get(hive, ())

    def damage_of(self, hive: bytes | None) -> str | None:
        return self.damage.get(self._home.of_hive(hive).path.name)

    def find(self, choice: str) -> bytes:
        """The id of the hive that a name, or the start of an id, stands for."""
        wanted = choice.strip().casefold()
        known = list(dict.fromkeys([*(hive.id for hive in self.all()), *self.names]))
        found = [each for each in known if self.name_of(each).casefold() == wanted] or [
            each for each in known if len(wanted) >= 4 and each.hex().startswith(wanted)
        ]
        if len(found) != 1:
            cause = self.damage_of(None) if wanted == LOCAL else None
            names = ", ".join(map(self.name_of, known))
            raise HivenodeError(
                "not_found", cause or f"there is no hive {choice[:80]!r} here; use one of {names}"
            )
        return found[0]

    def opened(self, hive: bytes) -> Hive:
        """The hive with this id. Raises HivenodeError, with the cause, if this device cannot use it."""
        for each in self.all():
            if each.id == hive:
                return each
        raise HivenodeError("unavailable", self.why_absent(hive))

    def why_absent(self, hive: bytes) -> str:
        if damage := self.damage_of(hive):
            return f"the hive {self.name_of(hive)} is damaged: {damage}"
        if hive in self.names:
            return f"the hive {self.names[hive]} has not reached this device; bring one that has it online"
        return "this device has left that hive, or is left out of it"

    def earlier_hives(self, project: str, destination: bytes) -> list[Hive]:
        """The hives in which the person has put a project before. No other hive has a claim to it."""
        assignment = self.assignment_of(project)
        before = (assignment.hive, *assignment.earlier) if assignment else ()
        found = [self.first, *(self.further[each] for each in before if each in self.further)]
        return [each for each in found if each.id != destination]

    def change_choices(self, **fields: Any) -> None:
        """Save some new choices, and tell the person's other devices."""
        changed = replace(self.choices, **fields)
        changed = replace(changed, placements=changed.placements.as_told_to(self.first.author.key))
        if changed != self.choices:
            changed = replace(changed, number=changed.number + 1)
            write_choices(self._home, changed)
            self.choices = changed
            self._index_choices()
            self.first.mesh.spread_news()

    def assign(self, project: str, hive: bytes) -> bool:
        """Returns False if the assignment holds on this device alone, which lacks the project's hive."""
        choices = self.choices
        shared = choices.placements.assignment_of(project)
        if shared and shared.hive in choices.placements.closed_to(self.first.author.key):
            time_ms = max(now_ms(), shared.time_ms + 1)
            self.change_choices(own=choices.own.with_assignment(project, hive, time_ms))
            return False
        if shared or hive != self.first.id:
            own = choices.own.assignment_of(project)
            time_ms = max(now_ms(), own.time_ms + 1 if own else 0)
            self.change_choices(placements=choices.placements.with_assignment(project, hive, time_ms))
        return True

    def await_choice(self, project: str, *, unless_assigned: bool) -> None:
        """Refuse a project's writes, on all of the person's devices, until they assign it."""
        if not (unless_assigned and self.assignment_of(project)):
            # The earliest time gives way to any choice that this device has yet to hear of.
            time_ms = 0 if unless_assigned else now_ms()
            self.change_choices(
                placements=self.choices.placements.with_assignment(project, UNDECIDED, time_ms)
            )

    def follow_rename(self, hive: bytes, old: str, new: str) -> bool:
        """Keep a repository that gains its first remote in its hive.

        Returns whether `hive` may sign the alias. No other hive may learn the new name, not even one that
        held the project before.
        """
        assignment = self.assignment_of(old)
        own = assignment.hive if assignment else self.first.id
        if own == self.first.id:
            return hive == own
        self.await_choice(new, unless_assigned=True)
        if own in self.further and self._assignments[project_key(new)].hive == UNDECIDED:
            self.assign(new, own)
        return hive == own and new in self.projects_in(own)

    def _index_choices(self) -> None:
        placements = self.choices.placements
        # Two devices may have given one name to two hives. Each of those then has its id added.
        given = [FIRST, LOCAL, *(each.name.casefold() for each in placements.names)]
        self.names = {
            each.hive: each.name + f"-{each.hive.hex()[:_SHORT_ID]}" * (given.count(each.name.casefold()) > 1)
            for each in placements.names
        }
        self._assignments = self.choices.in_force()
        self._projects: dict[bytes, tuple[str, ...]] = {}
        for each in sorted(self._assignments.values(), key=lambda each: each.project):
            self._projects[each.hive] = (*self.projects_in(each.hive), *filter(None, [each.project]))

    async def open_all(self) -> None:
        """Open the hives that are on disk and not open. One that fails is noted, and the others go on."""
        async with self.changing:
            for leftover in self._home.hives_folder.glob(f"{_LEAVING}*"):
                shutil.rmtree(leftover, ignore_errors=True)
            for hive in self.choices.leaving:
                await self.remove(hive)
            in_use = {hive.home.path for hive in self.all()}
            for home in self._home.hive_homes():
                if home.path not in in_use:
                    await self._try_to_open(home)
            if self._home.restored_file.exists():
                self._come_back()

    def _come_back(self) -> None:
        """A restore undoes any later leaving, of which the person's other devices would tell this one."""
        placements = self.choices.placements
        for hive in self.further:
            placements = placements.with_exclusions(hive, [self.first.author.key], now_ms(), is_out=False)
        self.change_choices(placements=placements)
        self._home.restored_file.unlink()

    async def _try_to_open(self, home: Home) -> None:
        try:
            await self._open(home)
        except Exception as error:
            self._note_damage(home, error)

    def _note_damage(self, home: Home, error: Exception) -> None:
        log.error("the hive in %s cannot be used", home.path, exc_info=error)
        self.damage[home.path.name] = (
            error.message
            if isinstance(error, HivenodeError)
            else f"{error!r}; restore a backup, or move {home.store_folder} away and run `hivenode sync`"
        )

    async def _open(self, home: Home) -> Hive:
        hive = await open_hive(home, self.shared)
        self.damage.pop(home.path.name, None)
        if home.path.name == LOCAL:
            self.local = hive
        else:
            hive.first_remotes.on_rename = partial(self.follow_rename, hive.id)
            if self.on_open:
                await self.on_open(hive)
            self.further[hive.id], self.meshes[hive.id] = hive, hive.mesh
        self._tasks[hive.id] = asyncio.create_task(self._supervise(hive))
        return hive

    async def _supervise(self, hive: Hive) -> None:
        try:
            await run_hive(hive)
        except Exception as error:
            self._note_damage(hive.home, error)
            async with self.changing:
                await self._close(hive)
                if isinstance(error, StoreReplaced) and hive.home.identity_file.exists():
                    await self._try_to_open(hive.home)

    async def _close(self, hive: Hive) -> None:
        self.further.pop(hive.id, None)
        self.meshes.pop(hive.id, None)
        self.local = None if self.local is hive else self.local
        if (task := self._tasks.pop(hive.id)) is not asyncio.current_task():
            task.cancel()
            await asyncio.wait([task])
        await close_hive(hive)

    async def close(self) -> None:
        """A peer may still tell of a hive while the node stops, and that must not open it again."""
        self._is_closed = True
        async with self.changing:
            for hive in self.all()[1:]:
                await self._close(hive)

    async def add(
        self, hive: bytes, device_name: str, founding: list[bytes], *, is_local: bool = False
    ) -> Hive:
        """Make a hive's folder, and open it. The caller holds `changing`."""
        if self._is_closed:
            raise HivenodeError("unavailable", "the node is stopping; try again")
        if not is_local and len(self.further) >= limits.HIVES:
            raise HivenodeError("quota", f"a node can have {limits.HIVES} further hives; leave one first")
        home = self._home.of_hive(None if is_local else hive)
        # A node refuses to start if it finds a further hive and no choices.
        write_choices(self._home, self.choices)
        try:
            home.create()
            # A peer may tell of a hive that is on disk before the starting node has opened it.
            if not home.identity_file.exists():
                seed = self.first.identity.seed
                home.write(home.identity_file, Identity(FORMAT, hive, seed, device_name, founding))
            sync_folder(self._home.hives_folder)
        except OSError as error:
            raise HivenodeError(
                "unavailable", f"{home.path} cannot be made ({error}); check the disk"
            ) from error
        return await self._open(home)

    async def local_hive(self) -> Hive:
        """The local hive, which is made if need be."""
        if self.local:
            return self.local
        async with self.changing:
            if damage := self.damage_of(None):
                raise HivenodeError("unavailable", f"the local hive is damaged: {damage}")
            if self.local:
                return self.local
            seed, name = self.first.identity.seed, self.device_name()
            root, owner = (Author(each(seed), now_ms, os.urandom) for each in (local_root, local_owner))
            acts = found_hive(root, owner, "owner", self.first.author.key, name)
            return await self.add(acts[0].id, name, [act.encode() for act in acts], is_local=True)

    def device_name(self) -> str:
        with self.first.store.read() as replica:
            return self.first.membership.name(replica)

    async def remove(self, hive: bytes) -> None:
        """Close a further hive or the local one, and delete its folder. The caller holds `changing`."""
        is_local = self.local is not None and self.local.id == hive
        if opened := self.local if is_local else self.further.get(hive):
            await self._close(opened)
        self._delete(self._home.of_hive(None if is_local else hive))
        self.change_choices(leaving=tuple(each for each in self.choices.leaving if each != hive))

    def _delete(self, home: Home) -> None:
        self.damage.pop(home.path.name, None)
        if home.path.exists():
            shutil.rmtree(home.path.rename(home.path.with_name(f"{_LEAVING}{os.urandom(4).hex()}")))

    def own_devices(self) -> list[bytes]:
        """The person's devices, with this one among them."""
        authority, key = self.first.authority(), self.first.author.key
        return [each for each in authority.devices if authority.share_a_principal(each, key)]

    def left_out(self, hive: bytes, devices: list[str]) -> Placements:
        """The placements with this device in a hive, and some others of the person's devices out of it.

        Once a hive leaves any device out, it also leaves out those that the person adds later.
        """
        placements, own = self.choices.placements, self.first.author.key
        if hive in placements.closed_to(own):
            placements = placements.with_exclusions(hive, [own], now_ms(), is_out=False)
        others = {*map(bytes.fromhex, devices)} - {own}
        if not others:
            return placements
        coming = [each for each in self.own_devices() if hive not in placements.closed_to(each)]
        placements = placements.with_exclusions(hive, {*coming} - others, now_ms(), is_out=False)
        return placements.with_exclusions(hive, {*others, OTHER_DEVICES}, now_ms(), is_out=True)
