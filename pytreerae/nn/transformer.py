"""A transformer's operators on the tape, over batches that are not padded.

Within a sentence, each head of attention gives query i

    y_i = sum over j of softmax_j(scale * q_i . k_j + bias[j - i]) v_j

and for each row

    layer norm   y = gain * (x - mean(x)) / sqrt(variance(x) + epsilon) + bias
    RMS norm     y = gain * x / sqrt(mean(x^2) + epsilon)
    GELU         y = x * P(N(0, 1) < x), or that with tanh in place of the normal distribution
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints
from pytreerae.nn.tape import Tape, Value

Activation = Literal["gelu", "gelu_tanh", "relu"]


@dataclass(frozen=True)
class Attention:
    """One kind of attention. A sentence's last query has the position of its last key.

    Attributes:
        heads: How many equal parts each row is cut into.
        scale: The factor on each score. BERT's is one over the root of a head's size; T5's is 1.
        causal: Whether a query is blind to the keys after it.
        bias: A row for each distance from -reach to reach, and a column for each head. Keys that
            are further off take the first or last row. See `relative_buckets`.
    """

    heads: int
    scale: float
    causal: bool = False
    bias: Value | None = None

    def __call__(
        self,
        tape: Tape,
        queries: Value,
        keys: Value,
        values: Value,
        *,
        query_starts: Ints,
        key_starts: Ints,
    ) -> Value:
        """Lets the queries of each sentence read its keys and values.

        Args:
            tape: Holds the result, and notes the backward pass.
            queries: Sentence s has rows [query_starts[s], query_starts[s + 1]). In a beam's cross
                attention, those are the hypotheses of one source.
            keys: Sentence s has rows [key_starts[s], key_starts[s + 1]), and at least one.
            values: A row for each key.
            query_starts: Rises from zero to the number of queries.
            key_starts: Rises from zero to the number of keys.

        Returns:
            A row for each query, with the heads side by side.

        Raises:
            ValueError: The shapes or the starts do not fit.
        """
        y = tape.new(len(queries.rows), queries.width)
        inputs: dict[str, Any] = {
            "queries": queries.rows,
            "keys": keys.rows,
            "values": values.rows,
            "query_starts": query_starts,
            "key_starts": key_starts,
            "bias": self.bias.rows if self.bias else None,
            "width": queries.width,
            "heads": self.heads,
            "scale": self.scale,
            "causal": self.causal,
        }
        _core.attend_heads(**inputs, y=y.rows)

        def backward(_: _core.Gradients) -> None:
            bias = self.bias
            _core.attend_heads_backward(
                **inputs,
                dy=tape.gradient_of(y),
                dqueries=tape.gradient_of(queries),
                dkeys=tape.gradient_of(keys),
                dvalues=tape.gradient_of(values),
                dbias=tape.gradient_of(bias) if bias and not bias.constant else None,
            )

        tape.on_backward(backward)
        return y


class KeyValueCache:
    """What one layer of a decoder has seen of each hypothesis, for decoding step by step.

    Keys and values are never moved. A hypothesis is a list of their rows, so hypotheses that begin
    alike share them, and reordering a beam copies only those lists.

    Args:
        hypotheses: How many there are at the first step.
        width: The numbers in a key, and in a value.
        room: Padded rows to keep them in, two for each step of each hypothesis. Once those are
            full, it moves to larger ones, which is slow.
    """

    def __init__(self, hypotheses: int, width: int, room: Floats | None = None) -> None:
        stride = _core.padded(width)
        rows = np.zeros((0, stride), np.float32) if room is None else room
        self._stored = rows.reshape(2, len(rows) // 2, stride)  # the keys, and the values
        self._used = 0
        self._histories = np.zeros((hypotheses, 0), np.int32)

    def attend(
        self, tape: Tape, attention: Attention, queries: Value, keys: Value, values: Value
    ) -> Value:
        """Adds a step to every hypothesis, which reads that step and all those before it.

        Args:
            tape: Holds the result. No gradient passes through a cache.
            attention: The layer's self-attention.
            queries: A row for each hypothesis.
            keys: Likewise.
            values: Likewise.

        Returns:
            For each hypothesis, the last row that `attention` would give for its whole history.

        Raises:
            ValueError: The tape is training, or there is not a row for each hypothesis.
        """
        count = len(self._histories)
        if tape.gradients is not None:
            raise ValueError("a cache has no backward pass; train on whole sentences")
        if any(len(part.rows) != count for part in (queries, keys, values)):
            raise ValueError(f"a step needs a row for each of {count} hypotheses")
        self._append(keys, values)

        y = tape.new(count, queries.width)
        starts = np.arange(count + 1, dtype=np.int32)
        _core.attend_heads(
            queries=queries.rows,
            keys=self._stored[0, : self._used],
            values=self._stored[1, : self._used],
            query_starts=starts,
            key_starts=starts * self._histories.shape[1],
            bias=attention.bias.rows if attention.bias else None,
            width=queries.width,
            heads=attention.heads,
            scale=attention.scale,
            causal=False,
            y=y.rows,
            key_rows=self._histories.ravel(),
        )
        return y

    def reorder(self, rows: Array) -> None:
        """Follows a step of a beam search.

        Args:
            rows: The hypothesis that each new one goes on from. Any may be repeated or left out.
        """
        self._histories = self._histories[rows]

    def _append(self, keys: Value, values: Value) -> None:
        start = self._used
        end = start + len(keys.rows)
        if end > self._stored.shape[1]:
            larger = np.empty((2, 2 * end, self._stored.shape[2]), np.float32)
            larger[:, :start] = self._stored[:, :start]
            self._stored = larger
        self._stored[0, start:end] = keys.rows
        self._stored[1, start:end] = values.rows
        self._histories = np.column_stack([self._histories, np.arange(start, end, dtype=np.int32)])
        self._used = end


def relative_buckets(buckets: int, reach: int, *, bidirectional: bool) -> Ints:
    """T5's buckets of distances: one each for the nearest, and then ever wider.

    `tape.embed(table, relative_buckets(...))` turns a table of biases, with a row for each bucket,
    into the `bias` of an `Attention`.

    Args:
        buckets: How many there are.
        reach: The distance from which all share the last bucket.
        bidirectional: Whether half of them are for later keys. If not, those take bucket 0.

    Returns:
        The bucket of each distance, key less query, from -reach to reach.
    """
    distances = np.arange(-reach, reach + 1)
    one_way = buckets // 2 if bidirectional else buckets
    sizes = np.abs(distances) if bidirectional else np.maximum(-distances, 0)
    exact = one_way // 2
    # Base 2 is exact for the distances that lie on a bucket's edge.
    growth = np.log2(np.maximum(sizes, exact) / exact) / np.log2(reach / exact)
    far = np.minimum(exact + (growth * (one_way - exact)).astype(int), one_way - 1)
    found = np.where(sizes < exact, sizes, far)
    if bidirectional:
        found[distances > 0] += one_way
    return found.astype(np.int32)


def layer_norm(
    tape: Tape, x: Value, gain: _core.LookupTable, bias: _core.LookupTable | None, epsilon: float
) -> Value:
    """Gives each row a mean of zero and a variance of one, and then the gain and the bias.

    Args:
        tape: Holds the result, and notes the backward pass.
        x: The rows, which are left as they are.
        gain: A table of one row.
        bias: Another, or None.
        epsilon: Added to the variance.

    Returns:
        Rows of the same shape.
    """
    return _norm(tape, x, gain, bias, epsilon=epsilon, centred=True)


def rms_norm(tape: Tape, x: Value, gain: _core.LookupTable, epsilon: float) -> Value:
    """Gives each row a mean square of one, and then the gain.

    Args:
        tape: Holds the result, and notes the backward pass.
        x: The rows, which are left as they are.
        gain: A table of one row.
        epsilon: Added to the mean square.

    Returns:
        Rows of the same shape.
    """
    return _norm(tape, x, gain, None, epsilon=epsilon, centred=False)


def activate(tape: Tape, x: Value, activation: Activation) -> Value:
    """Applies an activation to every number.

    Args:
        tape: Holds the result, and notes the backward pass.
        x: The rows, which are left as they are.
        activation: "gelu" is the exact form, and "gelu_tanh" the approximation with tanh.

    Returns:
        Rows of the same shape.
    """
    y = tape.new(len(x.rows), x.width)
    _core.activate(activation, x.rows, x.width, y.rows)

    def backward(_: _core.Gradients) -> None:
        dy = tape.gradient_of(y)
        _core.activate_backward(activation, x.rows, x.width, dy, tape.gradient_of(x))

    tape.on_backward(backward)
    return y


def _norm(
    tape: Tape,
    x: Value,
    gain: _core.LookupTable,
    bias: _core.LookupTable | None,
    *,
    epsilon: float,
    centred: bool,
) -> Value:
    y = tape.new(len(x.rows), x.width)
    _core.layer_norm(gain, bias, epsilon, centred, x.rows, y.rows)

    def backward(gradients: _core.Gradients) -> None:
        dy = tape.gradient_of(y)
        dgain = tape.zeros(1, x.width).rows
        _core.layer_norm_backward(gain, epsilon, centred, x.rows, dy, tape.gradient_of(x), dgain)
        gradients.add_rows(gain, np.zeros(1, np.int32), dgain)
        if bias is not None:
            gradients.add_rows(bias, np.zeros(len(dy), np.int32), dy)

    tape.on_backward(backward)
    return y
