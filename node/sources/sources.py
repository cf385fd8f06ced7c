"""All of a node's sources. They belong to the device, and to none of its hives."""

import asyncio
import shutil
from contextlib import suppress

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.views.naming import casefolded
from hivenode.node import limits
from hivenode.node.access.withheld import Withheld
from hivenode.node.conversations.archive import Archive
from hivenode.node.conversations.following import TranscriptFollower
from hivenode.node.conversations.importing import TranscriptImport
from hivenode.node.events.journal import EventJournal
from hivenode.node.folders.registry import Folders
from hivenode.node.home.layout import Home
from hivenode.node.passages.library import PassageLibrary
from hivenode.node.search.semantic.loader import ModelLoader
from hivenode.node.text.erased import ErasedStrings, Fingerprint, fingerprint_of


class Sources:
    def __init__(self, home: Home, loader: ModelLoader) -> None:
        self._home = home
        self.withheld = Withheld()
        self.library = library = PassageLibrary(home.passages_folder, loader)
        self.folders = Folders(home, library)
        self.archive = Archive(home, library)
        self.follower = TranscriptFollower(self.archive)
        self.events = EventJournal(home.event_files, lambda: library.erased)
        # The imports of conversations that are under way.
        self.imports: list[TranscriptImport] = []
        # Set once what is on disk has been read. Hooks do not wait for that, and everything else does.
        self.is_loaded = asyncio.Event()
        if not (home.passages_folder.exists() or home.conversations_folder.exists()):
            self.is_loaded.set()
        # The erased strings that no file of the sources holds.
        self._scrubbed: frozenset[Fingerprint] = frozenset()
        with suppress(HivenodeError):
            self._scrubbed = frozenset(home.read(home.scrubbed_file, list[Fingerprint]) or ())
        library.erased = ErasedStrings(self._scrubbed)
        self._scrubbing = asyncio.Lock()

    @property
    def has_passages(self) -> bool:
        """Whether a search has any source to look at, now or once they have loaded."""
        return bool(
            self.folders.followed
            or self.archive.kept
            or self.follower.is_waiting
            or not self.is_loaded.is_set()
        )

    async def run(self) -> None:
        try:
            if not self.is_loaded.is_set():
                await asyncio.to_thread(self._load)
                await self.library.publish()
            self.is_loaded.set()
            self.folders.start()
            async with asyncio.TaskGroup() as group:
                group.create_task(self.follower.run())
                group.create_task(self.library.embedder.run())
        finally:
            await self.folders.stop()
            self.events.close()

    def _load(self) -> None:
        self.archive.load()
        for index in self.library.indexes:
            index.load()
        # A crash while a folder was being added or removed leaves an index that nothing owns.
        for folder in set(self.library.folder.glob("*")) - {index.folder for index in self.library.indexes}:
            shutil.rmtree(folder, ignore_errors=True)

    async def caught_up(self, *, only_due: bool = False) -> None:
        """Return once the transcripts that hooks have handed over are searchable, if the disk allows it."""
        await self.is_loaded.wait()
        if await self.follower.read(only_due=only_due) or self.archive.is_behind:
            await self.follower.try_to_tidy()

    async def count_holding(self, text: str) -> int:
        """How many notes, conversations and events hold a string."""
        if len(casefolded(text)) < limits.SHORTEST_NEEDLE:
            raise HivenodeError(
                "invalid",
                f"the string must have at least {limits.SHORTEST_NEEDLE} characters; give more of it",
            )
        await self.caught_up()
        strings = ErasedStrings([fingerprint_of(text, b"")])
        notes = [len(await folder.index.holding(strings)) for folder in list(self.folders.followed.values())]
        return (
            sum(notes) + await self.archive.count_holding(strings) + await self.events.count_holding(strings)
        )

    async def erase(self, text: str) -> None:
        await self.withheld.add_erased(text)
        await self.scrub()

    async def scrub(self) -> None:
        """Return once no file of the sources holds anything that has been erased, and none will again."""
        await self.is_loaded.wait()
        async with self._scrubbing:
            fingerprints = self._scrubbed | await self.withheld.erased()
            if fingerprints == self._scrubbed:
                return
            # From here on nothing new holds them. Each part then waits for its writes that are under way.
            self.library.erased = erased = ErasedStrings(fingerprints)
            new = ErasedStrings(fingerprints - self._scrubbed)
            await self.archive.scrub(new)
            await self.events.scrub(new)
            for folder in list(self.folders.followed.values()):
                await folder.scrub(new, erased)
            if self.library.folder.exists() or self.events.exists:
                self._home.write(self._home.scrubbed_file, list(fingerprints))
            self._scrubbed = fingerprints
