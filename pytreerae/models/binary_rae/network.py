"""The binary recursive autoencoder, over greedy trees.

p = compose(a, b) / |compose(a, b)|      [a'; b'] = W' p + bias      loss = |[a; b] - [a'; b']|² / 2
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, offsets_of, ranges, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.binary_rae.composition import COMPOSITIONS, Phrases
from pytreerae.models.binary_rae.config import BinaryConfig
from pytreerae.nn.losses import squared_distance
from pytreerae.nn.parameters import Parameters, Shape, Specs, lecun, stored_values
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import Sequences
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures
from pytreerae.training.run import Run
from pytreerae.training.small_models import fit_small

_DECODERS = ("D_a", "D_b")
_BATCH_WORDS = 8192


@dataclass
class Trees:
    """The nodes are the words, then the merges in rising order of height."""

    words: Sequences
    children: Longs  # two nodes for each merge
    gaps: Longs  # for each merge, the word just before its seam
    heights: Longs

    @property
    def owners(self) -> Longs:
        """The sentence of each node."""
        owners = self.words.owners
        return np.concatenate([owners, owners[self.gaps]])

    def by_sentence(self) -> tuple[Longs, Longs]:
        """Each sentence's words and then its merges, both from left to right; and the offsets."""
        is_merge = np.arange(len(self.owners)) >= len(self.words.ids)
        order = np.lexsort(
            (np.concatenate([np.arange(len(self.words.ids)), self.gaps]), is_merge, self.owners)
        )
        return order, offsets_of(np.maximum(2 * self.words.lengths - 1, 0))

    @property
    def roots(self) -> Longs:
        """Of sentences that are not empty."""
        is_root = np.ones(len(self.owners), bool)
        is_root[self.children] = False
        return np.flatnonzero(is_root)[np.argsort(self.owners[is_root])]


def binary_specs(config: BinaryConfig, words: int) -> Specs:
    composition, size = COMPOSITIONS[config.composition], config.word_size
    specs = {name: config.spec(words, size, of_words=True) for name in composition.tables}
    for name in (*composition.matrices, *_DECODERS):
        specs[name] = config.spec(1, size, size, start=_near_mean if name[0] in "WD" else lecun)
    return specs | {f"{name}_bias": config.spec(1, size) for name in ("W_a", *_DECODERS)}


def _near_mean(random: np.random.Generator, shape: Shape) -> Array:
    """A merge starts as nearly the mean of its children, so that words reach the root."""
    return 0.1 * lecun(random, shape) + 0.7 * np.eye(shape[-1], dtype=np.float32)


class BinaryAutoencoder:
    def __init__(self, config: BinaryConfig, values: dict[str, Floats]) -> None:
        self._config, self._size = config, config.word_size
        self.parameters = Parameters(binary_specs(config, len(values["L"])), values)
        self._composition = COMPOSITIONS[config.composition]

    @staticmethod
    def untrained(config: BinaryConfig, table: Floats) -> BinaryAutoencoder:
        specs = binary_specs(config, len(table))
        return BinaryAutoencoder(config, config.starting_values(specs, L=table))

    @staticmethod
    def get(file: ModelFile, config: BinaryConfig, words: int) -> BinaryAutoencoder:
        return BinaryAutoencoder(config, stored_values(binary_specs(config, words), file))

    def train(self, sentences: Sequences, run: Run) -> list[Figures]:
        """On reconstruction alone."""

        def loss(tape: Tape, examples: Longs) -> float:
            trees = self.greedy_trees(sentences.take(examples), tape.work.part("search"))
            return self.reconstruction_loss(tape, self.nodes(tape, trees), trees, 1.0)

        objective = Objective(self.parameters, sentences.lengths, loss)
        return fit_small(objective, self._config, run, sentences.ids, sentences.offsets)

    def encode(self, sentences: Sequences) -> Iterator[tuple[slice, Tape, Trees, Value]]:
        """In parts, each valid until the next: its sentences, and their trees and nodes."""
        work = Workspace()
        for run in runs_within(sentences.lengths + 1, _BATCH_WORDS):
            trees = self.greedy_trees(sentences.take(np.arange(run.start, run.stop)), work)
            tape = Tape(work)
            yield run, tape, trees, self.nodes(tape, trees)

    def nodes(self, tape: Tape, trees: Trees) -> Value:
        count = len(trees.words.ids)
        every = self._with_words(tape, trees.words, count + len(trees.gaps))
        bounds = np.flatnonzero(np.diff(trees.heights, prepend=-1, append=-1)).tolist()
        for start, end in itertools.pairwise(bounds):
            merged = self._merge(tape, every, trees.children[start:end])[0]
            for part, whole in zip(merged, every, strict=True):
                tape.place(part, whole, count + start)
        return every[0]

    def reconstruction_loss(self, tape: Tape, nodes: Value, trees: Trees, weight: float) -> float:
        """The sum over sentences of the mean over their merges."""
        merges = np.arange(len(trees.words.ids), len(nodes.rows))
        parents, counts = tape.pick(nodes, merges), trees.words.lengths[trees.owners[merges]] - 1
        weights = (weight / 2 / counts).astype(np.float32)
        return sum(
            squared_distance(
                tape, self.parameters.linear(tape, name, parents), tape.pick(nodes, side), weights
            )
            for name, side in zip(_DECODERS, trees.children.T, strict=True)
        )

    def greedy_trees(self, words: Sequences, work: Workspace) -> Trees:
        """In each round, every sentence merges its pair of neighbours with the least loss.

        A phrase is known by its first word, and so is the pair that it opens.
        """
        count, lengths, starts = len(words.ids), words.lengths, words.offsets[:-1]
        # Rows [0, count) hold each phrase, and the rest what it would become with the next.
        phrases = self._with_words(Tape(work), words, 2 * count)
        phrases = [
            Value(work.padded(f"phrases {n}", p.unpadded), self._size)
            for n, p in enumerate(phrases)
        ]
        after = np.where(words.positions + 1 < lengths[words.owners], np.arange(1, count + 1), -1)
        before = np.where(words.positions > 0, np.arange(-1, count - 1), -1)
        costs = np.full(count, np.inf)
        node_of = np.arange(count)
        heights = np.zeros(2 * count, np.int64)
        merges, made, fresh = [np.zeros((0, 3), np.int64)], count, np.flatnonzero(after >= 0)
        for left_over in range(2, int(lengths.max(initial=0)) + 1):
            costs[fresh] = self._offer(Tape(work), phrases, fresh, after[fresh], count)
            active = lengths >= left_over
            left = _least_in_runs(costs, starts[active], lengths[active])
            right, new = after[left], made + np.arange(len(left))
            merges.append(np.stack([node_of[left], node_of[right], right - 1], axis=1))
            heights[new] = 1 + heights[merges[-1][:, :2]].max(axis=1)
            for part in phrases:
                part.rows[left] = part.rows[count + left]
            node_of[left], after[left], made = new, after[right], made + len(left)
            costs[left] = costs[right] = np.inf
            goes_on = left[after[left] >= 0]
            before[after[goes_on]] = goes_on
            fresh = np.concatenate([goes_on, before[left][before[left] >= 0]])
        order = np.argsort(heights[count:made], kind="stable")
        numbers = np.concatenate([np.arange(count), count + np.argsort(order)])
        table = np.concatenate(merges)[order]
        return Trees(words, numbers[table[:, :2]], table[:, 2], heights[count:made][order])

    def _with_words(self, tape: Tape, words: Sequences, rows: int) -> Phrases:
        """Room for so many phrases, of which the first are the words."""
        every = [tape.zeros(rows, self._size) for _ in self._composition.tables]
        for name, whole in zip(self._composition.tables, every, strict=True):
            x = tape.embed(self.parameters.tables[name], words.ids)
            tape.place(tape.normalise(x) if name == "L" else x, whole, 0)
        return every

    def _merge(self, tape: Tape, phrases: Phrases, children: Longs) -> tuple[Phrases, list[Value]]:
        """The parents, and the vectors of their children."""
        a, b = ([tape.pick(part, side) for part in phrases] for side in children.T)
        vector, *rest = self._composition.compose(tape, self.parameters, a, b)
        return [tape.normalise(vector), *rest], [a[0], b[0]]

    def _offer(self, tape: Tape, phrases: Phrases, left: Longs, right: Longs, offset: int) -> Array:
        """Notes what each pair would become, and returns its loss."""
        merged, children = self._merge(tape, phrases, np.stack([left, right], axis=1))
        for part, whole in zip(merged, phrases, strict=True):
            whole.rows[offset + left] = part.rows
        errors = [
            self.parameters.linear(tape, name, merged[0]).rows - child.rows
            for name, child in zip(_DECODERS, children, strict=True)
        ]
        # A loss that is not finite must still leave a pair to choose.
        return np.asarray(np.fmin(sum(np.einsum("ij,ij->i", e, e) for e in errors), 1e30))


def _least_in_runs(values: Array, starts: Longs, lengths: Longs) -> Longs:
    """The first place of each run's least value."""
    places, offsets = ranges(starts, lengths), offsets_of(lengths)[:-1]
    least = np.flatnonzero(
        values[places] == np.repeat(np.minimum.reduceat(values[places], offsets), lengths)
    )
    return np.asarray(places[least[np.searchsorted(least, offsets)]])
