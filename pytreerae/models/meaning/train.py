"""Training the meaning part: each sentence of a like pair picks its partner out of the batch, and
like pairs outrank the unlike ones of their table."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Array, Longs, Mask, components
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.meaning.lexicon import Lexicon
from pytreerae.models.meaning.network import Batch, MeaningNetwork, batch_of, meaning_specs
from pytreerae.models.meaning.sentences import Sentences
from pytreerae.nn.losses import pair_softmax
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.training.batching import fitting_batch_size
from pytreerae.training.distributed.shard import sentence_hashes
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures, Plan, fit
from pytreerae.training.run import Run

_SHARPNESS, _MARGIN = 20.0, 0.2
_RANKING_SHARPNESS = 3.0
_REPEATS = 2


class PairTable(NamedTuple):
    first: Columns
    second: Columns
    is_like: Mask


class Examples(NamedTuple):
    """A row for each pair. Sentences are numbered as in the distinct ones."""

    sides: Longs
    is_like: Mask
    tables: Longs

    @property
    def is_labelled(self) -> Mask:
        """Whether each pair's table has unlike pairs."""
        return np.isin(self.tables, self.tables[~self.is_like])

    @property
    def groups(self) -> Longs:
        """For each side, a number that all the sentences joined by like pairs share."""
        return components(self.sides[self.is_like], self.sides.max() + 1)[self.sides]


def gathered(text: Columns, tables: Sequence[PairTable]) -> tuple[Columns, Examples]:
    """The distinct sentences, and the pairs. With no tables, each sentence is its own partner."""
    every = Columns.concatenate([text, *(t.first for t in tables), *(t.second for t in tables)])
    _, firsts, numbers = np.unique(sentence_hashes(every), return_index=True, return_inverse=True)
    if tables:
        sides = numbers[len(text.lengths) :].reshape(2, -1).T
        is_like = np.concatenate([table.is_like for table in tables])
        owners = np.repeat(np.arange(len(tables)), [len(table.is_like) for table in tables])
        kept = _thinned(Examples(sides, is_like, owners))
        sides, is_like, owners = sides[kept], is_like[kept], owners[kept]
    else:
        sides = np.arange(len(firsts)).repeat(2).reshape(-1, 2)
        is_like, owners = np.ones(len(sides), bool), np.zeros(len(sides), np.int64)
    return every.take(firsts), Examples(sides, is_like, owners)


def _thinned(examples: Examples) -> Longs:
    """The pairs to keep. Many rewordings of one sentence give far more pairs than they teach, so in
    a table of like pairs, each must bring a new sentence. Tables with labels count twice."""
    is_labelled = examples.is_labelled
    order = np.random.default_rng(0).permutation(np.flatnonzero(~is_labelled))
    _, firsts = np.unique(examples.sides[order], return_index=True)
    return np.append(np.unique(order[firsts // 2]), np.flatnonzero(is_labelled).repeat(_REPEATS))


def train_meaning(
    trees: Columns,
    examples: Examples,
    lexicon: Lexicon,
    config: MeaningConfig,
    run: Run,
    start: MeaningNetwork | None,
) -> tuple[ModelFile, list[Figures]]:
    """Every rank holds all the examples, and learns from its shard of them."""
    config = dataclasses.replace(config, word_size=lexicon.vectors.shape[1])
    if start:
        network = start.carried_to(config, lexicon)
    else:
        specs, random = meaning_specs(config, lexicon), np.random.default_rng(config.seed)
        network = MeaningNetwork(config, lexicon, starting_values(specs, random))
    objective = meaning_objective(network, trees, examples)
    data = {
        "training text": digest_of({"trees": sentence_hashes(trees)}),
        "paired text": digest_of(examples._asdict()),
        "file of word vectors": digest_of({"vectors": lexicon.vectors}),
    } | ({"starting model": digest_of(start.values)} if start else {})
    # Negatives of one table are the hardest. Tables with labels are small, and join every batch.
    size = config.batch_size or fitting_batch_size(objective.lengths, 2048)
    plan = Plan(
        dataclasses.replace(config, batch_size=size),
        data=data,
        cooldown=0.5,
        warmup=0.02,
        strata=np.where(examples.is_labelled, NONE, examples.tables),
    )
    history = fit(objective.shard(run.group), plan, run)
    return network.file(), history


def meaning_objective(network: MeaningNetwork, trees: Columns, examples: Examples) -> Objective:
    """A sentence that is its own partner loses some words at random on each side."""
    config, sides, groups = network.config, examples.sides, examples.groups
    sentences = Sentences.of(trees, network.lexicon, config.ngram_rows)

    def load(rows: Longs, _: Workspace) -> tuple[Longs, Batch]:
        return rows, batch_of(sentences.take(sides[rows].ravel()), config.ngram_rows)

    def loss(tape: Tape, loaded: tuple[Longs, Batch]) -> float:
        rows, batch = loaded
        if (is_alone := sides[rows, 0] == sides[rows, 1]).any():
            owners = batch.sentences.types.owners // 2
            is_kept = tape.draw(owners) >= config.word_dropout * is_alone[owners]
            batch = batch._replace(shares=batch.shares * is_kept)
        z, is_like = network.forward(tape, batch), examples.is_like[rows]
        a, b = (tape.pick(z, np.arange(side, len(z.rows), 2)) for side in (0, 1))
        picking = pair_softmax(tape, a, b, groups[rows], is_like, _SHARPNESS, _MARGIN)
        return picking + _ranking_loss(tape, z, is_like, examples.tables[rows])

    lengths = trees.lengths[sides]
    reads = {
        "L": lambda loaded, _: network.trained_rows(loaded[1].sentences.words),
        "G": lambda loaded, _: loaded[1].spelling[0],
    }
    sizes = lengths.sum(axis=1) * lengths.all(axis=1)
    return Objective(network.parameters, sizes, loss, load, reads)


def _ranking_loss(tape: Tape, z: Value, is_like: Mask, tables: Array) -> float:
    """The logistic loss of each like pair's cosine against each unlike one's in its table.

    Rows 2i and 2i + 1 are a pair. Tables differ in how near their pairs are, so each cosine counts
    by the logarithm of its distance from one.
    """
    own = np.arange(len(z.rows), dtype=np.int32)
    gaps = 1.02 - _core.dot_rows(z.rows, own[::2].copy(), z.rows, own[1::2].copy(), z.width)
    scores, slopes, loss = -_RANKING_SHARPNESS * np.log(gaps), np.zeros_like(gaps), 0.0
    for table in np.unique(tables[~is_like]):
        likes, unlikes = (np.flatnonzero((tables == table) & side) for side in (is_like, ~is_like))
        leads = scores[likes, None] - scores[unlikes]
        loss += float(np.logaddexp(0, -leads).sum(dtype=float)) / len(unlikes)
        errors = 1 / (1 + np.exp(leads)) / len(unlikes)
        slopes[likes], slopes[unlikes] = -errors.sum(axis=1), errors.sum(axis=0)
    partners = Mixture.picking(own ^ 1)
    partners.weights = (slopes * _RANKING_SHARPNESS / gaps).repeat(2)
    Tape(tape.work).mix(partners, z, into=Value(tape.gradient_of(z), z.width))
    return loss
