"""Tells an agent whose tool has failed which memories quote that error."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from hivenode.node.access.reader import ScopedReader
from hivenode.node.context.composer import Composer
from hivenode.node.context.gate.quoted_errors import QuotableError
from hivenode.node.context.offers import Offer, gathered
from hivenode.node.context.room import Room, Section
from hivenode.node.context.selection import Selection
from hivenode.node.schema.context import Injected
from hivenode.node.search.bm25 import Bm25
from hivenode.node.search.documents import searchable_text
from hivenode.node.search.plan import make_plan
from hivenode.node.search.ranking import best_first
from hivenode.node.text.logs import error_lines, lines_of

_LISTED, _CANDIDATES, _ERROR_LINES, _LAST_LINES = 3, 30, 8, 3
_LINE_CHARS = 300


async def about_error(composers: Sequence[Composer], output: str, command: str) -> Injected:
    lines = lines_of(output)
    # Some programs fail with a message that has no word for failure.
    lines = error_lines(lines, _ERROR_LINES) or [line[:_LINE_CHARS] for line in lines[-_LAST_LINES:]]
    (section,), _ = await gathered(composers, partial(_quoting, lines, command))
    room = Room([section._replace(items=section.items[:_LISTED])], composers[0].budget)
    room.take(section.items[:_LISTED])
    return room.injected()


async def _quoting(lines: list[str], command: str, composer: Composer) -> Offer:
    eligibility, catalog = composer.eligibility, composer.engine.index.catalog
    with composer.hive.reading() as reader:
        only = eligibility.index_filter()
        population = only.population(catalog)
        plan = make_plan("\n".join(lines), catalog, population, reader.aliases("entity"), operators=False)
        scores = only.narrow(catalog, Bm25(catalog, plan, population).shares())
        matches = best_first(catalog.rows, scores, "relevance", _CANDIDATES, eligibility.at_ms, {})
        error = QuotableError(lines, command)
        quoting = [
            view.id
            for view in reader.each(match.memory for match in islice(matches, _CANDIDATES))
            if eligibility.can_bring(reader, view) and error.is_quoted_in(searchable_text(view))
        ][:_LISTED]

    def make(reader: ScopedReader, selection: Selection) -> Offer:
        selection.shorten(views := reader.each(quoting), plan.terms())
        return Offer([Section("error", selection.items(views))])

    return await composer.compose(make)
