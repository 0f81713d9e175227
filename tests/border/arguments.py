"""The kinds of argument that a table of calls is made of, each with its ways of being spoilt.

Every array ends at a page that cannot be touched, so an overrun kills the test even with no
sanitizer.
"""

import ctypes
import math
import mmap
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae._core import Forest, LookupTable, Weights

SIZE = 3  # rows, or nodes
WIDTH = 20  # the numbers of each
STRIDE = 32  # and those with their padding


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


def longs(*values):
    return indices(*values, dtype=np.int64)


def untouched(*shape):
    """A vast array that takes no memory."""
    memory = mmap.mmap(-1, 4 * math.prod(shape), flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ)
    return np.frombuffer(memory, np.float32).reshape(shape)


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


def itself(value):
    return choice(value, refuses=[None, 3])


def exactly(*shape, or_more=False):
    """Weights of this shape, or with `or_more`, of more matrices."""
    others = [Weights(halves(*(shape + step))) for step in np.eye(3, dtype=int)]
    fewer = [Weights(halves(shape[0] - 1, *shape[1:]))] if shape[0] > 1 else []
    refused = [None, *fewer, *others[or_more:]]
    return choice(Weights(halves(*shape)), takes=others[:or_more], refuses=refused)


def stored(shapes):
    return array(np.full((2, WIDTH), 0.5, np.float16), shapes=shapes)


# `call` puts these in place: an optimiser of the call's parameters, its gradients, and its
# gradients with SIZE rows of each parameter.
OPTIMISER, GRADIENTS, RECORDED = (choice(object(), refuses=[None]) for _ in range(3))
MAYBE_GRADIENTS = choice(GRADIENTS.value, takes=[None], refuses=[Forest()])


class Fresh:
    """Stands for a sharded optimiser that holds nothing yet."""


# Arguments that functions of several files share.


def words():
    return [table(lambda t: t.count >= 2 and fits(t.width)), ints(0, 1, 1, holds=below(2))]


def stack():
    return [forest(), weights(lambda w: w.count >= 2 and w.inputs == w.outputs and fits(w.inputs))]


def transforms(count, size):
    places = np.tile(np.arange(size, dtype=np.int32), (count, 1))
    return _core.Transforms(places, halves(count, size), size)


def learning():
    rate = choice(0.1, takes=[0.0, 1e38], refuses=[None, -0.1, math.nan])
    decay = choice(0.9, takes=[0.0, 1.0], refuses=[None, -0.1, 1.1, math.nan])
    return [rate, choice(1e-8, takes=[1e9], refuses=[None, 0.0, -1.0, math.nan]), decay]


def record(gradients, parameter):
    if isinstance(parameter, LookupTable):
        ids = np.arange(SIZE, dtype=np.int32) % parameter.count
        gradients.add_rows(parameter, ids, halves(SIZE, _core.padded(parameter.width)))
    else:
        counts = np.bincount(np.arange(SIZE) % parameter.count).astype(np.int32)
        sides = (halves(SIZE, _core.padded(n)) for n in (parameter.inputs, parameter.outputs))
        gradients.add_products(parameter, counts, *sides)
