"""Groups of duplicates."""

import json

import numpy as np
import pytest
from operands import normal
from reference import kernels as twin
from support import command_lines

import pytreerae as rae
from pytreerae import _core
from pytreerae.arrays import components
from pytreerae.tasks.search import groups, pairs
from pytreerae.tasks.search.groups import groups_of
from pytreerae.tasks.search.stored import Store
from pytreerae.text.decoded import Decoded
from pytreerae.text.tree import tree_of_text


def groups_on_a_circle(texts_by_degrees):
    """At a threshold that joins points within ten degrees. A blank stands for no exact text."""
    angles = np.radians(list(texts_by_degrees))
    store = Store(np.column_stack([np.cos(angles), np.sin(angles)]), [2])

    def read_texts(vectors):
        degrees = np.degrees(np.arctan2(vectors[:, 1], vectors[:, 0])).round()
        texts = [texts_by_degrees[angle] for angle in degrees]
        return [Decoded(tree_of_text(text), 0, "exact" if text else "none") for text in texts]

    return groups_of(store, np.cos(np.radians(10)), read_texts)


def test_groups_are_what_pairs_connect(monkeypatch):
    monkeypatch.setattr(pairs, "_TILE_ROWS", 50)
    monkeypatch.setattr(pairs, "_PAIRS_AT_ONCE", 9)
    rows = normal(200, 12)[np.random.default_rng(0).integers(200, size=260)]
    rows[[5, 6]] = 0
    labels = components(np.argwhere(twin.cosines(rows, rows) >= 0.72), len(rows))
    expected = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
    found = groups_of(Store(rows, [12]), 0.72, None)
    assert found == [group for group in expected if len(group) > 1]
    assert len(found) > 10 and max(map(len, found)) > 10


def test_equal_rows_make_no_pairs(monkeypatch):
    compared = []
    near_pairs = _core.near_pairs
    monkeypatch.setattr(
        _core,
        "near_pairs",
        lambda rows, *rest: compared.append(len(rows)) or near_pairs(rows, *rest),
    )
    rows = np.concatenate([normal(2, 64, seed=1), normal(1, 64).repeat(3000, axis=0)])
    assert groups_of(Store(rows, [64]), 0.9, None) == [list(range(2, 3002))]
    assert compared == [3]


@pytest.mark.parametrize("remembered_rows", [0, 100])
def test_a_chain_does_not_join_opposites(monkeypatch, remembered_rows):
    monkeypatch.setattr(groups, "_REMEMBERED_ROWS", remembered_rows)
    chain = {0: "The road is safe.", 8: "The road is open.", 15: "The road is unsafe."}
    assert groups_on_a_circle(chain) == [[1, 2]]  # the nearer pair
    monkeypatch.setattr(pairs, "_PAIRS_AT_ONCE", 1)
    assert groups_on_a_circle(chain) == [[0, 1]]


def test_a_row_with_no_text_does_not_join_a_sentence_with_its_negation():
    with pytest.warns(rae.PytreeraeWarning, match="1 of 3 rows with a near neighbour"):
        assert groups_on_a_circle({0: "It works.", 7: "", 15: "It never works."}) == [[0, 1]]


def test_the_command_and_the_method_give_groups(semantic, semantic_path, tmp_path):
    lines = ["The dog ran.", "The dog never ran.", "", "The dog ran.", "", "The  dog ran."]
    path = tmp_path / "v.npy"
    np.save(path, semantic.encode(lines))
    assert semantic.duplicate_groups(path, -1) == [[0, 3, 5]]
    assert semantic.duplicate_groups(path, -1, keep_opposites=True) == [[0, 1, 3, 5]]
    assert semantic.duplicate_groups(semantic.encode([])) == []

    command = ["duplicates", semantic_path, path, "--groups", "--threshold", -1]
    assert command_lines(*command, "--all-pairs") == ["0\t3\t5"]
    texts = [lines[0], lines[3], lines[5]]
    assert command_lines(*command, "--decode") == ["\t".join(["0", "3", "5", *texts])]
    (record,) = map(json.loads, command_lines(*command, "--decode", "--json"))
    assert record == {"rows": [0, 3, 5], "texts": texts, "exact": [True] * 3}
