"""Undoing an import, on a real store. `tests/cli/exchange/` has the rules of an undo."""

from hivenode.crdt.log.storage import Table
from hivenode.node.exchange.undoing import import_undo
from hivenode.node.schema.exchange import ImportUndo

MAP_BYTES = 256 << 10


async def test_an_undo_whose_commit_fills_the_map_lists_each_memory_once(workshop, monkeypatch):
    runs = []

    def and_fill_the_map(job):
        def run(replica):
            runs.append(value := job(replica))
            replica.storage.put(Table.LOCAL, b"ballast", bytes(MAP_BYTES))
            return value

        return run

    async with workshop.store(map_bytes=MAP_BYTES) as store:
        view = await store.write(workshop.claim("the queue is NATS", agent="import", tags=("import:a",)))
        monkeypatch.setattr(store, "write", lambda job, write=store.write: write(and_fill_the_map(job)))
        undone = await import_undo(ImportUndo(tag="import:a", agent="import"), workshop.scoped(store))

    assert len(runs) > 1 and undone.taken_back == [view.id.hex()]
