"""The calls of bindings/sequence.cpp."""

from border.arguments import (
    GRADIENTS,
    SIZE,
    STRIDE,
    WIDTH,
    Argument,
    at_least,
    below,
    fits,
    floats,
    forest,
    halves,
    indices,
    ints,
    number,
    out,
    real,
    rows,
    runs,
    stack,
    table,
    weights,
    width,
)
from pytreerae._core import Weights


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


def classes():
    return [
        weights(lambda w: w.count == 2 and w.outputs == WIDTH and fits(w.inputs)),
        table(lambda t: t.count == 2 and t.width == WIDTH),
        ints(0, 1, 1, holds=below(2)),
    ]


def logits():
    return out(shapes=lambda count, stride: count == SIZE and stride >= STRIDE)


CALLS = {
    "dot_rows": lambda: [
        rows(shapes=at_least(SIZE)),
        ints(2, 0, holds=below(SIZE)),
        rows(shapes=at_least(SIZE)),
        ints(1, 2, holds=below(SIZE)),
        width(),
    ],
    "mix": lambda: [*mixture(3), rows(shapes=at_least(SIZE)), number(WIDTH, WIDTH, WIDTH), out()],
    "mix_backward": lambda: [
        *mixture(2),
        rows(),
        number(WIDTH, WIDTH, WIDTH),
        rows(),
        out(),
        out(2),
    ],
    "recur": lambda: [*stack(), out()],
    "recur_backward": lambda: [*stack(), rows(), out(), out(), GRADIENTS],
    "lstm": lstm,
    "lstm_backward": lambda: [*lstm(), out(), out(), out(), GRADIENTS],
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
}
CAUSES = [
    ("mix", lambda: {0: indices(0, 1, 4, 3)}, "range"),
    ("mix", lambda: {3: None}, "go together"),
    ("mix", lambda: {4: None}, "go together"),
    ("mix_backward", lambda: {0: indices(0, 1, 4, 3)}, "range"),
    ("mix_backward", lambda: {3: None, 9: None}, "and taps go together"),
    ("mix_backward", lambda: {3: None, 4: None, 9: halves(0, STRIDE)}, "and dfilters"),
    ("attend", lambda: {3: indices(0, 4, 3)}, "range"),
    ("attend", lambda: {4: indices(0, 4, 3)}, "range"),
    ("attend", lambda: {3: indices(), 4: indices()}, "key_starts is empty"),
    ("attend_backward", lambda: {3: indices(0, 4, 3)}, "range"),
    ("attend_backward", lambda: {4: indices(0, 4, 3)}, "range"),
    ("attend_backward", lambda: {3: indices(), 4: indices()}, "key_starts is empty"),
]
KEPT_ALIVE = {"recur_backward": [2, 3], "class_logits_backward": [3, 4]}
