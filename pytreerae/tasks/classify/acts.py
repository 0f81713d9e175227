"""Dialogue acts: a convolutional model of each turn, and a recurrence over the turns.

h_i = f(I x_i-1 + H[speaker] h_i-1 + S csm(turn i))        p_i = softmax(O[speaker] h_i)

x_i-1 is the act before, which outside training is the predicted one. A speaker is known only as
the same as the last or another, so that their names and number do not matter. The extra features
add the turn's mean word vector, and vectors of its first words, last words and pairs of words.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, offsets_of, ranges, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.tree_rae.storage import get_vocabulary, put_vocabulary
from pytreerae.nn.convolution import CSM_WIDTHS, csm, start_filters
from pytreerae.nn.parameters import Parameters, Shapes, TapeLearner, random_values
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.words import Text, Vectors, ids_of, starting_words, words_of
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify.config import ActsConfig
from pytreerae.tasks.classify.labels import (
    UNLABELLED,
    get_labels,
    labeller_file,
    number_labels,
    softmax,
)
from pytreerae.text.sequences import Sequences
from pytreerae.training.run import Run

KIND = "act-tagger"
_LONGEST_TURN = 400  # the convolutions read no further, as their cost grows with the square
_PART_WORDS = 8192
_WORD_GAIN = 4.0  # unit vectors have small features, where tanh is all but linear


class Turn(NamedTuple):
    conversation: Hashable
    speaker: Hashable
    text: Text


def act_shapes(config: ActsConfig, words: int, acts: int) -> Shapes:
    size, hidden = config.word_size, config.hidden
    shapes = {
        "L": (words, size),
        "csm": (sum(CSM_WIDTHS), size),
        "S": (1, hidden, size),
        "S_bias": (1, hidden),
        "I": (2 * (acts + 1), hidden),  # by speaker and act; the last act is an unknown one
        "H": (2, hidden, hidden),
        "O_same": (1, acts, hidden),
        "O_same_bias": (1, acts),
        "O_other": (1, acts, hidden),  # added to the first when the speaker changes
    }
    return shapes | (
        {"M": (1, hidden, size), "L_cues": (config.cue_rows, hidden)} if config.extras else {}
    )


def read_turns(tape: Tape, parameters: Parameters, config: ActsConfig, words: Sequences) -> Value:
    """The term of h_i that the turn's words give. No turn may be empty."""
    x = tape.dropout(tape.embed(parameters.tables["L"], words.ids), config.dropout, words.owners)
    total = parameters.linear(tape, "S", csm(tape, parameters.tables["csm"], x, words.lengths))
    if config.extras:
        parameters.linear(tape, "M", tape.mix(Mixture.averaging(words.offsets), x), into=total)
        cues, weights = _cues(words, config.cue_rows)
        vectors = tape.dropout(
            tape.embed(parameters.tables["L_cues"], cues.ids), config.dropout, cues.owners
        )
        tape.mix(
            Mixture(
                cues.offsets.astype(np.int32), np.arange(len(weights), dtype=np.int32), weights
            ),
            vectors,
            into=total,
        )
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


def act_learner(
    config: ActsConfig,
    parameters: Parameters,
    words: Sequences,
    opens: Array,
    changes: Array,
    acts: Longs,
) -> TapeLearner:
    """An example is a stretch of a conversation. `opens` marks the first turn of each."""
    places = np.arange(len(acts)) - np.maximum.accumulate(np.where(opens, np.arange(len(acts)), 0))
    starts = np.flatnonzero(places % config.turns == 0)
    sizes = np.diff(starts, append=len(acts))
    unknown = parameters.weights["O_same"].outputs
    work = Workspace()
    earlier = np.where(opens | (np.roll(acts, 1) == UNLABELLED), unknown, np.roll(acts, 1))

    def loss(tape: Tape, examples: Longs) -> float:
        turns = ranges(starts[examples], sizes[examples])
        changed, rows = changes[turns].astype(np.int32), np.arange(len(turns), dtype=np.int32)
        # The act before will be a guess, so the model must not lean on it alone.
        before = np.where(tape.draw(len(turns)) < config.act_dropout, unknown, earlier[turns])
        total = read_turns(tape, parameters, config, words.take(turns))
        tape.embed(parameters.tables["I"], changed * (unknown + 1) + before, into=total)
        heads = np.where(places[turns] % config.turns > 0, rows - 1, -1).astype(np.int32)
        forest = work.forest("turns")
        forest.assign(heads, changed, 0 * rows - 1, 0 * rows)
        h = tape.dropout(
            tape.recur(parameters.weights["H"], forest, total),
            config.dropout,
            rows.astype(np.int64),
        )
        logits = parameters.linear(tape, "O_same", h)
        gate = Mixture(np.arange(len(rows) + 1, dtype=np.int32), rows, changed.astype(np.float32))
        parameters.linear(tape, "O_other", tape.mix(gate, h), into=logits)
        return tape.cross_entropy(
            logits, np.maximum(acts[turns], 0), (acts[turns] != UNLABELLED).astype(np.float32)
        )

    return TapeLearner(parameters, np.add.reduceat(words.lengths, starts), config.seed, loss)


def train_acts(
    turns: Sequence[Turn], label_texts: list[str], vectors: Vectors, config: ActsConfig, run: Run
) -> ModelFile:
    words = [sentence[:_LONGEST_TURN] for sentence in words_of([turn.text for turn in turns])]
    names, acts = number_labels(label_texts, np.array([bool(sentence) for sentence in words], bool))
    firsts: dict[Hashable, int] = {}
    kept = sorted(
        (row for row, sentence in enumerate(words) if sentence),
        key=lambda row: firsts.setdefault(turns[row].conversation, row),
    )
    last = [None, *(turns[row] for row in kept)]
    opens = np.array(
        [
            not before or before.conversation != turns[row].conversation
            for before, row in zip(last, kept, strict=False)
        ]
    )
    changes = opens | [
        not before or before.speaker != turns[row].speaker
        for before, row in zip(last, kept, strict=False)
    ]

    vocabulary, table = starting_words(words, vectors, config)
    config = dataclasses.replace(config, word_size=table.shape[1])
    values = random_values(act_shapes(config, len(table), len(names)), config.seed) | {
        "L": table * np.float32(_WORD_GAIN)
    }
    values["csm"] = start_filters(CSM_WIDTHS, config.word_size, np.random.default_rng(config.seed))
    values["H"] *= 0.3
    values["O_other"] *= 0
    sentences = ids_of([words[row] for row in kept], vocabulary)
    history = act_learner(
        config, Parameters(values, config), sentences, opens, changes, acts[kept]
    ).train(config, run)
    file = labeller_file(KIND, config, history, names, acts)
    file.tensors |= values
    put_vocabulary(file, vocabulary)
    return file


class State(NamedTuple):
    """Where a conversation stands."""

    speaker: Hashable
    act: int
    h: Array


class ActLabeller:
    def __init__(self, file: ModelFile) -> None:
        self.config, self.labels = ActsConfig(**file.settings["config"]), get_labels(file)
        self._vocabulary = get_vocabulary(file)
        self._parameters = Parameters.get(
            file, act_shapes(self.config, len(self._vocabulary), len(self.labels))
        )

    def probabilities(self, turns: Sequence[Turn], states: dict[Hashable, State]) -> Floats:
        """Each turn sees only those before it. `states` is brought up to date, by conversation.

        A blank turn gets zeros, and changes nothing.
        """
        words = ids_of(
            [s[:_LONGEST_TURN] for s in words_of([turn.text for turn in turns])], self._vocabulary
        )
        result = np.zeros((len(turns), len(self.labels)), np.float32)
        spoken = np.flatnonzero(words.lengths)
        work = Workspace()
        for run in runs_within(words.lengths[spoken], _PART_WORDS):
            terms = read_turns(Tape(work), self._parameters, self.config, words.take(spoken[run]))
            for row, term in zip(spoken[run].tolist(), terms.rows[:, : terms.width], strict=True):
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
