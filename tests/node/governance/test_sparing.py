"""A text that is erased in one hive and lives on in another, as a moved one does, stays in the sources."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Erase
from hivenode.crdt.views.authoring import next_act_slot
from tests.node.conftest import Workshop
from tests.node.test_stalls import running_node

MOVED, SECRET = "the courier costs 90 a day", "the safe opens with 1234"


@asynccontextmanager
async def node_with_a_moved_text(workshop):
    """It yields the node, and a job that erases both texts from its first hive."""
    team = Workshop(workshop.folder / "team")
    team.folder.mkdir()
    async with running_node(workshop) as call, team.store() as other:
        node = call.node
        node.sources.withheld.stores = lambda: [node.hive.store, other]
        await team.remember_all(other, [MOVED])
        views = await workshop.remember_all(node.hive.store, [MOVED, SECRET])
        erase = Erase(subjects=tuple((view.subject, (view.id,)) for view in views))
        yield node, lambda replica: replica.ingest([workshop.owner.act(next_act_slot(replica), erase)])


def kept_out(node):
    return node.sources.library.erased.found_in(f"{MOVED}, and {SECRET}")


async def test_it_is_spared_after_a_purge_that_the_disk_refused(workshop, monkeypatch):
    def refuse():
        raise HivenodeError("unavailable", "the disk is full")

    async with node_with_a_moved_text(workshop) as (node, erase):
        await node.hive.store.write(erase)
        with monkeypatch.context() as full_disk, pytest.raises(HivenodeError, match="the disk is full"):
            full_disk.setattr(node.hive.store, "_require_writable", refuse)
            await node.hive.purger.purge()
        await node.sources.scrub()
        assert kept_out(node) == {SECRET}


async def test_it_is_spared_by_a_scrub_that_comes_before_the_purge(workshop):
    async with node_with_a_moved_text(workshop) as (node, erase):
        await node.hive.store.write(erase)
        await node.sources.scrub()
        assert kept_out(node) == {SECRET}


async def test_it_is_spared_if_the_loop_has_yet_to_hear_of_the_erase(workshop):
    async with node_with_a_moved_text(workshop) as (node, erase):
        store = node.hive.store
        erasing = store.write(erase)
        await asyncio.sleep(0)
        # This blocks the loop until the commit is on disk.
        store._writer.submit(int).result()
        await node.sources.scrub()
        await erasing
        assert kept_out(node) == {SECRET}
