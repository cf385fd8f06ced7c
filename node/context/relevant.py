"""The context for a query that an agent asks, and for a prompt about which it has asked nothing.

An agent that asks gets a search's results. Unasked, it gets only what passes the gate.
"""

from collections.abc import Collection

from hivenode.node.access.reader import ScopedReader
from hivenode.node.context.composer import Composer, pinned_section, standing_section
from hivenode.node.context.gate.candidates import Sources, Stored, find_candidates
from hivenode.node.context.gate.choice import Chosen, choose
from hivenode.node.context.gate.everyday import EVERYDAY
from hivenode.node.context.gate.evidence import evidence_for
from hivenode.node.context.gate.prompts import read_prompt
from hivenode.node.context.gate.weights import BY_MODEL, BY_WORDS
from hivenode.node.context.lessons import lessons_section
from hivenode.node.context.room import Room, Section
from hivenode.node.context.selection import Selection, size_of_item
from hivenode.node.schema.context import Injected
from hivenode.node.search.documents import searchable_text


async def relevant_to_query(composer: Composer) -> Injected:
    with composer.hive.reading() as reader:
        searching = composer.search(reader, query=composer.request.query, limit=composer.most_items)
        standing = composer.standing_searches(reader)

    def make(reader: ScopedReader, selection: Selection) -> Injected:
        views = selection.read(searching)
        leading = _leading_sections(composer, reader, selection)
        preferred = standing_section(selection, standing, views)
        found = [Section("query", selection.items(views))]
        return _fitted(composer, reader, leading, preferred, found, searching.omitted(0))

    return await composer.compose(make)


async def likely_to_help(composer: Composer) -> Injected:
    """A memory that the agent knows still competes at the gate, so that it is not followed by a worse one."""
    with composer.hive.reading() as reader:
        chosen, terms = _through_the_gate(composer, reader)
        standing = composer.standing_searches(reader)

    def make(reader: ScopedReader, selection: Selection) -> Injected:
        selection.shorten(reader.each(memory for memory, _ in chosen), terms)
        leading = _leading_sections(composer, reader, selection)
        found = [Section(f"prompt {chance:.2f}", selection.items(reader.each([id]))) for id, chance in chosen]
        return _fitted(composer, reader, leading, standing_section(selection, standing, []), found, 0)

    return await composer.compose(make)


def _through_the_gate(composer: Composer, reader: ScopedReader) -> tuple[list[Chosen], Collection[str]]:
    """The memories that are likely to help, and the prompt's terms."""
    prompt, eligibility = read_prompt(composer.request.query or ""), composer.eligibility
    if prompt is None:
        return [], ()
    catalog = composer.engine.index.catalog

    def read(memory: bytes) -> Stored | None:
        view = reader.get(memory)
        return (
            Stored(view.kind, searchable_text(view)) if view and eligibility.can_bring(reader, view) else None
        )

    sources = Sources(
        catalog,
        composer.engine.embedder.vectors,
        reader.aliases("entity"),
        eligibility.index_filter(),
        lambda memory: catalog.number_of(reader.last_change_of(memory)),
        read,
    )
    candidates = find_candidates(prompt, sources)
    chosen = choose(evidence_for(candidates, EVERYDAY), candidates.population, BY_MODEL, BY_WORDS)
    return chosen, candidates.plan.terms()


def _leading_sections(composer: Composer, reader: ScopedReader, selection: Selection) -> list[Section]:
    """The handoff, the warnings and the pinned memories, which are given whatever the query."""
    pinned = pinned_section(reader, selection)
    handoffs, named = selection.handoff(composer.request, composer.budget // 2)
    return [Section("handoff", handoffs + named), composer.warnings(reader), pinned]


def _fitted(
    composer: Composer,
    reader: ScopedReader,
    leading: list[Section],
    preferred: Section,
    found: list[Section],
    unread: int,
) -> Injected:
    handed, warnings, pinned = leading
    lessons, more_lessons = lessons_section(composer, reader)
    room = Room([*leading, preferred, *found, lessons], composer.budget, unread + more_lessons)
    relevant = [item for section in found for item in section.items]
    room.take([*warnings.items, *pinned.items, *handed.items])
    # Preferences leave half of the room for what was asked about, and then take whatever is left.
    room.take(preferred.items, room.left - min(room.left // 2, sum(map(size_of_item, relevant))))
    room.take([*relevant, *preferred.items, *lessons.items])
    return room.injected()
