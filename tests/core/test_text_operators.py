"""The native code that holds text in a vector, and writes it out, against its twins."""

import numpy as np
import pytest
from natives import compares
from reference import coding, writing

from pytreerae import _core
from pytreerae.arrays import offsets_of, unit_rows
from pytreerae.models.form.characters import code_points, learn_automaton
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.model import BagWriter, Beam
from pytreerae.models.writer.network import UNUSED_WEIGHT, Source, WriterNetwork, writer_specs
from pytreerae.models.writer.readout import Dictionary, read_out
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import Sequences

LINES = ["the dog", "", "a log of the fog", "Ωμέγα 👍🏽\0\U0010ffff 犬と猫", "dog " * 9] * 15


def text_code():
    tables, state = learn_automaton(["the dog", "a dog and the log", "the fog"] * 5)
    return tables, state, _core.TextCode(*tables.values(), state)


@compares("TextCode.compress", "TextCode.expand")
@pytest.mark.parametrize("room", [1, 5, 64])
def test_the_code_matches_the_twin_and_holds_as_much_as_fits(room):
    (tables, state, code), text = text_code(), code_points(LINES)
    rows = np.full((len(LINES), room), 255, np.uint8)
    counts, sizes = code.compress(text.ids, text.offsets.astype(np.int32), rows)
    for line, row, count, size in zip(LINES, rows, counts, sizes, strict=True):
        expected = coding.compress(tables, state, line[:count])
        assert row.tobytes() == expected.ljust(room, b"\0") and size == len(expected)
        assert count == len(line) or len(coding.compress(tables, state, line[: count + 1])) > room
    held = code_points([line[:count] for line, count in zip(LINES, counts, strict=True)])
    code.expand(rows, held.offsets.astype(np.int32), points := np.empty_like(held.ids))
    np.testing.assert_array_equal(points, held.ids)


def test_noise_expands_to_code_points():
    rows = np.random.default_rng(0).integers(256, size=(500, 16), dtype=np.uint8)
    text_code()[2].expand(
        rows, np.arange(501, dtype=np.int32) * 40, points := np.empty(20_000, "i")
    )
    assert points.min() >= 0 and points.max() <= 0x10FFFF


@compares("dot_rows")
def test_dots_of_rows_match_numpy():
    random, work = np.random.default_rng(0), Workspace()
    (a, b), (i, j) = random.normal(size=(2, 9, 53)), random.integers(9, size=(2, 5000), dtype="i4")
    dots = _core.dot_rows(work.padded("a", a), i, work.padded("b", b), j, 53)
    np.testing.assert_allclose(dots, (a[i] * b[j]).sum(axis=1), atol=1e-4)


@compares("pursue")
@pytest.mark.parametrize("search", [(1, 3, 2, 0.01), (6, 4, 8, 0.01), (5, 4, 4, 0.3)])
def test_pursuit_matches_the_twin(search):
    random = np.random.default_rng(0)
    table = unit_rows(random.normal(size=(200, 53)))
    amounts = random.uniform(0.2, 1, (20, 200)) * (random.random((20, 200)) < 0.03)
    vectors = np.einsum("ij,jk->ik", amounts, table).astype("f")
    for vector, ids, found in zip(vectors, *_core.pursue(vectors, table, *search), strict=True):
        expected = writing.pursue(vector, table, *search)
        assert ids[found > 0].tolist() == list(expected)
        np.testing.assert_allclose(found[found > 0], list(expected.values()), atol=1e-3)


def random_writer():
    """With some bags, and what it is told of them."""
    random, config = np.random.default_rng(0), WriterConfig(hidden=18, common_words=6)
    vectors = unit_rows(random.normal(size=(20, 24)) * np.sign(np.arange(20))[:, None])
    weights, ends = random.uniform(0.3, 1, 20), random.normal(size=(20, 10))
    dictionary = Dictionary(vectors, weights.astype("f"), ends.astype("f"))
    specs = writer_specs(config, dictionary).items()
    values = {name: random.normal(0, 0.4, spec.shape).astype("f") for name, spec in specs}
    bags = unit_rows(vectors[random.integers(1, 20, (6, 5))].sum(axis=1))
    source = Source(read_out(bags, vectors), unit_rows(random.normal(size=(6, 5))))
    return BagWriter(WriterNetwork(config, dictionary, values), None, None), bags, source


@compares("write")
@pytest.mark.parametrize("beam", [Beam(1, 9, 3, 0, 0.1, 50), Beam(5, 7, 6, 3, 0.02, 6)])
def test_beam_search_matches_the_twin(beam):
    writer, bags, source = random_writer()
    network, words = writer.network, source.readout.words
    inputs, additions = writer._word_inputs, writer._bag_terms
    keys = network.keys(Tape(Workspace()), source).unpadded.reshape(len(words.ids), 3, -1)
    fixed = network.parameters.values, inputs[:, :9], additions, network.common, UNUSED_WEIGHT
    for row, found in enumerate(writer.search(bags, source, beam)):
        span = slice(*words.offsets[row : row + 2])
        read = words.ids[span].tolist(), network.columns(words)[span].tolist(), keys[span]
        expected = writing.write(*fixed, bags[row], *read, *beam)
        assert [s[0] for s in found] == [s[0] for s in expected]
        np.testing.assert_allclose([s[1:] for s in found], [s[1:] for s in expected], atol=1e-4)


def test_the_search_scores_a_sentence_as_training_does():
    writer, bags, source = random_writer()
    best = [found[0] for found in writer.search(bags, source, Beam(most_words=8))]
    lengths = np.array([len(words) for words, *_ in best])
    sentences = Sequences(np.int32([w for words, *_ in best for w in words]), offsets_of(lengths))
    loss = writer.network.loss(Tape(Workspace()), source, sentences)
    assert loss == pytest.approx(-sum(s[1] for s in best), rel=1e-4)
