"""The fused encoder, on small random checkpoints."""

import dataclasses
import functools
import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import numpy as np
import pytest
from natives import compares
from operands import integers, normal
from reference import transformer as twin

from pytreerae.arrays import offsets_of
from pytreerae.formats.model_file import read_model_file, write_model_file
from pytreerae.models.bert.network import (
    Architecture,
    Bert,
    Pooling,
    Precision,
    sliced_shapes,
    tensor_shapes,
)
from pytreerae.models.bert.packing import convert
from pytreerae.threads import use_threads

# Whole blocks for the rotation, and columns left over that fill no vector.
SIZES = Architecture(vocabulary=50, positions=60, width=138, inner_width=261, layers=2, heads=3)
# Three slices of heads, and three of inner columns.
SLICED = dataclasses.replace(SIZES, width=576, inner_width=1152, layers=1, heads=6, buckets=32)
NARROW = Architecture(vocabulary=50, positions=60, width=8, inner_width=5, layers=1, heads=2)
OFFSETS = offsets_of(np.array([5, 1, 60, 2, 17]))
IDS = integers(50, OFFSETS[-1])


def checkpoint(architecture):
    tensors = {}
    for seed, (name, shape) in enumerate(tensor_shapes(architecture).items()):
        values = normal(*shape, seed=seed)
        if name.endswith(".weight"):
            values /= shape[1] ** 0.5
        elif name.endswith(".bias"):
            values /= 4
        elif name.endswith(".gain"):
            values = 1 + values / 4
        tensors[name] = values
    return tensors


@functools.cache
def network(architecture, precision):
    return Bert(convert(architecture, checkpoint(architecture), precision))


def expected_vectors(architecture, tensors, pooling="mean", skip=0):
    sentences = np.split(IDS, OFFSETS[1:-1])
    states = (twin.bert_states(architecture, tensors, ids) for ids in sentences)
    return np.array([twin.pool(rows, pooling, skip) for rows in states])


def relative_error(vectors, expected):
    return np.max(np.linalg.norm(vectors - expected, axis=1) / np.linalg.norm(expected, axis=1))


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 0.01), ("int8", 0.06)]
)
@pytest.mark.parametrize(
    "architecture",
    [
        SIZES,
        SLICED,
        dataclasses.replace(SIZES, width=128, heads=4, activation="gelu_tanh"),
        dataclasses.replace(NARROW, activation="relu", epsilon=0.5),
    ],
)
@compares("encode_sentences")
def test_vectors_match_the_equations(architecture, precision, tolerance):
    vectors = network(architecture, precision).encode(IDS, OFFSETS)
    expected = expected_vectors(architecture, checkpoint(architecture))
    assert relative_error(vectors, expected) < tolerance


@pytest.mark.parametrize("pooling", get_args(Pooling))
@pytest.mark.parametrize("skip", [0, 2])
def test_pooling(pooling, skip):
    vectors = network(NARROW, "float32").encode(IDS, OFFSETS, pooling, skip)
    expected = expected_vectors(NARROW, checkpoint(NARROW), pooling, skip)
    assert relative_error(vectors, expected) < 1e-5


@pytest.mark.parametrize("precision", get_args(Precision))
@pytest.mark.parametrize("architecture", [SIZES, SLICED])
def test_a_vector_depends_on_neither_the_batch_nor_the_threads(architecture, precision):
    bert = network(architecture, precision)
    offsets = offsets_of(1 + integers(40, 12))
    ids = integers(50, offsets[-1])
    with use_threads(1):
        expected = bert.encode(ids, offsets)
    for threads, size in [(1, 1), (3, 1), (2, 3), (3, 12)]:
        with use_threads(threads):
            for first in range(0, 12, size):
                part = offsets[first : first + size + 1]
                vectors = bert.encode(ids[part[0] : part[-1]], part - part[0])
                np.testing.assert_array_equal(vectors, expected[first : first + size])


def test_threads_may_share_encoders_of_any_sizes():
    encoders = [network(*pair) for pair in itertools.product([SIZES, NARROW], get_args(Precision))]
    expected = [bert.encode(IDS, OFFSETS) for bert in encoders]

    def encode(bert):
        with use_threads(2):
            return bert.encode(IDS, OFFSETS)

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(list(pool.map(encode, encoders * 3)), expected * 3)


@pytest.mark.parametrize("precision", get_args(Precision))
def test_a_mapped_file_gives_the_same_vectors(precision, tmp_path):
    file = convert(SIZES, checkpoint(SIZES), precision)
    write_model_file(file, tmp_path / "network")
    mapped = Bert(read_model_file(tmp_path / "network"))
    assert (mapped.architecture, mapped.precision) == (SIZES, precision)
    np.testing.assert_array_equal(mapped.encode(IDS, OFFSETS), Bert(file).encode(IDS, OFFSETS))


@pytest.mark.parametrize(
    ("width", "heads", "inner_width", "slices"),
    [
        (384, 12, 1536, (2, 4)),
        (768, 12, 3072, (4, 8)),
        (1024, 16, 4096, (4, 8)),
        (312, 12, 1200, (1, 1)),
    ],
)
def test_the_slices_that_stored_models_have(width, heads, inner_width, slices):
    sizes = dataclasses.replace(SIZES, width=width, heads=heads, inner_width=inner_width)
    shapes = sliced_shapes(sizes)
    assert (shapes["attention"][0], shapes["up"][0]) == slices


def test_eight_bit_weights_leave_headroom():
    file = convert(SIZES, checkpoint(SIZES), "int8")
    assert 90 < np.abs(file.tensors["0.up"]).max() <= 104


def test_a_word_of_zeros_is_stored_as_zeros():
    tensors = checkpoint(NARROW)
    tensors["words"][IDS[0]] = 0
    vectors = Bert(convert(NARROW, tensors, "int8")).encode(IDS, OFFSETS)
    assert relative_error(vectors, expected_vectors(NARROW, tensors)) < 0.04


def test_no_sentences_give_no_vectors():
    assert network(NARROW, "int8").encode(IDS[:0], np.zeros(1, int)).shape == (0, 8)


@pytest.mark.parametrize(
    ("ids", "offsets", "cause"),
    [
        ([50], [0, 1], "ids holds an index out of range"),
        ([1], [0, 0, 1], "must rise"),
        ([1] * 61, [0, 61], "more tokens than the model has positions"),
    ],
)
def test_a_bad_sentence_is_refused(ids, offsets, cause):
    with pytest.raises(ValueError, match=cause):
        network(NARROW, "int8").encode(np.array(ids), np.array(offsets))


@pytest.mark.parametrize("change", [{"heads": 3}, {"layers": 0}, {"buckets": 2}, {"epsilon": 0}])
def test_senseless_sizes_are_refused(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        dataclasses.replace(NARROW, **change)


@pytest.mark.parametrize("name", ["words", "0.up.weight", "0.final_norm.bias"])
def test_a_bad_tensor_is_refused_by_name(name):
    tensors = checkpoint(NARROW)
    with pytest.raises(ValueError, match=f"{name} has the shape"):
        convert(NARROW, tensors | {name: tensors[name][1:]})
    tensors[name].flat[3] = np.inf
    with pytest.raises(ValueError, match=f"{name} holds a number that is not finite"):
        convert(NARROW, tensors)


def test_a_file_that_lacks_or_shortens_any_tensor_is_refused():
    sizes = dataclasses.replace(NARROW, buckets=8)
    file = convert(sizes, checkpoint(sizes))
    for name, tensor in file.tensors.items():
        others = {key: value for key, value in file.tensors.items() if key != name}
        with pytest.raises(KeyError):
            Bert(dataclasses.replace(file, tensors=others))
        with pytest.raises(ValueError):
            Bert(dataclasses.replace(file, tensors=others | {name: tensor[1:]}))
