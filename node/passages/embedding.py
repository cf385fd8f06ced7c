"""Gives each passage a vector, in the background. Until it has one, a passage is found by its words."""

import asyncio
import logging
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hivenode.node.limits import DISK_RETRY_SECONDS
from hivenode.node.passages.catalog import PassageCatalog
from hivenode.node.passages.shards import Shard
from hivenode.node.passages.vector_files import (
    SavedVectors,
    file_of,
    head_for,
    read_vectors,
    record_type,
    write_vectors,
)
from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.search.semantic.loader import ModelLoader
from hivenode.node.search.semantic.vectors import Vectors, quantised

_SLICE = 16
# For this long after a request, it works for only half of the time.
_BUSY_SECONDS = 2

log = logging.getLogger(__name__)


class PassageEmbedder:
    def __init__(self, loader: ModelLoader, folder: Path) -> None:
        self.vectors: Vectors | None = None
        self._loader = loader
        self._folder = folder
        self._catalog = PassageCatalog()
        self._has_news = asyncio.Event()
        # For each shard whose file has been read, the numbers in it of the passages that lack a vector.
        self._missing: dict[Shard, list[int]] = {}

    def follow(self, catalog: PassageCatalog) -> None:
        self._catalog = catalog
        self._has_news.set()

    def pending(self, shards: list[Shard]) -> int | None:
        """How many of these shards' passages lack a vector, or None if there is no model."""
        if self._loader.problem:
            return None
        return sum(len(self._missing.get(shard, shard.rows)) for shard in shards)

    async def run(self) -> None:
        await self._has_news.wait()
        self.vectors = vectors = Vectors(await self._loader.load(), self._folder)
        while True:
            try:
                if self._has_news.is_set():
                    self._has_news.clear()
                    await self._take_in(vectors)
                elif unfinished := [shard for _, shard in self._catalog.shards if self._missing[shard]]:
                    await self._embed_some(
                        vectors, min(unfinished, key=lambda each: len(self._missing[each]))
                    )
                else:
                    await self._has_news.wait()
            except OSError as error:
                # A shard may simply have been replaced meanwhile.
                if not self._has_news.is_set():
                    log.warning("passages get no vectors for now: %s", error)
                    await asyncio.sleep(DISK_RETRY_SECONDS)
                    self._has_news.set()

    async def _take_in(self, vectors: Vectors) -> None:
        """Drop the vectors of the passages that are gone, and load those of the shards that are new."""
        shards = [shard for _, shard in self._catalog.shards]
        fresh = [shard for shard in shards if shard not in self._missing]
        if retired := [shard for shard in self._missing if shard not in shards]:
            kept = {passage for shard in fresh for passage in shard.rows["memory"].tolist()}
            for shard in retired:
                del self._missing[shard]
                vectors.drop_all(list(set(shard.rows["memory"].tolist()) - kept))
        head = head_for(vectors.model.id, vectors.model.dimensions)
        for shard in fresh:
            saved = await asyncio.to_thread(read_vectors, shard)
            if not (saved and saved.head == head):
                saved = SavedVectors(head, np.zeros(0, record_type(head)))
            if shard.file.exists():
                write_vectors(shard, saved)
            numbers = {passage: number for number, passage in enumerate(shard.rows["memory"].tolist())}
            own = [numbers[passage] for passage in saved.records["id"].tolist()]
            _put(vectors, shard, own, saved.records)
            self._missing[shard] = sorted(set(numbers.values()).difference(own))
            await vectors.update_sketch()

    async def _embed_some(self, vectors: Vectors, shard: Shard) -> None:
        model, numbers, began = vectors.model, self._missing[shard][-_SLICE:], time.monotonic()
        parts = [shard.parts(number, number)[0] for number in numbers]
        texts = [f"{part.heading}: {part.text}" if part.heading else part.text for part in parts]
        made = await asyncio.to_thread(lambda: [quantised(model.embed(text)) for text in texts])
        # If the shard has gone, it may have been for an erase, and nothing of it must be written.
        if not shard.file.exists():
            raise FileNotFoundError(shard.file.name)
        data = b"".join(
            bytes(shard.rows["memory"][at]) + each for at, each in zip(numbers, made, strict=True)
        )
        with file_of(shard).open("ab") as stream:
            stream.write(data)
        _put(vectors, shard, numbers, np.frombuffer(data, record_type(head_for(model.id, model.dimensions))))
        del self._missing[shard][-_SLICE:]
        await vectors.update_sketch()
        if time.monotonic() - RIGHT_OF_WAY.last_request < _BUSY_SECONDS:
            await asyncio.sleep(time.monotonic() - began)


def _put(vectors: Vectors, shard: Shard, numbers: list[int], records: NDArray[Any]) -> None:
    # A file can have more than one record of a passage.
    if places := list({passage: at for at, passage in enumerate(records["id"].tolist())}.values()):
        vectors.put_all(
            records["id"][places], shard.rows["project"][numbers][places], records["vector"][places]
        )
