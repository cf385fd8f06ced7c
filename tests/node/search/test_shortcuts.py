"""Each shortcut of the index gives what the plain way gives."""

import math
import random
from collections import Counter
from itertools import islice
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hivenode.crdt.units import DAY_MS
from hivenode.node.memories import scoring
from hivenode.node.memories.finding import find_memories
from hivenode.node.schema.memories import Search
from hivenode.node.search import bm25, similar
from hivenode.node.search.catalog import Catalog
from hivenode.node.search.documents import FOR_EVER, IndexedDocument
from hivenode.node.search.index import Index
from hivenode.node.search.ranking import OVERTAKES, best_first, best_of_leaders
from hivenode.node.search.segments import GREATEST_COUNT, NUMBER_SHIFT, ROW, Tail
from hivenode.node.text import analyser
from tests.node.conftest import by_words_only
from tests.node.search.test_index import WORDS, texts

TERMS, FORMS = list("abcdef"), ["de|a", "fr|a"]
documents = st.tuples(st.lists(st.sampled_from(TERMS), max_size=12), st.sets(st.sampled_from(FORMS)))


@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(1, 6), st.integers(1, 20))
def test_pruning_gives_the_order_and_the_count_of_exhaustive_scoring(seed, size, clauses, most):
    chance, rows = np.random.default_rng(seed), np.zeros(size, ROW)
    rows["change"], rows["base"] = np.arange(size), chance.choice([-1, 0, 0.45, 1], size)
    # With so few values, many scores are equal.
    runs = [np.flatnonzero(chance.random(size) < chance.random() ** 2) for _ in range(clauses)]
    values = [chance.choice([0.5, 0.7, 1], len(run)) * chance.choice([0.1, 0.3, 1]) for run in runs]
    gains = bm25.Gains(np.concatenate(runs), np.concatenate(values))
    sums = np.bincount(*gains, minlength=size).astype(float)
    everything = bm25.Scores(sums.nonzero()[0], sums[sums > 0])
    with mock.patch.object(bm25, "_WORTH_PRUNING", 1):
        leaders, count = gains.leaders(most, OVERTAKES)
    assert count == len(everything.numbers)
    exhaustive = list(best_first(rows, everything, "relevance", size, 0, {}))
    assert list(best_of_leaders(rows, leaders, most, gains, 0)) == exhaustive


async def test_a_pruned_search_gives_the_same_reply(workshop, monkeypatch):
    chance, leaders, left_out = random.Random(1), bm25.Gains.leaders, []

    def counted_leaders(gains, most, share):
        scores, count = leaders(gains, most, share)
        left_out.append(count - len(scores.numbers))
        return scores, count

    monkeypatch.setattr(bm25, "_WORTH_PRUNING", 1)
    monkeypatch.setattr(bm25.Gains, "leaders", counted_leaders)
    async with workshop.store() as store:
        await workshop.remember_all(store, texts(150), project="shop", tags=("again",))
        await workshop.remember_all(store, texts(150, seed=1), project="blog")
        hive, engine = workshop.scoped(store), by_words_only(Index(workshop.folder / "index", store))
        for fields in ({}, {"project": "shop"}, {"tag": "again"}):
            # A phrase rejects most candidates, so the search reads on past the leaders.
            for pattern in ("{} {} {}", '"{} {}" {}', "{} {} -{}"):
                request = Search(query=pattern.format(*chance.sample(WORDS, 3)), limit=3, **fields)
                replies = [await find_memories(request, hive, engine)]
                with mock.patch.object(scoring, "MOST_PRUNED_CLAUSES", 0):
                    replies.append(await find_memories(request, hive, engine))
                pruned, exhaustive = (([each.id for each in own.results], own.omitted) for own in replies)
                assert pruned == exhaustive
    assert sum(left_out) > 100


def add(catalog, change, words, forms):
    row = (change.to_bytes(16), change, 0, 0, 0, change, 0, FOR_EVER, 0.45, 0.5, len(words), 1, 0, 0)
    catalog.add(IndexedDocument(change, (0, 0, 0), False, row, words, list(forms)))


def merge_all(catalog, held, dead):
    """Do as a commit does that merges every segment. A tail serves for the merged one."""
    catalog.start_tail()
    merged, dropped = Tail(), [number for number, change in enumerate(held) if change in dead]
    for change in dead & held.keys():
        del held[change]
    for words, forms in held.values():
        merged.add(words, forms)
    catalog.replace_stored(catalog.segments[-2], [merged], np.array(dropped, np.intp))


@given(st.lists(st.tuples(documents, st.sampled_from(["", "", "close", "merge", "kill"]), st.booleans())))
def test_kept_postings_follow_new_documents_merges_and_drops(steps):
    catalog, held, dead = Catalog(), {}, set()
    for change, (document, then, is_read) in enumerate(steps, 1):
        held[change] = document
        add(catalog, change, *document)
        if then == "close":
            catalog.start_tail()
        elif then == "merge":
            merge_all(catalog, held, dead)
        elif then == "kill":
            catalog.kill(change // 2)
            dead.add(change // 2)
        for forms in ([], FORMS) if is_read else ():
            counts = [words.count("a") or bool(own.intersection(forms)) for words, own in held.values()]
            wanted = [(number, min(count, GREATEST_COUNT)) for number, count in enumerate(counts) if count]
            assert forms or catalog.count("a") == len(wanted)
            postings = catalog.lists("a", *forms).tolist()
            assert [(each >> NUMBER_SHIFT, each & GREATEST_COUNT) for each in postings] == wanted
        if is_read:
            assert catalog.fresh_until_ms().tolist() == [supported + 2 * DAY_MS for supported in held]
        assert list(map(catalog.number_of, held)) == [None if c in dead else n for n, c in enumerate(held)]


@given(st.lists(st.tuples(documents, st.booleans()), max_size=30), st.sets(st.sampled_from(TERMS)))
def test_the_nearest_by_words_are_those_of_a_plain_count(steps, words):
    catalog, most_postings = Catalog(), 12
    for change, (document, closes) in enumerate(steps, 1):
        add(catalog, change, *document)
        if closes:
            catalog.start_tail()
    catalog.kill(2)
    held = [own for (own, _), _ in steps]
    lists = ([number for number, own in enumerate(held) if word in own] for word in sorted(words))
    chosen = sorted(filter(None, lists), key=len)
    while len(chosen) > sum(len(each) == 1 for each in chosen) + 2 and sum(map(len, chosen)) > most_postings:
        chosen.pop()
    scores, shared = Counter(), Counter()
    for holders in chosen:
        for number in set(holders[-most_postings:]) - {1}:
            scores[number] += math.log(2 + catalog.live_count / len(holders))
            shared[number] += 1
    ranked = sorted(
        (score / math.sqrt(max(len(held[number]), len(words))), (number + 1).to_bytes(16))
        for number, score in scores.items()
        if shared[number] > 1 or len(words) <= 2
    )
    admits = catalog.population("all", None, lambda group: True).admits
    with mock.patch.object(similar, "_MOST_POSTINGS", most_postings):
        found = similar.sharing_rare_words(catalog, words, admits, 5)
    assert found == [memory for _, memory in islice(reversed(ranked), 5)]


@given(st.lists(st.sampled_from([*"aZ1_ ./\\:-'\n", "x" * 63])).map("".join))
def test_the_prose_words_of_ascii_are_those_of_any_text(text):
    assert analyser.prose_words(text) == analyser._PROSE_WORD.findall(text)
