"""From a corpus and word vectors to a trained network."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pytreerae.arrays import Floats, count_values
from pytreerae.autoencoder.coder import Coder
from pytreerae.autoencoder.config import Config
from pytreerae.autoencoder.design import Design
from pytreerae.autoencoder.initial import initial_values
from pytreerae.autoencoder.learner import AutoencoderLearner
from pytreerae.autoencoder.network import Network
from pytreerae.autoencoder.slots import choose_slots
from pytreerae.errors import UsageError, warn
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors, read_vectors
from pytreerae.text.contractions import find_contractions
from pytreerae.text.corpus import Columns
from pytreerae.text.vocabulary import UNKNOWN_ID, count_words, with_unseen_words
from pytreerae.training.loop import fit

_DEV_SENTENCES = 500
_WATCHED_WORDS = 1000
_COLLAPSED_SPREAD = 0.5


def untrained_network(
    columns: Columns, vectors: WordVectors | PathLike | None, config: Config
) -> Network:
    """Given vectors decide `word_size`."""
    if not len(columns.heads):
        raise UsageError("there are no sentences to train on")
    vocabulary = count_words(columns, config.max_words or None)
    if vectors is not None:
        if not isinstance(vectors, WordVectors):
            vectors = read_vectors(vectors, keep=vocabulary, others=config.unseen_words)
        if not any(word in vocabulary for word in vectors.words):
            warn("the word vectors have none of the training words, which all start at random")
        vocabulary = with_unseen_words(vocabulary, vectors.words, config.unseen_words)
        config = replace(config, word_size=vectors.vectors.shape[1])
    tags = _common_tags(columns, config) if config.siblings_by_pos else []
    slots = choose_slots(columns, config)
    design = Design(config, vocabulary, slots, tags, find_contractions(columns))
    return Network(design, initial_values(design, vectors), trainable=True)


def train_network(
    network: Network, columns: Columns, dev: Columns | None, progress: bool
) -> list[dict[str, float]]:
    """Trains in place, leaves the result in `network.values`, and returns each epoch's figures."""
    config, words = network.config, network.values["L"]
    spread, collapsed = _spread(words), False
    if dev is not None:
        sentences = np.flatnonzero(dev.lengths)
        if not len(sentences):
            raise UsageError("the dev set has no sentences")
        dev = dev.take(sentences[:: -(-len(sentences) // _DEV_SENTENCES)])

    def assess() -> dict[str, float]:
        nonlocal collapsed
        if not collapsed and (collapsed := _spread(words) < _COLLAPSED_SPREAD * spread):
            warn(
                "the word vectors are collapsing towards one point, so the loss will fall while "
                "the words get worse; train without --train-embeddings, or with the default preset"
            )
        return {} if dev is None else _dev_figures(Coder(network), dev)

    history = fit(
        AutoencoderLearner(network, columns),
        epochs=config.epochs,
        batch_size=config.batch_size,
        seed=config.seed,
        assess=assess,
        progress=progress,
    )
    network.store()
    return history


def _common_tags(columns: Columns, config: Config) -> list[str]:
    upos = columns.upos
    counts = count_values(upos.ids, len(upos.names))
    return sorted(t for t, n in zip(upos.names, counts, strict=True) if n >= config.min_slot_count)


def _spread(words: Floats) -> float:
    """How far the commonest words lie from their mean."""
    return float(np.sqrt(words[:_WATCHED_WORDS].var(axis=0).sum()))


def _dev_figures(coder: Coder, dev: Columns) -> dict[str, float]:
    truth = coder.design.vocabulary.ids(dev.forms[:])
    known, vectors = truth != UNKNOWN_ID, coder.encode(dev)

    def accuracy(refine: bool) -> float:
        readings = coder.decode(vectors, dev, refine)
        guess = np.concatenate([reading.words for reading in readings if reading])
        return float(np.sum(known & (guess == truth)) / max(1, known.sum()))

    figures = {"dev_word_accuracy": accuracy(refine=True)}
    if coder.config.refine_steps:
        figures["unrefined_accuracy"] = accuracy(refine=False)
    return figures
