"""The convolutional models of a source sentence. A filter scales each feature by itself."""

from __future__ import annotations

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Longs, offsets_of, ranges
from pytreerae.nn.parameters import Start
from pytreerae.nn.tape import Mixture, Tape, Value

# Past this width, which ends a sentence of 67 words, the sentence model repeats its last layer.
WIDEST = 12
# The widths of the filters in each table, in the order of its rows.
CSM_WIDTHS = (*range(2, WIDEST + 1), *range(2, WIDEST))  # the layers, then the top kernels
CGM_WIDTHS = (2, 3)
ICGM_WIDTHS = (3, 2)
# The columns that either pair of filters uses up, and so the padding on each side of a source.
CGM_MARGIN = 3

_CSM_TAPS = offsets_of(np.array(CSM_WIDTHS))


def filter_start(widths: tuple[int, ...]) -> Start:
    """Close to an average, so that words reach the top from the first step."""
    scales = np.repeat(widths, widths)[:, None] ** -0.75
    return lambda random, shape: scales * (1 + 0.5 * random.standard_normal(shape))


def csm(tape: Tape, filters: _core.LookupTable, x: Value, lengths: Longs) -> Value:
    """One row for each sentence: widths 2, 3, 4, ..., and a top kernel as wide as what is left."""
    result, sentences = tape.zeros(len(lengths), x.width), np.arange(len(lengths))
    starts, width = offsets_of(lengths)[:-1], 2
    while True:
        done = lengths == 1
        finished = offsets_of(np.bincount(sentences[done], minlength=len(result.rows)))
        tape.mix(Mixture(finished.astype(np.int32), starts[done].astype(np.int32)), x, into=result)
        if done.all():
            return result
        sentences, starts, lengths = sentences[~done], starts[~done], lengths[~done]
        widths = np.minimum(lengths, width)
        taps = _CSM_TAPS[widths - 2 + (WIDEST - 1) * (lengths < width)]
        x = tape.tanh(tape.mix(_windows(starts, lengths, widths, taps), x, filters=filters))
        lengths = lengths - widths + 1
        starts, width = offsets_of(lengths)[:-1], min(width + 1, WIDEST)


def convolve_twice(
    tape: Tape, filters: _core.LookupTable, widths: tuple[int, int], x: Value, lengths: Longs
) -> Value:
    """Two narrow convolutions with tanh between. Each sentence loses `CGM_MARGIN` columns."""
    for layer, (width, tap) in enumerate(zip(widths, (0, widths[0]), strict=True)):
        each = np.ones_like(lengths)
        windows = _windows(offsets_of(lengths)[:-1], lengths, width * each, tap * each)
        x = tape.mix(windows, tape.tanh(x) if layer else x, filters=filters)
        lengths = lengths - width + 1
    return x


def resampling(starts: Longs, lengths: Longs, new_lengths: Longs) -> Mixture:
    """Stretches each run of rows linearly, keeping its ends. All lengths are at least two."""
    places = ranges(0 * starts, new_lengths) * np.repeat(
        (lengths - 1) / (new_lengths - 1), new_lengths
    )
    left = np.minimum(places.astype(np.int64), np.repeat(lengths - 2, new_lengths))
    sources = (np.repeat(starts, new_lengths) + left)[:, None] + [0, 1]
    weights = np.stack([1 - (places - left), places - left], axis=1)
    rows = np.arange(0, sources.size + 1, 2, dtype=np.int32)
    return Mixture(rows, sources.ravel().astype(np.int32), weights.ravel().astype(np.float32))


def _windows(starts: Array, lengths: Array, widths: Array, first_taps: Array) -> Mixture:
    """Every window of each sentence, whose filter has that sentence's width and first row."""
    counts = lengths - widths + 1
    sizes = np.repeat(widths, counts)
    return Mixture(
        offsets_of(sizes).astype(np.int32),
        ranges(ranges(starts, counts), sizes).astype(np.int32),
        taps=ranges(np.repeat(first_taps, counts), sizes).astype(np.int32),
    )
