"""What users pass from Python: tables, generators, and values of the wrong kind."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from support import STORED

import pytreerae as rae

TEXTS = ["the baker sang", "a poet slept", "the map"]
PAIRS = list(zip(TEXTS, TEXTS[::-1], strict=True))
TURNS = [(7, speaker, text) for speaker, text in zip("ABA", TEXTS, strict=True)]
NBEST = [rae.NBestEntry(0, "t1")]
each_table = pytest.mark.parametrize("table", [pd.DataFrame, lambda rows: np.c_[np.array(rows)]])


def stored(name):
    return rae.load(STORED / f"{name}.safetensors")


@each_table
@pytest.mark.parametrize(
    ("name", "method", "rows"),
    [
        ("v2-classifier", "probabilities", TEXTS),
        ("v2-classifier", "predict", TEXTS),
        ("v2-pair-classifier", "probabilities", PAIRS),
        ("v2-act-tagger", "probabilities", TURNS),
        ("v2-sentence-encoder", "encode", TEXTS),
        ("v1-attention", "perplexity", PAIRS),
        ("v1-attention", "translate", TEXTS),
    ],
)
def test_a_table_of_the_right_width_is_its_rows(table, name, method, rows):
    call = getattr(stored(name), method)
    np.testing.assert_equal(call(table(rows)), call(rows))
    with pytest.raises(rae.UsageError, match=r"expected a table of .*, not 4"):
        call(table([[*"abcd"]]))


@each_table
def test_the_parser_and_a_search_take_a_column(table, parser_path):
    parser, encoder = rae.Parser(parser_path), stored("v2-sentence-encoder")
    assert parser.parse(table(TEXTS)) == parser.parse(TEXTS)
    assert list(parser.split(table(TEXTS))) == list(parser.split(TEXTS))
    assert encoder.nearest(table(TEXTS), table(TEXTS)) == encoder.nearest(TEXTS, TEXTS)
    with pytest.raises(rae.UsageError, match="1 column, not 2"):
        parser.parse(table(PAIRS))


def test_trees_and_vectors_may_stand_in_a_column(model, unseen):
    frame = pd.DataFrame({"tree": pd.Series(list(unseen[:3]))})
    frame["vector"] = list(model.encode(frame))
    expected = [tree.text for tree in unseen[:3]]
    assert model.decode(frame["vector"]) == expected
    assert model.decode(frame[["vector"]], frame[["tree"]]) == expected
    assert model.evaluate(frame[["tree"]]).sentences == 3
    with pytest.raises(rae.UsageError, match="uneven"):
        model.decode(pd.Series([frame["vector"][0], None]))


def test_the_vectorizer_takes_a_column_or_a_generator():
    expected = rae.SentenceVectorizer().fit(TEXTS).transform(TEXTS)
    frame = pd.DataFrame({"text": TEXTS, "other": TEXTS})
    for columns in ("text", ["text"]):
        transformer = ColumnTransformer([("vectors", rae.SentenceVectorizer(), columns)])
        np.testing.assert_array_equal(transformer.fit_transform(frame), expected)
    np.testing.assert_array_equal(rae.SentenceVectorizer().fit_transform(iter(TEXTS)), expected)
    with pytest.raises(rae.UsageError, match="1 column, not 2"):
        rae.SentenceVectorizer().fit(frame)


@pytest.mark.parametrize("dtype", ["Int64", "string", "Float32", "category"])
def test_a_gap_in_a_column_is_no_label(dtype):
    labels = pd.Series([0, 1, None], dtype="Int64").astype(dtype)
    for given in (labels, labels.to_frame()):
        assert rae.Classifier.train(TEXTS, given, extras=False, epochs=0).labels == ["0", "1"]


@pytest.mark.parametrize("label", [["a"], ("a", "b"), {"a"}, np.ones(2)])
def test_a_row_has_one_label(label):
    with pytest.raises(TypeError, match="one label"):
        rae.Classifier.train(TEXTS, ["a", "b", label])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: rae.tune(m, ["s1"], NBEST, [["t1", "t2"]]), "one reference for each"),
        (lambda m: rae.tune(m, ["s1"], NBEST, "t"), "in a list"),
        (lambda m: rae.tune(m, ["s1"], [NBEST], ["t1"]), "one list of entries"),
        (lambda m: rae.rescore(m, ["s1"], ["0 ||| t1"], {}), "read_nbest"),
        (lambda m: rae.rescore("m.safetensors", ["s1"], NBEST, {}), "from load"),
        (lambda m: rae.rescore(m, ["s1"], NBEST, "weights.json"), "weights by feature"),
        (lambda m: m.translate([1.5]), "a source"),
        (rae.SentenceEncoder.from_autoencoder, "a TreeRAE"),
        (lambda m: rae.SentenceVectorizer(m).fit(TEXTS), "a TreeRAE or a path"),
    ],
)
def test_a_wrong_type_is_explained(call, cause):
    with pytest.raises(TypeError, match=cause):
        call(stored("v1-attention"))


def test_interpolation_has_a_limit(model, unseen):
    with pytest.raises(rae.UsageError, match="at most 100,000"):
        model.interpolate(unseen[0], unseen[1], steps=10**9)
