"""Which checkout, if any, the node may read for a caller."""

from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.code.checkout import Checkout, Checkouts


class CallersCheckout:
    """The checkout that a request names. It is made on the event loop, and opened in a thread.

    Whether a file has changed says something about its content. So a scoped token is given a checkout only
    if that repository is one of the projects that the token was made for. Likewise for a further hive, whose
    members must not learn the paths of another project. A caller on another machine is given none.
    """

    def __init__(self, checkouts: Checkouts, hive: ScopedHive, folder: str | None) -> None:
        self.folder = folder if folder and folder.startswith("/") and "\0" not in folder else None
        self._checkouts = checkouts
        self._allowed: frozenset[str | None] | None = None
        if hive.scope.is_remote:
            self._allowed = frozenset()
        elif self.folder and (hive.scope.id or hive.scope.assigned is not None):
            with hive.reading() as reader:
                self._allowed = (reader.readable or frozenset()) - {None}

    def open(self) -> Checkout | None:
        if self.folder is None or self._allowed == frozenset():
            return None
        checkout = self._checkouts.at(self.folder)
        return checkout if checkout and (self._allowed is None or checkout.name in self._allowed) else None
