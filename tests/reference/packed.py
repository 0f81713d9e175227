"""Products with int8 and bfloat16 weights, to the bit. Matrices are plain: (outputs, inputs)."""

import numpy as np


def quantised(x):
    """Integers, and a scale for each row. The 256 levels span the row's numbers and zero."""
    lowest = np.minimum(x.min(1, keepdims=True), 0)
    highest = np.maximum(x.max(1, keepdims=True), 0)
    factor = np.float32(255) / np.maximum(highest - lowest, np.float32(1e-30))
    zero = np.rint(-lowest * factor)
    levels = np.minimum(np.rint(x * factor) + zero, 255)
    return (levels - zero).astype(np.int64), np.float32(1) / factor


def int8_product(weights, scales, x):
    integers, row_scales = quantised(x)
    sums = integers @ weights.astype(np.int64).T
    return sums.astype(np.float32) * row_scales * scales


def to_bfloat16(x):
    """The nearest float with eight significant bits, and ties to even."""
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.rint(fraction * 256) / 256, exponent).astype(np.float32)


def bfloat16_product(weights, x):
    """Each pair of inputs is added in turn, its second first."""
    x, weights = to_bfloat16(x), to_bfloat16(weights)
    sums = np.zeros((len(x), len(weights)), np.float32)
    for k in sorted(range(x.shape[1]), key=lambda k: k ^ 1):
        sums += np.outer(x[:, k], weights[:, k])
    return sums
