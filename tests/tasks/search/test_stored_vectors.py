"""Search and pairs among stored vectors, however they are kept."""

import numpy as np
import pytest
from operands import normal
from reference import kernels as twin

import pytreerae as rae
from pytreerae.tasks.search import nearest, pairs, stored
from pytreerae.tasks.search.stored import Store

LAYOUTS = {
    "float32": lambda rows: rows,
    "float16": lambda rows: rows.astype(np.float16),
    "int8": lambda rows: rows.astype(np.int8),
    "int16": lambda rows: rows.astype(np.int16),
    "huge float64": lambda rows: rows.astype(np.float64) * 1e100,
    "big-endian": lambda rows: rows.astype(">f4"),
    "by column": np.asfortranarray,
    "strided": lambda rows: rows.repeat(2, axis=1)[:, ::2],
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(stored, "_BLOCK_ROWS", 32)
    monkeypatch.setattr(stored, "_BLOCK_BYTES", 2000)
    monkeypatch.setattr(nearest, "_QUERIES_AT_ONCE", 10)
    monkeypatch.setattr(pairs, "_TILE_ROWS", 40)
    monkeypatch.setattr(pairs, "_PAIRS_AT_ONCE", 7)


def found_pairs(store, threshold):
    return sorted(pair for part in store.near_pairs(threshold) for pair in part)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("is_file", [False, True])
def test_every_layout_gives_the_true_hits_and_pairs(layout, is_file, tmp_path):
    rows = (normal(100, 24) * 20).round()
    rows[50] = 0
    vectors = LAYOUTS[layout](rows)
    np.save(tmp_path / "v.npy", vectors)
    store = Store(tmp_path / "v.npy" if is_file else vectors, [24])

    queries = normal(13, 24, seed=1)
    ranks = np.argsort(-twin.cosines(queries, rows))
    assert [hits.rows for hits in store.nearest(queries, 3)] == ranks[:, :3].tolist()
    assert store.nearest(queries[:1], 10**12)[0].rows == ranks[0, :99].tolist()
    expected = np.argwhere(np.triu(twin.cosines(rows, rows) >= 0.4, 1)).tolist()
    assert [list(pair[:2]) for pair in found_pairs(store, 0.4)] == expected != []


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_damaged_row_is_named_before_any_result(dtype, tmp_path):
    rows = np.ones((100, 24), dtype)
    rows[93, 5] = np.inf
    np.save(tmp_path / "v.npy", rows)
    store = Store(tmp_path / "v.npy", [24])
    for attempt in (lambda: store.nearest(normal(1, 24), 1), lambda: next(store.near_pairs(0.9))):
        with pytest.raises(rae.InputError, match=r"v\.npy: row 93, counting from 0, holds NaN"):
            attempt()
    with pytest.raises(rae.UsageError, match="NaN"):
        Store(rows, [24]).nearest(normal(1, 24), 1)


def test_no_rows_give_no_results():
    store = Store(np.zeros((0, 24), "f"), [24])
    assert store.nearest(normal(1, 24), 3) == [([], [])] and found_pairs(store, 0.9) == []


def test_cells_find_nearly_every_pair_once_and_say_that_some_may_be_missed(monkeypatch):
    monkeypatch.setattr(pairs, "_MOST_ROWS_WITHOUT_CELLS", 500)
    monkeypatch.setattr(pairs, "_TILE_ROWS", 100)
    originals = normal(600, 64)
    rows = np.concatenate([originals, originals + 0.45 * normal(600, 64, seed=1), 0 * originals])
    true_pairs = found_pairs(Store(rows, [64], all_pairs=True), 0.9)
    with pytest.warns(rae.PytreeraeWarning, match="may be missed; all_pairs=True"):
        found = found_pairs(Store(rows, [64]), 0.9)
    assert len(set(found)) == len(found) >= 0.98 * len(true_pairs) > 300
    assert set(found) <= set(true_pairs)
