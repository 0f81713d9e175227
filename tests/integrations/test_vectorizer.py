import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer

import pytreerae as rae

FRAME = pd.DataFrame(
    {"text": ["The dog ran.", "A cat slept.", "The dog slept."], "price": [1, 2, 3]},
    index=[30, 10, 20],
)


@pytest.mark.parametrize("columns", ["text", ["text"]])
def test_the_vectors_keep_the_index_of_their_texts(columns):
    vectorizer = rae.SentenceVectorizer().set_output(transform="pandas")
    vectors = vectorizer.fit_transform(FRAME[columns])
    assert list(vectors.index) == [30, 10, 20]
    pd.testing.assert_frame_equal(vectors, vectorizer.transform(FRAME[columns]))


def test_the_vectors_stay_beside_the_other_columns_of_their_rows():
    steps = [("vectors", rae.SentenceVectorizer(), "text")]
    transformer = ColumnTransformer(steps, remainder="passthrough").set_output(transform="pandas")
    table = transformer.fit_transform(FRAME)
    vectors = rae.SentenceVectorizer().fit_transform(list(FRAME.text))
    np.testing.assert_array_equal(table, np.column_stack([vectors, FRAME.price]))
