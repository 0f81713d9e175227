"""No argument can take the native code out of bounds.

Each function gets a sound call, and then that call with each argument spoilt in many ways. Every
array ends at a page that cannot be touched, so an overrun kills the test even with no sanitizer.
"""

import contextlib
import ctypes
import inspect
import mmap
import os

import numpy as np
import pytest

from pytreerae import _core
from pytreerae._core import Forest, Gradients, LookupTable, Weights

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs mprotect")

SIZE, WIDTH = 3, 20  # nodes, and the numbers of each


def fenced(values, shift=0):
    """A copy that ends `shift` bytes before the forbidden page."""
    end = (values.nbytes // mmap.PAGESIZE + 2) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
    fence = ctypes.c_void_p(memory.ctypes.data + end)
    assert ctypes.CDLL(None).mprotect(fence, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = memory[end - shift - values.nbytes : end - shift].view(values.dtype)
    copy[:] = values.ravel()
    return copy.reshape(values.shape)


def floats(*shape):
    return fenced(np.full(shape, 0.5, np.float32))


def ints(*values, dtype=np.int32):
    return fenced(np.array(values, dtype))


def rows(count=SIZE):
    return floats(count, _core.padded(WIDTH))


def weights(count=2, outputs=WIDTH, inputs=WIDTH, rate=0.1):
    return Weights(floats(count, outputs, inputs), rate=rate)


def mapped_weights(count):
    values = floats(count, WIDTH, WIDTH)
    values.flags.writeable = False
    return Weights(values, room=0)


def table(count=2, width=WIDTH, rate=0.1):
    return LookupTable(floats(count, width), rate=rate)


def forest(size=SIZE, matrix=1):
    """A root with a row of like siblings."""
    made, heads = Forest(), [-1, *[0] * (size - 1)]
    siblings = [-1, -1, *range(1, size)][:size]
    made.assign(ints(*heads), ints(*[matrix] * size), ints(*siblings), ints(*[matrix] * size))
    return made


def recorded(parameter):
    """Gradients that hold some rows of the parameter, and that parameter."""
    gradients = Gradients()
    if isinstance(parameter, LookupTable):
        gradients.add_rows(parameter, ints(0, 1, 1), rows())
    else:
        gradients.add_products(parameter, ints(1, 2), rows(), rows())
    return [gradients, parameter]


def sums():
    return floats(2, weights().packed_size)


def mixture():
    return [ints(0, 1, 1, 3), ints(2, 0, 1), floats(3), table(), ints(1, 0, 1), rows(), WIDTH]


def attention():
    return [rows(), rows(), rows(), ints(0, 1, 3), ints(0, 2, 3), WIDTH, 1.0]


def loss():
    return [rows(), rows(), WIDTH, floats(SIZE), rows()]


def layout():
    corpus = [ints(0, 3, dtype="i8"), ints(0, 1, 1, dtype="u2"), ints(0, 1, 1, dtype="u2")]
    slots = [ints(0, 1), ints([[0], [1]], [[-1], [-1]]), ints([2], [3])]
    nodes = [ints(0, 0, 0, dtype="i8"), *(ints(0, 0, 0) for _ in range(4)), floats(SIZE)]
    return [*corpus, *slots, ints(0, dtype="i8"), ints(0, 3), *nodes, ints(0)]


def sampled_softmax(*arguments):
    names = ("ids", "negative_ids", "negatives", "dnegatives", "sharpness")
    return _core.sampled_softmax(*arguments[:6], **dict(zip(names, arguments[6:], strict=True)))


def affine_backward(*arguments):
    return _core.affine_backward(*arguments[:-1], activated=arguments[-1])


WRAPPERS = {"sampled_softmax": sampled_softmax, "affine_backward": affine_backward}
CALLS = {
    "padded": lambda: [WIDTH],
    "clear": lambda: [rows()],
    "look_up": lambda: [table(), ints(0, 1, 1), rows()],
    "affine": lambda: [weights(), table(1), rows(), rows()],
    "affine_backward": lambda: [weights(), table(1), rows(), rows(), rows(), Gradients(), rows()],
    "tanh": lambda: [rows(), WIDTH],
    "tanh_backward": lambda: [rows(), rows(), WIDTH],
    "add_products": lambda: [rows(), rows(), WIDTH, rows()],
    "normalise": lambda: [rows(), WIDTH, rows()],
    "normalise_backward": lambda: [rows(), WIDTH, rows(), rows()],
    "add_with_dropout": lambda: [rows(), rows(), WIDTH, 9, 1, ints(0, 1, 2, dtype="i8")],
    "squared_distance": lambda: [*loss(), rows()],
    "bit_cross_entropy": loss,
    "sampled_softmax": lambda: [*loss(), rows(), ints(0, 1, 2), ints(1, 5), rows(2), rows(2), 1.0],
    "orthonormalise": lambda: [floats(2, 3, 4)],
    "whiten": lambda: [floats(5, 3)],
    "top_k": lambda: [floats(2, 5), floats(4, 5), floats(4), 2],
    "weigh_shortlists": lambda: [
        *(floats(2, 5), floats(4, 5), floats(4), ints([0, 3], [1, 2])),
        *(0.0, ints(1, 255, dtype="u1").view(bool)),
    ],
    "pool_distances": lambda: [floats(4, 5), ints(0, 1, 4), ints([0, 1]), 2],
    "lay_out": layout,
    "synthesize": lambda: [forest(), weights(), rows(), rows()],
    "synthesize_backward": lambda: [
        forest(),
        weights(),
        rows(),
        rows(),
        ints(2),
        rows(),
        Gradients(),
    ],
    "decompose": lambda: [forest(), weights(), weights(), table(1), rows(), ints(2), rows()],
    "decompose_backward": lambda: [
        *(forest(), weights(), weights(), table(1)),
        *(rows(), rows(), rows(), rows(), Gradients()),
    ],
    "mix": lambda: [*mixture(), rows()],
    "mix_backward": lambda: [*mixture(), rows(), rows(), rows(2)],
    "recur": lambda: [forest(), weights(), rows()],
    "recur_backward": lambda: [forest(), weights(), rows(), rows(), rows(), Gradients()],
    "attend": lambda: [*attention(), rows()],
    "attend_backward": lambda: [*attention(), rows(), rows(), rows(), rows()],
    "class_logits": lambda: [weights(), table(), ints(0, 1, 1), rows(), rows()],
    "class_logits_backward": lambda: [
        *(weights(), table(), ints(0, 1, 1)),
        *(rows(), rows(), rows(), Gradients()),
    ],
    "log_softmax": lambda: [rows(), ints(1, 5, 32)],
    "softmax_loss": lambda: [rows(), ints(1, 5, 32), ints(0, 4, 31)],
    "Forest.assign": lambda: [
        Forest(),
        ints(-1, 0, 0),
        ints(0, 1, 1),
        ints(-1, -1, 1),
        ints(0, 0, 0),
    ],
    "Forest.__len__": lambda: [forest()],
    "Weights": lambda: [floats(2, 3, 4)],
    "Weights.store": lambda: [weights()],
    "Weights.state": lambda: [weights()],
    "Weights.save": lambda: [weights()],
    "Weights.restore": lambda: [weights(), floats(2, WIDTH, WIDTH), floats(2, WIDTH, WIDTH)],
    "Weights.mark_changed": lambda: [weights(), ints(0, 1)],
    "Weights.update_matrices": lambda: [weights(), ints(0, 1), sums(), 1.0],
    "LookupTable": lambda: [floats(2, 3)],
    "LookupTable.state": lambda: [table()],
    "LookupTable.save": lambda: [table()],
    "LookupTable.restore": lambda: [table(), floats(2, WIDTH), floats(2, WIDTH)],
    "Gradients.add_rows": lambda: [Gradients(), table(), ints(0, 1, 1), rows()],
    "Gradients.add_products": lambda: [Gradients(), weights(), ints(1, 2), rows(), rows()],
    "Gradients.update": lambda: recorded(weights())[:1],
    "Gradients.read": lambda: recorded(weights()),
    "Gradients.recorded_rows": lambda: recorded(weights()),
    "Gradients.take_sums": lambda: [*recorded(weights()), ints(0, 1), sums()],
    "Gradients.take_products": lambda: [*recorded(weights()), rows(), rows()],
    "Gradients.take_rows": lambda: recorded(table()),
}
TAKE_NO_MEMORY = "supported_isas active_isa thread_count set_thread_count parallel_seconds".split()


def spoilt_arrays(array, others):
    for axis, size in enumerate(array.shape):
        for kept in (range(size - 1), range(0), [*range(size), 0]):
            yield fenced(array.take(np.array(kept, int), axis))
    yield from (array[None], array.ravel(), array.ravel()[:1].reshape(()), fenced(array, shift=1))
    yield from (fenced(array.astype(np.int8)), fenced(array)[::-1], array.tolist())
    yield np.broadcast_to(array.ravel()[-1], array.shape)
    if array.dtype.kind not in "iu":
        return
    for place in range(array.size):
        for value in (-2, -1, 0, array.max() + 1, 1000, np.iinfo(array.dtype).max):
            changed = fenced(array)
            changed.flat[place] = np.array(value).astype(array.dtype)
            yield changed
    # Indices that lie in an output, which the call overwrites.
    for other in others:
        if isinstance(other, np.ndarray) and other.nbytes >= array.nbytes and other is not array:
            shared = other.ravel().view(np.uint8)[: array.nbytes].view(array.dtype)
            if shared.flags.aligned:
                shared[:] = array.ravel()
                yield shared.reshape(array.shape)


def spoilt(value, others):
    yield None
    if isinstance(value, np.ndarray):
        yield from spoilt_arrays(value, others)
    elif isinstance(value, int):
        yield from (-(2**31), -1, 0, 1, value + 1, value + 16, 2**30 - 2, 2**31 - 1)
    elif isinstance(value, Weights):
        yield from (weights(1), weights(3), weights(rate=0), *map(mapped_weights, (1, 2)))
        yield from (weights(2, a, b) for a in (1, WIDTH, 30, 99) for b in (1, WIDTH, 30, 99))
    elif isinstance(value, LookupTable):
        yield from (table(rate=0), *(table(a, b) for a in (1, 3) for b in (1, WIDTH, 30, 99)))
    elif isinstance(value, Forest):
        yield from (Forest(), forest(1), forest(SIZE + 1), forest(matrix=2))


def call(name, arguments):
    owner, _, method = name.rpartition(".")
    (WRAPPERS.get(name) or getattr(getattr(_core, owner, _core), method))(*arguments)
    for gradients in (argument for argument in arguments if isinstance(argument, Gradients)):
        gradients.update()  # which reads the rows that the call recorded


@pytest.mark.parametrize("name", CALLS)
def test_a_spoilt_argument_is_refused_or_harmless(name):
    call(name, CALLS[name]())
    tried = passed = 0
    for place in range(len(CALLS[name]())):
        arguments = CALLS[name]()
        for value in spoilt(arguments[place], arguments):
            tried += 1
            with contextlib.suppress(ValueError, TypeError, RuntimeError):
                call(name, [*arguments[:place], value, *arguments[place + 1 :]])
                passed += 1
            for old, new in zip(arguments, CALLS[name](), strict=True):
                if isinstance(old, np.ndarray):
                    old[...] = new
    assert passed < tried


def test_every_function_is_tried():
    names = {name for name, value in vars(_core).items() if inspect.isbuiltin(value)}
    for kind in (Forest, Gradients, LookupTable, Weights):
        methods = (name for name in vars(kind) if callable(getattr(kind, name)))
        names |= {f"{kind.__name__}.{name}" for name in methods if not name.startswith("_")}
    assert names - CALLS.keys() == set(TAKE_NO_MEMORY)


def test_a_property_needs_its_object():
    for kind in (LookupTable, Weights):
        for member in (m for m in vars(kind).values() if isinstance(m, property)):
            with pytest.raises((TypeError, RuntimeError)):
                member.fget(None)


def test_gradients_cannot_change_while_they_are_applied():
    gradients, words = recorded(table())
    for meanwhile in (gradients.update, lambda: gradients.add_rows(words, ints(0), rows(1))):
        with pytest.raises(ValueError, match="being applied"):
            gradients.update(meanwhile)


@pytest.mark.parametrize(
    ("heads", "matrices", "siblings", "cause"),
    [
        ([-1, 2], [0, 0], [-1, -1], "head is out of range"),
        ([-1, -2], [0, 0], [-1, -1], "head is out of range"),
        ([1, 0], [0, 0], [-1, -1], "cycle"),
        ([-1, 0, 0], [0, 0, 0], [-1, 2, 1], "cycle"),
        ([-1, 0], [0, -1], [-1, -1], "matrix is out of range"),
        ([-1, 0], [0, 0], [-1, 7], "sibling is out of range"),
        ([-1, 0, 0, 0], [0] * 4, [-1, -1, 1, 1], "one sibling"),
        ([-1, 0], [0], [-1, -1], "wrong shape"),
    ],
)
def test_a_broken_forest_is_refused(heads, matrices, siblings, cause):
    forest = _core.Forest()
    with pytest.raises(ValueError, match=cause):
        forest.assign(ints(*heads), ints(*matrices), ints(*siblings), np.zeros(len(heads), "i"))
    assert len(forest) == 0


def test_arrays_that_do_not_fit_are_refused():
    forest, weights = _core.Forest(), _core.Weights(np.ones((1, 4, 4), "f"))
    table, rows = _core.LookupTable(np.ones((3, 4), "f")), np.zeros((2, 16), "f")
    frozen = rows.copy()
    frozen.flags.writeable = False
    forest.assign(ints(-1, 0), ints(0, 1), ints(-1, -1), ints(0, 0))
    for cause, call in [
        ("out of range", lambda: _core.look_up(table, ints(0, 3), rows)),
        ("out of range", lambda: _core.look_up(table, ints(0, -1), rows)),
        ("wrong dtype", lambda: _core.look_up(table, np.zeros(2, np.int64), rows)),
        ("wrong shape", lambda: _core.look_up(table, ints(0, 1), np.zeros((2, 4), "f"))),
        ("read-only", lambda: _core.look_up(table, ints(0, 1), frozen)),
        ("not contiguous", lambda: _core.affine(weights, None, np.zeros((4, 16), "f")[::2], rows)),
        ("too few matrices", lambda: _core.synthesize(forest, weights, rows, rows.copy())),
        ("from 1 to", lambda: _core.top_k(rows, rows, None, 3)),
        ("read-only", lambda: _core.LookupTable(frozen, rate=0.1)),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_gradients_keep_alive_what_they_point_into():
    values, gradients = np.zeros((1, 4), "f"), _core.Gradients()
    gradients.add_rows(_core.LookupTable(values, rate=0.5), ints(0), np.ones((1, 16), "f"))
    _clutter = [np.full((1, 16), -1, "f") for _ in range(100)]
    gradients.update()
    np.testing.assert_allclose(values, -0.5, rtol=1e-5)
