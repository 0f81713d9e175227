"""A spreadsheet's error is no label."""

import pytest
from support import INPUTS, run_command

import pytreerae as rae
from pytreerae.tasks.classify.labels import label_texts


def test_error_cells_are_counted_and_make_no_class(tmp_path):
    table = INPUTS / "everyday/labels_error_cells.csv"
    result = run_command("classify", "train", table, "-o", tmp_path / "m", "--epochs", 1, "-q")
    assert "2 of 6 rows have no label, since '#VALUE!', '#REF!'" in result.stderr
    assert rae.load(tmp_path / "m").labels == ["0", "1"]


def test_errors_of_other_programs_and_languages_too_but_no_hashtags():
    errors = ["#DIV/0!", "#NAME?", "#SPILL!", "#ERROR!", "Err:502", "#WERT!", "#¡VALOR!", "#NV"]
    labels = ["#WIN!", "#FAIL", "#1", "###", "na"]
    with pytest.warns(rae.PytreeraeWarning, match="8 of 13 rows have no label"):
        assert label_texts(errors + labels, 13) == [""] * 8 + labels


def test_a_stored_model_keeps_such_a_class():
    assert label_texts(["#REF!", "a"], 2, known=["#REF!", "a"]) == ["#REF!", "a"]
