"""Why a form fails its checksum, told from the spread of its numbers.

One message fills -1 to 1 evenly, on the levels of its depth. Rounding blurs the levels, and leaves
that spread. A blend of messages has another: it is peaked, and either fainter or wider.
"""

from __future__ import annotations

import numpy as np

from pytreerae.arrays import Array, Mask
from pytreerae.models.form.signal import MOST_BITS, amplitudes_of, nearest_levels

_LEAST_BLUR = 0.02  # of stores that round each number to a step of its own, as bfloat16 does
_FINEST_STEP = 2**-7  # such stores keep a message of up to seven bits a number
_SCALE_ERROR = 0.015  # the form is measured against the meaning, which is rounded too
_RUINOUS_BLUR = 0.2  # past this, no spread can be told from another
_ON_LEVEL = 0.2  # of the gap between levels; by chance, two numbers in five come so near
_USED_LEVELS = 0.8  # of those that a message is expected to use
_EVEN_KURTOSIS = 1.8  # a midpoint of two even spreads has 2.4
# Four standard errors of an even spread, times the root of the count.
_POWER_MARGIN = 1.2
_KURTOSIS_MARGIN = 4.6


def share_on_levels(forms: Array, steps: Array) -> Array:
    """For each row, the share of its numbers that lie on the levels of its best-fitting depth.

    `steps` has the step that each row was rounded to, or about zero where none shows.
    """
    size = forms.shape[1]
    best = np.zeros(len(forms))
    for depth in range(1, MOST_BITS + 1):
        levels = nearest_levels(forms, depth)
        amplitudes = amplitudes_of(levels, depth)
        gap = 2 / 2**depth
        tolerances = np.minimum(_ON_LEVEL * gap, steps / 2 + _LEAST_BLUR)
        shares = (np.abs(forms - amplitudes) < tolerances[:, None]).mean(axis=1)

        # A blend of shallow messages has few values, which may all fall on levels. But it leaves
        # some levels unused, or favours the low ones.
        power_errors = np.square(amplitudes).mean(axis=1) - (1 - 4.0**-depth) / 3
        is_message = _has_values_of(levels, level_count=2**depth)
        is_message &= np.abs(power_errors) <= _POWER_MARGIN / np.sqrt(size)
        best = np.maximum(best, shares * is_message)
    return best


def is_blurred_message(forms: Array, steps: Array) -> Mask:
    """Whether each row is spread as one message is, when rounding has made it unreadable.

    `steps` is as for `share_on_levels`.
    """
    blur = np.maximum(steps / 2, _LEAST_BLUR)
    root_count = np.sqrt(forms.shape[1])
    squares = np.square(forms, dtype=np.float64)
    power = squares.mean(axis=1)
    peak = np.sqrt(squares.max(axis=1))
    kurtosis = np.square(squares).mean(axis=1) / np.maximum(power**2, 1e-30)

    # Levels farther apart than the blur would have been read, so these come that near the ends.
    fills_range = (peak >= 1 - 2 * blur - 8 / forms.shape[1]) & (peak <= 1 + blur + _SCALE_ERROR)
    has_power = np.abs(power - 1 / 3) <= blur**2 + _POWER_MARGIN / root_count
    is_even = kurtosis <= _EVEN_KURTOSIS + 3 * blur**2 + _KURTOSIS_MARGIN / root_count
    is_deep = _has_values_of(forms, level_count=1 / np.maximum(steps, _FINEST_STEP))
    return np.asarray((fills_range & has_power & is_even & is_deep) | (blur >= _RUINOUS_BLUR))


def rounding_steps(rows: Array) -> Array:
    """The least gap between two values of each row: the step, if it was rounded to one."""
    gaps = np.diff(np.sort(rows, axis=1), axis=1)
    least = np.where(gaps > 0, gaps, np.inf).min(axis=1)
    return np.asarray(np.where(np.isfinite(least), least, 0))


def _has_values_of(rows: Array, level_count: Array | int) -> Mask:
    """Whether each row has about as many distinct values as an even draw from that many has."""
    distinct = 1 + np.count_nonzero(np.diff(np.sort(rows, axis=1), axis=1), axis=1)
    levels = np.maximum(level_count, 1)
    expected = levels * (1 - (1 - 1 / levels) ** rows.shape[1])
    return np.asarray(distinct > _USED_LEVELS * expected)
