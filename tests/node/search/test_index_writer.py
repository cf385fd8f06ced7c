"""The index's commits, which run in a thread and merge segments as arrays."""

import asyncio
import gc
import os
import threading
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivenode.node.search import segment_files, writer
from hivenode.node.search.index import Index
from hivenode.node.search.segment_files import SegmentFile, contents_of, encoded, without
from hivenode.node.search.segments import ROW, Tail, term_hash
from tests.node.search.test_index import answers, expected, running, texts, written

TERMS = ["a", "ab", "=ab", " tag a\n\0", "de|buch", "缓存"]


@pytest.mark.parametrize("cancellations", [1, 1_000])
async def test_cancelled_index_ends_after_its_commit_and_leaves_nothing(workshop, monkeypatch, cancellations):
    has_started, may_go_on, commit = threading.Event(), threading.Event(), writer.commit

    def held_commit(job):
        has_started.set()
        may_go_on.wait()
        return commit(job)

    monkeypatch.setattr(writer, "commit", held_commit)
    async with workshop.store() as store:
        await workshop.remember_all(store, [f"memory {n}" for n in range(10)])
        tasks = asyncio.all_tasks()
        following = asyncio.create_task(Index(workshop.folder / "index", store, 5).run())
        await asyncio.to_thread(has_started.wait)
        for _ in range(cancellations):
            following.cancel()
            await asyncio.sleep(0)
        was_running = not following.done()
        may_go_on.set()
        await asyncio.wait([following])
        assert was_running and asyncio.all_tasks() <= tasks
        assert Index(workshop.folder / "index", store).catalog.live_count == 10


async def test_merged_segments_hold_no_descriptors_and_full_ones_are_left_alone(workshop, monkeypatch):
    def descriptors():
        return len(os.listdir("/dev/fd"))  # noqa: PTH208

    monkeypatch.setattr(writer, "SEGMENT_DOCUMENTS", 40)
    async with workshop.store() as store, running(workshop, store, tail_documents=10) as index:
        before, names = descriptors(), []
        for seed in range(9):
            await workshop.remember_all(store, texts(10, seed))
            await written(index)
            names.append(index._files.manifest.segments[0])
            assert await answers(workshop, store, index) == await expected(workshop, store)
        assert [segment.size for segment in index.catalog.segments] == [40, 40, 10, 0]
        assert len(set(names[3:])) == 1 and descriptors() <= before + 3


async def test_commit_lets_go_of_its_tail_and_of_replaced_files_without_a_garbage_collection(workshop):
    async with workshop.store() as store, running(workshop, store, tail_documents=10) as index:
        gc.disable()
        try:
            await workshop.remember_all(store, texts(10))
            await written(index)
            earlier = list(map(weakref.ref, index.catalog.segments))
            for seed in (1, 2):
                await workshop.remember_all(store, texts(10, seed))
                await written(index)
            assert [each() for each in earlier] == [None, None]
        finally:
            gc.enable()


def tail_of(documents):
    tail, rows = Tail(), np.zeros(len(documents), ROW)
    for words in documents:
        tail.add(words, ())
    rows["length"] = list(map(len, documents))
    return tail, rows


@given(st.lists(st.lists(st.tuples(st.lists(st.sampled_from(TERMS)), st.booleans())), min_size=1, max_size=4))
def test_a_merge_gives_the_postings_of_the_live_documents_and_no_other_term(tmp_path_factory, parts):
    contents = [
        without(
            contents_of(*tail_of([words for words, _ in part])), np.flatnonzero([dead for _, dead in part])
        )
        for part in parts
    ]
    tail, rows = tail_of([words for part in parts for words, is_dead in part if not is_dead])
    file = tmp_path_factory.mktemp("merged") / "merged.seg"
    file.write_bytes(encoded(contents))
    merged = SegmentFile(file, tail.size)
    assert merged.rows().tobytes() == rows.tobytes()
    assert encoded([merged.contents()]) == file.read_bytes()
    assert sorted(merged.terms_starting_with(b"")) == sorted(map(str.encode, tail.lists))
    for term in TERMS:
        assert list(merged.postings(term, term_hash(term)) or ()) == list(tail.lists.get(term, ()))


def test_many_terms_are_joined_in_turns_and_stay_beside_their_hashes(tmp_path, monkeypatch):
    turns = []
    monkeypatch.setattr(segment_files, "taking_turns", lambda steps: turns.extend(own := list(steps)) or own)
    terms = [f"term{number}" for number in range(1_200)]
    contents = contents_of(*tail_of([terms]))
    turns.clear()
    (file := tmp_path / "many.seg").write_bytes(encoded([contents]))
    assert [len(turn) for turn in turns[1:]] == [500, 500, 200]
    assert SegmentFile(file, 1).contents().terms == [term.encode() for term in sorted(terms, key=term_hash)]
