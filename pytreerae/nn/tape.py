"""The operators, each of which notes its own backward pass as it runs."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Longs, hashes_of, places_in_runs
from pytreerae.lazy import cached_property
from pytreerae.nn.workspace import Workspace


@dataclass
class Value:
    """Padded rows, and their gradient once the backward pass reaches them."""

    rows: Floats
    width: int
    gradient: Floats | None = None
    constant: bool = False  # whether no gradient is wanted

    @property
    def unpadded(self) -> Floats:
        return self.rows[:, : self.width]


@dataclass
class Mixture:
    """Row i is the sum over t in [starts[i], starts[i + 1]) of
    weights[t] * filters[taps[t]] * x[sources[t]]."""

    starts: Ints
    sources: Ints
    weights: Floats | None = None
    taps: Ints | None = None

    @staticmethod
    def averaging(offsets: Array, sources: Array | None = None) -> Mixture:
        """Row i is the mean of sources[offsets[i] : offsets[i + 1]], or of those very rows."""
        lengths = np.diff(offsets)
        sources = np.arange(offsets[-1]) if sources is None else sources
        weights = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
        return Mixture(offsets.astype(np.int32), sources.astype(np.int32), weights)

    @staticmethod
    def summing(offsets: Array, weights: Array | None = None) -> Mixture:
        """Row i is the weighted sum of the rows [offsets[i], offsets[i + 1])."""
        scales = None if weights is None else weights.astype(np.float32)
        return Mixture(offsets.astype(np.int32), np.arange(offsets[-1], dtype=np.int32), scales)

    @staticmethod
    def picking(sources: Array) -> Mixture:
        return Mixture(np.arange(len(sources) + 1, dtype=np.int32), sources.astype(np.int32))


class Tape:
    """One pass over a batch. With `gradients` it trains: dropout is on, and `backward` works.
    Without them it keeps nothing: a value's memory is used again once nothing refers to its rows.

    An operator given `into` adds its result to that value. `tanh` and `recur` overwrite their
    input, which nothing else may read.
    """

    def __init__(
        self,
        work: Workspace,
        gradients: _core.Gradients | None = None,
        seed: int = 0,
        step: int = 0,
        numbers: Longs | None = None,
    ) -> None:
        """With the `numbers` of the batch's examples, each gets the same dropout in any batch."""
        self.gradients, self.work, self.step = gradients, work, step
        self._seed, self._numbers = seed, numbers
        self._steps: list[Callable[[_core.Gradients], object]] = []
        self._names = map(str, itertools.count())

    def backward(self) -> None:
        while self.gradients and self._steps:
            self._steps.pop()(self.gradients)

    def on_backward(self, step: Callable[[_core.Gradients], object]) -> None:
        # A step refers to this tape, so one that never runs would hold its memory in a cycle.
        if self.gradients is not None:
            self._steps.append(step)

    def new(self, count: int, width: int) -> Value:
        """Holds whatever was left there."""
        if self.gradients is None:
            return Value(self.work.lend(count, width), width)
        return Value(self.work.rows(next(self._names), count, width), width)

    def zeros(self, count: int, width: int) -> Value:
        value = self.new(count, width)
        _core.clear(value.rows)
        return value

    def input(self, values: Array, constant: bool = False) -> Value:
        value = self.new(len(values), values.shape[1])
        value.unpadded[:] = values
        value.constant = constant
        return value

    def new_gradient(self, value: Value) -> Floats:
        """For an operator that writes all of it."""
        value.gradient = self.new(len(value.rows), value.width).rows
        return value.gradient

    def gradient_of(self, value: Value) -> Floats:
        if value.gradient is None:
            value.gradient = self.zeros(len(value.rows), value.width).rows
        return value.gradient

    def embed(self, table: _core.LookupTable, ids: Array, into: Value | None = None) -> Value:
        ids, y = ids.astype(np.int32), into or self.new(len(ids), table.width)
        _core.look_up(table, ids, y.rows, accumulate=into is not None)

        def backward(gradients: _core.Gradients) -> None:
            if not y.constant:
                gradients.add_rows(table, ids, self.gradient_of(y))

        self.on_backward(backward)
        return y

    def read(self, table: Array, ids: Array) -> Value:
        """Rows of a table that is not trained, which may have 16 bits."""
        y = self.new(len(ids), table.shape[1])
        _core.read_rows(table, ids.astype(np.int32), y.rows)
        y.constant = True
        return y

    def linear(
        self,
        weights: _core.Linear,
        x: Value,
        *,
        bias: _core.LookupTable | None = None,
        into: Value | None = None,
        tanh: bool = False,
    ) -> Value:
        y = into or self.new(len(x.rows), weights.outputs)
        _core.affine(weights, bias, x.rows, y.rows, accumulate=into is not None, tanh=tanh)

        def backward(gradients: _core.Gradients) -> None:
            accumulate = x.gradient is not None
            dx = x.gradient if accumulate or x.constant else self.new_gradient(x)
            _core.affine_backward(
                *(weights, bias, x.rows, self.gradient_of(y), dx, gradients),
                activated=y.rows if tanh else None,
                accumulate=accumulate,
            )

        self.on_backward(backward)
        return y

    def mix(
        self,
        mixture: Mixture,
        x: Value,
        *,
        filters: _core.LookupTable | None = None,
        into: Value | None = None,
    ) -> Value:
        y = into or self.zeros(len(mixture.starts) - 1, x.width)
        terms = (mixture.starts, mixture.sources, mixture.weights, filters, mixture.taps)
        _core.mix(*terms, x.rows, x.width, y.rows)

        def backward(gradients: _core.Gradients) -> None:
            dfilters = self.zeros(filters.count, x.width).rows if filters else None
            _core.mix_backward(
                *terms, x.rows, x.width, self.gradient_of(y), self.gradient_of(x), dfilters
            )
            if filters and dfilters is not None:
                gradients.add_rows(filters, np.arange(filters.count, dtype=np.int32), dfilters)

        self.on_backward(backward)
        return y

    def pool(self, mixture: Mixture, x: Value, log_weights: Value) -> Value:
        """`mix`, with the weight of each term multiplied by exp of its row of `log_weights`."""
        weights = np.exp(log_weights.rows[:, 0])
        weights *= 1 if mixture.weights is None else mixture.weights

        def backward(_: _core.Gradients) -> None:
            owners = np.repeat(np.arange(len(y.rows), dtype=np.int32), np.diff(mixture.starts))
            dots = _core.dot_rows(x.rows, mixture.sources, self.gradient_of(y), owners, x.width)
            self.gradient_of(log_weights)[:, 0] += weights * dots

        self.on_backward(backward)
        y = self.mix(Mixture(mixture.starts, mixture.sources, weights), x)
        return y

    def add_dots(self, a: Value, b: Value, terms: Mixture, into: Value, columns: Array) -> None:
        """into[i, columns[t]] += a[i] . b[sources[t]] for each term t of row i. No two terms may
        have one cell."""
        rows = np.repeat(np.arange(len(a.rows), dtype=np.int32), np.diff(terms.starts))
        into.rows[rows, columns] += _core.dot_rows(a.rows, rows, b.rows, terms.sources, a.width)

        def backward(_: _core.Gradients) -> None:
            weighted = (
                terms.starts,
                terms.sources,
                self.gradient_of(into)[rows, columns],
                None,
                None,
            )
            _core.mix(*weighted, b.rows, a.width, self.gradient_of(a))
            _core.mix_backward(*weighted, b.rows, a.width, a.rows, self.gradient_of(b), None)

        self.on_backward(backward)

    def join(self, *parts: tuple[Value, float]) -> Value:
        """Side by side, each times its factor."""
        ends = list(itertools.accumulate((x.width for x, _ in parts), initial=0))
        spans = [slice(start, end) for start, end in itertools.pairwise(ends)]
        y = self.new(len(parts[0][0].rows), ends[-1])
        for (x, factor), columns in zip(parts, spans, strict=True):
            np.multiply(x.unpadded, factor, out=y.rows[:, columns])

        def backward(_: _core.Gradients) -> None:
            for (x, factor), columns in zip(parts, spans, strict=True):
                self.gradient_of(x)[:, : x.width] += factor * self.gradient_of(y)[:, columns]

        self.on_backward(backward)
        return y

    def add(self, x: Value, into: Value) -> Value:
        return self.mix(Mixture.picking(np.arange(len(x.rows))), x, into=into)

    def sum(self, a: Value, b: Value) -> Value:
        """Leaves both as they are."""
        return self.add(a, self.add(b, self.zeros(len(a.rows), a.width)))

    def pick(self, x: Value, rows: Array) -> Value:
        return self.mix(Mixture.picking(rows), x)

    def place(self, x: Value, into: Value, start: int) -> None:
        """Copies the rows into a larger value, from `start` on."""
        rows = slice(start, start + len(x.rows))
        into.rows[rows] = x.rows
        self.on_backward(
            lambda _: np.add(self.gradient_of(x), self.gradient_of(into)[rows], out=x.gradient)
        )

    def reshape(self, x: Value, width: int) -> Value:
        """Cuts each row into several, or joins them. Nothing else may read `x`."""

        def reshaped(value: Value, width: int) -> Value:
            if value.rows.shape[1] == value.width and _core.padded(width) == width:
                return Value(value.rows.reshape(-1, width), width)
            copy, part = self.new(value.unpadded.size // width, width), min(width, value.width)
            shape = (-1, max(width, value.width) // part, part)
            copy.unpadded.reshape(shape)[:] = value.unpadded.reshape(shape)
            return copy

        def backward(_: _core.Gradients) -> None:
            x.gradient = reshaped(Value(self.gradient_of(y), width), x.width).rows

        y = reshaped(x, width)
        self.on_backward(backward)
        return y

    def multiply(self, a: Value, b: Value) -> Value:
        """Feature by feature."""
        y = self.zeros(len(a.rows), a.width)
        _core.add_products(a.rows, b.rows, a.width, y.rows)

        def backward(_: _core.Gradients) -> None:
            dy = self.gradient_of(y)
            _core.add_products(dy, b.rows, a.width, self.gradient_of(a))
            _core.add_products(dy, a.rows, a.width, self.gradient_of(b))

        self.on_backward(backward)
        return y

    def normalise(self, x: Value) -> Value:
        y = self.new(len(x.rows), x.width)
        _core.normalise(x.rows, x.width, y.rows)
        self.on_backward(
            lambda _: _core.normalise_backward(
                x.rows, x.width, self.gradient_of(y), self.gradient_of(x)
            )
        )
        return y

    def tanh(self, x: Value) -> Value:
        _core.tanh(x.rows, x.width)
        return self._overwritten(x, lambda dy, _: _core.tanh_backward(dy, x.rows, x.width))

    def recur(self, weights: _core.Linear, forest: _core.Forest, x: Value) -> Value:
        """h_n = tanh(x_n + W h_head(n))"""
        _core.recur(forest, weights, x.rows)

        def backward(dy: Floats, gradients: _core.Gradients) -> None:
            messages = self.work.rows("messages", len(dy), x.width)
            _core.recur_backward(forest, weights, x.rows, dy, messages, gradients)

        return self._overwritten(x, backward)

    def draw(self, owners: Longs) -> Array:
        """A uniform number for each row. `owners` has each row's example, in order."""
        salt = self._random.integers(1 << 62)
        return hashes_of(hashes_of(self._keys(owners) + salt)) / 2.0**64

    def dropout(self, x: Value, rate: float, owners: Longs) -> Value:
        """`owners` has each row's example, in order."""
        if self.gradients is None or not rate:
            return x
        y = self.zeros(len(x.rows), x.width)
        mask = (x.width, round(256 * rate), int(self._random.integers(1 << 63)), self._keys(owners))
        _core.add_with_dropout(x.rows, y.rows, *mask)
        self.on_backward(
            lambda _: _core.add_with_dropout(self.gradient_of(y), self.gradient_of(x), *mask)
        )
        return y

    def attend(
        self, queries: Value, keys: Value, values: Value, query_starts: Ints, key_starts: Ints
    ) -> Value:
        """Sentence s has queries [query_starts[s], query_starts[s + 1]), and likewise keys."""
        y, inputs = self.new(len(queries.rows), values.width), (queries, keys, values)
        shared = (
            queries.rows,
            keys.rows,
            values.rows,
            query_starts,
            key_starts,
            y.width,
            y.width**-0.5,
        )
        _core.attend(*shared, y.rows)
        self.on_backward(
            lambda _: _core.attend_backward(*shared, *map(self.gradient_of, (y, *inputs)))
        )
        return y

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self._seed << 40 | self.step)

    def _keys(self, owners: Longs) -> Longs:
        numbers = owners if self._numbers is None else self._numbers[owners]
        return numbers << 16 | places_in_runs(owners)

    def _overwritten(self, x: Value, backward: Callable[[Floats, _core.Gradients], None]) -> Value:
        """The result of an operator that works in place, both forwards and backwards."""
        y = Value(x.rows, x.width)

        def step(gradients: _core.Gradients) -> None:
            x.gradient = self.gradient_of(y)
            backward(x.gradient, gradients)

        self.on_backward(step)
        return y
