"""The checkouts that this device's person and agents have worked in.

A browser works in no folder, so the inbox checks anchors in these. They are kept across restarts.
"""

import logging
import os
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError
from hivenode.node.anchors.code import limits
from hivenode.node.anchors.code.checkout import Checkout, Checkouts
from hivenode.node.home.layout import Home
from hivenode.node.repository import nearest_top

log = logging.getLogger(__name__)


class KnownCheckouts:
    def __init__(self, home: Home, checkouts: Checkouts) -> None:
        self._home, self.checkouts = home, checkouts
        # Their top folders, with the one that was last used at the end.
        self.tops: list[str] = []
        with suppress(HivenodeError):
            self.tops = home.read(home.checkouts_file, list[str]) or []

    def notice(self, folder: str | None) -> None:
        """Note the folder that a caller works in. It runs no git, and writes only for a new checkout."""
        if not (top := folder and nearest_top(folder)) or not top.isprintable():
            return
        is_new = top not in self.tops
        self.tops = [*(each for each in self.tops if each != top), top][-limits.WORKTREES :]
        try:
            if is_new:
                self._home.write(self._home.checkouts_file, self.tops)
        except OSError as error:
            log.warning("%s cannot be written: %s", self._home.checkouts_file, error)

    def has(self, top: str) -> bool:
        """Whether a folder is one of them. Git names a checkout by its real path, so that counts too."""
        return top in self.tops or top in map(os.path.realpath, self.tops)

    def one_of_each_repository(self) -> list[Checkout]:
        """The checkout that was last used, but a main one before a linked worktree. This blocks.

        A linked worktree usually holds work in progress, which says little about whether a memory holds.
        """
        opened = [checkout for top in self.tops if (checkout := self.checkouts.at(top))]
        opened.sort(key=lambda checkout: (checkout.top / ".git").is_dir())
        return list({checkout.name or checkout.top: checkout for checkout in opened}.values())
