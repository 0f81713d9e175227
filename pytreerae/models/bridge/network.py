"""The bridge's equations, for a meaning m and an outside vector x, each standardised.

text(m)    = unit(T m + T_2 tanh(T_1 m))         the cosine of these two ranks pairs
outside(x) = unit(X x + X_2 h),  h = tanh(X_1 x)
meaning(x) = M x + M_2 h                         the meaning that x most likely goes with

Some outside vectors are near most texts, so a search takes off half of each one's mean cosine with
its nearest training texts (Conneau et al. 2018).
"""

from __future__ import annotations

import dataclasses

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Longs, directions, nonzero_rows, unit_rows
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.lazy import cached_property
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.nn.losses import pair_softmax, squared_distance
from pytreerae.nn.parameters import (
    Parameters,
    Spec,
    Specs,
    Start,
    lecun,
    starting_values,
    stored_values,
)
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.training.batching import fitting_batch_size
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures, Plan, fit
from pytreerae.training.run import Run

KIND = "bridge"
SHARPNESS = 20.0
_MARGIN, _SHARED_SIZE = 0.1, 256
_PART_ROWS = 4096
_PULL = 3.0
_KEPT_TEXTS, _CENTRE_TEXTS = 16_384, 8
_SEARCHED_TEXTS, _NEAREST_TEXTS = 2048, 8


def bridge_specs(config: BridgeConfig, meaning_size: int, outside_size: int) -> Specs:
    def dense(outputs: int, inputs: int, start: Start | None = None) -> Spec:
        return Spec((1, outputs, inputs), start, config.learning_rate, 1e-6)

    specs = {"M": dense(meaning_size, outside_size), "M_2": dense(meaning_size, config.hidden)}
    specs["M_bias"] = Spec((1, meaning_size), None, config.learning_rate, 1e-6)
    for name, size in (("T", meaning_size), ("X", outside_size)):
        specs[name] = dense(_SHARED_SIZE, size, lambda *given: 0.3 * lecun(*given))
        specs[f"{name}_1"] = dense(config.hidden, size, lecun)
        specs[f"{name}_1_bias"] = Spec(
            (1, config.hidden),
            lambda draw, shape: draw.standard_normal(shape),
            config.learning_rate,
            1e-6,
        )
        specs[f"{name}_2"] = dense(_SHARED_SIZE, config.hidden)
        specs[f"{name}_mean"] = Spec((1, size))
    return specs


class BridgeNetwork:
    def __init__(
        self, config: BridgeConfig, sizes: tuple[int, int], values: dict[str, Floats]
    ) -> None:
        self._kept = values.get(
            "meanings", np.zeros((1, sizes[0]), np.float16)
        )  # of training texts
        self.config, (self.meaning_size, self.outside_size) = config, sizes
        self.parameters = Parameters(bridge_specs(config, *sizes), values)

    def to_file(self) -> ModelFile:
        tensors = {**self.parameters.values, "meanings": self._kept}
        return ModelFile(KIND, {"config": dataclasses.asdict(self.config)}, tensors)

    @staticmethod
    def from_file(file: ModelFile, meaning_size: int) -> BridgeNetwork:
        config = BridgeConfig.stored(file.settings["config"])
        sizes = meaning_size, file.tensor("X_mean", np.float32, (1, None)).shape[1]
        values = stored_values(bridge_specs(config, *sizes), file)
        values["meanings"] = file.tensor("meanings", np.float16, (None, meaning_size))
        return BridgeNetwork(config, sizes, values)

    @property
    def outside_centre(self) -> Floats:
        """The mean of the outside vectors that it learned from, each at unit length."""
        return np.asarray(self.parameters.values["X_mean"][0])

    def of_meanings(self, meanings: Array) -> Floats:
        """`text`, or zeros for zeros. So are the next two."""
        return unit_rows(self._apply("T", meanings, "T"))

    def of_outside(self, vectors: Array) -> Floats:
        return unit_rows(self._apply("X", vectors, "X"))

    def meanings(self, vectors: Array) -> Floats:
        """Many sentences may go with one vector, and their mean is too blurred to be written. The
        less sure it is, the more it leans to the centre of the few training texts that fit best."""
        means = self._apply("X", vectors, "M") / np.float32(self.meaning_size**0.5)
        doubts = (1 - np.linalg.norm(means, axis=1, keepdims=True)).clip(0)
        rows, _ = self._nearest_texts(self.of_outside(vectors), _CENTRE_TEXTS, _KEPT_TEXTS)
        centres = unit_rows(self._kept[rows].sum(axis=1, dtype=np.float32))
        return unit_rows((means + _PULL * doubts**2 * centres) * nonzero_rows(vectors)[:, None])

    def queries(self, meanings: Array) -> Floats:
        """A search ranks by the product of these with the `keys`."""
        return np.column_stack([self.of_meanings(meanings), nonzero_rows(meanings)])

    def keys(self, vectors: Array) -> Floats:
        unit = self.of_outside(vectors)
        _, cosines = self._nearest_texts(unit, _NEAREST_TEXTS, _SEARCHED_TEXTS)
        return np.column_stack([unit, -cosines.mean(axis=1) / 2])

    def objective(self, meanings: Array, outside: Array, rows: Longs) -> Objective:
        """Meaning i goes with outside[rows[i]]."""

        def loss(tape: Tape, examples: Longs) -> float:
            m, groups = directions(meanings[examples]), rows[examples]
            of_text = self._layers(tape, "T", m)
            of_outside = self._layers(tape, "X", outside[groups])
            a, b = (
                tape.normalise(self._output(tape, n, *h))
                for n, h in (("T", of_text), ("X", of_outside))
            )
            is_like = np.ones(len(examples), bool)
            ranking = pair_softmax(
                tape, a, b, np.column_stack([groups, groups]), is_like, SHARPNESS, _MARGIN
            )
            wanted = tape.input(m * np.float32(self.meaning_size**0.5), constant=True)
            weights = np.full(len(m), 4 / self.meaning_size, np.float32)
            return ranking + squared_distance(
                tape, self._output(tape, "M", *of_outside), wanted, weights
            )

        lengths = nonzero_rows(meanings) & nonzero_rows(outside)[rows]
        return Objective(self.parameters, lengths.astype(np.int64), loss)

    @cached_property
    def _texts(self) -> Floats:
        return self.of_meanings(self._kept)

    def _nearest_texts(self, unit: Floats, count: int, among: int) -> tuple[Array, Floats]:
        return _core.top_k(unit, self._texts[:among], None, min(count, len(self._kept)))

    def _apply(self, side: str, rows: Array, output: str) -> Floats:
        found = np.zeros((len(rows), self.parameters.weights[output].outputs), np.float32)
        work = Workspace()
        for start in range(0, len(rows), _PART_ROWS):
            part, tape = slice(start, start + _PART_ROWS), Tape(work)
            y = self._output(tape, output, *self._layers(tape, side, rows[part]))
            found[part] = y.unpadded * rows[part].any(axis=1, keepdims=True)
        return found

    def _layers(self, tape: Tape, side: str, rows: Array) -> tuple[Value, Value]:
        """The input, whose scale does not count, and the hidden layer."""
        centred = directions(directions(rows) - self.parameters.values[f"{side}_mean"])
        owners, dropout = np.arange(len(rows)), self.config.dropout
        x = tape.dropout(tape.input(centred * np.float32(rows.shape[1] ** 0.5)), dropout, owners)
        return x, tape.dropout(
            tape.tanh(self.parameters.linear(tape, f"{side}_1", x)), dropout, owners
        )

    def _output(self, tape: Tape, name: str, x: Value, h: Value) -> Value:
        return self.parameters.linear(
            tape, f"{name}_2", h, into=self.parameters.linear(tape, name, x)
        )


def train_bridge(
    *,
    meanings: Array,
    outside: Array,
    rows: Longs,
    config: BridgeConfig,
    run: Run,
    redacted_meanings: Array | None = None,
) -> tuple[BridgeNetwork, list[Figures]]:
    """Every rank holds all the vectors, and learns from its shard of them.

    A bridge keeps some of its meanings, from which words can be read. With `redacted_meanings`,
    it keeps those in their place.
    """
    sizes = meanings.shape[1], outside.shape[1]
    sample = slice(None, None, 1 + len(rows) // 20_000)
    means = {
        name: directions(vectors).mean(axis=0, keepdims=True)
        for name, vectors in (("T_mean", meanings[sample]), ("X_mean", outside[rows[sample]]))
    }
    values = starting_values(
        bridge_specs(config, *sizes), np.random.default_rng(config.seed), **means
    )
    objective = BridgeNetwork(config, sizes, values).objective(meanings, outside, rows)
    size = config.batch_size or fitting_batch_size(objective.lengths, 1024)
    data = {
        "training text": digest_of({"meanings": meanings}),
        "outside vectors": digest_of({"rows": rows, "vectors": outside}),
    }
    plan = Plan(dataclasses.replace(config, batch_size=size), data=data, cooldown=0.7, warmup=0.02)
    history = fit(objective.shard(run.group), plan, run)
    kept = np.random.default_rng(config.seed).permutation(np.flatnonzero(objective.lengths))
    kept_from = meanings if redacted_meanings is None else redacted_meanings
    values["meanings"] = kept_from[kept[:_KEPT_TEXTS]].astype(np.float16)
    return BridgeNetwork(config, sizes, values), history
