"""Every native operator against its twin. test_runtime.py runs this at each instruction set."""

import functools
import importlib
import itertools

import numpy as np
import pytest
from natives import compared, compares, native_names
from reference import kernels as twin
from reference.layout import lay_out
from reference.semantics import pooled_distances
from reference.translation import dropout_mask

from pytreerae import _core
from pytreerae.arrays import NONE
from pytreerae.nn.workspace import Workspace

# More than one task's rows, and a width that ends inside a vector of every instruction set.
ROWS, WIDTH = 70, 53
COMPUTE_NOTHING = (
    "padded supported_isas active_isa thread_count set_thread_count parallel_seconds Weights "
    "TextCode LookupTable Forest Gradients Optimiser Gradients.track Optimiser.add "
    "Linear Transforms Corrected WordIndex Autoencoder ShardedOptimiser ShardedOptimiser.add"
).split()


def test_every_operator_is_compared_with_its_twin():
    for name in ("test_text_kernels", "test_transforms", "test_searches", "test_sharded"):
        importlib.import_module(name)
    assert native_names() - compared == set(COMPUTE_NOTHING)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def batches(count, rows=ROWS):
    return [normal(rows, WIDTH, seed=seed) for seed in range(count)]


def integers(bound, *shape, seed=0):
    return np.random.default_rng([seed, bound, *shape]).integers(bound, size=shape, dtype=np.int32)


def padded(values):
    return np.pad(values, [(0, 0), (0, _core.padded(values.shape[1]) - values.shape[1])])


def blank(rows=ROWS):
    return padded(np.zeros((rows, WIDTH), np.float32))


def tracking(*parameters):
    gradients = _core.Gradients()
    for parameter in parameters:
        gradients.track(parameter)
    return gradients


def assert_rows(rows, expected):
    np.testing.assert_allclose(rows, padded(expected), atol=1e-4)


def assert_gradients(function, inputs, gradients, dy=1.0):
    """`gradients`, padded or not, are those of the sum of `dy * function(*inputs)`."""
    inputs, step = [x.astype(np.float64) for x in inputs], 1e-6
    for place, (x, gradient) in enumerate(zip(inputs, gradients, strict=True)):
        assert not gradient[..., x.shape[-1] :].any()
        for seed in (10, 11):
            direction = normal(*x.shape, seed=seed).astype(np.float64)
            up, down = (
                np.sum(dy * function(*inputs[:place], moved, *inputs[place + 1 :]))
                for moved in (x + step * direction, x - step * direction)
            )
            slope = np.sum(gradient[..., : x.shape[-1]] * direction)
            margin = 1e-4 * float(np.linalg.norm(gradient))
            assert slope == pytest.approx((up - down) / (2 * step), abs=margin), place


@compares("affine", "affine_backward", "Gradients.read")
@pytest.mark.parametrize("outputs", [1, 7, 8, 16, 17, 24, 25, 48, 49, 100])
@pytest.mark.parametrize("inputs", [1, 9, 50])
def test_products_of_every_tile_shape(outputs, inputs):
    matrix, bias, work = normal(1, outputs, inputs), normal(1, outputs), Workspace()
    weights = _core.Weights(matrix)
    for rows in [*range(1, 19), 47, 48, 49, 200]:
        x, dy = normal(rows, inputs), normal(rows, outputs, seed=1)
        y, dx = work.rows("y", rows, outputs), work.rows("dx", rows, inputs)
        gradients = tracking(weights)
        _core.affine(weights, _core.LookupTable(bias), work.padded("x", x), y)
        _core.affine_backward(
            weights, None, work.padded("x", x), work.padded("dy", dy), dx, gradients
        )
        np.testing.assert_allclose(y[:, :outputs], x @ matrix[0].T + bias, atol=1e-4)
        np.testing.assert_allclose(dx[:, :inputs], dy @ matrix[0], atol=1e-4)
        np.testing.assert_allclose(gradients.read(weights)[0], dy.T @ x, atol=1e-4)
        assert not y[:, outputs:].any() and not dx[:, inputs:].any()


@pytest.mark.parametrize("outputs", [1, 9, 24, 49, 384, 401])
@pytest.mark.parametrize("inputs", [1, 9, 48, 50, 401])
def test_a_matrix_read_in_place_gives_the_bits_of_a_packed_one(outputs, inputs):
    matrix, bias, work = (
        normal(1, outputs, inputs),
        _core.LookupTable(normal(1, outputs)),
        Workspace(),
    )
    matrix.flags.writeable = False

    def products(weights, rows):
        x, dy = work.padded("x", normal(rows, inputs)), work.padded("dy", normal(rows, outputs))
        y, dx = np.zeros_like(dy), np.zeros_like(x)
        _core.affine(weights, bias, x, y)
        _core.affine_backward(weights, None, x, dy, dx, None)
        return y.tobytes() + dx.tobytes()

    packed, in_place = (_core.Weights(matrix, scale=0.3, room=room) for room in (1 << 30, 0))
    for rows in (1, 7, 8, 9, 17, 24, 25, 49):
        assert products(in_place, rows) == products(packed, rows)


@compares("top_k")
@pytest.mark.parametrize(
    ("queries", "rows", "width", "k"),
    [(0, 5, 3, 1), (1, 1, 1, 1), (7, 40, 5, 40), (25, 1000, 100, 8), (900, 700, 64, 3)],
)
@pytest.mark.parametrize("biased", [False, True])
def test_top_k_matches_the_twin(queries, rows, width, k, biased):
    arguments = (
        normal(queries, width),
        normal(rows, width, seed=1),
        normal(rows) if biased else None,
    )
    ids, scores = _core.top_k(*arguments, k)
    expected_ids, expected_scores = twin.top_k(*arguments, k)
    np.testing.assert_allclose(scores, expected_scores, atol=1e-4)
    np.testing.assert_array_equal(ids, expected_ids)


def test_top_k_gives_ties_to_the_lower_row():
    ids, _ = _core.top_k(np.ones((1, 4), "f"), np.ones((100, 4), "f"), None, 3)
    assert ids.tolist() == [[0, 1, 2]]


@compares("orthonormalise")
@pytest.mark.parametrize("shape", [(1, 1), (20, 20), (30, 7), (7, 30)])
def test_orthonormalise_matches_the_twin(shape):
    matrices = normal(3, *shape)
    expected = [twin.orthonormalised(matrix) for matrix in matrices]
    _core.orthonormalise(matrices)
    np.testing.assert_allclose(matrices, expected, atol=1e-4)


@compares("whiten")
def test_whiten_matches_the_twin():
    vectors = normal(5000, 6) @ (normal(6, 6) + 3 * np.eye(6, dtype="f")) + 3
    expected = twin.whitened(vectors)
    _core.whiten(vectors)
    np.testing.assert_allclose(vectors, expected, atol=1e-3)


@compares("look_up", "clear")
def test_look_up_matches_indexing():
    table, ids, out = normal(9, WIDTH), integers(9, 200), blank(200)
    for accumulate, times in [(False, 1), (True, 2), (False, 1)]:
        _core.look_up(_core.LookupTable(table), ids, out, accumulate=accumulate)
        assert_rows(out, times * table[ids])
    _core.clear(out)
    assert not out.any()


@compares("tanh", "tanh_backward")
def test_tanh_matches_numpy():
    x, dy = batches(2)
    y, dx = padded(x), padded(dy)
    _core.tanh(y, WIDTH)
    _core.tanh_backward(dx, y, WIDTH)
    assert_rows(y, np.tanh(x))
    assert_gradients(np.tanh, [x], [dx], dy)


@compares("add_products")
def test_add_products_matches_numpy():
    a, b, start = batches(3)
    _core.add_products(padded(a), padded(b), WIDTH, y := padded(start))
    assert_rows(y, start + a * b)


@compares("normalise", "normalise_backward")
def test_normalise_matches_the_twin():
    x, dy = batches(2)
    _core.normalise(padded(x), WIDTH, y := blank())
    _core.normalise_backward(padded(x), WIDTH, padded(dy), dx := blank())
    assert_rows(y, twin.normalised(x))
    assert_gradients(twin.normalised, [x], [dx], dy)


@compares("add_with_dropout")
def test_dropout_matches_the_twin():
    (x, start), keys = batches(2), 3 * np.arange(ROWS, dtype=np.int64)
    _core.add_with_dropout(padded(x), y := padded(start), WIDTH, 64, 7, keys)
    assert_rows(y, start + x * dropout_mask(keys, y.shape[1], 64, 7)[:, :WIDTH])


@compares("squared_distance")
def test_squared_distance_matches_the_twin():
    (y, x), weights, dy, dx = batches(2), np.abs(normal(ROWS)), blank(), blank()
    loss = _core.squared_distance(padded(y), padded(x), WIDTH, weights, dy, dx)
    expected = functools.partial(twin.squared_distance, weights=weights)
    assert loss == pytest.approx(expected(y, x), rel=1e-5)
    assert_gradients(expected, [y, x], [dy, dx])


@compares("bit_cross_entropy")
def test_bit_cross_entropy_matches_the_twin():
    logits, bits = 3 * normal(ROWS, WIDTH), integers(2, ROWS, WIDTH).astype(np.float32)
    weights, dlogits = np.abs(normal(ROWS)), blank()
    loss = _core.bit_cross_entropy(padded(logits), padded(bits), WIDTH, weights, dlogits)
    expected = functools.partial(twin.bit_cross_entropy, bits=bits, weights=weights)
    assert loss == pytest.approx(expected(logits), rel=1e-5)
    assert_gradients(expected, [logits], [dlogits])


@compares("sampled_softmax")
def test_sampled_softmax_matches_the_twin():
    (y, x), negatives, weights = batches(2), normal(59, WIDTH), np.abs(normal(ROWS))
    ids, negative_ids = integers(40, ROWS), integers(40, 59)
    dy, dx, dnegatives = blank(), blank(), blank(59)
    loss = _core.sampled_softmax(
        *(padded(y), padded(x), WIDTH, weights, dy, dx),
        ids=ids,
        negative_ids=negative_ids,
        negatives=padded(negatives),
        dnegatives=dnegatives,
        sharpness=0.3,
    )
    expected = functools.partial(
        twin.sampled_softmax, is_own=ids[:, None] == negative_ids, weights=weights, sharpness=0.3
    )
    assert loss == pytest.approx(expected(y, x, negatives), rel=1e-5)
    assert_gradients(expected, [y, x, negatives], [dy, dx, dnegatives])


@compares("log_softmax", "softmax_loss")
def test_softmaxes_match_the_twin():
    logits, widths = normal(ROWS, WIDTH), 1 + integers(WIDTH, ROWS)
    targets, beyond = integers(1000, ROWS) % widths, np.arange(WIDTH) >= widths[:, None]
    expected = twin.log_softmax(np.where(beyond, -np.inf, logits))
    _core.log_softmax(rows := padded(logits), widths)
    assert_rows(rows, np.where(beyond, logits, expected))
    scores = _core.softmax_loss(rows := padded(logits), widths, targets)
    np.testing.assert_allclose(scores, expected[np.arange(ROWS), targets], atol=1e-5)
    assert_rows(rows, np.exp(expected) - np.eye(WIDTH)[targets])


@compares("class_logits", "class_logits_backward")
def test_class_logits_match_the_twin():
    (x, dy), classes = batches(2), np.sort(integers(4, ROWS))
    matrices, biases = normal(4, WIDTH, WIDTH), normal(4, WIDTH)
    native = _core.Weights(matrices), _core.LookupTable(biases)
    y, dx, gradients = blank(), blank(), tracking(*native)
    _core.class_logits(*native, classes, padded(x), y)
    _core.class_logits_backward(*native, classes, padded(x), padded(dy), dx, gradients)
    expected = functools.partial(twin.class_logits, classes=classes)
    assert_rows(y, expected(x, matrices, biases))
    assert_gradients(expected, [x, matrices, biases], [dx, *map(gradients.read, native)], dy)


@compares("mix", "mix_backward")
def test_mix_matches_the_twin():
    (x, dy), filters = batches(2), normal(5, WIDTH)
    starts = np.int32([0, *np.sort(integers(200, ROWS - 1)), 200])
    sources, weights, taps = integers(ROWS, 200), normal(200), integers(5, 200)
    terms = (starts, sources, weights, _core.LookupTable(filters), taps, padded(x), WIDTH)
    _core.mix(*terms, y := blank())
    _core.mix_backward(*terms, padded(dy), dx := blank(), dfilters := blank(5))
    expected = functools.partial(
        twin.mix, starts=starts, sources=sources, weights=weights, taps=taps
    )
    assert_rows(y, expected(x, filters))
    assert_gradients(expected, [x, filters], [dx, dfilters], dy)


@compares("attend", "attend_backward")
def test_attention_matches_the_twin():
    *inputs, dy = batches(4)
    starts = np.int32([0, 9, 9, 30, ROWS]), np.int32([0, 1, 5, 50, ROWS])
    y, gradients = blank(), [blank() for _ in inputs]
    _core.attend(*map(padded, inputs), *starts, WIDTH, 0.2, y)
    _core.attend_backward(*map(padded, inputs), *starts, WIDTH, 0.2, padded(dy), *gradients)
    assert_rows(y, twin.attend(*inputs, *starts, 0.2))
    assert_gradients(lambda *moved: twin.attend(*moved, *starts, 0.2), inputs, gradients, dy)


def random_forest():
    """Three trees, as the twins take them and as the core does."""
    heads = np.int32([NONE if n < 3 else integers(n, 1)[0] for n in range(ROWS)])
    siblings = [max(np.flatnonzero(heads[:n] == heads[n]), default=NONE) for n in range(ROWS)]
    siblings = np.int32(np.where(heads == NONE, NONE, siblings))
    links, forest = (
        twin.Links(heads, integers(4, ROWS), siblings, integers(2, ROWS)),
        _core.Forest(),
    )
    forest.assign(*links)
    return links, forest


def square_matrices(count):
    return normal(count, WIDTH, WIDTH) / np.float32(np.sqrt(WIDTH))


@compares("synthesize", "synthesize_backward", "Forest.assign")
def test_synthesis_matches_the_twin():
    (a, dh), (links, forest), matrices = batches(2), random_forest(), square_matrices(4)
    weights, h, da = _core.Weights(matrices), padded(a), blank()
    _core.synthesize(forest, weights, h, blank())
    _core.synthesize_backward(forest, weights, h, padded(dh), None, da, found := tracking(weights))
    expected = functools.partial(twin.synthesize, links=links)
    assert_rows(h, expected(a, matrices))
    assert_gradients(expected, [a, matrices], [da, found.read(weights)], dh)


@compares("recur", "recur_backward")
def test_recurrence_matches_the_twin():
    (a, dh), (links, forest), matrices = batches(2), random_forest(), square_matrices(4)
    weights, h, da = _core.Weights(matrices), padded(a), padded(dh)
    _core.recur(forest, weights, h)
    _core.recur_backward(forest, weights, h, da, blank(), found := tracking(weights))
    expected = functools.partial(twin.recur, links=links)
    assert_rows(h, expected(a, matrices))
    assert_gradients(expected, [a, matrices], [da, found.read(weights)], dh)


@compares("lstm", "lstm_backward")
def test_the_gated_recurrence_matches_the_twin():
    a, dh, (links, forest) = normal(ROWS, 3 * WIDTH), normal(ROWS, WIDTH), random_forest()
    weights = _core.Weights(matrices := 0.2 * normal(4, 3 * WIDTH, WIDTH))
    states = gates, _, h = padded(a), blank(), blank()
    _core.lstm(forest, weights, *states)
    found = tracking(weights)
    _core.lstm_backward(forest, weights, *states, padded(dh), blank(), blank(), found)
    expected = functools.partial(twin.lstm, links=links)
    assert_rows(h, expected(a, matrices))
    assert_gradients(expected, [a, matrices], [gates, found.read(weights)], dh)


def arc_values(rows, seed=0):
    return [
        0.4 * normal(rows, width, seed=3 * seed + n) for n, width in enumerate([WIDTH, WIDTH, 7])
    ]


@compares("arc_loss")
def test_the_loss_of_arcs_matches_the_twin():
    values, starts = arc_values(ROWS), np.int32([0, 1, 3, 20, ROWS])
    sizes = np.diff(starts)
    gold = np.int32(starts[:-1].repeat(sizes) + integers(1000, ROWS) % sizes.repeat(sizes))
    found = [padded(value) for value in values]
    losses = _core.arc_loss(*map(padded, values), starts, WIDTH, 3, gold, *found)
    expected = functools.partial(twin.arc_losses, starts=starts, gold=gold)
    np.testing.assert_allclose(losses, expected(*values), atol=1e-4)
    assert_gradients(expected, values, found)


@compares("best_trees")
def test_the_best_trees_are_those_that_trying_everything_finds():
    sizes = [1, 2, 2, 3, 3, 6, *[4] * 30, *[5] * 12]
    starts, values = np.cumsum([0, *sizes], dtype=np.int32), arc_values(sum(sizes))
    heads = _core.best_trees(*map(padded, values), starts, WIDTH, 3)
    greedy_trees = 0
    for start, end in itertools.pairwise(starts):
        scores = twin.arc_scores(*(value[start:end] for value in values))
        assert (heads[start:end] - start).tolist() == twin.best_tree(scores)
        greedy_trees += twin.is_tree(scores.argmax(axis=1))
    assert greedy_trees < len(sizes) / 2


@pytest.mark.parametrize("fill", [None, 0, np.nan, np.inf, 1e30])
@pytest.mark.parametrize("size", [7, 128, 129, 300])
def test_any_scores_give_a_tree(size, fill):
    values = arc_values(size)
    if fill is not None:
        values[0][:: 1 + bool(fill)] = values[2][:] = fill
    assert twin.is_tree(_core.best_trees(*map(padded, values), np.int32([0, size]), WIDTH, 3))


def test_a_long_sentence_keeps_the_far_and_crossing_arcs_that_it_prefers():
    size, order = 300, np.random.default_rng(0).permutation(300)
    wanted = np.empty(size, int)
    wanted[order] = order[np.arange(size) // 3]
    heads = np.eye(size, dtype=np.float32)
    rows = padded(heads[wanted]), padded(heads), padded(np.zeros((size, 1), np.float32))
    assert _core.best_trees(*rows, np.int32([0, size]), size, 0).tolist() == wanted.tolist()


@compares("decompose", "decompose_backward")
def test_decomposition_matches_the_twin():
    (links, forest), tops, dy = random_forest(), normal(3, WIDTH), normal(ROWS, WIDTH)
    values = [square_matrices(4), square_matrices(2), normal(1, WIDTH)]
    native = [*map(_core.Weights, values[:2]), _core.LookupTable(values[2])]
    u, du, gradients = blank(), padded(dy), tracking(*native)
    _core.decompose(forest, *native, padded(tops), np.int32([0, 1, 2]), u)
    _core.decompose_backward(forest, *native, u, du, blank(), blank(), gradients)
    expected = functools.partial(twin.decompose, links=links)
    assert_rows(u, expected(tops, *values))
    assert_gradients(expected, [tops, *values], [du[:3], *map(gradients.read, native)], dy)


@compares("lay_out")
def test_a_layout_matches_the_twin():
    heads = np.int32([*(20 + integers(3, 20)), NONE, 20, 20, *(20 + integers(3, ROWS - 23))])
    relations, rows = integers(5, ROWS), integers(3, 5)
    slots, spares = integers(6, 3, 2, 2).clip(1) - 2, np.int32([[7, 8], [9, 10]])
    corpus = np.int64([0, ROWS]), np.uint16(heads + 1), np.uint16(relations)
    positions, weights = np.empty(ROWS, np.int64), np.empty(ROWS, np.float32)
    nodes, roots = np.empty((4, ROWS), np.int32), np.empty(1, np.int32)
    batch = np.int64([0]), np.int32([0, ROWS])
    _core.lay_out(*corpus, rows, slots, spares, *batch, positions, *nodes, weights, roots)
    np.testing.assert_array_equal(nodes, [heads, *lay_out(heads, rows[relations], slots, spares)])
    assert positions.tolist() == list(range(ROWS)) and roots.tolist() == [20]
    np.testing.assert_allclose(weights, 1 / ROWS)


@compares("pool_distances")
def test_pooled_distances_match_the_twin():
    nodes, starts = normal(ROWS, WIDTH), np.int32([0, 1, 5, 30, ROWS])
    trees, pairs = np.split(nodes, starts[1:-1]), np.int32([[0, 1], [2, 1], [2, 3]])
    expected = [pooled_distances(trees[a], trees[b], 6).ravel() for a, b in pairs]
    np.testing.assert_allclose(_core.pool_distances(nodes, starts, pairs, 6), expected, atol=1e-4)


def record_products(gradients, weights, seed=0):
    """Returns the gradient. The first matrix is shared out by panels, and the last is untouched."""
    x, dy = normal(90, WIDTH, seed=seed), normal(90, WIDTH, seed=seed + 100)
    gradients.add_products(weights, np.int32([80, 10, 0]), padded(x), padded(dy))
    return np.array([dy[:80].T @ x[:80], dy[80:].T @ x[80:], np.zeros((WIDTH, WIDTH))])


def assert_products(weights, matrices):
    """Both packed copies of the first matrix are up to date."""
    x, y, dx = normal(5, WIDTH), blank(5), blank(5)
    _core.affine(weights, None, padded(x), y)
    _core.affine_backward(weights, None, y, padded(x), dx, None)
    assert_rows(y, x @ matrices[0].T)
    assert_rows(dx, x @ matrices[0])


@compares("Gradients.add_products", "Optimiser.update", "Optimiser.store")
def test_updates_of_weights_match_the_twin():
    weights = _core.Weights(values := square_matrices(3), scale=0.5)
    expected = values.copy()
    for _ in range(2):  # a later optimiser starts from the stored values, with no sums
        optimiser, squares = _core.Optimiser(), 0
        optimiser.add(weights, rate=0.2, epsilon=0.1)
        for seed in range(2):
            gradient = 0.5 * record_products(optimiser.gradients, weights, seed)
            optimiser.update(rate_scale=0.25)
            expected, squares = twin.adagrad(expected, squares, gradient, 0.05, 0.1)
            assert_products(weights, 0.5 * expected)
        optimiser.store()
        np.testing.assert_allclose(values, expected, atol=1e-5)


def test_with_decay_old_squares_fade():
    weights, optimiser = _core.Weights(values := square_matrices(3)), _core.Optimiser()
    optimiser.add(weights, rate=0.2, epsilon=0.1, decay=0.5)
    expected = values.copy(), 0
    for seed in range(3):
        gradient = record_products(optimiser.gradients, weights, seed)
        optimiser.update()
        expected = twin.adagrad(*expected, gradient, 0.2, 0.1, decay=0.5)
    np.testing.assert_allclose(optimiser.save(weights), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("kind", ["table", "weights"])
def test_an_update_has_the_bits_of_ieee_arithmetic(kind):
    # With half precision's few bits, products are exact, whether or not they are fused with sums.
    x, dy = np.sign(normal(1, WIDTH)), np.float32(np.float16(normal(1, WIDTH, seed=1)))
    gradient, optimiser = dy.T @ x, _core.Optimiser()
    values, squares = normal(WIDTH, WIDTH), np.exp(5 * normal(WIDTH, WIDTH, seed=1))
    rate, epsilon = np.float32(0.3), np.float32(1e-8)
    if kind == "table":
        optimiser.add(parameter := _core.LookupTable(values.copy()), rate=rate, epsilon=epsilon)
        optimiser.restore(parameter, values, squares)
        optimiser.gradients.add_rows(parameter, np.arange(WIDTH, dtype="i"), padded(gradient))
    else:
        optimiser.add(parameter := _core.Weights(values[None].copy()), rate=rate, epsilon=epsilon)
        optimiser.restore(parameter, values[None], squares[None])
        optimiser.gradients.add_products(parameter, np.int32([1]), padded(x), padded(dy))
    optimiser.update()
    expected = twin.adagrad(values, squares, gradient, rate, epsilon)
    for found, twins in zip(optimiser.save(parameter), expected, strict=True):
        np.testing.assert_array_equal(found.reshape(twins.shape), twins, strict=True)


@compares("Gradients.add_rows")
@pytest.mark.parametrize("unit_rows", [False, True])
def test_updates_of_a_table_match_the_twin(unit_rows):
    values, optimiser = twin.normalised(normal(300, WIDTH)), _core.Optimiser()
    optimiser.add(table := _core.LookupTable(values, unit_rows=unit_rows), rate=0.2, epsilon=0.1)
    ids, deltas, gradient = integers(290, 1200), normal(1200, WIDTH), np.zeros(values.shape)
    np.add.at(gradient, ids, deltas)
    gradient -= unit_rows * values * (gradient * values).sum(axis=1, keepdims=True)
    expected, _ = twin.adagrad(values, 0, gradient, 0.2, 0.1)

    optimiser.gradients.add_rows(table, ids, padded(deltas))
    optimiser.update()
    np.testing.assert_allclose(
        values, twin.normalised(expected) if unit_rows else expected, atol=1e-5
    )


@compares("Optimiser.save", "Optimiser.restore")
def test_training_goes_on_from_a_restored_state():
    weights, optimiser = _core.Weights(values := square_matrices(3)), _core.Optimiser()
    optimiser.add(weights, rate=0.2, epsilon=0.1)
    assert_products(weights, values)
    start = -values, np.abs(normal(*values.shape))
    optimiser.restore(weights, *start)
    assert_products(weights, start[0])
    gradient = record_products(optimiser.gradients, weights)
    optimiser.update()
    expected = twin.adagrad(*start, gradient, 0.2, 0.1)
    np.testing.assert_allclose(optimiser.save(weights), expected, rtol=1e-4, atol=1e-4)


def test_an_optimiser_leaves_alone_what_it_does_not_train():
    optimiser, arrays = _core.Optimiser(), [square_matrices(3) for _ in range(3)]
    frozen, only_tracked, unknown = parameters = [_core.Weights(values) for values in arrays]
    optimiser.add(frozen, rate=0)
    optimiser.gradients.track(only_tracked)
    for weights in parameters:
        record_products(optimiser.gradients, weights)
        assert optimiser.gradients.read(weights).any() == (weights is only_tracked)
    optimiser.update()
    for weights in (frozen, only_tracked, unknown):
        assert_products(weights, square_matrices(3))
        assert not optimiser.gradients.read(weights).any()

    values, squares = optimiser.save(frozen)
    assert squares.shape == (0, WIDTH, WIDTH)
    optimiser.restore(frozen, -values, squares)
    assert_products(frozen, -square_matrices(3))
