"""Tables in memory read as their columns, and a gap as a blank."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, STORED

import pytreerae as rae
from pytreerae.text.rows import rows_of, sentences_of

LINES = ["The dog ran.", "", "A cat slept."]
GAPS = ["The dog ran.", None, "A cat slept."]


def arrow():
    return pytest.importorskip("pyarrow")


FORMS = {
    "list with None": lambda: GAPS,
    "list with NaN": lambda: [LINES[0], float("nan"), LINES[2]],
    "Series with NA": lambda: pd.Series(GAPS, dtype="string"),
    "dict": lambda: {"text": GAPS},
    "dict of several columns": lambda: {"id": [1, 2, 3], "Text": np.array(LINES)},
    "frame": lambda: pd.DataFrame({"id": [1, 2, 3], "text": GAPS}),
    "matrix": lambda: np.array(LINES)[:, None],
    "pyarrow array": lambda: arrow().array(GAPS),
    "pyarrow column": lambda: arrow().chunked_array([GAPS[:1], GAPS[1:]]),
    "pyarrow table": lambda: arrow().table({"id": [1, 2, 3], "text": GAPS}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_column_reads_as_a_list(form):
    assert list(sentences_of(FORMS[form]())) == LINES
    encoder = rae.load(STORED / "v2-sentence-encoder.safetensors")
    assert np.array_equal(encoder.encode(FORMS[form]()), encoder.encode(LINES))
    assert encoder.nearest(LINES[2:], FORMS[form](), k=1)[0][0][0] == 2
    classifier = rae.load(STORED / "v2-classifier.safetensors")
    assert classifier.predict(FORMS[form]()) == classifier.predict(LINES)


@pytest.mark.parametrize("form", ["list with NaN", "dict", "frame", "pyarrow column"])
@pytest.mark.filterwarnings("ignore:the model was trained on tokenised text")
def test_the_other_models_read_a_column_too(form):
    model = rae.load(ROOT / "tests/released/5e370ce/semantic.safetensors")
    assert np.array_equal(model.encode(FORMS[form]()), model.encode(LINES))
    parser = rae.Parser(STORED / "v2-parser.safetensors")
    assert parser.parse(FORMS[form]()) == parser.parse(LINES)
    if form != "frame":  # whose two columns would be a source and a target
        language_model = rae.load(STORED / "v1-kn.safetensors")
        assert language_model.score(FORMS[form]()) == language_model.score(LINES)


def test_wider_rows_may_have_gaps_too():
    model = rae.load(STORED / "v2-pair-classifier.safetensors")
    expected = model.probabilities(zip(LINES, LINES[::-1], strict=True))
    assert np.array_equal(model.probabilities({"text_a": GAPS, "text_b": GAPS[::-1]}), expected)


def test_labels_come_from_their_own_column():
    model = rae.load(STORED / "v2-classifier.safetensors")
    table = {"text": LINES[::2], "label": model.predict(LINES[::2])}
    assert model.evaluate(table, table).accuracy == 1


@pytest.mark.parametrize(
    ("given", "widths", "cause"),
    [
        ({"id": [1], "body": ["a"]}, (), r"not 2 \('id', 'body'\).*name it 'text'"),
        ({"text": "One sentence."}, (), "'text' is no list"),
        ({7: "One.", 8: "Two."}, (), "7 is no list"),
        ({"a": ["x"], "b": ["y", "z"]}, (2,), "from 1 to 2 rows"),
        ({"text": ["x"]}, (2, 3), "2 or 3 columns, not 1"),
    ],
)
def test_what_is_no_such_table_is_refused(given, widths, cause):
    with pytest.raises(rae.UsageError, match=cause):
        rows_of(given, *widths)
