"""The vectors in a running node: their table of ids, their file and their sketch. It needs no model."""

import asyncio
import os
import resource
from types import SimpleNamespace

import numpy as np
import pytest

from hivenode.crdt.views.stored import project_code
from hivenode.node.search.semantic import matrix as matrix_module
from hivenode.node.search.semantic import sketch as sketch_module
from hivenode.node.search.semantic import vectors as vectors_module
from hivenode.node.search.semantic.id_table import IdTable, as_array
from hivenode.node.search.semantic.matrix import Matrix
from hivenode.node.search.semantic.vectors import SKETCHED_FROM, Vectors

# No multiple of what one code of a sketch covers.
WIDTH = 100
COUNT = SKETCHED_FROM + 1_000


def id_of(number):
    """Its last bytes are zeros, which NumPy's strings ignore."""
    return number.to_bytes(16, "little")


def random_rows(count, seed=1):
    """As in a model's vectors, the dimensions depend on each other."""
    mixing = np.random.default_rng(0).normal(size=(60, WIDTH))
    rows = np.einsum("ij,jk->ik", np.random.default_rng(seed).normal(size=(count, 60)), mixing)
    return (rows * (127 / np.abs(rows).max(axis=1, keepdims=True))).astype(np.int8)


def put(vectors, first, rows):
    """Every third memory is in `shop`, and the rest are global."""
    numbers = range(first, first + len(rows))
    codes = np.array([project_code(None if number % 3 else "shop") for number in numbers], np.uint64)
    vectors.put_all(list(map(id_of, numbers)), codes, rows)


def filled(rows):
    vectors = Vectors(SimpleNamespace(dimensions=WIDTH))
    put(vectors, 0, rows)
    asyncio.run(vectors.update_sketch())
    return vectors


def exactly_nearest(rows, query, among):
    cosines = np.einsum("ij,j->i", rows[among], query) / np.linalg.norm(
        rows[among].astype(np.float32), axis=1
    )
    return [id_of(int(number)) for number in among[np.argsort(-cosines)[:10]]]


@pytest.mark.parametrize("has_faiss", [True, False])
def test_large_hive_finds_the_exact_nearest_in_each_scope(has_faiss, monkeypatch):
    if has_faiss:
        pytest.importorskip("faiss")
    else:
        monkeypatch.setattr(vectors_module, "library", lambda: None)
    rows = random_rows(COUNT)
    vectors = filled(rows)
    assert bool(vectors._sketch) == has_faiss
    for projects, among in ((None, np.arange(COUNT)), (frozenset(["shop"]), np.arange(0, COUNT, 3))):
        kept = 0
        for query in random_rows(20, seed=2).astype(np.float32):
            found = vectors.nearest(query, projects, 200)
            assert len(set(found)) == 200 and set(found) <= set(map(id_of, among.tolist()))
            kept += len(set(found[:10]) & set(exactly_nearest(rows, query, among)))
        assert kept >= (190 if has_faiss else 200)
    assert vectors.nearest(query, frozenset(["elsewhere"]), 10) == []


@pytest.mark.parametrize("changes", [3, 300], ids=["before they join the sketch", "after"])
def test_new_changed_and_dropped_vectors_count_at_once(changes):
    rows, shop = random_rows(COUNT), frozenset(["shop"])
    vectors = filled(rows)
    centre = vectors.centre(shop)
    changed, added = random_rows(changes, seed=2), random_rows(changes, seed=3)
    put(vectors, 0, changed)
    put(vectors, COUNT, added)
    vectors.drop_all([id_of(600), id_of(10**9)])
    asyncio.run(vectors.update_sketch())

    def nearest(row, projects=None):
        return vectors.nearest(row.astype(np.float32), projects, 10)

    assert nearest(changed[0])[0] == nearest(changed[0], shop)[0] == id_of(0)
    assert len(set(nearest(rows[0] // 2 + changed[0] // 2))) == 10
    assert id_of(0) not in nearest(rows[0])
    assert nearest(added[2])[0] == id_of(COUNT + 2) and id_of(COUNT + 2) not in nearest(added[2], shop)
    assert id_of(600) not in nearest(rows[600]) and vectors.cosine(id_of(600), id_of(1)) is None
    assert (vectors.centre(shop) != centre).any()
    put(vectors, 600, rows[600:601])
    assert nearest(rows[600], shop)[0] == id_of(600)


def test_divided_sketch_reads_the_nearest_lists_and_all_of_them_for_a_small_scope(monkeypatch):
    pytest.importorskip("faiss")
    monkeypatch.setattr(sketch_module, "DIVIDED_FROM", SKETCHED_FROM)
    monkeypatch.setattr(sketch_module, "_LISTS", 16)
    rows = random_rows(COUNT)
    vectors, query = filled(rows), rows[1].astype(np.float32)
    assert vectors.nearest_to(id_of(1), None, 1) == [id_of(1)]
    assert len(vectors._sketch.best(query, COUNT, None, 1)) < COUNT * 0.6
    shop = vectors._selection(frozenset(["shop"]))
    assert sorted(vectors._sketch.best(query, COUNT, shop.bits, 1 / 3)) == list(range(0, COUNT, 3))


def test_selection_grows_with_each_vector():
    rows, shop = random_rows(30), frozenset(["shop"])
    vectors, query = Vectors(SimpleNamespace(dimensions=WIDTH)), rows[0].astype(np.float32)
    assert vectors.nearest(query, shop, 10) == vectors.nearest_to(id_of(0), shop, 10) == []
    for number in range(len(rows)):
        put(vectors, number, rows[number : number + 1])
        assert vectors.nearest(query, shop, 10) == exactly_nearest(rows, query, np.arange(0, number + 1, 3))
        assert np.allclose(vectors.centre(shop), filled(rows[: number + 1]).centre(shop))


def test_change_finds_its_row_and_the_id_does_when_the_change_is_unknown():
    vectors, ids = Vectors(SimpleNamespace(dimensions=WIDTH)), as_array(list(map(id_of, range(5))))
    changes = np.array([7, 9, 8, 500, 501], np.uint64)
    assert vectors.rows_of_changed(ids, changes).tolist() == [-1] * 5
    vectors.put_all(ids[:4], np.zeros(4, np.uint64), random_rows(4), [7, 2, 8, 3])
    vectors.drop_all(ids[2:3])
    assert vectors.rows_of_changed(ids, changes).tolist() == [0, 1, -1, 3, -1]


def test_centred_cosine_is_that_of_the_offsets():
    vectors, rows = filled(random_rows(50)), np.arange(50)
    units, centre = vectors.units(rows), vectors.centre(None)
    offsets = (units - centre) / np.linalg.norm(units - centre, axis=1, keepdims=True)
    assert np.allclose(
        vectors.cosines(rows, units[0], centre), [units @ units[0], offsets @ offsets[0]], atol=1e-5
    )


def test_ids_keep_their_numbers_as_the_table_grows():
    table, ids = IdTable(), list(map(id_of, np.random.default_rng(1).permutation(10_000).tolist()))
    for end in range(700, 10_000, 700):
        table.extend(as_array(ids[end - 700 : end]))
        assert table.numbers_of(ids).tolist() == [*range(end), *[-1] * (10_000 - end)]
    assert table.numbers_of([b"\xff" * 16]).tolist() == [-1]


def test_large_matrix_lies_in_a_nameless_file_that_an_erased_row_leaves(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_module, "MOST_PRIVATE_BYTES", 10 * WIDTH)
    matrix, rows = Matrix(WIDTH, tmp_path), random_rows(99)
    for at in range(0, len(rows), 3):
        matrix.write(at, rows[at : at + 3])
        assert (matrix.rows[: at + 3] == rows[: at + 3]).all()
    matrix.write(4, np.zeros((1, WIDTH), np.int8))
    on_disk = os.pread(matrix._file.fileno(), 1 << 20, 0)
    assert rows[3].tobytes() in on_disk and rows[4].tobytes() not in on_disk
    assert not matrix.rows[4].any() and not list(tmp_path.iterdir())


@pytest.mark.parametrize("rows_that_fit", [5, 50])
def test_matrix_stays_whole_when_its_file_cannot_grow(tmp_path, monkeypatch, rows_that_fit):
    monkeypatch.setattr(matrix_module, "MOST_PRIVATE_BYTES", 10 * WIDTH)
    # The limit covers every file of the process, so nothing may be logged meanwhile.
    monkeypatch.setattr(matrix_module.log, "disabled", True)
    matrix, rows, limits = Matrix(WIDTH, tmp_path), random_rows(99), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (rows_that_fit * WIDTH, limits[1]))
    try:
        for at in range(0, len(rows), 3):
            matrix.write(at, rows[at : at + 3])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert matrix._file is None and (matrix.rows[: len(rows)] == rows).all()
