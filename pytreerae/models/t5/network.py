"""T5 (Raffel et al., 2020) on the tape, over batches that are not padded.

Each block adds to its input:

    self    x += O attend(Q n, K n, V n)     with n = RMS norm of x, and a bias for each distance
    cross   x += O attend(Q n, K m, V m)     with m the encoder's last rows
    feed    x += D relu(U n)

Its own weights are frozen. The products are given, so they may hold an adapter.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints
from pytreerae.models.t5.architecture import START
from pytreerae.models.t5.base import HEAD, Base
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.transformer import Attention, KeyValueCache, activate, relative_buckets


class Product(Protocol):
    """One matrix of the network."""

    def __call__(self, tape: Tape, x: Value, into: Value | None = None) -> Value:
        """Multiplies each row, and adds the result to `into` if that is given."""


class FrozenProduct(NamedTuple):
    """A matrix that does not learn.

    Attributes:
        weights: The matrix.
        transposed: For the backward pass, the transpose of each block of its outputs in turn.
    """

    weights: _core.Linear
    transposed: Sequence[_core.Linear] = ()

    def __call__(self, tape: Tape, x: Value, into: Value | None = None) -> Value:
        """Multiplies each row, and adds the result to `into` if that is given."""
        y = into or tape.new(len(x.rows), self.weights.outputs)
        _core.affine(self.weights, None, x.rows, y.rows, accumulate=into is not None)

        def backward(_: _core.Gradients) -> None:
            start = 0
            for block in self.transposed:
                dy = tape.gradient_of(y)
                if block.inputs < y.width:
                    dy = tape.work.padded("block", dy[:, start : start + block.inputs])
                has_gradient = x.gradient is not None
                dx = tape.gradient_of(x) if has_gradient else tape.new_gradient(x)
                _core.affine(block, None, dy, dx, accumulate=has_gradient)
                start += block.inputs

        tape.on_backward(backward)
        return y


class Memory(NamedTuple):
    """What the decoder reads of some sources. Source s has the rows [starts[s], starts[s + 1])."""

    keys: dict[str, Value]  # by layer
    values: dict[str, Value]
    starts: Ints


class Network:
    """Any number of threads may use one at once, each with a tape of its own.

    Args:
        base: The pretrained model.
        products: One for each matrix of `base.shapes`. By default, the base's own.
    """

    def __init__(self, base: Base, products: Mapping[str, Product] | None = None) -> None:
        self.base = base
        self._products = products or {n: FrozenProduct(base.linear(n)) for n in base.shapes}
        self._gains = {
            name: _core.LookupTable(table)
            for name, table in base.tables.items()
            if name.endswith("norm")
        }
        self._layers = {stack: base.architecture.layers(stack) for stack in ("encoder", "decoder")}
        self._attention = {stack: self._self_attention(stack) for stack in self._layers}
        self._cross_attention = Attention(base.architecture.num_heads, scale=1.0)

    def embed(self, tape: Tape, tokens: Array) -> Value:
        """The row of each token."""
        return tape.read(self.base.words, tokens)

    def encode(self, tape: Tape, x: Value, starts: Ints) -> Memory:
        """Runs the encoder.

        Args:
            tape: Holds the results.
            x: A row for each token, which may be overwritten.
            starts: Source s has the rows [starts[s], starts[s + 1]), and at least one.

        Returns:
            What `decode` and `step` read.
        """
        for layer in self._layers["encoder"]:
            x = self._attend_within(tape, layer, x, self._attention["encoder"], starts)
            x = self._feed(tape, layer, x)
        last = self._norm(tape, "encoder.norm", x)
        layers = self._layers["decoder"]
        keys = {layer: self._products[f"{layer}.cross.key"](tape, last) for layer in layers}
        values = {layer: self._products[f"{layer}.cross.value"](tape, last) for layer in layers}
        return Memory(keys, values, starts)

    def decode(self, tape: Tape, memory: Memory, tokens: Array, starts: Ints) -> Value:
        """Runs the decoder over whole texts.

        Args:
            tape: Holds the result.
            memory: A source for each text.
            tokens: Those of one text after another.
            starts: Text s has the tokens [starts[s], starts[s + 1]), and at least one.

        Returns:
            The logits for each token, given those before it.
        """
        previous = np.roll(tokens, 1)
        previous[starts[:-1]] = START
        x = self.embed(tape, previous)
        for layer in self._layers["decoder"]:
            x = self._attend_within(tape, layer, x, self._attention["decoder"], starts)
            x = self._attend_across(tape, layer, x, memory, starts)
            x = self._feed(tape, layer, x)
        return self._products[HEAD](tape, self._norm(tape, "decoder.norm", x))

    def new_caches(self, tape: Tape, hypotheses: int, steps: int) -> list[KeyValueCache]:
        """What `step` keeps of some hypotheses, which are empty so far.

        Args:
            tape: Its workspace holds them, until the next caches are made there.
            hypotheses: How many there are at first.
            steps: How many steps of any hypothesis to make room for at once.
        """
        width = self.base.architecture.attention_width
        return [
            KeyValueCache(hypotheses, width, room=tape.work.rows(layer, 2 * steps, width))
            for layer in self._layers["decoder"]
        ]

    def step(
        self, tape: Tape, memory: Memory, tokens: Array, starts: Ints, caches: list[KeyValueCache]
    ) -> Value:
        """Runs the decoder one token further.

        Args:
            tape: Holds the result.
            memory: The sources.
            tokens: The last token of each hypothesis, or `START`.
            starts: Source s has the hypotheses [starts[s], starts[s + 1]), which may be none.
            caches: Gain this step.

        Returns:
            The logits for each hypothesis's next token.
        """
        x = self.embed(tape, tokens)
        for layer, cache in zip(self._layers["decoder"], caches, strict=True):
            queries, keys, values = self._project(tape, layer, x)
            read = cache.attend(tape, self._attention["decoder"], queries, keys, values)
            x = self._add(tape, f"{layer}.self.output", read, x)
            x = self._attend_across(tape, layer, x, memory, starts)
            x = self._feed(tape, layer, x)
        return self._products[HEAD](tape, self._norm(tape, "decoder.norm", x))

    def _self_attention(self, stack: str) -> Attention:
        sizes = self.base.architecture
        buckets = relative_buckets(
            sizes.relative_attention_num_buckets,
            sizes.relative_attention_max_distance,
            bidirectional=stack == "encoder",
        )
        rows = np.zeros((len(buckets), _core.padded(sizes.num_heads)), np.float32)
        rows[:, : sizes.num_heads] = self.base.tables[f"{stack}.bias"][buckets]
        bias = Value(rows, sizes.num_heads, constant=True)
        return Attention(sizes.num_heads, scale=1.0, causal=stack == "decoder", bias=bias)

    def _project(self, tape: Tape, layer: str, x: Value) -> list[Value]:
        normed = self._norm(tape, f"{layer}.self.norm", x)
        members = ("query", "key", "value")
        return [self._products[f"{layer}.self.{member}"](tape, normed) for member in members]

    def _attend_within(
        self, tape: Tape, layer: str, x: Value, attention: Attention, starts: Ints
    ) -> Value:
        queries, keys, values = self._project(tape, layer, x)
        read = attention(tape, queries, keys, values, query_starts=starts, key_starts=starts)
        return self._add(tape, f"{layer}.self.output", read, x)

    def _attend_across(
        self, tape: Tape, layer: str, x: Value, memory: Memory, starts: Ints
    ) -> Value:
        normed = self._norm(tape, f"{layer}.cross.norm", x)
        read = self._cross_attention(
            tape,
            self._products[f"{layer}.cross.query"](tape, normed),
            memory.keys[layer],
            memory.values[layer],
            query_starts=starts,
            key_starts=memory.starts,
        )
        return self._add(tape, f"{layer}.cross.output", read, x)

    def _feed(self, tape: Tape, layer: str, x: Value) -> Value:
        inner = self._products[f"{layer}.feed.up"](tape, self._norm(tape, f"{layer}.feed.norm", x))
        return self._add(tape, f"{layer}.feed.down", activate(tape, inner, "relu"), x)

    def _add(self, tape: Tape, name: str, x: Value, residual: Value) -> Value:
        """The residual plus a product. Only a backward pass needs the residual as it was."""
        if tape.gradients is not None:
            residual = _copy(tape, residual)
        return self._products[name](tape, _rotate(tape, x), residual)

    def _norm(self, tape: Tape, name: str, x: Value) -> Value:
        """With a frozen gain, and rotated for the products that follow."""
        gain = self._gains[name]
        epsilon = self.base.architecture.layer_norm_epsilon
        y = tape.new(len(x.rows), x.width)
        _core.layer_norm(gain, None, epsilon, False, x.rows, y.rows)

        def backward(_: _core.Gradients) -> None:
            dy = tape.gradient_of(y)
            dgain = tape.zeros(1, x.width).rows
            _core.layer_norm_backward(gain, epsilon, False, x.rows, dy, tape.gradient_of(x), dgain)

        tape.on_backward(backward)
        return _rotate(tape, y)


def _rotate(tape: Tape, x: Value) -> Value:
    """In place. The rotation is its own transpose."""
    _core.rotate(x.rows, x.width)
    tape.on_backward(lambda _: _core.rotate(tape.gradient_of(x), x.width))
    return x


def _copy(tape: Tape, x: Value) -> Value:
    """Nothing that comes later may read `x`."""
    y = tape.new(len(x.rows), x.width)
    np.copyto(y.rows, x.rows)
    tape.on_backward(lambda _: np.copyto(tape.new_gradient(x), tape.gradient_of(y)))
    return y
