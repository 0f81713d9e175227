"""Tagging the turns of conversations with their dialogue acts."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.acts.config import ActsConfig
from pytreerae.models.acts.network import ActNetwork, LabelledTurns, State, act_specs
from pytreerae.nn.parameters import stored_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.nn.workspace import Workspace
from pytreerae.tasks.classify.labels import LabelModel, number_labels
from pytreerae.tasks.classify.meanings import Meanings
from pytreerae.text.documents import written_text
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
    """Labels each turn from its words, and from the turns before it in its conversation.

    If it started from a semantic model, it also reads the `meanings` of the turns.
    """

    kind = "act-tagger"
    config_type = ActsConfig
    width = 3

    def __init__(self, file: ModelFile, meanings: Meanings | None = None) -> None:
        super().__init__(file)
        self._vocabulary = get_vocabulary(file)
        self._meanings = meanings
        specs = act_specs(self.config, len(self._vocabulary), len(self.labels), _size_of(meanings))
        self._network = ActNetwork(self.config, stored_values(specs, file))

    @classmethod
    def train(
        cls,
        rows: list[Sequence[Any]],
        label_texts: list[str],
        vectors: Vectors,
        config: ActsConfig,
        run: Run,
        meanings: Meanings | None = None,
    ) -> ModelFile:
        turns = _turns_of(rows)
        words = _shortened(words_to_learn([turn.text for turn in turns], config))
        is_spoken = np.array(list(map(bool, words)), bool)
        names, acts = number_labels(label_texts, is_spoken, run)
        config, vocabulary, word_vectors = starting_words(words, vectors, config, run)

        order = _by_conversation(turns, np.flatnonzero(is_spoken).tolist())
        neighbours = list(itertools.pairwise(turns[row] for row in order))
        opens = np.array([True, *(a.conversation != b.conversation for a, b in neighbours)])
        changes = opens | [True, *(a.speaker != b.speaker for a, b in neighbours)]
        ids = ids_of((words[row] for row in order), vocabulary)
        turn_meanings = _meanings_of([turns[row] for row in order], meanings)

        network = ActNetwork.untrained(config, word_vectors, len(names), _size_of(meanings))
        labelled = LabelledTurns(ids, opens, changes, acts[order], turn_meanings)
        examples: list[Array] = [ids.ids, ids.offsets, opens, changes, acts]
        examples += [] if turn_meanings is None else [turn_meanings]
        history = fit_small(network.objective(labelled), config, run, *examples)
        file = cls.file(config, history, names, acts, network.parameters.values)
        put_vocabulary(file, vocabulary)
        if meanings:
            meanings.put_in(file)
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
            meanings = _meanings_of([turns[row] for row in part], self._meanings)
            terms = self._network.read(Tape(work), words.take(part), part, meanings)
            for row, term in zip(part.tolist(), terms.unpadded, strict=True):
                conversation, speaker, _ = turns[row]
                state = states.get(conversation)
                probabilities[row], states[conversation] = self._network.step(state, speaker, term)
        return probabilities


def _turns_of(rows: list[Sequence[Any]]) -> list[Turn]:
    if any(isinstance(row, str) or len(row) != 3 for row in rows):
        raise TypeError("expected rows of (conversation, speaker, text)")
    return [Turn._make(row) for row in rows]


def _size_of(meanings: Meanings | None) -> int:
    return meanings.config.meaning_size if meanings else 0


def _meanings_of(turns: list[Turn], meanings: Meanings | None) -> Array | None:
    return meanings.of_texts([written_text(turn.text) for turn in turns]) if meanings else None


def _shortened(turns: list[list[str]]) -> list[list[str]]:
    return [words[:_LONGEST_TURN] for words in turns]


def _by_conversation(turns: list[Turn], rows: list[int]) -> list[int]:
    """The rows with each conversation's together, in the order in which the conversations open."""
    conversations: dict[Hashable, list[int]] = {}
    for row in rows:
        conversations.setdefault(turns[row].conversation, []).append(row)
    return list(itertools.chain.from_iterable(conversations.values()))
