"""The index's folder: loading it into a catalog, committing a tail to it, and deleting it.

`index.py` decides when each of these happens, and what to do when one fails.
"""

import asyncio
import logging
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from whoosh.index import open_dir

from hivenode.node.right_of_way import RIGHT_OF_WAY
from hivenode.node.search import codec, writer
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.manifest import Manifest, is_intact, read_manifest, remove_unlisted
from hivenode.node.search.segments import ROW, StoredSegment, Tail
from hivenode.node.store.commits import Store
from hivenode.node.text import analyser

# Files that were written with any other layout are discarded. Whoosh's list of segments names the codec's
# module, and the number after it is the version of a segment's file and of the labels in it.
_LAYOUT = f"{codec.__name__} 3, analyser {analyser.VERSION}, rows {ROW.descr}, {sys.byteorder}"

log = logging.getLogger(__name__)


class IndexFiles:
    def __init__(self, folder: Path, store: Store) -> None:
        self.folder = folder
        self._store = store
        # Describes the files, as the last commit left them.
        self.manifest = Manifest(_LAYOUT, store.epoch)

    def load(self) -> Catalog:
        """The saved documents. Files that cannot be trusted are deleted, and the catalog is then empty."""
        self.manifest, catalog = self._saved() or (Manifest(_LAYOUT, self._store.epoch), Catalog())
        if not self.manifest.checksums:
            self.delete()
        return catalog

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _saved(self) -> tuple[Manifest, Catalog] | None:
        """What is on disk, or None unless it fits this store's views, matches its manifest and loads."""
        if not self.folder.exists():
            return None
        try:
            manifest = read_manifest(self.folder)
            with self._store.read() as replica:
                last_change = replica.views.totals().last_change
            if (manifest.layout, manifest.epoch) != (
                _LAYOUT,
                self._store.epoch,
            ) or manifest.position > last_change:
                raise ValueError("it belongs to other views")
            if not is_intact(self.folder, manifest):
                raise ValueError("a file does not match its checksum")
            remove_unlisted(self.folder, manifest)
            return manifest, self._read_catalog()
        except Exception as error:
            # Unpickling what another version of Whoosh wrote can raise anything.
            log.warning("rebuilding the search index: %s", str(error))
            return None

    def _read_catalog(self) -> Catalog:
        parts, dead = [], [np.zeros(0, np.uint64)]
        for segment in open_dir(str(self.folder))._segments():  # noqa: SLF001
            file = codec.file_of(self.folder, segment)
            parts.append((file, rows := file.rows()))
            dead.append(rows["change"][list(segment.deleted_docs())])
        catalog = Catalog()
        catalog.rearrange([*parts, (Tail(), np.zeros(0, ROW))], np.concatenate(dead))
        return catalog

    async def commit(self, catalog: Catalog, tail: Tail, position: int, *, scrubs: bool) -> None:
        """Have Whoosh commit a closed tail, and then give the catalog the segments that resulted.

        The tail must be the catalog's oldest, and `position` is the last change that it covers.
        """
        rows, dead = catalog.rows_of(tail), catalog.dead_numbers(up_to=tail)
        job = writer.CommitJob(self.folder, self.manifest, tail, rows, dead, position, scrubs)
        manifest, written, dropped = await _run_writer(job)
        held = {segment.name: segment for segment in catalog.segments if isinstance(segment, StoredSegment)}
        with RIGHT_OF_WAY:
            catalog.replace_stored(
                tail, [written.get(name) or held[name] for name in manifest.segments], dropped
            )
        self.manifest = manifest


async def _run_writer(job: writer.CommitJob) -> writer.Committed:
    """Commit in a thread. A caller that is cancelled waits for it, so nothing writes once the index stops."""
    committing = asyncio.get_running_loop().run_in_executor(None, writer.commit, job)
    try:
        return await asyncio.shield(committing)
    finally:
        while not committing.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([committing])
