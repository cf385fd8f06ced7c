"""The indexes of all the sources, and what they have in common."""

import asyncio
from pathlib import Path

from hivenode.node.passages.catalog import PassageCatalog
from hivenode.node.passages.embedding import PassageEmbedder
from hivenode.node.passages.index import SourceIndex
from hivenode.node.search.semantic.loader import ModelLoader
from hivenode.node.text.erased import ErasedStrings


class PassageLibrary:
    def __init__(self, folder: Path, loader: ModelLoader) -> None:
        self.folder = folder
        self.indexes: list[SourceIndex] = []
        # A reader must not keep this across an `await`, since its shards' files may then be gone.
        self.catalog = PassageCatalog()
        self.embedder = PassageEmbedder(loader, folder)
        # What must be left out of everything that a source stores from now on.
        self.erased = ErasedStrings()
        self._publishing = asyncio.Lock()

    def new_index(
        self, name: str, originals: Path, reader: str, *, has_speakers: bool = False
    ) -> SourceIndex:
        self.indexes.append(
            SourceIndex(self.folder / name, originals, reader, self.publish, has_speakers=has_speakers)
        )
        return self.indexes[-1]

    async def drop(self, index: SourceIndex) -> None:
        await index.drop()
        self.indexes.remove(index)

    async def publish(self) -> None:
        """Have searches use the shards that the indexes now have."""
        async with self._publishing:
            shards = [(index, shard) for index in self.indexes for shard in index.shards]
            if shards != list(self.catalog.shards):
                self.catalog = await asyncio.to_thread(PassageCatalog, shards)
                self.embedder.follow(self.catalog)
