"""An unlike pair never trains as a like one, whatever its column is called."""

import io

import pandas as pd
import pytest

import pytreerae as rae
from pytreerae.tasks.semantic.pairs import pair_tables

SOURCES = ["csv", "json lines", "frame", "dict"]


@pytest.fixture(params=SOURCES)
def likeness(request, tmp_path):
    """Whether each pair is a like one, in a table of three with these other columns."""

    def read(columns, label_column=None):
        frame = pd.DataFrame({"Text A": list("abc"), "text_b": list("def"), **columns})
        frame.to_csv(tmp_path / "csv", index=False)
        frame.to_json(tmp_path / "json lines", orient="records", lines=True)
        in_memory = {"frame": frame, "dict": frame.to_dict("list")}
        table = in_memory.get(request.param, tmp_path / request.param)
        (found,) = pair_tables(table, empty_trees, label_column)
        return found[2].tolist()

    return read


def empty_trees(texts):
    assert all(isinstance(text, str) for text in texts)
    return rae.Corpus(rae.Tree() for _ in texts)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("is_duplicate", [1, 0, 0]),
        ("Quality", [1.0, 0.0, 0.0]),
        ("gold_label", ["entailment", "contradiction", "contradiction"]),
        ("ok", [True, False, False]),
        ("gleich", ["Yes", "No", "No"]),
    ],
)
def test_labels_under_another_name_are_refused_until_it_is_given(likeness, name, cells):
    with pytest.raises(rae.Error, match=f"{name!r} seems to hold labels; pass label_column="):
        likeness({name: cells})
    assert likeness({name: cells}, name) == [True, False, False]
    assert likeness({name: cells}, "") == [True, True, True]


@pytest.mark.parametrize("cells", [[4.5, 1, 0], [0, 1, 2], ["same", "other", "other"]])
def test_scores_and_other_classes_are_never_read_as_like(likeness, cells):
    with pytest.raises(rae.Error, match="'verdict' seems to hold labels"):
        likeness({"verdict": cells})
    with pytest.raises(rae.Error, match="a label is 1 or entailment"):
        likeness({"verdict": cells}, "verdict")


def test_other_columns_are_no_labels(likeness):
    others = {"id": [0, 1, 2], "source": ["news", "wiki", "news"], "note": ["x", "y", "z"]}
    assert likeness(others | {"is_duplicate": [1, 1, 1]}) == [True, True, True]
    assert likeness(others | {"Label": [0, 1, 1], "checked": [1, 0, 0]}) == [False, True, True]
    with pytest.raises(rae.Error, match="no column 'same'; the columns are 'Text A', 'text_b'"):
        likeness(others, "same")


def test_an_error_cell_is_no_label(likeness):
    with pytest.warns(rae.PytreeraeWarning, match=r"1 row\(s\) are left out"):
        assert likeness({"label": ["1", "#REF!", "0"]}) == [True, False]


def test_a_missing_text_is_blank():
    frame = pd.read_csv(io.StringIO("text_a,text_b\n,b\nc,d\n"))
    for table in (frame, [(None, "b"), ("c", "d")]):
        assert pair_tables(table, empty_trees)[0][2].tolist() == [True, True]
