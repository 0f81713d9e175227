"""Translating with a neural kind, by beam search or by sampling."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Array, Ints, Longs, Mask, offsets_of, places_in_runs
from pytreerae.models.translation.examples import Contexts, Steps
from pytreerae.models.translation.lengths import LengthModel
from pytreerae.models.translation.lexicon import UNKNOWN_ROW
from pytreerae.models.translation.network import TranslationNetwork
from pytreerae.models.translation.shortlists import listed_choices
from pytreerae.nn.beam import Hypotheses, beam_search
from pytreerae.nn.lstm import lstm_step
from pytreerae.nn.tape import Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.sequences import END, Sequences

# A model that is told the length searches these, around the expected one.
_LENGTH_OFFSETS = np.arange(-3, 4)


@dataclass
class Hypothesis:
    ids: list[int]  # without END
    log_probability: float  # with END, and with the length term if the kind has one

    @property
    def rank(self) -> float:
        """For each token, since a sum would favour short translations."""
        return self.log_probability / (len(self.ids) + 1)


def best(
    network: TranslationNetwork,
    lengths: LengthModel,
    sources: Sequences,
    labels: Ints,
    beam: int,
    shortlists: Ints | None = None,
) -> list[list[Hypothesis]]:
    """The finished hypotheses of each source, best first."""
    source_of, wanted = np.arange(len(sources)), np.zeros(len(sources), np.int64)
    if network.config.is_told_length:
        choices = lengths.means(sources.lengths).round().astype(np.int64)[:, None] + _LENGTH_OFFSETS
        choices += np.maximum(1 - choices[:, :1], 0)
        source_of, wanted = np.repeat(source_of, choices.shape[1]), choices.ravel()
    decoder = _BeamDecoder(network, lengths, Contexts(sources, labels, source_of, wanted + 1), beam)
    lists = decoder.search() if network.is_tied else decoder.search_in_core(shortlists)
    return [sorted(found, key=lambda hypothesis: -hypothesis.rank) for found in lists]


def sample(
    network: TranslationNetwork,
    lengths: LengthModel,
    sources: Sequences,
    labels: Ints,
    count: int,
    temperature: float,
    seed: int,
) -> list[list[Hypothesis]]:
    """`count` draws for each source, which its words and the seed decide."""
    source_of = np.repeat(np.arange(len(sources)), count)
    words = np.split(sources.ids, sources.offsets[1:-1])
    randoms = [
        np.random.default_rng([seed, n, *ids.tolist()]) for ids in words for n in range(count)
    ]
    means = lengths.means(sources.lengths)[source_of]
    wanted = np.array([max(1, r.poisson(mean)) for r, mean in zip(randoms, means, strict=True)])
    decoder = _Sampler(network, lengths, Contexts(sources, labels, source_of, wanted + 1), 1)
    decoder.randoms, decoder.temperature = randoms, temperature
    return decoder.search()


class _BeamDecoder:
    """A problem is a context, and a symbol is a token."""

    def __init__(
        self, network: TranslationNetwork, lengths: LengthModel, given: Contexts, width: int
    ) -> None:
        self._network, self._given, self._width, self._work = network, given, width, Workspace()
        self._memory = network.architecture.encode(Tape(Workspace()), given)
        self._previous: dict[str, Array] = {}
        self._start = np.zeros(len(given.source_of))
        source_lengths = given.sources.lengths[given.source_of]
        self._shortest = np.ones_like(given.lengths)
        self._longest = (2 * lengths.means(source_lengths)).astype(np.int64) + 10
        if network.config.is_told_length:
            self._shortest = self._longest = given.lengths - 1
            self._start += lengths.log_probabilities(source_lengths, self._longest)

    def search(self) -> list[list[Hypothesis]]:
        found: list[list[Hypothesis]] = [[] for _ in range(len(self._given.sources))]
        for finished in beam_search(self, self._width):
            for context, ids, score in zip(*(column.tolist() for column in finished), strict=True):
                found[self._given.source_of[context]].append(Hypothesis(ids[:-1], score))
        return found

    def search_in_core(self, shortlists: Ints | None) -> list[list[Hypothesis]]:
        """The same search, for the recurrent kinds. Their contexts' choices may be shortlisted."""
        network, given, attends = self._network, self._given, "Q_1" in self._network.weights
        weights, tables = network.weights, network.parameters.tables
        counts = np.maximum(given.lengths, 1)
        owners = np.repeat(np.arange(len(counts)), counts)
        nothing = np.zeros(0, np.int32)
        steps = Steps(owners, places_in_runs(owners), nothing, nothing)
        conditions = network.architecture.conditions(Tape(self._work), given, self._memory, steps)
        layers = [
            (weights[h], weights.get(f"{h}_in"), tables.get(f"{h}_in_bias"), weights.get(query))
            for h, query in (("H", "Q_1"), ("G", "Q_2"))
            if h in weights
        ]
        attention: Sequence[Array | None] = [None] * 3
        if attends:
            starts = offsets_of(given.sources.lengths + 2).astype(np.int32)
            attention = [*(value.rows for value in self._memory), starts]
        listed: Sequence[Array | None] = [None] * 2
        if shortlists is not None:
            listed = listed_choices(
                shortlists, given.sources.take(given.source_of), network.classes
            )
        found: list[list[Hypothesis]] = [[] for _ in range(len(given.sources))]
        for context, ids, score in _core.translate(
            *(tables["I"], tables.get("P_t"), layers, weights["O.0"], tables["O_bias.0"]),
            *(weights.get("O.1"), tables.get("O_bias.1")),
            *(conditions.rows, offsets_of(counts).astype(np.int32), *attention, *listed),
            *(self._shortest.astype(np.int32), self._longest.astype(np.int32), self._width),
        ):
            score += float(self._start[context])
            found[given.source_of[context]].append(Hypothesis(ids, score))
        return found

    def start(self) -> Array:
        return self._start

    def reorder(self, rows: Longs) -> None:
        self._previous = {name: states[rows] for name, states in self._previous.items()}

    def step(self, beam: Hypotheses) -> tuple[Longs, Array, Array, Mask]:
        """What follows from each row's best first choices."""
        (tape, states, first), count = self._first_level(beam), self._width
        classes, output = self._network.classes, self._network.output
        choices = np.argpartition(-first, min(count, first.shape[1] - 1))[:, :count]
        rows, choices = np.indices(choices.shape)[0].ravel(), choices.ravel()
        scores, rare = beam.scores[rows] + first[rows, choices], choices < classes.shared
        parts = [(rows[~rare], choices[~rare] - classes.shared, scores[~rare])]
        if rare.any():
            within = output.second_level(tape, states, rows[rare], choices[rare].astype(np.int32))
            members = np.argsort(-within, kind="stable")[:, :count]
            words = classes.frequent + choices[rare, None] * classes.size + members
            totals = scores[rare, None] + np.take_along_axis(within, members, 1)
            parts.append((np.repeat(rows[rare], members.shape[1]), words.ravel(), totals.ravel()))
        rows, words, scores = map(np.concatenate, zip(*parts, strict=True))
        possible = scores > -np.inf
        return rows[possible], words[possible], scores[possible], words[possible] == END

    def _first_level(self, beam: Hypotheses) -> tuple[Tape, Value, Array]:
        """The next states, and their first choices with -inf for those that are barred."""
        network, tape = self._network, Tape(self._work)

        def recur(name: str, x: Value) -> Value:
            is_gated, previous = network.config.recurrence == "gated", self._previous
            total = network.parameters.linear(tape, f"{name}_in", x) if is_gated else x
            if name in previous:
                tape.linear(network.weights[name], tape.input(previous[name]), into=total)
            if not is_gated:
                previous[name] = x.unpadded
                return tape.tanh(x)
            cells = f"{name} cells"
            previous[name], previous[cells] = lstm_step(total.unpadded, previous.get(cells, 0))
            return tape.input(x.unpadded + previous[name])

        position, recent = beam.symbols.shape[1], beam.symbols[:, : -network.history - 1 : -1]
        history = np.full((len(recent), network.history), END, np.int32)
        history[:, :position] = recent
        steps = Steps(beam.problems, np.full(len(history), position), history, history[:0, 0])
        states = network.architecture.states(tape, self._given, self._memory, steps, recur)
        first = network.output.first_level(tape, states).copy()
        end, unknown = network.classes.shared + END, network.classes.shared + UNKNOWN_ROW
        ending = first[:, end].copy()
        if network.classes.words > UNKNOWN_ROW + 1:
            first[:, unknown] = -np.inf
        first[position >= self._longest[beam.problems]] = -np.inf
        first[:, end] = np.where(position >= self._shortest[beam.problems], ending, -np.inf)
        return tape, states, first


class _Sampler(_BeamDecoder):
    """A beam of one, which goes on by two uniform draws from its context's generator."""

    randoms: list[np.random.Generator]
    temperature: float

    def step(self, beam: Hypotheses) -> tuple[Longs, Array, Array, Mask]:
        draws = np.array([self.randoms[context].random(2) for context in beam.problems.tolist()])
        tape, states, first = self._first_level(beam)
        classes, output = self._network.classes, self._network.output
        choices = _pick(first, draws[:, 0], self.temperature)
        scores = beam.scores + first[np.arange(len(first)), choices]
        words = choices - classes.shared
        if len(rare := np.flatnonzero(words < 0)):
            within = output.second_level(tape, states, rare, choices[rare])
            members = _pick(within, draws[rare, 1], self.temperature)
            words[rare] = classes.frequent + choices[rare] * classes.size + members
            scores[rare] += within[np.arange(len(rare)), members]
        return np.arange(len(words)), words, scores, words == END


def _pick(log_probabilities: Array, draws: Array, temperature: float) -> Ints:
    shifted = log_probabilities - log_probabilities.max(axis=1, keepdims=True)
    sums = np.cumsum(np.exp(shifted.astype(float) / temperature), axis=1)
    return np.asarray((sums <= draws[:, None] * sums[:, -1:]).sum(axis=1), np.int32)
