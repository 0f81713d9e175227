"""The critic's equations, for a phrase from word a to word b.

context = O tanh(sum over k of W_k E(w_k))
fit     = context . (First(a) + Last(b))

The w_k are the three words on either side, the phrase's head, and its rarest dependent. Each phrase
of the corpus learns to outscore others of its part of speech, which makes the fit a pointwise
mutual information: "make" fits before "sure", and "earn" does not.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Floats, Ints, Longs
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.nn.losses import sampled_softmax
from pytreerae.nn.parameters import Parameters, Spec, Specs, lecun, starting_values
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import Sequences
from pytreerae.training.batching import fitting_batch_size
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Plan, fit
from pytreerae.training.run import Run

KIND = "critic"
_REACH = 3
_PLACES = 2 * _REACH + 2
_RIVALS = 256
_COMMON = 3e-4  # a phrase that is commoner than this is sampled by the root of its frequency


@dataclass(frozen=True)
class CriticConfig:
    examples: int = 2_500_000  # over all epochs
    seed: int = 0
    words: int = 20_000
    hidden: int = 256
    epochs: int = 3
    batch_size: int = 1024


def critic_specs(words: int, size: int, hidden: int) -> Specs:
    """The last row of a table stands for no word."""
    tables = {name: Spec((words + 1, size), None, 0.06) for name in ("E", "First", "Last")}
    layers = {
        f"W_{k}": Spec((1, hidden, size), lambda *a: lecun(*a) / 2, 0.03) for k in range(_PLACES)
    }
    return (
        tables
        | layers
        | {"W_0_bias": Spec((1, hidden), None, 0.03), "O": Spec((1, size, hidden), None, 0.03)}
    )


class CriticNetwork:
    def __init__(self, values: dict[str, Floats]) -> None:
        _, hidden, size = values["W_0"].shape
        self._blank = len(values["E"]) - 1
        self.parameters = Parameters(critic_specs(self._blank, size, hidden), values)

    def file(self) -> ModelFile:
        return ModelFile(
            KIND, {}, {n: v.astype(np.float16) for n, v in self.parameters.values.items()}
        )

    @staticmethod
    def get(file: ModelFile) -> CriticNetwork:
        _, hidden, size = file.tensor("W_0", np.float16, (1, None, None)).shape
        specs = critic_specs(len(file.tensors["E"]) - 1, size, hidden).items()
        return CriticNetwork(
            {n: file.tensor(n, np.float16, s.shape).astype(np.float32) for n, s in specs}
        )

    def gains(self, words: Sequences, heads: Longs, spans: Longs, ends: Array) -> Floats:
        """In nats, for each span: the fit of a phrase with these two end words, less its own."""
        tape, examples = Tape(Workspace()), self.examples(words, heads, spans)
        contexts, rows = self._contexts(tape, examples), np.arange(len(spans), dtype=np.int32)
        new, old = (
            _core.dot_rows(
                contexts.rows, rows, self._phrases(tape, end_words).rows, rows, contexts.width
            )
            for end_words in (self._known(ends), examples[:, _PLACES:])
        )
        return new - old

    def examples(self, words: Sequences, heads: Longs, spans: Longs) -> Ints:
        """For each span, the w_k and then a and b. `heads` are positions; a root's is its own."""
        ids, (starts, ends) = np.append(self._known(words.ids), self._blank), spans.T
        owners, positions = words.owners[starts], np.arange(len(heads))
        first, last = words.offsets[owners], words.offsets[owners + 1]
        places = [*(starts - k for k in range(1, _REACH + 1)), *(ends + k for k in range(_REACH))]
        columns = [ids[np.where((at >= first) & (at < last), at, -1)] for at in places]
        top = np.where((heads[starts] >= starts) & (heads[starts] < ends), heads[starts], starts)
        rarest = np.full(len(heads), -1, np.int32)
        np.maximum.at(rarest, heads[heads != positions], ids[:-1][heads != positions])
        columns.append(ids[np.where((heads[top] < starts) | (heads[top] >= ends), heads[top], -1)])
        is_own = (rarest[top] == ids[starts]) | (rarest[top] == ids[ends - 1])
        columns.append(
            np.where((rarest[top] < 0) | is_own & (ends - starts > 1), self._blank, rarest[top])
        )
        return np.column_stack([*columns, ids[starts], ids[ends - 1]]).astype(np.int32)

    def objective(self, examples: Ints) -> Objective:
        def loss(tape: Tape, batch: Ints) -> float:
            contexts, phrases = self._contexts(tape, batch), self._phrases(tape, batch[:, _PLACES:])
            ids, rows = batch[:, -2] * (self._blank + 1) + batch[:, -1], np.arange(len(batch))
            targets, rivals = (
                (ids[some], tape.pick(phrases, some)) for some in (rows, rows[:_RIVALS])
            )
            return sampled_softmax(
                tape, contexts, targets, rivals, np.ones(len(batch), np.float32), 1.0
            )

        lengths = np.ones(len(examples), np.int64)
        reads = {
            "E": lambda batch, _: batch[:, :_PLACES],
            "First": lambda batch, _: batch[:, -2],
            "Last": lambda batch, _: batch[:, -1],
        }
        return Objective(self.parameters, lengths, loss, lambda rows, _: examples[rows], reads)

    def _known(self, ids: Array) -> Array:
        return np.asarray(ids * (ids < self._blank))

    def _contexts(self, tape: Tape, examples: Ints) -> Value:
        linear, h = self.parameters.linear, None
        for k in range(_PLACES):
            h = linear(tape, f"W_{k}", self.parameters.embed(tape, "E", examples[:, k]), into=h)
        assert h
        return linear(tape, "O", tape.tanh(h))

    def _phrases(self, tape: Tape, ends: Array) -> Value:
        tables = self.parameters.tables
        return tape.embed(tables["Last"], ends[:, 1], into=tape.embed(tables["First"], ends[:, 0]))


def train_critic(
    words: Sequences,
    heads: Longs,
    classes: Array,
    spans: Longs,
    vectors: Floats,
    config: CriticConfig,
    run: Run,
) -> CriticNetwork:
    """`vectors` has a row of unit length, or of zeros, for each word that the critic is to know."""
    random, size = np.random.default_rng(config.seed), vectors.shape[1]
    start = np.pad(vectors, [(0, 1), (0, 0)]) + random.normal(
        0, 0.2 / size**0.5, (len(vectors) + 1, size)
    )
    tables = {
        name: (scale * start).astype(np.float32)
        for name, scale in (("E", 4), ("First", 1.5), ("Last", 1.5))
    }
    values = starting_values(critic_specs(len(vectors), size, config.hidden), random, **tables)
    ends = words.ids[spans - np.arange(2)].astype(np.int64)
    _, kinds, counts = np.unique(ends @ [1 << 32, 1], return_inverse=True, return_counts=True)
    is_kept = random.random(len(spans)) ** 2 * counts[kinds] <= max(100, _COMMON * len(spans))
    is_kept &= ((ends > 0) & (ends < len(vectors))).all(axis=1)
    network = CriticNetwork(values)
    spans = spans[random.permutation(np.flatnonzero(is_kept))[: config.examples]]
    examples = network.examples(words, heads, spans)
    if len(examples):
        objective = network.objective(examples)
        epochs = min(config.epochs, round(config.examples / len(examples)))
        sizes = CriticConfig(
            **vars(config)
            | {
                "epochs": epochs,
                "batch_size": fitting_batch_size(objective.lengths, config.batch_size),
            }
        )
        fit(
            objective.shard(run.group),
            Plan(
                sizes,
                data={"paired text": digest_of({"": examples})},
                cooldown=0.5,
                strata=classes[spans[:, 0]],
            ),
            run,
        )
    return CriticNetwork(values)
