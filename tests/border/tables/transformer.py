"""The calls of bindings/transformer.cpp."""

import functools
import math

import numpy as np

from border.arguments import (
    SIZE,
    STRIDE,
    WIDTH,
    array,
    below,
    choice,
    exactly,
    fits,
    floats,
    halves,
    indices,
    ints,
    number,
    out,
    real,
    rows,
    runs,
    table,
    width,
)
from pytreerae import _core
from pytreerae.nn.packed import make_linear

INNER = 24


def attention(*, causal=False, needs_bias=False):
    key_starts = (lambda starts: starts.tolist() == [0, 1, 3]) if causal else runs(1)
    query_starts = key_starts if causal else runs(0)
    return [
        rows(),
        rows(),
        rows(),
        ints(0, 1, 3, holds=query_starts),
        ints(0, 1, 3, holds=key_starts),
        floats(3, 16, optional=not needs_bias),
        choice(WIDTH, takes=[STRIDE - 14, STRIDE], refuses=[None, 0, 16, WIDTH + 1, STRIDE + 2]),
        choice(2, takes=[1, 10], refuses=[None, -2, 0, 3, WIDTH, 2**31 - 1]),
        real(),
        choice(causal, takes=[not causal], refuses=["yes"]),
    ]


def epsilon():
    return choice(1e-6, takes=[1e9], refuses=[None, 0.0, -1.0, math.nan])


def flag():
    return choice(True, takes=[False], refuses=["yes"])


def activation():
    return choice("gelu", takes=["relu", "gelu_tanh"], refuses=[None, "", "swish"])


def layer_arguments(size=WIDTH):
    return [
        exactly(2, 3 * size // 2, size),
        exactly(2, size, size // 2),
        exactly(2, INNER // 2, size),
        exactly(2, size, INNER // 2),
        floats(5 * size + INNER),
        floats(2, size),
        floats(2, size),
        choice(2, takes=[size], refuses=[None, -2, 0, 1, 3, 5]),
        activation(),
        epsilon(),
    ]


@functools.cache
def layer(size=WIDTH, heads=2, precision="float32"):
    values = [argument.value for argument in layer_arguments(size)]
    matrices = [make_linear(halves(2, w.outputs, w.inputs), precision) for w in values[:4]]
    return _core.EncoderLayer(*matrices, *values[4:7], heads, *values[8:])


def encoding(words, word_scales):
    others = [layer(size=WIDTH + 2), layer(heads=4), layer(precision="int8"), None, 3]
    mixed = [(layer(), other) for other in others]
    return [
        choice((layer(),), takes=[(layer(), layer())], refuses=[None, (), [layer()], *mixed]),
        words,
        word_scales,
        floats(2, WIDTH, shapes=lambda count, size: count >= 2 and size == WIDTH),
        floats(2, WIDTH),
        floats(3, 16, optional=True),
        ints(0, 1, 1, holds=below(2)),
        ints(0, 1, 3, holds=runs(1)),
        choice("mean", takes=["cls", "max", "last", "weighted_mean"], refuses=[None, "sum"]),
        number(0, 0, 2**31 - 1),
    ]


def codes():
    return choice(
        indices([1] * WIDTH, [2] * WIDTH, dtype=np.int8),
        refuses=[
            None,
            halves(2, WIDTH),
            indices([1] * WIDTH, dtype=np.int8),
            indices([1], [2], dtype=np.int8),
            indices([1] * WIDTH, [2] * WIDTH, dtype=np.uint8),
        ],
    )


def float_words():
    values = np.full((2, WIDTH), 0.5, np.float32)
    return array(values, shapes=lambda count, size: count >= 2 and size == WIDTH)


CALLS = {
    "attend_heads": lambda: [*attention(), out(), ints(2, 0, 0, holds=below(SIZE), optional=True)],
    "attend_heads causal": lambda: [*attention(causal=True), out()],
    "attend_heads_backward": lambda: [
        *attention(needs_bias=True),
        rows(),
        out(),
        out(),
        out(),
        floats(3, 16, output=True, optional=True),
    ],
    "layer_norm": lambda: [
        table(lambda gain: gain.width == WIDTH),
        table(lambda bias: bias.width == WIDTH, optional=True),
        epsilon(),
        flag(),
        rows(),
        out(),
    ],
    "layer_norm_backward": lambda: [
        table(lambda gain: fits(gain.width)),
        epsilon(),
        flag(),
        rows(),
        rows(),
        out(),
        out(1),
    ],
    "activate": lambda: [activation(), rows(), width(), out()],
    "activate_backward": lambda: [activation(), rows(), width(), rows(), out()],
    "rotate": lambda: [out(shapes=lambda _, stride: stride == STRIDE), width()],
    "EncoderLayer": layer_arguments,
    "encode_sentences": lambda: encoding(float_words(), choice(None, refuses=[halves(2)])),
    "encode_sentences of codes": lambda: encoding(codes(), floats(2)),
}
CAUSES = [
    ("attend_heads", lambda: {3: indices(), 4: indices()}, "query_starts is empty"),
    ("attend_heads causal", lambda: {3: indices(0, 2, 3)}, "a key for each query"),
    ("EncoderLayer", lambda: {1: make_linear(halves(WIDTH, WIDTH), "int8")}, "differ in precision"),
    ("encode_sentences", lambda: {7: indices()}, "starts is empty"),
    ("encode_sentences", lambda: {7: indices(0, 3)}, "more tokens than the model has positions"),
]
TAKE_NO_MEMORY = ["ROTATED_BLOCK"]
COMPUTE_NOTHING = ["ROTATED_BLOCK", "EncoderLayer"]
