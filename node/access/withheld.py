"""What has been forgotten or erased in this node's hives, which its sources must not show or keep."""

from collections.abc import Callable, Iterable
from functools import reduce
from weakref import WeakKeyDictionary

from hivenode.crdt.memories.text import subject_of
from hivenode.node.access.forgotten import ForgottenTexts
from hivenode.node.store import erased_texts
from hivenode.node.store.commits import Store
from hivenode.node.text.erased import Fingerprint

Mask = Callable[[str], str]


class Withheld:
    def __init__(self) -> None:
        # The stores of the hives that are open, with the first hive's first. The node sets this.
        self.stores: Callable[[], list[Store]] = list
        self._forgotten: dict[Store, ForgottenTexts] = {}
        # For each store, the erased texts that have yet to be looked for in the other hives.
        self._unchecked: WeakKeyDictionary[Store, set[str]] = WeakKeyDictionary()

    def mask(self) -> Mask:
        """A function, for any thread, that hides whatever is now forgotten."""
        before, self._forgotten = self._forgotten, {}
        for store in self.stores():
            with store.read() as replica:
                self._forgotten[store] = before.get(store, ForgottenTexts()).as_of(replica)
        each_hives = list(self._forgotten.values())
        return lambda text: reduce(lambda rest, forgotten: forgotten.masked(rest), each_hives, text)

    def note_erased(self, store: Store, texts: Iterable[str]) -> None:
        """Call this with the texts that each commit has destroyed."""
        self._unchecked.setdefault(store, set()).update(texts)

    async def erased(self) -> set[Fingerprint]:
        """What the sources must drop. That cannot be undone, so texts that have moved are spared first."""
        while True:
            found = self._fingerprints()
            # A read can see a commit whose texts have not been noted yet.
            for store in self.stores():
                await store.announced()
            store_to_check = next(filter(self._unchecked.get, self.stores()), None)
            if store_to_check is None:
                return found
            texts = set(self._unchecked[store_to_check])
            await self._spare_moved(store_to_check, texts)
            self._unchecked[store_to_check] -= texts

    def _fingerprints(self) -> set[Fingerprint]:
        found: set[Fingerprint] = set()
        for store in self.stores():
            with store.read() as replica:
                found.update(erased_texts.kept(replica))
        return found

    async def add_erased(self, text: str) -> None:
        await self.stores()[0].write(lambda replica: erased_texts.keep(replica, [text]))

    async def _spare_moved(self, store: Store, texts: set[str]) -> None:
        """Let the sources keep erased texts that live on in another hive, as a moved project's do."""
        moved: set[str] = set()
        for other in self.stores():
            with other.read() as replica:
                for text in texts if other is not store else ():
                    views = replica.views.under(subject_of(replica.hive.id, text))
                    moved |= {text} if any(not view.is_hidden for view in views) else set()
        if moved:
            await store.write(lambda replica: erased_texts.discard(replica, moved))
