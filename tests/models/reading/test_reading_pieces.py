"""Reading pieces out of lexical and dense vectors."""

import numpy as np
import pytest

from pytreerae.arrays import unit_rows
from pytreerae.models.reading.dense import DenseReader, PieceTable, fit_reader
from pytreerae.models.reading.lexical import LexicalReader
from pytreerae.text.sequences import Sequences

PIECES = 1500
COUNTS = 50_000 // np.arange(1, PIECES + 1)
IDF = np.log(100_000 / COUNTS).astype(np.float32)
SIGNS = np.random.default_rng(0).choice(np.float32([-1, 1]), (PIECES, 256))


def random_texts(count, length):
    return np.random.default_rng(1).choice(PIECES, (count, length), p=COUNTS / COUNTS.sum())


def lexical_of(text):
    ids, counts = np.unique(text, return_counts=True)
    return unit_rows((IDF[ids] * np.sqrt(counts)) @ SIGNS[ids])


@pytest.mark.parametrize("length", [1, 2, 8, 30])
@pytest.mark.parametrize("storage", [np.float32, np.float16])
def test_a_lexical_part_gives_every_piece_and_its_count(length, storage):
    texts = random_texts(10, length)
    parts = np.array([lexical_of(text) for text in texts]).astype(storage).astype(np.float32)
    readings = LexicalReader(SIGNS.copy(), IDF, COUNTS).read(parts)
    for text, reading in zip(texts, readings, strict=True):
        if length > 2 or len(set(text)) == length:  # one piece twice points as it does once
            assert sorted(np.repeat(reading.ids, reading.amounts.astype(int))) == sorted(text)


def test_what_is_no_one_text_has_no_lexical_reading():
    first, second = map(lexical_of, random_texts(2, 10))
    noise = np.random.default_rng(2).standard_normal(256)
    parts = [first + 0.5 * second, noise, np.zeros(256), lexical_of(random_texts(1, 600))]
    assert LexicalReader(SIGNS.copy(), IDF, COUNTS).read(np.float32(parts)) == [None] * 4


@pytest.fixture(scope="module")
def dense():
    """A reader of noisy, rotated sums, with vectors and texts that it has not seen."""
    random = np.random.default_rng(3)
    table = PieceTable(random.standard_normal((PIECES, 96), np.float32), IDF, COUNTS)
    texts = random_texts(1600, 5)
    sums = unit_rows((table.rows * IDF[:, None])[texts].sum(axis=1))
    vectors = unit_rows(sums @ random.standard_normal((96, 128)))
    vectors = unit_rows(vectors + 0.02 * random.standard_normal(vectors.shape))
    file = fit_reader(vectors[100:], Sequences.of(texts[100:].tolist()), table)
    return DenseReader(file, table, 128), vectors[:100], texts[:100]


def test_a_dense_reading_finds_the_pieces_with_honest_chances(dense):
    reader, vectors, texts = dense
    pairs = list(zip(reader.read(reader.estimates(vectors)), texts, strict=True))
    assert np.mean([np.isin(text, reading.ids) for reading, text in pairs]) > 0.8
    is_there = np.concatenate([np.isin(reading.ids, text) for reading, text in pairs])
    chances = np.concatenate([reading.amounts for reading, _ in pairs])
    assert chances.mean() == pytest.approx(is_there.mean(), abs=0.07)
    assert is_there[chances > 0.9].mean() > 0.9


def test_a_dense_reading_does_not_depend_on_its_batch(dense):
    reader, vectors, _ = dense
    (alone,) = reader.read(reader.estimates(vectors[7:8]))
    among = reader.read(reader.estimates(vectors))[7]
    assert np.array_equal(alone.ids, among.ids)
    assert np.array_equal(alone.amounts, among.amounts)
