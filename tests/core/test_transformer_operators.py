"""Attention, norms and activations, against their twins and finite differences."""

import functools

import numpy as np
import pytest
from natives import compares
from operands import ROWS, WIDTH, assert_gradients, assert_rows, batches, blank, normal, padded
from reference import transformer as twin

from pytreerae import _core
from pytreerae.arrays import offsets_of
from pytreerae.threads import use_threads

ACTIVATIONS = ["relu", "gelu", "gelu_tanh"]
# Sentences of no query, of one, and of more than a block of any instruction set.
QUERY_STARTS = offsets_of(np.array([3, 0, 1, 53, 17, 1, 2, 2, 5, 8])).astype(np.int32)
KEY_STARTS = offsets_of(np.array([3, 2, 21, 53, 30, 1, 2, 9, 5, 8])).astype(np.int32)
STARTS = (QUERY_STARTS, KEY_STARTS)


def attention_inputs(heads, size):
    """Queries, keys, values, and a bias that reaches less far than the longest sentence."""
    queries = normal(QUERY_STARTS[-1], heads * size)
    keys = normal(KEY_STARTS[-1], heads * size, seed=1)
    return [queries, keys, normal(*keys.shape, seed=2), normal(15, heads)]


def arguments_of(inputs, heads, causal, starts=STARTS):
    queries, keys, values, *bias = map(padded, inputs)
    width = inputs[0].shape[1]
    return [queries, keys, values, *starts, bias[0] if bias else None, width, heads, 0.3, causal]


def attended(inputs, heads, causal, starts=STARTS, key_rows=None):
    y = padded(np.ones_like(inputs[0]))
    _core.attend_heads(*arguments_of(inputs, heads, causal, starts), y, key_rows)
    return y


def gradients_of(inputs, heads, causal, dy, start=0.0):
    gradients = [padded(np.full_like(x, start)) for x in inputs]
    dbias = gradients[3] if len(inputs) > 3 else None
    arguments = arguments_of(inputs, heads, causal)
    _core.attend_heads_backward(*arguments, padded(dy), *gradients[:3], dbias)
    return gradients


@pytest.mark.parametrize(("heads", "size"), [(3, 5), (2, 32), (2, 53)])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("biased", [False, True])
@compares("attend_heads", "attend_heads_backward")
def test_attention(heads, size, causal, biased):
    inputs = attention_inputs(heads, size)[: 3 + biased]
    plain = functools.partial(twin.attend, starts=STARTS, heads=heads, scale=0.3, causal=causal)
    assert_rows(attended(inputs, heads, causal), plain(*inputs))
    dy = normal(*inputs[0].shape, seed=3)
    assert_gradients(plain, inputs, gradients_of(inputs, heads, causal, dy), dy)


def test_attention_adds_to_the_gradients():
    inputs = attention_inputs(2, 21)
    dy = normal(*inputs[0].shape, seed=3)
    alone = gradients_of(inputs, 2, True, dy)
    added = gradients_of(inputs, 2, True, dy, start=1.0)
    for x, first, second in zip(inputs, alone, added, strict=True):
        assert_rows(second, first[:, : x.shape[1]] + 1)


def test_a_hidden_key_has_no_weight_at_all():
    queries, keys, values, _ = attention_inputs(2, 16)
    before = attended([queries, keys, values], 2, True)
    last = KEY_STARTS[4] - 1
    keys[last] = 1e30
    values[last] = 1e38
    after = attended([queries, keys, values], 2, True)
    assert np.flatnonzero((before != after).any(axis=1)).tolist() == [QUERY_STARTS[4] - 1]


def test_scores_far_apart_do_not_overflow():
    queries, keys, values, _ = attention_inputs(2, 16)
    inputs = [np.rint(100 * queries), np.rint(100 * keys), values]
    assert_rows(attended(inputs, 2, False), twin.attend(*inputs, starts=STARTS, heads=2, scale=0.3))


def test_more_queries_than_keys():
    keys, queries, _, bias = attention_inputs(2, 16)
    starts = (np.int32([0, 60, len(queries)]), np.int32([0, 1, len(keys)]))
    inputs = [queries, keys, 2 * keys, bias]
    expected = twin.attend(*inputs, starts=starts, heads=2, scale=0.3)
    assert_rows(attended(inputs, 2, False, starts), expected)


def test_keys_may_lie_in_any_rows():
    queries, keys, values, bias = attention_inputs(2, 16)
    rows = np.random.default_rng(0).integers(9, size=len(keys), dtype=np.int32)
    gathered = attended([queries, keys[rows], values[rows], bias], 2, True)
    in_place = attended([queries, keys[:9], values[:9], bias], 2, True, key_rows=rows)
    np.testing.assert_array_equal(in_place, gathered)


def test_threads_change_no_bit_of_attention():
    inputs = attention_inputs(3, 16)
    dy = normal(*inputs[0].shape, seed=3)
    results = []
    for threads in (1, 7):
        with use_threads(threads):
            results.append([attended(inputs, 3, True), *gradients_of(inputs, 3, True, dy)])
    for one, many in zip(*results, strict=True):
        np.testing.assert_array_equal(one, many)


@pytest.mark.parametrize("width", [WIDTH, 149])
@pytest.mark.parametrize("centred", [False, True])
@compares("layer_norm", "layer_norm_backward")
def test_norm(width, centred):
    x = 3 + normal(ROWS, width)
    gain = normal(1, width)
    bias = normal(1, width, seed=1)
    plain = functools.partial(twin.norm, epsilon=0.1, centred=centred)
    gain_table = _core.LookupTable(gain)
    y = padded(np.ones_like(x))
    _core.layer_norm(gain_table, _core.LookupTable(bias), 0.1, centred, padded(x), y)
    assert_rows(y, plain(x, gain, bias))
    _core.layer_norm(gain_table, None, 0.1, centred, padded(x), y)
    assert_rows(y, plain(x, gain))

    dy = normal(ROWS, width, seed=1)
    dx = padded(np.ones_like(x))
    dgain = padded(np.ones_like(gain))
    _core.layer_norm_backward(gain_table, 0.1, centred, padded(x), padded(dy), dx, dgain)
    dx[:, :width] -= 1
    dgain[:, :width] -= 1
    assert_gradients(plain, [x, gain], [dx, dgain], dy)


def test_a_large_mean_does_not_hide_the_variance():
    x = 1000 + normal(ROWS, WIDTH)
    y = blank()
    _core.layer_norm(_core.LookupTable(np.ones((1, WIDTH), "f")), None, 1e-12, True, padded(x), y)
    np.testing.assert_allclose(y[:, :WIDTH], twin.norm(x, 1, epsilon=1e-12), atol=1e-3)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@compares("activate", "activate_backward")
def test_activation(activation):
    x, dy = batches(2)
    x *= 3
    y = blank()
    _core.activate(activation, padded(x), WIDTH, y)
    assert_rows(y, twin.activate(x, activation))

    dx = padded(np.ones_like(x))
    _core.activate_backward(activation, padded(x), WIDTH, padded(dy), dx)
    dx[:, :WIDTH] -= 1
    assert_gradients(lambda x: twin.activate(x, activation), [x], [dx], dy)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_an_activation_is_close_everywhere(activation):
    x = np.float32([[*np.linspace(-12, 12, 4001), -1e30, 1e30, np.nan]])
    y = padded(x)
    _core.activate(activation, y, x.size, y)
    np.testing.assert_allclose(y[:, : x.size], twin.activate(x, activation), rtol=1e-7, atol=3e-6)


@pytest.mark.parametrize("width", [WIDTH, 128, 312])
@compares("rotate")
def test_rotation(width):
    x = normal(ROWS, width)
    rows = padded(x)
    _core.rotate(rows, width)
    assert_rows(rows, twin.rotate(x))
