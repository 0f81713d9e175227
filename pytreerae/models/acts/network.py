"""Dialogue acts: a convolutional model of each turn, and a recurrence over the turns.

h_i = f(I x_i-1 + H[speaker] h_i-1 + S csm(turn i))        p_i = softmax(O[speaker] h_i)

x_i-1 is the act before, which outside training is the predicted one. A speaker is known only as
the same as the last or another, so that their names and number do not matter. The extra features
add the turn's mean word vector, and vectors of its first words, last words and pairs of words.
A model that starts from a semantic one also adds E m_i, where m_i is the meaning of turn i.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import NONE, Array, Floats, Longs, Mask, ranges
from pytreerae.models.acts.config import ActsConfig
from pytreerae.models.acts.cues import cues_of
from pytreerae.nn.convolution import CSM_WIDTHS, csm, filter_start
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, Specs, lecun
from pytreerae.nn.softmax import softmax
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.tree_operators import RootedForest
from pytreerae.text.sequences import Sequences
from pytreerae.training.learner import Objective

_WORD_GAIN = 4.0  # unit vectors have small features, where tanh is all but linear
_MEANING_GAIN = 4.0  # likewise


class State(NamedTuple):
    """Where a conversation stands: its last speaker and act, and the recurrence's state."""

    speaker: Hashable
    act: int
    h: Array


class LabelledTurns(NamedTuple):
    """Turns to learn from, one conversation after another. None is empty."""

    words: Sequences
    opens: Mask  # whether each is the first of its conversation
    changes: Mask  # whether each opens, or has another speaker than the last
    acts: Longs  # NONE for a turn with no label
    meanings: Array | None = None  # a row for each, if the model reads them


def act_specs(config: ActsConfig, words: int, acts: int, meaning_size: int = 0) -> Specs:
    """The parameters of a model that knows so many words and acts, and may read meanings."""
    size = config.word_size
    hidden = config.hidden
    spec = config.spec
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
    if meaning_size:
        specs["E"] = spec(1, hidden, meaning_size)
    return specs


class ActNetwork:
    """The equations, over whole stretches of turns in training and a turn at a time in use."""

    def __init__(self, config: ActsConfig, values: dict[str, Floats]) -> None:
        self.config = config
        act_count = values["O_same_bias"].shape[-1]
        meaning_size = values["E"].shape[-1] if "E" in values else 0
        specs = act_specs(config, len(values["L"]), act_count, meaning_size)
        self.parameters = Parameters(specs, values)
        self._unknown_act = act_count

    @staticmethod
    def untrained(
        config: ActsConfig, word_vectors: Floats, act_count: int, meaning_size: int
    ) -> ActNetwork:
        """A network at its starting values, from word vectors of unit length."""
        specs = act_specs(config, len(word_vectors), act_count, meaning_size)
        table = word_vectors * np.float32(_WORD_GAIN)
        return ActNetwork(config, config.starting_values(specs, L=table))

    def read(self, tape: Tape, words: Sequences, examples: Longs, meanings: Array | None) -> Value:
        """The term of h_i that the turn itself gives.

        Args:
            tape: Records the operations.
            words: The turns, of which none is empty.
            examples: The example that each turn is in, which decides its dropout.
            meanings: A unit vector for each turn, if the model reads them.

        Returns:
            A row for each turn.
        """
        parameters = self.parameters

        def embed(table: str, ids: Sequences) -> Value:
            vectors = parameters.embed(tape, table, ids.ids)
            return tape.dropout(vectors, self.config.dropout, examples[ids.owners])

        x = embed("L", words)
        total = parameters.linear(tape, "S", csm(tape, parameters.tables["csm"], x, words.lengths))
        if self.config.extras:
            parameters.linear(tape, "M", tape.mix(Mixture.averaging(words.offsets), x), into=total)
            cues, weights = cues_of(words, self.config.cue_rows)
            tape.mix(Mixture.summing(cues.offsets, weights), embed("L_cues", cues), into=total)
        if meanings is not None:
            m = tape.input(meanings.astype(np.float32) * _MEANING_GAIN, constant=True)
            parameters.linear(tape, "E", tape.dropout(m, self.config.dropout, examples), into=total)
        return total

    def step(self, state: State | None, speaker: Hashable, term: Floats) -> tuple[Floats, State]:
        """Tags one turn.

        Args:
            state: Where its conversation stands, or None at the start.
            speaker: Who speaks it.
            term: Its row from `read`.

        Returns:
            The probability of each act, and where the conversation then stands.
        """
        values = self.parameters.values
        changed = int(state is None or state.speaker != speaker)
        last_act = state.act if state else self._unknown_act
        total = term + values["I"][changed * (self._unknown_act + 1) + last_act]
        if state:
            total = total + values["H"][changed] @ state.h
        h = np.tanh(total)
        logits = values["O_same"][0] @ h + values["O_same_bias"][0]
        logits = logits + changed * (values["O_other"][0] @ h)
        return softmax(logits), State(speaker, int(logits.argmax()), h)

    def objective(self, turns: LabelledTurns) -> Objective:
        """The cross-entropy of the labelled turns. An example is a stretch of a conversation."""
        numbers = np.arange(len(turns.acts))
        places = numbers - np.maximum.accumulate(np.where(turns.opens, numbers, 0))
        goes_on = places % self.config.turns > 0
        starts = np.flatnonzero(~goes_on)
        sizes = np.diff(starts, append=len(numbers))
        last_acts = np.roll(turns.acts, 1)
        last_acts[turns.opens | (last_acts == NONE)] = self._unknown_act

        def loss(tape: Tape, examples: Longs) -> float:
            chosen = ranges(starts[examples], sizes[examples])
            logits = self._logits(
                tape,
                words=turns.words.take(chosen),
                meanings=None if turns.meanings is None else turns.meanings[chosen],
                examples=np.repeat(np.arange(len(examples)), sizes[examples]),
                goes_on=goes_on[chosen],
                changed=turns.changes[chosen].astype(np.int32),
                last_acts=last_acts[chosen],
            )
            acts = turns.acts[chosen]
            return cross_entropy(logits, np.maximum(acts, 0), (acts != NONE).astype(np.float32))

        return Objective(self.parameters, np.add.reduceat(turns.words.lengths, starts), loss)

    def _logits(
        self,
        tape: Tape,
        *,
        words: Sequences,
        meanings: Array | None,
        examples: Longs,
        goes_on: Mask,
        changed: Array,
        last_acts: Longs,
    ) -> Value:
        """For a batch of turns. One that `goes_on` takes the state of the turn before it."""
        parameters = self.parameters
        # In use the act before is a guess, so the model must not lean on it alone.
        is_hidden = tape.draw(examples) < self.config.act_dropout
        last_acts = np.where(is_hidden, self._unknown_act, last_acts)
        total = self.read(tape, words, examples, meanings)
        tape.embed(
            parameters.tables["I"], changed * (self._unknown_act + 1) + last_acts, into=total
        )

        rows = np.arange(len(words), dtype=np.int32)
        heads = np.where(goes_on, rows - 1, NONE).astype(np.int32)
        no_siblings = np.full_like(rows, NONE)
        chains = RootedForest.of(tape.work, heads, changed, no_siblings, np.zeros_like(rows))
        h = tape.recur(parameters.weights["H"], chains.schedule, total)
        h = tape.dropout(h, self.config.dropout, examples)

        logits = parameters.linear(tape, "O_same", h)
        if_changed = Mixture.summing(np.arange(len(rows) + 1), changed)
        parameters.linear(tape, "O_other", tape.mix(if_changed, h), into=logits)
        return logits
