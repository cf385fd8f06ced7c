"""What a node knows about reaching one device: its links, its call, and why the last one failed."""

import asyncio
import logging
import random
import time
from dataclasses import dataclass, field

from hivenode.crdt.errors import HivenodeError, PeerFault, UpgradeNeeded
from hivenode.node import limits
from hivenode.node.peers.dial import NotLetIn
from hivenode.node.peers.link import PeerLink

FIRST_PAUSE, _LONGEST_PAUSE = limits.REDIAL_SECONDS

log = logging.getLogger(__name__)


@dataclass
class Contact:
    # The links to the device, oldest first. One that is closed stays until the mesh has finished with it.
    links: list[PeerLink] = field(default_factory=list)
    # The task of this node's call to the device. It lasts as long as the link that the call makes.
    call: asyncio.Task[None] | None = None
    # Whether that call has yet to be welcomed, told to wait for the owner, or given up.
    is_ringing: bool = False
    # The addresses that the last call was given.
    addresses_tried: list[str] = field(default_factory=list)
    # How long to pause when the current or next call ends. A random part of it is taken off.
    pause_seconds: float = FIRST_PAUSE
    # When the device may be called again, by `time.monotonic`.
    next_call: float = 0.0
    # Why the last call or link failed. It is cleared when the device next accepts a call or makes one.
    failure: Exception | None = None

    @property
    def is_linked(self) -> bool:
        return any(not link.is_closed for link in self.links)

    def end_call(self) -> None:
        """Set the time of the next call, and lengthen the pause after that one."""
        self.call, self.is_ringing = None, False
        self.next_call = time.monotonic() + self.pause_seconds * random.uniform(0.5, 1)
        self.pause_seconds = min(2 * self.pause_seconds, _LONGEST_PAUSE)

    def close_spare_links(self, *, has_lower_key: bool) -> None:
        """Keep one link to each instance of the device, and only a few to the device in all.

        If both sides dialled, both keep the link that the lower key dialled. `has_lower_key` says whether
        that is this node's. Otherwise the newer link is kept.
        """
        newest = self.links[-1]
        for older in self.links[:-1]:
            if older.instance == newest.instance and not older.is_closed:
                crossed = older.is_dialled != newest.is_dialled
                keeps_older = crossed and older.is_dialled == has_lower_key
                (newest if keeps_older else older).close()
        for oldest in self.links[: -limits.LINKS_PER_DEVICE]:
            oldest.close()

    def note_failure(self, device: bytes, error: Exception) -> None:
        if not isinstance(error, (OSError, PeerFault, UpgradeNeeded, HivenodeError, NotLetIn)):
            log.error("the link to %s failed", device.hex()[:12], exc_info=error)
        elif self.failure is None or str(self.failure) != str(error):
            log.info("peer %s: %s", device.hex()[:12], described(error))
        self.failure = error


def described(error: Exception) -> str:
    """A failed call or link, in words for the user."""
    if isinstance(error, UpgradeNeeded):
        return f"{error}; upgrade hivenode on this device"
    if isinstance(error, PeerFault):
        return f"it broke the protocol: {error}"
    return str(error) or "it did not answer in time"
