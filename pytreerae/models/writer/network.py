"""The writer's equations. A readout has the words j, and the vector's structure part is s.

x(word) = L(word) + W_word e(word)
k_j     = tanh(x(j) + W_arcs (s * arc ends of j) + Amount(j) + Count(j) + Used(times j was written))
h_t     = LSTM([x(w) + k_w, sum of k_j over the words not yet written]),  w the word before
c_t     = attention of Q h_t over the k_j
logit   = Out tanh(O [h_t, c_t]) + (Copy [h_t, c_t]) . k_j

`Out` has a row for each common word, and then rows that the readout's rare words take in turn. Only
words of the readout get the second term. csrc/search/writing.h searches with the same equations.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, offsets_of, places_in_runs, ranges
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.readout import MOST_WORDS, Dictionary, Readout
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.lstm import lstm
from pytreerae.nn.parameters import Parameters, Shape, Spec, Specs, Start, lecun
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.text.sequences import Sequences

USES = 3  # a word has been written never, once, or more often
UNUSED_WEIGHT = 0.25
_BUCKETS = 24
_EPSILON, _DECAY = 1e-2, 0.99  # of RMSProp's sums


class Source(NamedTuple):
    """What the writer is told of each vector."""

    readout: Readout
    structures: Floats  # beside a bag of length one


def _small(random: np.random.Generator, shape: Shape) -> Array:
    return 0.2 * random.standard_normal(shape, np.float32)


def writer_specs(config: WriterConfig, dictionary: Dictionary) -> Specs:
    hidden, size = config.hidden, config.hidden // 2
    common = min(config.common_words + 1, len(dictionary.weights))

    def spec(*shape: int, start: Start | None = lecun, rate: float = 1) -> Spec:
        return Spec(shape, start, rate * config.learning_rate, _EPSILON, _DECAY)

    tables = {"L": common + 1, "Amount": _BUCKETS, "Count": _BUCKETS, "Used": USES}
    return {name: spec(rows, size, start=_small, rate=4) for name, rows in tables.items()} | {
        "W_word": spec(1, size, dictionary.vectors.shape[1]),
        "W_arcs": spec(1, size, dictionary.arc_ends.shape[1]),
        "W_in": spec(1, 3 * hidden, 2 * size),
        "W_in_bias": spec(1, 3 * hidden, start=None),
        "H": spec(1, 3 * hidden, hidden),
        "Q": spec(1, size, hidden),
        "O": spec(1, size, hidden + size),
        "Copy": spec(1, size, hidden + size, start=None),
        "Out": spec(1, common + MOST_WORDS, size, start=None),
        "Out_bias": spec(1, common + MOST_WORDS, start=None, rate=4),
    }


class WriterNetwork:
    def __init__(
        self, config: WriterConfig, dictionary: Dictionary, values: dict[str, Floats]
    ) -> None:
        self.config, self.dictionary = config, dictionary
        self.parameters = Parameters(writer_specs(config, dictionary), values)
        self.common = len(values["L"]) - 1

    def carried_to(self, ids: Array) -> dict[str, Floats]:
        """A copy of the values, for a dictionary whose words have these ids here, or 0.

        A word that becomes common starts with the input of rare ones, and an unlikely output.
        """
        old_ids = ids[: self.config.common_words + 1]
        is_new = (old_ids >= self.common) | (old_ids == 0) & (np.arange(len(old_ids)) > 0)
        rows = np.where(is_new, self.common, old_ids)
        columns = np.append(rows, self.common + np.arange(MOST_WORDS))
        values = {name: np.array(value) for name, value in self.parameters.values.items()}
        values["L"] = values["L"][np.append(rows, self.common)]
        values["Out"], bias = values["Out"].take(columns, 1), values["Out_bias"].take(columns, 1)
        values["Out"][0, np.flatnonzero(is_new)] = 0
        bias[0, np.flatnonzero(is_new)] = bias.min()
        return values | {"Out_bias": bias}

    def words(self, tape: Tape, ids: Array) -> Value:
        """x, for each."""
        distinct, rows = np.unique(ids, return_inverse=True)
        e = self.dictionary.vectors[distinct] * np.float32(
            0.5 * self.dictionary.vectors.shape[1] ** 0.5
        )
        x = self.parameters.embed(tape, "L", np.minimum(distinct, self.common))
        return tape.pick(self.parameters.linear(tape, "W_word", tape.input(e, True), into=x), rows)

    def keys(self, tape: Tape, source: Source) -> Value:
        """Row USES * j + n is k_j once the word has been written n times."""
        (words, amounts), tables = source.readout, self.parameters.tables
        owners, ends = words.owners, self.dictionary.arc_ends[words.ids]
        # Each word's amount over its usual weight, against the same for the bag as a whole.
        counts = np.log(amounts / self.dictionary.weights[words.ids])
        counts -= (np.bincount(owners, amounts**2 * counts) / np.bincount(owners, amounts**2))[
            owners
        ]
        size = source.structures.shape[1]
        ends *= np.tile(source.structures * np.float32(size**0.5), 2)[owners]
        ends[:, :size] *= size**0.5
        m = self.parameters.linear(
            tape, "W_arcs", tape.input(ends, True), into=self.words(tape, words.ids)
        )
        for name, levels in (("Amount", 3.5 * np.log(amounts) + 23), ("Count", 5 * counts + 16)):
            tape.embed(tables[name], levels.clip(0, _BUCKETS - 1).astype(int), into=m)
        rows, uses = np.divmod(np.arange(USES * len(owners)), USES)
        m = tape.dropout(m, self.config.dropout / 2, owners)
        return tape.tanh(tape.embed(tables["Used"], uses, into=tape.pick(m, rows)))

    def columns(self, words: Sequences) -> Array:
        """Of `Out`, for each word of the readouts."""
        columns, rare = words.ids.astype(np.int32), np.flatnonzero(words.ids >= self.common)
        columns[rare] = self.common + places_in_runs(words.owners[rare])
        return columns

    def loss(self, tape: Tape, source: Source, sentences: Sequences) -> float:
        """A rare word that the readout lacks cannot be written, and costs nothing."""
        words, linear, dropout = source.readout.words, self.parameters.linear, self.config.dropout
        before, targets = sentences.padded(1, 0), sentences.padded(0, 1).ids
        owners, columns = before.owners, self.columns(words)
        # A link joins a step to a word of its readout.
        sizes = words.lengths[owners]
        starts, read = offsets_of(sizes).astype(np.int32), ranges(words.offsets[owners], sizes)
        steps = np.repeat(np.arange(len(owners), dtype=np.int32), sizes)
        is_last = words.ids[read] == before.ids[steps]
        uses = _running_counts(read, is_last).clip(max=USES - 1)
        keys, link_keys = self.keys(tape, source), (USES * read + uses).astype(np.int32)

        def summed(is_taken: Array, weight: float) -> Mixture:
            offsets = offsets_of(np.bincount(steps[is_taken], minlength=len(owners))).astype(
                np.int32
            )
            return Mixture(offsets, link_keys[is_taken], np.full(offsets[-1], weight, np.float32))

        x = tape.mix(summed(is_last, 1), keys, into=self.words(tape, before.ids))
        x = tape.join((x, 1), (tape.mix(summed(uses == 0, UNUSED_WEIGHT), keys), 1))
        chain, heads = tape.work.forest("writer"), np.arange(-1, len(owners) - 1, dtype=np.int32)
        heads[before.offsets[:-1]] = NONE
        chain.assign(heads, 0 * heads, 0 * heads + NONE, 0 * heads)
        gates = linear(tape, "W_in", tape.dropout(x, dropout, owners))
        h = tape.dropout(lstm(tape, self.parameters.weights["H"], chain, gates), dropout, owners)
        linked, each = tape.pick(keys, link_keys), np.arange(len(starts), dtype=np.int32)
        state = tape.join(
            (h, 1), (tape.attend(linear(tape, "Q", h), linked, linked, each, starts), 1)
        )
        logits = linear(tape, "Out", tape.tanh(linear(tape, "O", state)))
        tape.add_dots(
            linear(tape, "Copy", state), keys, Mixture(starts, link_keys), logits, columns[read]
        )

        is_next, wanted = (
            words.ids[read] == targets[steps],
            np.where(targets < self.common, targets, NONE),
        )
        wanted[steps[is_next]] = columns[read[is_next]]
        widths = self.common + np.bincount(words.owners, columns >= self.common).astype(np.int32)
        return cross_entropy(
            logits, wanted.clip(0), (wanted != NONE).astype(np.float32), widths[owners]
        )


def _running_counts(keys: Array, is_counted: Array) -> Array:
    """For each entry, how many with its key are counted, up to and including it."""
    order = np.argsort(keys, kind="stable")
    totals, counts = offsets_of(is_counted[order]), np.empty(len(keys), np.int64)
    counts[order] = totals[1:] - totals[np.searchsorted(keys[order], keys[order])]
    return counts
