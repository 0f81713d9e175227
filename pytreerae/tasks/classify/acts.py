"""Tagging the turns of conversations with their dialogue acts."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Floats, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.acts.config import ActsConfig
from pytreerae.models.acts.network import ActNetwork, LabelledTurns, State, act_specs
from pytreerae.nn.parameters import stored_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify.labels import LabelModel, number_labels
from pytreerae.text.words import Text, ids_of, words_of
from pytreerae.training.run import Run
from pytreerae.training.small_models import fit_small, starting_words, words_to_learn

_LONGEST_TURN = 400  # the convolutions read no further, as their cost grows with the square
_PART_WORDS = 8192


class Turn(NamedTuple):
    """A row of the tagger's input."""

    conversation: Hashable
    speaker: Hashable
    text: Text


class ActLabeller(LabelModel):
    """Labels each turn from its words, and from the turns before it in its conversation."""

    kind = "act-tagger"
    config_type = ActsConfig
    width = 3

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self._vocabulary = get_vocabulary(file)
        specs = act_specs(self.config, len(self._vocabulary), len(self.labels))
        self._network = ActNetwork(self.config, stored_values(specs, file))

    @classmethod
    def train(
        cls,
        rows: list[Sequence[Any]],
        label_texts: list[str],
        vectors: Vectors,
        config: ActsConfig,
        run: Run,
    ) -> ModelFile:
        turns = _turns_of(rows)
        words = _shortened(words_to_learn([turn.text for turn in turns], config))
        is_spoken = np.array(list(map(bool, words)), bool)
        names, acts = number_labels(label_texts, is_spoken, run)
        config, vocabulary, word_vectors = starting_words(words, vectors, config)

        order = _by_conversation(turns, np.flatnonzero(is_spoken).tolist())
        neighbours = list(itertools.pairwise(turns[row] for row in order))
        opens = np.array([True, *(a.conversation != b.conversation for a, b in neighbours)])
        changes = opens | [True, *(a.speaker != b.speaker for a, b in neighbours)]
        ids = ids_of((words[row] for row in order), vocabulary)

        network = ActNetwork.untrained(config, word_vectors, len(names))
        objective = network.objective(LabelledTurns(ids, opens, changes, acts[order]))
        history = fit_small(objective, config, run, ids.ids, ids.offsets, opens, changes, acts)
        file = cls.file(config, history, names, acts, network.parameters.values)
        put_vocabulary(file, vocabulary)
        return file

    def probabilities(self, rows: list[Sequence[Any]], states: dict[Hashable, State]) -> Floats:
        """Each turn sees only those before it, and a blank one changes no conversation's state."""
        turns = _turns_of(rows)
        words = ids_of(_shortened(words_of(turn.text for turn in turns)), self._vocabulary)
        probabilities = np.zeros((len(turns), len(self.labels)), np.float32)
        spoken = np.flatnonzero(words.lengths)
        work = Workspace()
        for run in runs_within(words.lengths[spoken], _PART_WORDS):
            part = spoken[run]
            terms = self._network.read(Tape(work), words.take(part), part)
            for row, term in zip(part.tolist(), terms.unpadded, strict=True):
                conversation, speaker, _ = turns[row]
                state = states.get(conversation)
                probabilities[row], states[conversation] = self._network.step(state, speaker, term)
        return probabilities


def _turns_of(rows: list[Sequence[Any]]) -> list[Turn]:
    if any(isinstance(row, str) or len(row) != 3 for row in rows):
        raise TypeError("expected rows of (conversation, speaker, text)")
    return [Turn._make(row) for row in rows]


def _shortened(turns: list[list[str]]) -> list[list[str]]:
    return [words[:_LONGEST_TURN] for words in turns]


def _by_conversation(turns: list[Turn], rows: list[int]) -> list[int]:
    """The rows with each conversation's together, in the order in which the conversations open."""
    conversations: dict[Hashable, list[int]] = {}
    for row in rows:
        conversations.setdefault(turns[row].conversation, []).append(row)
    return list(itertools.chain.from_iterable(conversations.values()))
