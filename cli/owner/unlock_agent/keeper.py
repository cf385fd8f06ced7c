"""The unlocked key, and the rules for what it signs and for how long.

The keeper writes each act itself from a permit, asks the node where the act goes, and hands it to the node.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from hivenode.cli import daemon
from hivenode.cli.owner.unlock_agent.messages import Handover, Permit, State
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Admit, Revoke
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import ActSlot, Author
from hivenode.node.clock import now_ms, steady_ms, to_iso
from hivenode.node.home.layout import Home
from hivenode.node.schema.governance import NextAct, PrepareAct, SubmitActs
from hivenode.node.schema.operation import Request
from hivenode.node.schema.peers import AwaitJoiner, Device, Devices

IDLE_MS = 15 * 60_000
LIFETIME_MS = 12 * 3_600_000
# The code of a refusal after which a command asks for the passphrase.
NEEDS_PASSPHRASE = "unauthorized"
_CALL_SECONDS = 20

R = TypeVar("R")


class Moment(NamedTuple):
    """A time by two clocks.

    The steady one runs during a suspend, and cannot be set back. The wall clock also covers a virtual machine
    that was paused. An age is whichever of them gives more.
    """

    steady_ms: int
    wall_ms: int

    def ms_since(self, earlier: "Moment") -> int:
        return max(self.steady_ms - earlier.steady_ms, self.wall_ms - earlier.wall_ms)


def _now() -> Moment:
    return Moment(steady_ms(), now_ms())


class Keeper:
    def __init__(self, handover: Handover, clock: Callable[[], Moment] = _now) -> None:
        self._home, self._hive = Home(handover.home), handover.hive
        self.hive_home = Home(handover.hive_home)
        self._author: Author | None = Author(Signer(handover.seed), now_ms, os.urandom)
        self._key_file, self._codes = handover.key_file, handover.codes
        self._permits = {permit.name: permit for permit in handover.permits}
        self._clock = clock
        self._unlocked = self._last_signed = clock()

    def lock(self) -> None:
        self._author = None

    def is_locked(self) -> bool:
        """Lock for good if a time is up, or a new passphrase, a recovery or a move has changed the file."""
        now, key_file = self._clock(), None
        with suppress(OSError):
            key_file = self.hive_home.owner_key_file.read_bytes()
        is_over = now.ms_since(self._last_signed) >= IDLE_MS or now.ms_since(self._unlocked) >= LIFETIME_MS
        if is_over or key_file != self._key_file:
            self.lock()
        return self._author is None

    def state(self) -> State:
        now = self._clock()
        until_ms = now.wall_ms + LIFETIME_MS - now.ms_since(self._unlocked)
        idle_until_ms = min(now.wall_ms + IDLE_MS - now.ms_since(self._last_signed), until_ms)
        return State(
            pid=os.getpid(),
            permits=list(self._permits.values()),
            idle_until=to_iso(idle_until_ms),
            until=to_iso(until_ms),
        )

    def admit(self, asked: Permit) -> None:
        """Admit a device that is new to the hive. A repeat signs nothing, and no member is relabelled."""
        permit = self._with_device(asked)
        devices = self._call(Devices()).devices
        known = _among(devices, permit)
        if known and known.membership == "revoked":
            raise HivenodeError(
                "conflict", f"{known.name} was revoked, which is final; let it join from a new home"
            )
        if known and known.membership == "member":
            if (known.name, known.principal) != (permit.name, permit.principal):
                raise HivenodeError(NEEDS_PASSPHRASE, "that would change a member's name or principal")
            return
        name = permit.name.casefold()
        if any(each.membership == "member" and each.name.casefold() == name for each in devices):
            raise HivenodeError(NEEDS_PASSPHRASE, f"another member is now called {permit.name}")
        device = bytes.fromhex(permit.device or "")
        self._sign(
            self._call(PrepareAct()), Admit(device=device, name=permit.name, principal=permit.principal)
        )

    def revoke(self, asked: Permit) -> None:
        """Revoke a device, and keep all of its entries that the node holds."""
        permit = self._with_device(asked)
        known = _among(self._call(Devices()).devices, permit)
        if known and known.this_device:
            raise HivenodeError(NEEDS_PASSPHRASE, "that is this very device")
        if known and known.membership == "revoked":
            return
        device = bytes.fromhex(permit.device or "")
        slot = self._call(PrepareAct(device=device))
        self._sign(slot, Revoke(device=device, keep=tuple(slot.keep)))

    def find_joiners(self) -> None:
        """Give each invite's permit the device that has used its code, if one has."""
        self._require_key()
        for permit in list(self._permits.values()):
            try:
                self._with_device(permit, waits=False)
            except HivenodeError as error:
                # A code that is unused or misused must not keep the other codes' devices out.
                if error.code not in ("not_found", "conflict", "stale"):
                    raise

    def _with_device(self, asked: Permit, *, waits: bool = True) -> Permit:
        """The permit, if it is one of ours. An invite's belongs for good to the device that used its code."""
        self._require_key()
        if self._permits.get(asked.name) != asked:
            raise HivenodeError(NEEDS_PASSPHRASE, "that was not named at the unlock")
        if asked.device:
            return asked
        joiner = self._call(AwaitJoiner(self._codes[asked.name], wait=waits)).device
        if joiner is None:
            raise HivenodeError(
                "not_found", f"no device has used the code for {asked.name} yet; run `hivenode join` there"
            )
        # Otherwise a member that came by the code would become a device that can be revoked.
        known = _among(self._call(Devices()).devices, joiner)
        if (known and known.membership != "waiting") or _is_permitted(self._permits, joiner):
            raise HivenodeError("conflict", f"a known device used the code for {asked.name}; unlock again")
        self._permits[asked.name] = replace(asked, device=joiner.device)
        return self._permits[asked.name]

    def _sign(self, slot: NextAct, body: Admit | Revoke) -> None:
        # The time may have run out while the node was being asked.
        author = self._require_key()
        if slot.owner != author.key:
            self.lock()
            raise HivenodeError(NEEDS_PASSPHRASE, "a recovery has replaced the key, so it is locked")
        self._call(SubmitActs([author.act(ActSlot(slot.seq, tuple(slot.parents)), body).encode()]))
        self._last_signed = self._clock()

    def _require_key(self) -> Author:
        if self.is_locked() or self._author is None:
            raise HivenodeError(NEEDS_PASSPHRASE, "the key has locked")
        return self._author

    def _call(self, request: Request[R]) -> R:
        return daemon.call(self._home, request, _CALL_SECONDS, hive=self._hive, starts=False)


def _among(devices: list[Device], wanted: Permit | Device) -> Device | None:
    return next((each for each in devices if each.device == wanted.device), None)


def _is_permitted(permits: dict[str, Permit], joiner: Device) -> bool:
    return any(permit.device == joiner.device for permit in permits.values())
