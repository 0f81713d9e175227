"""Dialogue acts: a convolutional model of each turn, and a recurrence over the turns.

h_i = f(I x_i-1 + H[speaker] h_i-1 + S csm(turn i))        p_i = softmax(O[speaker] h_i)

x_i-1 is the act before, which outside training is the predicted one. A speaker is known only as
the same as the last or another, so that their names and number do not matter. The extra features
add the turn's mean word vector, and vectors of its first words, last words and pairs of words.
"""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, Longs, offsets_of, ranges, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.nn.convolution import CSM_WIDTHS, csm, filter_start
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, Specs, lecun, stored_values
from pytreerae.nn.softmax import softmax
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify.config import ActsConfig
from pytreerae.tasks.classify.labels import UNLABELLED, LabelModel, number_labels
from pytreerae.text.sequences import Sequences
from pytreerae.text.words import Text, ids_of, words_of
from pytreerae.training.learner import Objective
from pytreerae.training.run import Run
from pytreerae.training.small_models import fit_small, starting_words

_LONGEST_TURN = 400  # the convolutions read no further, as their cost grows with the square
_PART_WORDS = 8192
_WORD_GAIN = 4.0  # unit vectors have small features, where tanh is all but linear


class Turn(NamedTuple):
    conversation: Hashable
    speaker: Hashable
    text: Text


def act_specs(config: ActsConfig, words: int, acts: int) -> Specs:
    size, hidden, spec = config.word_size, config.hidden, config.spec
    specs = {
        "L": spec(words, size, of_words=True),
        "csm": spec(sum(CSM_WIDTHS), size, start=filter_start(CSM_WIDTHS)),
        "S": spec(1, hidden, size, start=lecun),
        "S_bias": spec(1, hidden),
        "I": spec(2 * (acts + 1), hidden),  # by speaker and act; the last act is an unknown one
        "H": spec(2, hidden, hidden, start=lambda random, shape: 0.3 * lecun(random, shape)),
        "O_same": spec(1, acts, hidden, start=lecun),
        "O_same_bias": spec(1, acts),
        "O_other": spec(1, acts, hidden),  # added to the first when the speaker changes
    }
    if config.extras:
        specs["M"] = spec(1, hidden, size, start=lecun)
        specs["L_cues"] = spec(config.cue_rows, hidden, of_words=True)
    return specs


def read_turns(
    tape: Tape, parameters: Parameters, config: ActsConfig, words: Sequences, examples: Longs
) -> Value:
    """The term of h_i that the words give. No turn may be empty. `examples` has each turn's."""

    def embed(table: str, ids: Sequences) -> Value:
        return tape.dropout(
            parameters.embed(tape, table, ids.ids), config.dropout, examples[ids.owners]
        )

    x = embed("L", words)
    total = parameters.linear(tape, "S", csm(tape, parameters.tables["csm"], x, words.lengths))
    if config.extras:
        parameters.linear(tape, "M", tape.mix(Mixture.averaging(words.offsets), x), into=total)
        cues, weights = _cues(words, config.cue_rows)
        tape.mix(Mixture.summing(cues.offsets, weights), embed("L_cues", cues), into=total)
    return total


def _cues(words: Sequences, rows: int) -> tuple[Sequences, Floats]:
    """Each turn's first and last words, its length, and its pairs of words; with their weights."""
    padded = words.padded(1, 1)
    ids, first, last = padded.ids.astype(np.int64), padded.offsets[:-1] + 1, padded.offsets[1:] - 2
    ends = [
        ids[first],
        ids[first] << 20 ^ ids[first + 1],
        ids[last],
        ids[last - 1] << 20 ^ ids[last],
        np.minimum(words.lengths, 20),
    ]
    sizes = len(ends) + words.lengths - 1
    offsets = offsets_of(sizes)
    keys, weights = np.zeros(offsets[-1], np.int64), np.ones(offsets[-1], np.float32)
    for kind, end in enumerate(ends):
        keys[offsets[:-1] + kind] = end * 8 + kind
    pairs = ranges(offsets[:-1] + len(ends), words.lengths - 1)
    left = ranges(first, words.lengths - 1)
    keys[pairs] = (ids[left] << 20 ^ ids[left + 1]) * 8 + len(ends)
    weights[pairs] = np.repeat(words.lengths**-0.5, words.lengths - 1)
    hashes = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)
    return Sequences((hashes % np.uint64(rows)).astype(np.int32), offsets), weights


def act_objective(
    config: ActsConfig,
    parameters: Parameters,
    words: Sequences,
    opens: Array,
    changes: Array,
    acts: Longs,
) -> Objective:
    """An example is a stretch of a conversation. `opens` marks the first turn of each."""
    places = np.arange(len(acts)) - np.maximum.accumulate(np.where(opens, np.arange(len(acts)), 0))
    starts = np.flatnonzero(places % config.turns == 0)
    sizes = np.diff(starts, append=len(acts))
    unknown = parameters.weights["O_same"].outputs
    earlier = np.where(opens | (np.roll(acts, 1) == UNLABELLED), unknown, np.roll(acts, 1))

    def loss(tape: Tape, examples: Longs) -> float:
        turns = ranges(starts[examples], sizes[examples])
        changed, rows = changes[turns].astype(np.int32), np.arange(len(turns), dtype=np.int32)
        owners = np.repeat(np.arange(len(examples)), sizes[examples])
        # The act before will be a guess, so the model must not lean on it alone.
        before = np.where(tape.draw(owners) < config.act_dropout, unknown, earlier[turns])
        total = read_turns(tape, parameters, config, words.take(turns), owners)
        tape.embed(parameters.tables["I"], changed * (unknown + 1) + before, into=total)
        heads = np.where(places[turns] % config.turns > 0, rows - 1, NONE).astype(np.int32)
        chains = RootedForest.of(tape.work, heads, changed, 0 * rows + NONE, 0 * rows)
        h = tape.dropout(
            tape.recur(parameters.weights["H"], chains.schedule, total), config.dropout, owners
        )
        logits = parameters.linear(tape, "O_same", h)
        gate = Mixture.summing(np.arange(len(rows) + 1), changed)
        parameters.linear(tape, "O_other", tape.mix(gate, h), into=logits)
        weights = (acts[turns] != UNLABELLED).astype(np.float32)
        return cross_entropy(logits, np.maximum(acts[turns], 0), weights)

    return Objective(parameters, np.add.reduceat(words.lengths, starts), loss)


def _read(rows: list[Sequence[Any]]) -> tuple[list[Turn], list[list[str]]]:
    if any(isinstance(row, str) or len(row) != 3 for row in rows):
        raise TypeError("expected rows of (conversation, speaker, text)")
    turns = [Turn(*row) for row in rows]
    return turns, [words[:_LONGEST_TURN] for words in words_of(turn.text for turn in turns)]


class State(NamedTuple):
    """Where a conversation stands."""

    speaker: Hashable
    act: int
    h: Array


class ActLabeller(LabelModel):
    kind, config_type, width = "act-tagger", ActsConfig, 3

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self._vocabulary = get_vocabulary(file)
        specs = act_specs(self.config, len(self._vocabulary), len(self.labels))
        self._parameters = Parameters(specs, stored_values(specs, file))

    @classmethod
    def train(
        cls,
        rows: list[Sequence[Any]],
        label_texts: list[str],
        vectors: Vectors,
        config: ActsConfig,
        run: Run,
    ) -> ModelFile:
        turns, words = _read(rows)
        names, acts = number_labels(label_texts, np.array(list(map(bool, words)), bool), run)
        firsts: dict[Hashable, int] = {}
        kept = sorted(
            (row for row, sentence in enumerate(words) if sentence),
            key=lambda row: firsts.setdefault(turns[row].conversation, row),
        )
        neighbours = list(itertools.pairwise(turns[row] for row in kept))
        opens = np.array([True, *(a.conversation != b.conversation for a, b in neighbours)])
        changes = opens | [True, *(a.speaker != b.speaker for a, b in neighbours)]

        config, vocabulary, table = starting_words(words, vectors, config)
        specs, ids = (
            act_specs(config, len(table), len(names)),
            ids_of((words[row] for row in kept), vocabulary),
        )
        parameters = Parameters(
            specs, config.starting_values(specs, L=table * np.float32(_WORD_GAIN))
        )
        objective = act_objective(config, parameters, ids, opens, changes, acts[kept])
        history = fit_small(objective, config, run, ids.ids, ids.offsets, opens, changes, acts)
        file = cls.file(config, history, names, acts, parameters.values)
        put_vocabulary(file, vocabulary)
        return file

    def probabilities(self, rows: list[Sequence[Any]], states: dict[Hashable, State]) -> Floats:
        """Each turn sees only those before it, and a blank one changes no conversation's state."""
        turns, sentences = _read(rows)
        words = ids_of(sentences, self._vocabulary)
        result = np.zeros((len(turns), len(self.labels)), np.float32)
        spoken = np.flatnonzero(words.lengths)
        work = Workspace()
        for run in runs_within(words.lengths[spoken], _PART_WORDS):
            terms = read_turns(
                Tape(work), self._parameters, self.config, words.take(spoken[run]), spoken[run]
            )
            for row, term in zip(spoken[run].tolist(), terms.unpadded, strict=True):
                turn = turns[row]
                result[row], states[turn.conversation] = self._step(
                    states.get(turn.conversation), turn.speaker, term
                )
        return result

    def _step(self, state: State | None, speaker: Hashable, term: Floats) -> tuple[Floats, State]:
        values, unknown = self._parameters.values, len(self.labels)
        changed = int(state is None or state.speaker != speaker)
        total = term + values["I"][changed * (unknown + 1) + (state.act if state else unknown)]
        h = np.tanh(total + values["H"][changed] @ state.h if state else total)
        logits = (
            values["O_same"][0] @ h
            + values["O_same_bias"][0]
            + changed * (values["O_other"][0] @ h)
        )
        return softmax(logits), State(speaker, int(logits.argmax()), h)
