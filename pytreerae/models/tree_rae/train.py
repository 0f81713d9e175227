"""From a corpus and word vectors to a trained network."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from pytreerae.arrays import Array, Floats, unit_rows
from pytreerae.errors import UsageError, argument, warn
from pytreerae.formats.model_file import digest_of
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.initial import initial_values
from pytreerae.models.tree_rae.loss import autoencoder_objective
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.schema import TreeSchema
from pytreerae.models.tree_rae.slots import choose_slots
from pytreerae.nn.word_tables import Vectors, with_vectors
from pytreerae.text.contractions import count_contractions, usual_contractions
from pytreerae.text.corpus import Columns
from pytreerae.text.spilled_trees import Trees, parts_of
from pytreerae.text.vocabulary import (
    UNKNOWN_ID,
    FormCounts,
    Vocabulary,
    count_forms,
    merged,
    vocabulary_of,
)
from pytreerae.training.batching import Scaling
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.loop import FINE_TUNING_SCALE, Plan, fit
from pytreerae.training.run import Run

_SCALING = Scaling(8192, 190)
_MANY_RANKS = 8  # from which on a step has so many messages that each rank takes two batches
_DEV_SENTENCES = 500
_WATCHED_WORDS = 1000
_COLLAPSED_SPREAD = 0.5


def untrained_network(
    columns: Trees,
    vectors: Vectors,
    config: TreeConfig,
    group: ProcessGroup | None = None,
) -> TreeNetwork:
    """The same on every rank, from the words of all.

    The leader alone makes the vocabulary and reads the vectors, which decide `word_size`.
    """
    group = group or ProcessGroup()
    tags = _common_tags(columns, config, group) if config.siblings_by_pos else []
    slots = choose_slots(columns, config, group)
    contractions = _contractions(columns, group)

    def start(form_counts: FormCounts) -> tuple[TreeSchema, dict[str, Array]]:
        seen = _vocabulary(form_counts, config)
        vocabulary, given = with_vectors(seen, vectors, config.unseen_words, config.word_size)
        sized = replace(config, word_size=given.vectors.shape[1])
        digest = digest_of({"vectors": given.vectors}) if len(given) else ""
        schema = TreeSchema(sized, vocabulary, slots, tags, contractions, digest)
        return schema, initial_values(schema, given)

    return TreeNetwork(*group.from_total(map(count_forms, parts_of(columns)), start))


def continued_network(
    columns: Trees, start: TreeNetwork, config: TreeConfig, group: ProcessGroup
) -> TreeNetwork:
    """A trained network that also knows the new text's words, which start at random."""
    old = start.schema.vocabulary
    form_counts = map(count_forms, parts_of(columns))
    new = group.from_total(form_counts, lambda total: _vocabulary(total, config))
    vocabulary = merged(old, new)
    contractions = _contractions(columns, group) | start.schema.contractions
    values = start.values
    if config.has_transforms != start.config.has_transforms:  # only full matrices can be trained
        config, values = replace(config, correction_rank=0), start.full_values()
    schema = replace(start.schema, config=config, vocabulary=vocabulary, contractions=contractions)
    values = {name: np.array(array, order="C") for name, array in values.items()}
    values["L"] = unit_rows(
        np.random.default_rng(config.seed).standard_normal(schema.specs()["L"].shape, np.float32)
    )
    values["L"][vocabulary.ids(old._forms)] = start.values["L"]
    return TreeNetwork(schema, values)


def _vocabulary(form_counts: FormCounts, config: TreeConfig) -> Vocabulary:
    if not form_counts:
        raise UsageError("there are no sentences to train on")
    return vocabulary_of(form_counts, config.max_words or None)


def _contractions(columns: Trees, group: ProcessGroup) -> dict[str, str]:
    return group.from_total(map(count_contractions, parts_of(columns)), usual_contractions)


def train_network(
    network: TreeNetwork,
    columns: Trees,
    dev: Columns | None,
    run: Run,
    data: dict[str, str],
    continuing: bool,
) -> list[dict[str, float]]:
    """Trains in place, leaves the result in `network.values`, and returns each epoch's figures.

    `columns` is this rank's shard, and every rank holds all of `dev`.
    """
    config, words = network.config, network.values["L"]
    spread, collapsed = _spread(words), False
    if dev is not None:
        sentences = np.flatnonzero(dev.lengths)
        if not len(sentences):
            raise UsageError("the dev set has no sentences")
        dev = dev.take(
            sentences[:: -(-len(sentences) // _DEV_SENTENCES)][run.group.rank :: run.group.size]
        )

    def assess() -> dict[str, float]:
        nonlocal collapsed
        if not collapsed and (collapsed := _spread(words) < _COLLAPSED_SPREAD * spread):
            warn(
                "the word vectors are collapsing towards one point, so the loss will fall while "
                f"the words get worse; train without {argument('train_embeddings', True)}, "
                "or with the default preset"
            )
        return {} if dev is None else _dev_figures(Coder(network), dev, run.group)

    batches_a_rank = 2 if run.group.size >= _MANY_RANKS else 1
    scaling = _SCALING._replace(batches_a_rank=batches_a_rank)
    plan = Plan(
        config, assess, data, rate_scale=FINE_TUNING_SCALE if continuing else 1.0, scaling=scaling
    )
    return fit(autoencoder_objective(network, columns), plan, run)


def _common_tags(columns: Trees, config: TreeConfig, group: ProcessGroup) -> list[str]:
    counts = group.total(part.upos.counts() for part in parts_of(columns))
    return sorted(tag for tag, count in counts.items() if count >= config.min_slot_count)


def _spread(words: Floats) -> float:
    """How far the commonest words lie from their mean."""
    return float(np.sqrt(words[:_WATCHED_WORDS].var(axis=0).sum()))


def _dev_figures(coder: Coder, dev: Columns, group: ProcessGroup) -> dict[str, float]:
    truth = coder.schema.vocabulary.ids(dev.forms[:])
    known, vectors = truth != UNKNOWN_ID, coder.encode(dev)

    def accuracy(refine: bool) -> float:
        readings = coder.decode(vectors, dev, refine)
        guess = np.concatenate([truth[:0], *(reading.words for reading in readings if reading)])
        right, total = np.sum(group.gather((np.sum(known & (guess == truth)), known.sum())), axis=0)
        return float(right / max(1, total))

    figures = {"dev_word_accuracy": accuracy(refine=True)}
    if coder.config.refine_steps:
        figures["unrefined_accuracy"] = accuracy(refine=False)
    return figures
