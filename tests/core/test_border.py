"""The bindings refuse just the arguments that would take the native code out of bounds.

Each function gets a sound call, and then that call with each argument spoilt in many ways. CALLS
says which spoilings an argument must refuse, and it must take all the others. Every array ends at a
page that cannot be touched, so an overrun kills the test even with no sanitizer.
"""

import ctypes
import math
import mmap
import os
import weakref
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pytest
from natives import native_names

from pytreerae import _core
from pytreerae._core import Forest, Gradients, LookupTable, Optimiser, Weights

if os.name != "posix":
    pytest.skip("needs mprotect", allow_module_level=True)

SIZE, WIDTH, STRIDE = 3, 20, 32  # nodes, the numbers of each, and those with their padding
REFUSALS = (ValueError, TypeError, RuntimeError)


def fenced(values, shift=0):
    """A copy that ends `shift` bytes before the forbidden page."""
    end = (values.nbytes // mmap.PAGESIZE + 2) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), np.uint8)
    fence = ctypes.c_void_p(memory.ctypes.data + end)
    assert ctypes.CDLL(None).mprotect(fence, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    copy = memory[end - shift - values.nbytes : end - shift].view(values.dtype)
    copy[:] = values.ravel()
    return copy.reshape(values.shape)


def halves(*shape):
    return fenced(np.full(shape, 0.5, np.float32))


def indices(*values, dtype=np.int32):
    return fenced(np.array(values, dtype))


def read_only(values):
    view = values.view()
    view.flags.writeable = False
    return view


class Argument(NamedTuple):
    value: object
    # Gives what was done to the value, the result, and whether the call must take it.
    spoilings: Callable[[], Iterable[tuple[str, object, bool]]]
    is_output: bool = False


# What an array may hold.


def anything(*_):
    return True


def below(bound):
    return lambda values: ((values >= 0) & (values < bound)).all()


def one_of(*lists):
    return lambda values: values.tolist() in lists


def runs(least):
    return lambda starts: starts[0] == 0 and starts[-1] == SIZE and np.diff(starts).min() >= least


def at_least(count):
    return lambda rows, stride: rows >= count and stride == STRIDE


def not_empty(*shape):
    return min(shape) > 0


def fits(*widths):
    """Whether rows of these widths are padded as those of WIDTH are."""
    return all(STRIDE - 16 < width <= STRIDE for width in widths)


# The kinds of argument.


def array(sound, *, holds=anything, shapes=None, output=False, optional=False):
    """It takes no other layout or dtype, and no other shape unless `shapes` allows it."""

    def spoilings():
        yield "None", None, optional
        yield "read-only", read_only(fenced(sound)), not output
        yield "a list", sound.tolist(), False
        yield "int8", fenced(sound.astype(np.int8)), False
        kind = "i" if sound.dtype.kind == "u" else "u"
        yield "another type of one size", fenced(sound.view(f"{kind}{sound.itemsize}")), False
        yield "one more axis", fenced(sound[..., None]), False
        yield "one less axis", fenced(np.array(sound[..., 0])), False
        yield "no axis", fenced(np.array(sound.flat[0])), False
        yield "unaligned", fenced(sound, shift=1), sound.itemsize == 1
        yield "byte-swapped", fenced(sound.astype(sound.dtype.newbyteorder())), sound.itemsize == 1
        yield "strided", fenced(sound.repeat(2, -1))[..., ::2], sound.size == 1
        if sound.size > 1:
            yield "broadcast", np.broadcast_to(fenced(sound.ravel()[:1]), sound.shape), False
        for axis, size in enumerate(sound.shape):
            for kept in (range(size - 1), range(0), [*range(size), 0]):
                resized = fenced(sound.take(np.array(kept, int), axis))
                taken = shapes is not None and shapes(*resized.shape) and holds(resized)
                yield f"shape {resized.shape}", resized, taken
        if sound.dtype.kind not in "iu":
            return
        top = int(sound.max())
        for place in range(sound.size):
            for value in {-2, -1, 0, 1, top, top + 1, top + 2, 1000, np.iinfo(sound.dtype).max}:
                changed = fenced(sound)
                changed.flat[place] = np.array(value).astype(sound.dtype)
                yield str(changed.tolist()), changed, holds(changed.astype(np.int64))

    return Argument(fenced(sound), spoilings, output)


def floats(*shape, **options):
    return array(np.full(shape, 0.5, np.float32), **options)


def ints(*values, dtype=np.int32, **options):
    return array(np.array(values, dtype), **options)


def rows(count=SIZE, **options):
    return floats(count, STRIDE, **options)


def out(count=SIZE, **options):
    return rows(count, output=True, **options)


def choice(sound, *, takes=(), refuses=()):
    cases = [(value, True) for value in takes] + [(value, False) for value in refuses]
    return Argument(sound, lambda: ((repr(value), value, taken) for value, taken in cases))


def number(sound, lowest, highest):
    extremes = [value for value in (-(2**31), 2**31 - 1) if not lowest <= value <= highest]
    refused = [None, 1.5, lowest - 1, highest + 1, *extremes]
    return choice(sound, takes=[lowest, highest], refuses=refused)


def width():
    return number(WIDTH, STRIDE - 15, STRIDE)


def real():
    return choice(1.0, takes=[0.0, -1.0, math.inf, math.nan], refuses=[None, "1"])


def weights(takes, *, trained=False, or_table=False):
    """`trained` refuses read-only values."""

    def spoilings():
        yield "None", None, False
        yield "a table", LookupTable(halves(2, WIDTH)), or_table
        sizes = [(2, a, b) for a in (1, WIDTH, 30, 99) for b in (1, WIDTH, 30, 99)]
        for shape in (*sizes, (1, WIDTH, WIDTH), (3, WIDTH, WIDTH)):
            other = Weights(halves(*shape))
            yield f"weights {shape}", other, takes(other)
            other = Weights(read_only(halves(*shape)), room=0)
            yield f"read-only weights {shape}", other, takes(other) and not trained

    return Argument(Weights(halves(2, WIDTH, WIDTH)), spoilings)


def table(takes, count=2, *, optional=False, trained=False):
    def spoilings():
        yield "None", None, optional
        for shape in ((a, b) for a in (1, 2, 3) for b in (1, WIDTH, 30, 99)):
            other = LookupTable(halves(*shape))
            yield f"table {shape}", other, takes(other)
            other = LookupTable(read_only(halves(*shape)))
            yield f"read-only table {shape}", other, takes(other) and not trained

    return Argument(LookupTable(halves(count, WIDTH)), spoilings)


def like_siblings(size=SIZE, matrix=1, sibling_matrix=1):
    """A root with a row of like siblings."""
    made, heads = Forest(), [-1, *[0] * (size - 1)]
    siblings = [-1, -1, *range(1, size)][:size]
    lists = (heads, [matrix] * size, siblings, [sibling_matrix] * size)
    made.assign(*(np.array(values, np.int32) for values in lists))
    return made


def forest(*, reads_siblings=False):
    def spoilings():
        yield from [("None", None, False), ("empty", Forest(), False)]
        yield from ((f"{size} nodes", like_siblings(size), False) for size in (1, SIZE + 1))
        yield "a third matrix", like_siblings(matrix=2), False
        yield "a third sibling matrix", like_siblings(sibling_matrix=2), not reads_siblings

    return Argument(like_siblings(), spoilings)


# `call` puts these in place: an optimiser of the call's parameters, its gradients, and its
# gradients with SIZE rows of each parameter.
OPTIMISER, GRADIENTS, RECORDED = (choice(object(), refuses=[None]) for _ in range(3))
MAYBE_GRADIENTS = choice(GRADIENTS.value, takes=[None], refuses=[Forest()])


# Arguments that several functions share.


def layer():
    bias = table(lambda t: t.width == WIDTH, 1, optional=True)
    return [weights(lambda w: w.outputs == WIDTH and fits(w.inputs)), bias]


def words():
    return [table(lambda t: t.count >= 2 and fits(t.width)), ints(0, 1, 1, holds=below(2))]


def loss():
    return [rows(), rows(), width(), floats(SIZE), out()]


def stack():
    return [forest(), weights(lambda w: w.count >= 2 and w.inputs == w.outputs and fits(w.inputs))]


def decoder():
    stacks = (weights(lambda w: w.count >= 2 and w.inputs == w.outputs == WIDTH) for _ in range(2))
    return [forest(reads_siblings=True), *stacks, table(lambda t: t.width == WIDTH, 1)]


def mixture(most_filters):
    terms = [ints(0, 1, 1, 3, holds=runs(0)), ints(2, 0, 1, holds=below(SIZE))]
    filters = table(lambda t: 2 <= t.count <= most_filters and t.width == WIDTH)
    return [*terms, floats(3, optional=True), filters, ints(1, 0, 1, holds=below(2))]


def attention():
    starts = [ints(0, 1, 3, holds=runs(0)), ints(0, 2, 3, holds=runs(1))]
    return [rows(), rows(), rows(), *starts, width(), real()]


def lstm():
    def takes(w):
        return w.count >= 2 and w.outputs == 3 * w.inputs and fits(w.inputs) and w.outputs <= 64

    def spoilings():
        yield from weights(takes).spoilings()
        for shape in ((1, 60, 20), (2, 61, 20), (2, 51, 17), (2, 48, 16), (2, 66, 22), (3, 60, 20)):
            yield f"weights {shape}", (other := Weights(halves(*shape))), takes(other)

    gates = Argument(Weights(halves(2, 3 * WIDTH, WIDTH)), spoilings)
    return [forest(), gates, floats(SIZE, 64, output=True), out(), out()]


def arcs(starts):
    sizes = width(), number(9, STRIDE // 4, STRIDE // 2 - 1)
    return [rows(), rows(), rows(), ints(0, 1, 3, holds=starts), *sizes]


def classes():
    return [
        weights(lambda w: w.count == 2 and w.outputs == WIDTH and fits(w.inputs)),
        table(lambda t: t.count == 2 and t.width == WIDTH),
        ints(0, 1, 1, holds=below(2)),
    ]


def logits():
    return out(shapes=lambda count, stride: count == SIZE and stride >= STRIDE)


def record(gradients, parameter):
    if isinstance(parameter, LookupTable):
        ids = np.arange(SIZE, dtype=np.int32) % parameter.count
        gradients.add_rows(parameter, ids, halves(SIZE, _core.padded(parameter.width)))
    else:
        counts = np.bincount(np.arange(SIZE) % parameter.count).astype(np.int32)
        sides = (halves(SIZE, _core.padded(n)) for n in (parameter.inputs, parameter.outputs))
        gradients.add_products(parameter, counts, *sides)


class Fresh:
    """Stands for a sharded optimiser that holds nothing yet."""


def shards():
    """The first of two ranks, with two rows of a table, and half of a matrix."""
    optimiser = _core.ShardedOptimiser(gradients := Gradients(), 0, 2)
    for parameter, shape in (LookupTable(halves(3, 4)), (2, 4)), (Weights(halves(1, 3, 3)), (1, 5)):
        optimiser.add(parameter, halves(*shape), halves(*shape), 0.1, 1, 1)
        record(gradients, parameter)
    return choice(optimiser, refuses=[None])


def room():
    def giving(change, more=0):
        return lambda size: change(fenced(np.zeros(size + more, np.uint8)))

    wrong = giving(np.asarray, -1), giving(read_only), giving(list), giving(np.int8), None
    return choice(giving(np.asarray), refuses=wrong)


def messages(owner):
    """Those of `shards`, of which the second names the rows of `owner`."""

    def with_second(count, keys, numbers, spare=0):
        parts = np.int64([count, *keys]), np.ones(numbers, "f"), np.zeros(spare, np.uint8)
        return [fenced(np.zeros(8, np.uint8)), fenced(np.hstack([p.view(np.uint8) for p in parts]))]

    sound, matrix = with_second(2, [0, 1 << 32], 9), 1 << 32
    wrong = [
        *(None, [], sound[:1], 2 * sound, [sound[0], sound[1].view(np.int8)]),
        *([sound[0], fenced(sound[1][:size])] for size in range(len(sound[1]))),
        *(with_second(count, [0, matrix], 9) for count in (-1, 1, 3, 1 << 61)),
        *(with_second(2, [key, matrix], 9) for key in (-1, 2 - owner, matrix - 1)),
        *(with_second(2, [0, key], 9) for key in (matrix + 1, 2 * matrix)),
        *(with_second(2, [matrix, 0], 9), with_second(2, [0, 0], 8)),
        with_second(2, [0, matrix], 9, spare=1),
    ]
    return choice(sound, takes=[with_second(1, [1 - owner], 4)], refuses=wrong)


def one_sentence(heads):
    return (heads == 0).sum() == 1 and heads.max() <= SIZE and (heads != [1, 2, 3]).all()


def layout():
    return [
        ints(0, 3, dtype="i8", shapes=anything, holds=lambda o: o[:2].tolist() == [0, 3]),
        ints(0, 1, 2, dtype="u2", holds=one_sentence),
        ints(0, 1, 1, dtype="u2", holds=below(2)),
        ints(0, 1, shapes=lambda count: count >= 2, holds=below(2)),
        ints([[0], [1]], [[-1], [-1]], shapes=lambda a, b, c: a >= 2 and b == 2 and c >= 1),
        ints([2], [3], shapes=lambda sides, count: sides == 2 and count >= 1),
        ints(0, dtype="i8", holds=one_of([0])),
        ints(0, 3, holds=one_of([0, 3])),
        ints(0, 0, 0, dtype="i8", output=True),
        *(ints(0, 0, 0, output=True) for _ in range(4)),
        floats(SIZE, output=True),
        ints(0, output=True),
    ]


def links():
    """A node's matrix is read only if it has that link."""
    return [
        ints(-1, 0, 0, holds=one_of([-1, 0, 0], [-1, -1, 0], [-1, 0, 1])),
        ints(0, 1, 1, holds=lambda matrices: below(2**20)(matrices[1:])),
        ints(-1, -1, 1, holds=one_of([-1, -1, 1], [-1, 0, 1], [-1, -1, -1], [-1, -1, 0])),
        ints(0, 0, 0, holds=lambda matrices: below(2**20)(matrices[2:])),
    ]


def automaton():
    """The root has two edges, and the other state one."""
    rare = 0x110000
    return [
        ints(0, 2, 3, holds=one_of([0, 2, 3])),
        ints(
            97, rare, 97, holds=lambda s: below(rare)(s[0]) and s[1] == rare and 0 <= s[2] <= rare
        ),
        ints(5, 9, 5, holds=lambda ends: below(2**16 - 1)(ends - 1) and ends[0] < ends[1]),
        *(ints(1, 0, 1, holds=below(2)), ints(0, 0, holds=one_of([0, 0], [1, 0])), number(1, 0, 1)),
    ]


def coding(*, compresses):
    code = itself(_core.TextCode(*(argument.value for argument in automaton())))
    points = ints(
        97, 98, 97, holds=below(0x110000) if compresses else anything, output=not compresses
    )
    coded = ints([1, 2], [3, 4], dtype="u1", shapes=lambda n, _: n == 2, output=compresses)
    return [code, *[points, ints(0, 1, 3, holds=runs(0)), coded][:: 1 if compresses else -1]]


def writing():
    """A state of 4 numbers, keys of WIDTH, 5 words, and 6 columns."""

    def matrix(outputs, inputs):
        shapes = (outputs + 1, inputs), (outputs, inputs + 1)
        others = [Weights(halves(1, *shape)) for shape in shapes]
        return choice(Weights(halves(1, outputs, inputs)), refuses=[None, *others])

    shapes = (12, 2 * WIDTH), (12, 4), (WIDTH, 4), *[(WIDTH, 4 + WIDTH)] * 2, (6, WIDTH)
    others = [None, LookupTable(halves(1, 5))]
    return [
        *(matrix(*shape) for shape in shapes),
        *(choice(LookupTable(halves(1, size)), refuses=others) for size in (12, 6)),
        *(rows(5), floats(5, 7), number(3, 2, 5), real(), floats(2, 7)),
        *(ints(0, 1, 3, holds=runs(1)), ints(1, 2, 4, holds=below(5))),
        *(ints(1, 2, 3, holds=below(6)), rows(9)),
        choice(2, takes=[1], refuses=[0, 4097]),
        *(choice(3, takes=[1], refuses=[0, 4097]), number(2, 1, 4096), real(), real(), real()),
    ]


def stored(shapes):
    return array(np.full((2, WIDTH), 0.5, np.float16), shapes=shapes)


def exactly(*shape, or_more=False):
    """Weights of this shape, or with `or_more`, of more matrices."""
    others = [Weights(halves(*(shape + step))) for step in np.eye(3, dtype=int)]
    fewer = [Weights(halves(shape[0] - 1, *shape[1:]))] if shape[0] > 1 else []
    refused = [None, *fewer, *others[or_more:]]
    return choice(Weights(halves(*shape)), takes=others[:or_more], refuses=refused)


def transforms(count, size):
    places = np.tile(np.arange(size, dtype=np.int32), (count, 1))
    return _core.Transforms(places, halves(count, size), size)


def corrected(count, size):
    factors = Weights(halves(count, size, 4)), Weights(halves(count, 4, size))
    return _core.Corrected(transforms(count, size), *factors)


def autoencoder():
    """Two slots, and so 19 marks; and three words of five numbers."""
    shapes = (1, WIDTH, 5), (2, WIDTH, WIDTH), (2, WIDTH, WIDTH), (1, WIDTH, WIDTH), (1, 5, WIDTH)
    matrices = [exactly(*s, or_more=True) for s in (*shapes, (1, WIDTH, 19), (1, 19, WIDTH))]
    matrices[1] = exactly(2, WIDTH, WIDTH)
    return [
        *(itself(_core.WordIndex(halves(3, 5), halves(3))), *matrices),
        *(floats(size) for size in (WIDTH, WIDTH, 5, 19, 19)),
        *(ints(0, 1, holds=below(2**20)), ints(-1, 1, holds=lambda o: abs(o).max() < 2**20)),
        *(choice(True), real(), number(2, 1, 3), real(), real()),
    ]


def refining():
    def is_tree(trees):
        heads, slots, siblings, links, places = trees.tolist()
        return (
            (trees >= -1).all()
            and trees.max() < 2**31 - 1
            and heads in ([-1, 0, 0], [-1, 2, 0], [-1, 0, 1])
            and slots[0] < 2
            and {*slots[1:]} <= {0, 1}
            and siblings[:2] == [-1, -1]
            and siblings[2] in ([-1, 1] if heads[1] == heads[2] else [-1])
            and links == [0, 0, 0]
            and min(places) >= 0
        )

    return [
        itself(_core.Autoencoder(*(argument.value for argument in autoencoder()))),
        floats(1, WIDTH),
        ints([-1, 0, 0], [-1, 0, 1], [-1, -1, 1], [0, 0, 0], [0, 0, 1], holds=is_tree),
        *(
            ints(0, 3, holds=runs(1)),
            choice(3, takes=[1], refuses=[0, -1]),
            choice(True),
            choice(True),
        ),
    ]


def translating():
    """Six words: three frequent ones, and two classes with room for two."""

    def table_of(count, size, *refused):
        others = (LookupTable(halves(*shape)) for shape in ((count, size + 1), *refused))
        return choice(LookupTable(halves(count, size)), refuses=[None, *others])

    gates, square = Weights(halves(1, 3 * WIDTH, WIDTH)), Weights(halves(1, WIDTH, WIDTH))
    bias = LookupTable(halves(1, 3 * WIDTH))
    layer = gates, gates, bias, square
    wrong = square, square, LookupTable(halves(1, WIDTH)), gates
    spoilt = [(*layer[:n], part, *layer[n + 1 :]) for n in range(4) for part in (None, wrong[n])]

    def has_ends(choices):
        return (
            choices[0] == 2 and 2 in choices[1:] and below(5)(choices) and choices[1] < choices[2]
        )

    return [
        *(table_of(6, WIDTH, (5, WIDTH), (8, WIDTH)), table_of(2, WIDTH)),
        choice([layer], takes=[[(square, None, None, square)]], refuses=[[own] for own in spoilt]),
        *(exactly(1, 5, WIDTH, or_more=True), table_of(1, 5), exactly(2, 2, WIDTH)),
        *(table_of(2, 2, (1, 2)), rows(), ints(0, 1, 3, holds=runs(1))),
        *(rows(), rows(), ints(0, 2, 3, holds=runs(1))),
        *(ints(2, 1, 2, holds=has_ends), ints(0, 1, 3, holds=one_of([0, 1, 3]))),
        *(ints(1, 1, holds=below(2**16)), ints(2, 3, holds=below(2**16))),
        choice(2, takes=[1, 9], refuses=[0, 4097]),
    ]


def learning():
    rate = choice(0.1, takes=[0.0, 1e38], refuses=[None, -0.1, math.nan])
    decay = choice(0.9, takes=[0.0, 1.0], refuses=[None, -0.1, 1.1, math.nan])
    return [rate, choice(1e-8, takes=[1e9], refuses=[None, 0.0, -1.0, math.nan]), decay]


def itself(value):
    return choice(value, refuses=[None, 3])


# What follows a space in a name tells two calls of one function apart.
CALLS = {
    "padded": lambda: [number(WIDTH, 1, 2**30 - 2)],
    "clear": lambda: [out(shapes=anything)],
    "look_up": lambda: [*words(), out()],
    "affine": lambda: [*layer(), rows(), out(), choice(False, refuses=[True])],
    "affine_backward": lambda: [
        *(*layer(), rows(), out(), out(optional=True)),
        *(MAYBE_GRADIENTS, rows(optional=True)),
    ],
    "tanh": lambda: [out(shapes=at_least(0)), width()],
    "tanh_backward": lambda: [out(), rows(), width()],
    "add_products": lambda: [rows(), rows(), width(), out()],
    "normalise": lambda: [rows(), width(), out()],
    "normalise_backward": lambda: [rows(), width(), rows(), out()],
    "add_with_dropout": lambda: [
        *(rows(), out(), width(), number(9, 0, 255)),
        *(number(1, 0, 2**64 - 1), ints(0, 1, 2, dtype="i8")),
    ],
    "squared_distance": lambda: [*loss(), out(optional=True)],
    "bit_cross_entropy": loss,
    "sampled_softmax": lambda: [
        *(*loss(), out(optional=True), ints(0, 1, 2)),
        *(ints(1, 5), rows(2), out(2, optional=True), real()),
    ],
    "orthonormalise": lambda: [floats(2, 3, 4, output=True, shapes=anything)],
    "whiten": lambda: [floats(5, 3, output=True, shapes=lambda _, columns: columns > 0)],
    "top_k": lambda: [
        floats(2, 5, shapes=lambda _, columns: columns == 5),
        *(floats(4, 5), floats(4, optional=True), number(2, 1, 4)),
    ],
    "read_rows": lambda: [
        stored(lambda n, w: n >= 2 and fits(w)),
        ints(0, 1, 1, holds=below(2)),
        out(),
    ],
    "WordIndex": lambda: [stored(lambda n, w: n == 2 and w > 0), floats(2)],
    "WordIndex.nearest": lambda: [
        itself(_core.WordIndex(halves(2, 5), halves(2))),
        floats(2, 5, shapes=lambda _, columns: columns == 5),
    ],
    "Transforms": lambda: [
        ints([2, 0], [1, 2], holds=lambda p: below(3)(p) and (p[:, 0] != p[:, 1]).all()),
        *(floats(2, 2), number(3, 3, 4096)),
    ],
    "Corrected": lambda: [itself(transforms(2, WIDTH)), exactly(2, WIDTH, 4), exactly(2, 4, WIDTH)],
    "record_correction": lambda: [
        forest(),
        choice(corrected(2, WIDTH), refuses=[None, corrected(1, WIDTH), corrected(2, 99)]),
        *(rows(), rows(), floats(SIZE, 16, output=True), floats(SIZE, 16, output=True), GRADIENTS),
    ],
    "Autoencoder": autoencoder,
    "Autoencoder.refine": refining,
    "translate": translating,
    "pool_distances": lambda: [
        floats(4, 5, shapes=lambda count, _: count >= 4),
        ints(0, 1, 4, shapes=lambda n: n >= 3, holds=lambda s: 0 <= s[0] < s[1] < s[2] <= 4),
        ints([0, 1], shapes=lambda _, trees: trees == 2, holds=below(2)),
        number(2, 1, 1024),
    ],
    "pursue": lambda: [
        floats(2, 5, shapes=lambda _, columns: columns == 5),
        floats(4, 5, shapes=lambda count, columns: count >= 2 and columns == 5),
        *(number(2, 1, 4096), number(2, 1, 4), number(3, 1, 4096), real()),
    ],
    "write": writing,
    "TextCode": automaton,
    "TextCode.compress": lambda: coding(compresses=True),
    "TextCode.expand": lambda: coding(compresses=False),
    "dot_rows": lambda: [
        *(rows(shapes=at_least(SIZE)), ints(2, 0, holds=below(SIZE))),
        *(rows(shapes=at_least(SIZE)), ints(1, 2, holds=below(SIZE)), width()),
    ],
    "lay_out": layout,
    "synthesize": lambda: [*stack(), out(), out()],
    "synthesize_backward": lambda: [
        *(*stack(), rows(), rows(shapes=at_least(SIZE))),
        *(ints(2, holds=below(SIZE), optional=True), out(), MAYBE_GRADIENTS),
    ],
    "synthesize_backward from every node": lambda: [
        *(*stack(), rows(), rows()),
        *(choice(None), out(), MAYBE_GRADIENTS),
    ],
    "decompose": lambda: [
        *(*decoder(), rows(shapes=at_least(SIZE))),
        *(ints(2, holds=below(SIZE)), out()),
    ],
    "decompose_backward": lambda: [*decoder(), rows(), out(), out(), out(), GRADIENTS],
    "mix": lambda: [*mixture(3), rows(shapes=at_least(SIZE)), number(WIDTH, WIDTH, WIDTH), out()],
    "mix_backward": lambda: [
        *(*mixture(2), rows(), number(WIDTH, WIDTH, WIDTH)),
        *(rows(), out(), out(2)),
    ],
    "recur": lambda: [*stack(), out()],
    "recur_backward": lambda: [*stack(), rows(), out(), out(), GRADIENTS],
    "lstm": lstm,
    "lstm_backward": lambda: [*lstm(), out(), out(), out(), GRADIENTS],
    "best_trees": lambda: arcs(runs(1)),
    "arc_loss": lambda: [
        *arcs(one_of([0, 1, 3])),
        ints(0, 2, 1, holds=lambda gold: gold[0] == 0 and below(2)(gold[1:] - 1)),
        *(out(), out(), out()),
    ],
    "attend": lambda: [*attention(), out()],
    "attend_backward": lambda: [*attention(), rows(), out(), out(), out()],
    "class_logits": lambda: [*classes(), rows(), out()],
    "class_logits_backward": lambda: [*classes(), rows(), rows(), out(), GRADIENTS],
    "log_softmax": lambda: [logits(), ints(1, 5, 32, holds=lambda w: below(STRIDE)(w - 1))],
    "softmax_loss": lambda: [
        logits(),
        ints(1, 5, 32, holds=lambda widths: ((widths > [0, 4, 31]) & (widths <= STRIDE)).all()),
        ints(0, 4, 31, holds=below([1, 5, 32])),
    ],
    "Forest.assign": lambda: [itself(Forest()), *links()],
    "Forest.__len__": lambda: [itself(like_siblings())],
    "Weights": lambda: [floats(2, 3, 4, shapes=not_empty), real(), number(0, 0, 2**64 - 1)],
    "LookupTable": lambda: [floats(2, 3, shapes=not_empty)],
    "Gradients.track": lambda: [itself(Gradients()), weights(anything, or_table=True)],
    "Gradients.add_rows": lambda: [GRADIENTS, *words(), rows()],
    "Gradients.add_products": lambda: [
        *(GRADIENTS, weights(lambda w: w.count == 2 and fits(w.inputs, w.outputs))),
        *(ints(1, 2, holds=one_of([1, 2])), rows(), rows()),
    ],
    "Gradients.read": lambda: [RECORDED, weights(anything, or_table=True)],
    "Gradients.read table": lambda: [RECORDED, table(anything)],
    "Optimiser.add": lambda: [
        itself(Optimiser()),
        weights(anything, trained=True, or_table=True),
        *learning(),
    ],
    "Optimiser.add table": lambda: [
        itself(Optimiser()),
        table(anything, trained=True),
        *learning(),
    ],
    "Optimiser.update": lambda: [OPTIMISER, choice(None, takes=[list], refuses=[3]), real()],
    "Optimiser.store": lambda: [OPTIMISER],
    "Optimiser.save": lambda: [OPTIMISER, weights(anything, or_table=True)],
    "Optimiser.save table": lambda: [OPTIMISER, table(anything)],
    "Optimiser.restore": lambda: [
        OPTIMISER,
        weights(lambda w: (w.count, w.outputs, w.inputs) == (2, WIDTH, WIDTH), trained=True),
        *(floats(2, WIDTH, WIDTH), floats(2, WIDTH, WIDTH)),
    ],
    "Optimiser.restore table": lambda: [
        *(OPTIMISER, table(lambda t: (t.count, t.width) == (2, WIDTH), trained=True)),
        *(floats(2, WIDTH), floats(2, WIDTH)),
    ],
    "ShardedOptimiser": lambda: [
        choice(Gradients(), refuses=[None]),
        number(1, 0, 2),
        number(3, 2, 1 << 16),
    ],
    "ShardedOptimiser.add": lambda: [
        choice(Fresh(), refuses=[None]),
        weights(lambda w: w.count == 2 and w.inputs * w.outputs == WIDTH**2, trained=True),
        *(floats(2, WIDTH**2 // 2, output=True) for _ in range(2)),
        *learning(),
    ],
    "ShardedOptimiser.add table": lambda: [
        choice(Fresh(), refuses=[None]),
        table(lambda t: t.count < 3 and t.width == WIDTH, trained=True),
        *(floats(1, WIDTH, output=True) for _ in range(2)),
        *learning(),
    ],
    "ShardedOptimiser.pack_gradients": lambda: [
        *(shards(), number(0, 0, 2), number(2, 0, 2), choice(False, takes=[True]), room()),
        choice(None, takes=[list], refuses=[3]),
    ],
    "ShardedOptimiser.update": lambda: [
        shards(),
        messages(0),
        choice(False, refuses=[True]),
        real(),
    ],
    "ShardedOptimiser.pack_values": lambda: [
        shards(),
        ints(0, 1, dtype=np.int64, shapes=anything, holds=below(2)),
        *(choice(False, takes=[True]), room()),
    ],
    "ShardedOptimiser.unpack_values": lambda: [
        shards(),
        messages(1),
        choice(False, refuses=[True]),
    ],
    "ShardedOptimiser.store": lambda: [shards()],
}
# The last arguments of these calls go by name.
KEYWORDS = {
    "affine": ["accumulate"],
    "affine_backward": ["activated"],
    "sampled_softmax": ["ids", "negative_ids", "negatives", "dnegatives", "sharpness"],
    "Weights": ["scale", "room"],
    "Optimiser.add": ["rate", "epsilon", "decay"],
}
TAKE_NO_MEMORY = (
    "supported_isas active_isa thread_count set_thread_count parallel_seconds "
    "Forest Gradients Optimiser Linear"
).split()


def call(name, changes, arguments=None):
    """The error of the sound call with some arguments changed, or None if it takes them."""
    values = [changes.get(i, a.value) for i, a in enumerate(arguments or CALLS[name]())]
    optimiser = Optimiser()
    for parameter in (value for value in values if isinstance(value, Weights | LookupTable)):
        try:
            optimiser.add(parameter, rate=0.1)
        except ValueError:
            optimiser.add(parameter, rate=0)
        if values[0] is RECORDED.value:
            record(optimiser.gradients, parameter)
    made = {id(OPTIMISER.value): optimiser}
    made[id(GRADIENTS.value)] = made[id(RECORDED.value)] = optimiser.gradients
    values = [made.get(id(value), value) for value in values]
    if isinstance(values[0], Fresh):
        values[0] = _core.ShardedOptimiser(Gradients(), 0, 2)

    name = name.split()[0]
    keywords = {keyword: values.pop() for keyword in reversed(KEYWORDS.get(name, []))}
    owner, _, method = name.rpartition(".")
    try:
        getattr(getattr(_core, owner, _core), method)(*values, **keywords)
    except REFUSALS as error:
        return error
    optimiser.update()  # which reads the rows that the call recorded
    return None


@pytest.mark.parametrize("name", CALLS)
def test_each_argument_refuses_what_it_must_and_takes_the_rest(name):
    assert call(name, {}) is None
    wrong = [
        f"argument {place}, {spoiling}: {error or 'taken'}"
        for place, argument in enumerate(CALLS[name]())
        for spoiling, value, taken in argument.spoilings()
        if ((error := call(name, {place: value})) is None) != taken
    ]
    assert not wrong


def test_every_function_is_tried():
    assert native_names() - {name.split()[0] for name in CALLS} == set(TAKE_NO_MEMORY)


def untouched(*shape):
    """A vast array that takes no memory."""
    memory = mmap.mmap(-1, 4 * math.prod(shape), flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ)
    return np.frombuffer(memory, np.float32).reshape(shape)


def longs(*values):
    return indices(*values, dtype=np.int64)


# Refusals that another check would make too, unless the cause is read or two arguments change.
@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("clear", lambda: {0: np.empty((2**30, 0), "f")}, "too large"),
        ("Weights", lambda: {0: untouched(1, 2**15, 2**15)}, "values is too large"),
        *(
            (name, lambda place=place: {place: 0}, "width is out of range")
            for name in CALLS
            for place, argument in enumerate(CALLS[name]())
            if argument.value is WIDTH
        ),
        *(
            (name + suffix, lambda place=place, starts=starts: {place: indices(*starts)}, "range")
            for name, place, starts in [
                ("mix", 0, [0, 1, 4, 3]),
                ("attend", 3, [0, 4, 3]),
                ("attend", 4, [0, 4, 3]),
            ]
            for suffix in ("", "_backward")
        ),
        ("lay_out", lambda: {7: indices(0, 4)}, "starts holds an index out of range"),
        ("top_k", lambda: {0: halves(2, 0), 1: halves(4, 0)}, "no columns"),
        (
            "Corrected",
            lambda: {1: Weights(halves(2, WIDTH, 129)), 2: Weights(halves(2, 129, WIDTH))},
            "too high",
        ),
        (
            "Autoencoder.refine",
            lambda: {2: indices([1, 2, 0], [0] * 3, [-1] * 3, [0] * 3, [0] * 3)},
            "a tree",
        ),
        ("sampled_softmax", lambda: {7: indices(), 8: halves(0, STRIDE), 9: None}, "is empty"),
        ("best_trees", lambda: {3: indices()}, "starts is empty"),
        ("best_trees", lambda: {5: -1}, "reach is out of range"),
        ("attend", lambda: {3: indices(), 4: indices()}, "key_starts is empty"),
        ("attend_backward", lambda: {3: indices(), 4: indices()}, "key_starts is empty"),
        ("mix", lambda: {3: None}, "go together"),
        ("mix", lambda: {4: None}, "go together"),
        ("mix_backward", lambda: {3: None, 9: None}, "and taps go together"),
        ("mix_backward", lambda: {3: None, 4: None, 9: halves(0, STRIDE)}, "and dfilters"),
        ("lay_out", lambda: {0: longs(-1, 2)}, "offset is out of range"),
        ("lay_out", lambda: {0: longs(1, 4)}, "offset is out of range"),
        ("lay_out", lambda: {0: longs(3, 0)}, "offset is out of range"),
        ("lay_out", lambda: {6: longs(-1)}, "sentence is out of range"),
        ("lay_out", lambda: {6: longs(1)}, "sentence is out of range"),
        ("lay_out", lambda: {0: longs(0, 2), 7: indices(0, 2)}, "must cover the nodes"),
        ("lay_out", lambda: {0: longs(0, 2), 7: indices(1, 3)}, "must cover the nodes"),
        ("lay_out", lambda: {0: longs(0, 2)}, "must match the lengths"),
        ("Gradients.add_products", lambda: {2: indices(-1, 4)}, "out of range"),
        (
            "Optimiser.restore",
            lambda: {1: Weights(read_only(halves(2, WIDTH, WIDTH))), 3: halves(0, WIDTH, WIDTH)},
            "read-only",
        ),
        (
            "Optimiser.restore table",
            lambda: {1: LookupTable(read_only(halves(2, WIDTH))), 3: halves(0, WIDTH)},
            "read-only",
        ),
    ],
)
def test_a_refusal_has_its_own_cause(name, changes, cause):
    assert cause in str(call(name, changes()))


def indices_and_outputs(name):
    """Each pair of places of an input that holds integers, and an output."""
    arrays = {i: a for i, a in enumerate(CALLS[name]()) if isinstance(a.value, np.ndarray)}
    inputs = [i for i, a in arrays.items() if a.value.dtype.kind in "iu" and not a.is_output]
    return [(place, i) for place in inputs for i, a in arrays.items() if a.is_output]


@pytest.mark.parametrize("name", [name for name in CALLS if indices_and_outputs(name)])
def test_indices_may_lie_in_an_output_that_overwrites_them(name):
    for place, output in indices_and_outputs(name):
        arguments = CALLS[name]()
        values = arguments[place].value
        memory = arguments[output].value.ravel().view(np.uint8)[: values.nbytes]
        if len(memory) == values.nbytes and (shared := memory.view(values.dtype)).flags.aligned:
            shared[:] = values.ravel()
            error = call(name, {place: shared.reshape(values.shape)}, arguments)
            # Only `lay_out` checks as it goes, and not a copy.
            assert error is None or name == "lay_out"


def test_a_property_needs_its_object():
    for kind in (LookupTable, Optimiser, Weights, _core.Linear, _core.Corrected):
        for member in (m for m in vars(kind).values() if isinstance(m, property)):
            with pytest.raises((TypeError, RuntimeError)):
                member.fget(None)


@pytest.mark.parametrize("name", [n for n in CALLS if n.startswith("Optimiser.")])
def test_an_optimiser_takes_only_its_own_parameters_and_each_once(name):
    optimiser, arguments = Optimiser(), CALLS[name]()
    parameters = [a.value for a in arguments if isinstance(a.value, Weights | LookupTable)]
    error = call(name, {0: optimiser}, arguments)
    if name.startswith("Optimiser.add"):
        assert error is None and "already in" in str(call(name, {0: optimiser}, arguments))
    elif parameters:
        assert "not in the optimiser" in str(error)
    else:
        assert error is None


def uses_gradients(name):
    held = (OPTIMISER.value, GRADIENTS.value, RECORDED.value)
    places = [i for i, a in enumerate(CALLS[name]()) if any(a.value is value for value in held)]
    return places or [0] * name.startswith(("Optimiser.", "Gradients."))


@pytest.mark.parametrize("name", [name for name in CALLS if uses_gradients(name)])
def test_nothing_may_touch_an_optimiser_while_it_updates(name):
    optimiser, errors, (place,) = Optimiser(), [], uses_gradients(name)
    busy = optimiser if name.startswith("Optimiser.") else optimiser.gradients
    optimiser.update(lambda: errors.append(call(name, {place: busy})))
    assert "being applied" in str(errors[0])


def test_an_update_is_whole_before_an_error_in_its_meanwhile_is_raised():
    values, optimiser = np.zeros((1, 4), "f"), Optimiser()
    optimiser.add(bias := LookupTable(values), rate=0.5)
    record(optimiser.gradients, bias)
    with pytest.raises(ZeroDivisionError):
        optimiser.update(lambda: 1 / 0)
    optimiser.update()
    np.testing.assert_allclose(values, -0.5, rtol=1e-5)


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
        ([-1, -1], [0, 0], [-1, 0], "root has a sibling"),
        ([-1, 0], [0], [-1, -1], "wrong shape"),
    ],
)
def test_a_broken_forest_is_refused(heads, matrices, siblings, cause):
    forest = _core.Forest()
    with pytest.raises(ValueError, match=cause):
        forest.assign(
            indices(*heads), indices(*matrices), indices(*siblings), np.zeros(len(heads), "i")
        )
    assert len(forest) == 0


def test_arrays_that_do_not_fit_are_refused():
    forest, weights = _core.Forest(), _core.Weights(np.ones((1, 4, 4), "f"))
    table, rows = _core.LookupTable(np.ones((3, 4), "f")), np.zeros((2, 16), "f")
    frozen = rows.copy()
    frozen.flags.writeable = False
    forest.assign(indices(-1, 0), indices(0, 1), indices(-1, -1), indices(0, 0))
    for cause, call in [
        ("out of range", lambda: _core.look_up(table, indices(0, 3), rows)),
        ("out of range", lambda: _core.look_up(table, indices(0, -1), rows)),
        ("wrong dtype", lambda: _core.look_up(table, np.zeros(2, np.int64), rows)),
        ("wrong shape", lambda: _core.look_up(table, indices(0, 1), np.zeros((2, 4), "f"))),
        ("read-only", lambda: _core.look_up(table, indices(0, 1), frozen)),
        ("not contiguous", lambda: _core.affine(weights, None, np.zeros((4, 16), "f")[::2], rows)),
        ("too few matrices", lambda: _core.synthesize(forest, weights, rows, rows.copy())),
        ("from 1 to", lambda: _core.top_k(rows, rows, None, 3)),
        ("read-only", lambda: Optimiser().add(LookupTable(frozen), rate=0.1)),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("affine_backward", [2, 3]),
        ("synthesize_backward", [2, 5]),
        ("decompose_backward", [4, 5]),
        ("record_correction", [2, 3, 4, 5]),
        ("recur_backward", [2, 3]),
        ("class_logits_backward", [3, 4]),
        ("Gradients.add_rows", [3]),
        ("Gradients.add_products", [3, 4]),
    ],
)
def test_gradients_keep_alive_the_rows_that_they_point_into_until_the_update(name, places):
    optimiser, arguments = Optimiser(), CALLS[name]()
    alive = [weakref.ref(arguments[place].value) for place in places]
    assert call(name, {uses_gradients(name)[0]: optimiser.gradients}, arguments) is None
    del arguments
    assert all(reference() is not None for reference in alive)
    optimiser.update()
    assert all(reference() is None for reference in alive)


@pytest.mark.parametrize(("kind", "shape"), [(LookupTable, (1, 4)), (Weights, (1, 4, 4))])
@pytest.mark.parametrize("holder", ["optimiser", "gradients", "shards", "tracker"])
def test_values_live_as_long_as_what_points_into_them(kind, shape, holder):
    values, optimiser = np.zeros(shape, "f"), Optimiser()
    alive, parameter = weakref.ref(values), kind(values)
    optimiser.add(parameter, rate=0.5)
    holders = {"optimiser": optimiser, "gradients": optimiser.gradients, "tracker": Gradients()}
    holders["tracker"].track(parameter)
    holders["shards"] = _core.ShardedOptimiser(Gradients(), 0, 1)
    holders["shards"].add(parameter, *np.zeros((2, 1, values.size), "f"), 0.5, 1, 1)
    holders = [holders[holder]]
    del values, optimiser, parameter
    assert alive() is not None
    holders.clear()
    assert alive() is None
