"""Checks of what is derived from the set, and so can be made again: the views and the index."""

import asyncio

from hivenode.crdt.views.replica import Replica
from hivenode.node.hive import Hive
from hivenode.node.schema.health import Diagnosis
from hivenode.node.store.scans import visit_subjects


async def check(hive: Hive, *, fix: bool) -> list[Diagnosis]:
    views_problem = await _views_problem(hive)
    index_problem = None if views_problem else await _index_problem(hive)
    if fix and (views_problem or index_problem):
        await hive.rebuild(views=bool(views_problem))
    advice = "run `hivenode doctor --fix`, which rebuilds from the entries"
    return [
        Diagnosis(check=name, severity="error", message=problem, advice=advice, fixed=fix)
        for name, problem in (("views", views_problem), ("index", index_problem))
        if problem
    ]


async def _views_problem(hive: Hive) -> str | None:
    wrong = 0

    def compare(replica: Replica, subject: bytes) -> None:
        nonlocal wrong
        # The authority may change while this runs, and a subject that waits its turn is not damaged.
        if not replica.is_out_of_date(subject):
            wrong += not replica.views.matches(subject, replica.refold(subject))

    try:
        await hive.store.refolded()
        await visit_subjects(hive.store, compare)
        is_whole = await hive.store.read_in_thread(lambda replica: replica.views.adds_up())
    except ValueError:
        return "a stored view cannot be read"
    if wrong:
        return f"subjects whose stored views differ from what their entries give: {wrong:,}"
    return None if is_whole else "the stored views do not match their checksum"


async def _index_problem(hive: Hive) -> str | None:
    if not await hive.search.index.matches_manifest():
        return "the search index's files are missing or damaged"
    while True:
        await asyncio.sleep(0)
        await hive.search.index.caught_up()
        with hive.store.read() as replica:
            totals = replica.views.totals()
        if totals.last_change == hive.search.index.position:
            indexed = hive.search.index.catalog.live_count
            return (
                None
                if indexed == totals.visible
                else f"the index has {indexed:,} of {totals.visible:,} memories"
            )
