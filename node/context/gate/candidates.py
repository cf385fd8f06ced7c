"""Finds the few memories that the gate then looks at closely."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hivenode.crdt.names.aliases import Aliases
from hivenode.node.context.gate.prompts import IDLE_TERMS, Prompt
from hivenode.node.search.bm25 import Bm25, Scores
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.passages import best_place
from hivenode.node.search.plan import Plan, make_plan
from hivenode.node.search.ranking import Filter
from hivenode.node.search.semantic.vectors import Vectors
from hivenode.node.search.text_terms import MAY_BE_FOREIGN, beyond_an_english_model

# This many candidates come from words, and as many from meaning.
_CANDIDATES = 8
# To find them, at most this many memories are read from the store.
_READ = 80
# A memory is judged by one passage of this length, since a long text shares a few words with any prompt.
_PASSAGE_CHARS = 700
# Finding that passage reads the whole text. Past this much in all, further long texts are skipped.
_LONG_TEXT_CHARS = 300_000
# The memories at these places in the order of similarity show how near an unhelpful one comes by chance.
_CROWD = slice(4, 20)


class Stored(NamedTuple):
    kind: str
    text: str


class Sources(NamedTuple):
    """Where the candidates come from."""

    catalog: Catalog
    vectors: Vectors | None
    aliases: Aliases
    only: Filter
    # A memory's document in the catalog.
    number_of: Callable[[bytes], int | None]
    # A memory's kind and text, or None if the caller may not be given it.
    read: Callable[[bytes], Stored | None]


class Meaning(NamedTuple):
    """How near a memory is to a prompt, by the model."""

    # Its similarity to the nearest of the prompt's passages, and to the first.
    similarity: float
    to_the_whole: float
    # The similarity that is left without what all the hive's memories have in common.
    centred: float
    # How similar each of the two is to that common part.
    typical_memory: float
    typical_prompt: float


class Candidate(NamedTuple):
    memory: bytes
    kind: str
    passage: str
    # None if the model cannot tell.
    meaning: Meaning | None


class Candidates(NamedTuple):
    prompt: Prompt
    plan: Plan
    found: list[Candidate]
    # How many memories were searched, and how many of them have each of the plan's terms.
    population: int
    holders: Mapping[str, int]
    # The mean similarity of the memories that follow the nearest few.
    crowd_similarity: float


def find_candidates(prompt: Prompt, sources: Sources) -> Candidates:
    catalog, only = sources.catalog, sources.only
    population = only.population(catalog)
    plan = make_plan(prompt.text, catalog, population, sources.aliases, operators=False, ignored=IDLE_TERMS)
    bm25 = Bm25(catalog, plan, population)
    scores = only.narrow(catalog, bm25.shares())
    leading = np.argpartition(-scores.values, min(_READ, len(scores.values)) - 1)[:_READ]
    leading = leading[np.argsort(-scores.values[leading], kind="stable")]
    by_words = catalog.rows["memory"][scores.numbers[leading]].tolist()
    meanings = _meanings(prompt, plan, sources, by_words)
    by_meaning = sorted(meanings, key=lambda memory: -meanings[memory].similarity)
    crowd = [meanings[memory].similarity for memory in by_meaning[_CROWD]]

    found: dict[bytes, Candidate] = {}
    room = _LONG_TEXT_CHARS
    for ranking in (by_words, by_meaning[:_READ]):
        taken = 0
        for memory in ranking:
            if memory not in found and (stored := sources.read(memory)):
                passage = stored.text
                if len(passage) > _PASSAGE_CHARS:
                    if room <= 0:
                        continue
                    room -= len(passage)
                    start = max(best_place(passage, plan.terms()) - _PASSAGE_CHARS // 4, 0)
                    passage = passage[start : start + _PASSAGE_CHARS]
                found[memory] = Candidate(memory, stored.kind, passage, meanings.get(memory))
            if (taken := taken + (memory in found)) == _CANDIDATES:
                break
    # In a tiny hive, the missing part of the crowd counts as unrelated.
    crowd_similarity = sum(crowd) / (_CROWD.stop - _CROWD.start)
    return Candidates(
        prompt, plan, list(found.values()), population.documents, bm25.holders, crowd_similarity
    )


def pooled(several: Sequence[Candidates]) -> Candidates:
    """The candidates of several hives, as if those were one."""
    largest = max(several, key=lambda each: each.population)
    clauses = {clause.term: clause for each in reversed(several) for clause in each.plan.clauses}
    # A term that was typed must be looked for before any that stands in for it.
    ordered = sorted(clauses.values(), key=lambda clause: clause.meant is not None)
    return largest._replace(
        plan=largest.plan._replace(clauses=ordered),
        found=[candidate for each in several for candidate in each.found],
        population=sum(each.population for each in several),
        holders={term: sum(each.holders.get(term, 0) for each in several) for term in clauses},
    )


def _meanings(prompt: Prompt, plan: Plan, sources: Sources, by_words: list[bytes]) -> dict[bytes, Meaning]:
    """Measure the memories that are nearest in meaning, and those that words found."""
    catalog, vectors, only = sources.catalog, sources.vectors, sources.only
    if not vectors or not vectors.model.can_read(prompt.text, is_foreign=plan.is_surely_foreign):
        return {}
    queries = [vectors.model.embed_query(passage) for passage in prompt.passages]
    nearest = [memory for query in queries for memory in vectors.nearest(query, only.projects, _READ)]
    proposed = [*nearest, *by_words]
    memories = {
        number: memory
        for memory, row in zip(proposed, vectors.rows_of(proposed).tolist(), strict=True)
        if row >= 0 and (number := sources.number_of(memory)) is not None
    }
    numbers, admits = np.array(sorted(memories), np.intp), only.population(catalog).admits
    if admits is not None:
        numbers = numbers[admits[catalog.groups[numbers]]]
    if not vectors.model.is_multilingual and catalog.lists(MAY_BE_FOREIGN).size:
        numbers = numbers[~catalog.have_any(numbers, [beyond_an_english_model(prompt.text)])]
    kept = [memories[number] for number in only.narrow(catalog, Scores(numbers, np.zeros(len(numbers))))[0]]
    units = vectors.units(rows := vectors.rows_of(kept))
    centre, rescaled = vectors.centre(only.projects), vectors.model.rescaled
    cosines = rescaled(units @ np.array(queries).T)
    columns = (
        cosines.max(axis=1),
        cosines[:, 0],
        vectors.cosines(rows, queries[0], centre)[1],
        rescaled(units @ centre),
        rescaled(np.full(len(kept), queries[0] @ centre)),
    )
    return dict(zip(kept, map(Meaning, *(column.tolist() for column in columns)), strict=True))
