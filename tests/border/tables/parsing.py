"""The calls of bindings/parsing.cpp."""

from border.arguments import (
    STRIDE,
    WIDTH,
    below,
    choice,
    halves,
    indices,
    ints,
    number,
    one_of,
    out,
    rows,
    runs,
    stored,
    table,
    width,
)
from pytreerae._core import LookupTable, Weights

HIDDEN = 5
# The outputs and inputs of the layers for views, tags, arcs and relations.
OUTPUT_SHAPES = [(4 + 2 * 6 + 2 * 3, 2 * HIDDEN), (7, 4), (6 + 3, 6), (2, 3 * 3)]


def arcs(starts):
    sizes = width(), number(9, STRIDE // 4, STRIDE // 2 - 1)
    return [rows(), rows(), rows(), ints(0, 1, 3, holds=starts), *sizes]


def layer(outputs, inputs, count=1):
    return Weights(halves(count, outputs, inputs)), LookupTable(halves(count, outputs))


def lstm(inputs, hidden=HIDDEN):
    return *layer(3 * hidden, inputs, count=2), Weights(halves(2, 3 * hidden, hidden))


def lstms():
    first = lstm(2 * WIDTH)
    weights, biases, recurrent = first
    wrong_firsts = [
        None,
        list(first),
        first[:2],
        lstm(2 * WIDTH + 1),
        lstm(2 * WIDTH, hidden=HIDDEN + 1),
        (None, biases, recurrent),
        (weights, None, recurrent),
        (weights, biases, None),
        (weights, LookupTable(halves(1, 3 * HIDDEN)), recurrent),
        (weights, LookupTable(halves(2, HIDDEN)), recurrent),
        (weights, biases, Weights(halves(1, 3 * HIDDEN, HIDDEN))),
        (weights, biases, Weights(halves(2, 4 * HIDDEN, HIDDEN))),
        (*layer(3 * HIDDEN, 2 * WIDTH), recurrent),
        (*layer(4 * HIDDEN, 2 * WIDTH, count=2), recurrent),
    ]
    wrong_seconds = [first, lstm(2 * HIDDEN, hidden=HIDDEN + 1)]
    refused = [None, (), [first], *((wrong,) for wrong in wrong_firsts)]
    refused += [(first, wrong) for wrong in wrong_seconds]
    return choice((first, lstm(2 * HIDDEN)), takes=[(first,)], refuses=refused)


def output_layers():
    sound = tuple(layer(*shape) for shape in OUTPUT_SHAPES)

    def changed(place, other):
        return (*sound[:place], other, *sound[place + 1 :])

    refused = [None, sound[:3], list(sound), changed(2, layer(5, 6)), changed(3, layer(1, 9))]
    for place, (outputs, inputs) in enumerate(OUTPUT_SHAPES):
        short_bias = sound[place][0], LookupTable(halves(1, outputs - 1))
        others = [None, sound[place][:1], short_bias, layer(outputs, inputs + 1)]
        refused += [changed(place, other) for other in others]
    refused += [changed(0, layer(23, 2 * HIDDEN)), changed(2, layer(10, 6))]
    taken = [changed(1, layer(1, 4)), changed(2, layer(7, 6)), changed(3, layer(40, 9))]
    return choice(sound, takes=taken, refuses=refused)


CALLS = {
    "parse_sentences": lambda: [
        stored(lambda count, columns: count > 0 and columns == WIDTH),
        table(lambda trained: trained.width == WIDTH),
        table(lambda spelling: spelling.count >= 2 and spelling.width == WIDTH),
        lstms(),
        output_layers(),
        ints(0, 5, holds=below(2**31 - 1)),
        ints([0, 1], [1, 1], holds=below(2), shapes=lambda forms, _: forms == 2),
        ints(1, 0, 1, holds=below(2)),
        ints(0, 1, 3, holds=runs(0)),
    ],
    "best_trees": lambda: arcs(runs(1)),
    "arc_loss": lambda: [
        *arcs(one_of([0, 1, 3])),
        ints(0, 2, 1, holds=lambda gold: gold[0] == 0 and below(2)(gold[1:] - 1)),
        out(),
        out(),
        out(),
    ],
}
CAUSES = [
    ("best_trees", lambda: {3: indices()}, "starts is empty"),
    ("best_trees", lambda: {5: -1}, "reach is out of range"),
]
