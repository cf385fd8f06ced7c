"""What a person's devices tell each other, so that each comes along into the others' hives.

Two devices are one person's if the first hive gives them the same principal. A device that hears of a hive
dials the one that told it. If the hive's owner has admitted it already, as `hive create` does, it syncs at
once. Otherwise the secret that it was sent buys a request to join, which the owner has to answer.
"""

import logging
from contextlib import suppress
from functools import partial

from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import digest
from hivenode.crdt.sync.cards import FIRST_RELEASE
from hivenode.crdt.sync.frames import OwnHives, OwnInvite
from hivenode.node import limits
from hivenode.node.clock import now_ms
from hivenode.node.hive import Hive
from hivenode.node.hives.registry import Hives
from hivenode.node.peers import invites
from hivenode.node.peers.invite_code import InviteCode

log = logging.getLogger(__name__)


class OwnDevices:
    def __init__(self, hives: Hives) -> None:
        self._hives = hives
        self._first = hives.first

    def _is_own(self, device: bytes) -> bool:
        authority, key = self._first.authority(), self._first.author.key
        return (
            authority.is_member(device)
            and authority.is_member(key)
            and authority.share_a_principal(device, key)
        )

    async def frame_for(self, device: bytes) -> OwnHives | None:
        placements = self._hives.choices.placements
        if not placements or not self._is_own(device):
            return None
        if self._first.card_store.release(device) in (None, FIRST_RELEASE):
            return None
        offers, closed = [], placements.closed_to(device)
        for hive in list(self._hives.further.values()):
            # A hive that has no name yet is still being joined, and its exclusions are not saved.
            if hive.id in self._hives.names and hive.id not in closed and hive.id in self._hives.further:
                with suppress(HivenodeError):
                    offers += await self._invite(hive, device)
        return OwnHives(self._hives.choices.placements.as_told_to(device), offers)

    async def _invite(self, hive: Hive, device: bytes) -> list[OwnInvite]:
        authority = hive.authority()
        if not authority.is_member(hive.author.key) or device in authority.revokes:
            return []
        secret = digest("own invite", hive.identity.seed + hive.id + device)[:16]
        with hive.store.read() as replica:
            is_due = device not in authority.devices and invites.find(replica, secret, now_ms()) is None
        if is_due:
            principal = authority.devices[hive.author.key].principal
            record = invites.InviteRecord(now_ms() + limits.INVITE_SECONDS * 1_000, principal)
            await hive.store.write(partial(invites.add, secret=secret, record=record, now_ms=now_ms()))
        return [OwnInvite(hive.id, secret)]

    async def receive(self, device: bytes, frame: OwnHives) -> None:
        if not self._is_own(device):
            return
        hives = self._hives
        try:
            hives.change_choices(placements=hives.choices.placements.merged(frame.placements))
            async with hives.changing:
                for offer in frame.invites:
                    if (
                        offer.hive in hives.names
                        and offer.hive != self._first.id
                        and not hives.damage_of(offer.hive)
                    ):
                        await self._come_along(device, offer)
        except HivenodeError as error:
            log.warning("the hives of this person's other device were not taken in: %s", error)

    async def _come_along(self, inviter: bytes, offer: OwnInvite) -> None:
        hives, name = self._hives, self._hives.device_name()
        hive = hives.further.get(offer.hive) or await hives.add(offer.hive, name, [])
        if hive.mesh.joining is None and not hive.identity.founding:
            addresses = self._first.mesh.directory.addresses(inviter)[: format_limits.ADDRESSES]
            attempt = invites.JoinAttempt(InviteCode(hive.id, inviter, offer.secret, addresses, False), name)
            await hive.store.write(lambda replica: invites.save_joining(replica, attempt))
            hive.mesh.joining = attempt
            hive.mesh.wake()
