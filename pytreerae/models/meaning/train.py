"""Training the meaning part: each sentence of a like pair picks its partner out of the batch, and
like pairs outrank the unlike ones of their table."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import NONE, Array, Longs, Mask, components
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.meaning.features import Features
from pytreerae.models.meaning.lexicon import Lexicon
from pytreerae.models.meaning.network import Batch, MeaningNetwork, batch_of
from pytreerae.models.meaning.parameters import meaning_specs
from pytreerae.nn.losses import pair_softmax
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.tape import Mixture, Tape, Value
from pytreerae.nn.workspace import Workspace
from pytreerae.text.corpus import Columns
from pytreerae.training.batching import fitting_batch_size
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures, Plan, fit
from pytreerae.training.run import Run

_SHARPNESS = 20.0
_MARGIN = 0.2
_RANKING_SHARPNESS = 3.0
_REPEATS = 2


class PairTable(NamedTuple):
    """The pairs of one source, which are ranked against each other."""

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


class _Loaded(NamedTuple):
    rows: Longs  # of the examples
    batch: Batch  # of their sentences, each first beside its second


def with_pairs(text: SharedTrees, tables: Sequence[PairTable]) -> SharedTrees:
    """The text, then the first sentence of every pair, and then the second."""
    sides = [*(table.first for table in tables), *(table.second for table in tables)]
    return text.followed_by(Columns.concatenate(sides))


def distinct_examples(
    text: SharedTrees, tables: Sequence[PairTable]
) -> tuple[SharedTrees, Examples]:
    """The distinct sentences, and the pairs. With no tables, each sentence is its own partner."""
    every = with_pairs(text, tables)
    rows, numbers = every.first_of_each_kind()
    distinct = every.selected(rows)
    if not tables:
        sides = np.arange(len(rows)).repeat(2).reshape(-1, 2)
        alone = Examples(sides, np.ones(len(rows), bool), tables=np.zeros(len(rows), np.int64))
        return distinct, alone
    pairs = Examples(
        sides=numbers[len(text.lengths) :].reshape(2, -1).T,
        is_like=np.concatenate([table.is_like for table in tables]),
        tables=np.repeat(np.arange(len(tables)), [len(table.is_like) for table in tables]),
    )
    kept = _thinned(pairs)
    return distinct, Examples(pairs.sides[kept], pairs.is_like[kept], pairs.tables[kept])


def _thinned(examples: Examples) -> Longs:
    """The pairs to keep. Many rewordings of one sentence give far more pairs than they teach, so in
    a table of like pairs, each must bring a new sentence. Tables with labels count twice."""
    is_labelled = examples.is_labelled
    order = np.random.default_rng(0).permutation(np.flatnonzero(~is_labelled))
    _, firsts = np.unique(examples.sides[order], return_index=True)
    return np.append(np.unique(order[firsts // 2]), np.flatnonzero(is_labelled).repeat(_REPEATS))


def train_meaning(
    trees: SharedTrees,
    examples: Examples,
    *,
    lexicon: Lexicon,
    config: MeaningConfig,
    run: Run,
    start: MeaningNetwork | None,
) -> tuple[ModelFile, list[Figures]]:
    """Every rank has all the examples' numbers, and learns from its shard of them."""
    config = dataclasses.replace(config, word_size=lexicon.vectors.shape[1])
    if start:
        network = start.carried_to(config, lexicon)
    else:
        values = starting_values(meaning_specs(config, lexicon), np.random.default_rng(config.seed))
        network = MeaningNetwork(config, lexicon, values)
    objective = meaning_objective(network, trees, examples)
    data = {
        "training text": digest_of({"trees": trees.hashes()}),
        "paired text": digest_of(examples._asdict()),
        "file of word vectors": digest_of({"vectors": lexicon.vectors}),
    }
    if start:
        data["starting model"] = digest_of(start.values)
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
    return network.to_file(), history


def meaning_objective(network: MeaningNetwork, trees: SharedTrees, examples: Examples) -> Objective:
    """A sentence that is its own partner loses some words at random on each side."""
    config = network.config
    sides = examples.sides
    groups = examples.groups
    features_of = _features_of_pairs(network, trees, sides)

    def load(rows: Longs, _: Workspace) -> _Loaded:
        return _Loaded(rows, batch_of(features_of(rows), config.ngram_rows))

    def loss(tape: Tape, loaded: _Loaded) -> float:
        rows, batch = loaded
        is_alone = sides[rows, 0] == sides[rows, 1]
        if is_alone.any():
            pairs_of_tokens = batch.features.types.owners // 2
            is_kept = tape.draw(pairs_of_tokens) >= config.word_dropout * is_alone[pairs_of_tokens]
            batch = batch._replace(shares=batch.shares * is_kept)
        meanings = network.forward(tape, batch)
        firsts = tape.pick(meanings, np.arange(0, len(meanings.rows), 2))
        seconds = tape.pick(meanings, np.arange(1, len(meanings.rows), 2))
        is_like = examples.is_like[rows]
        picking = pair_softmax(tape, firsts, seconds, groups[rows], is_like, _SHARPNESS, _MARGIN)
        return picking + _ranking_loss(tape, meanings, is_like, examples.tables[rows])

    rows_read = {
        "L": lambda loaded, _: network.trained_rows(loaded.batch.features.words),
        "G": lambda loaded, _: loaded.batch.spelling.rows,
    }
    lengths = trees.lengths[sides]
    sizes = lengths.sum(axis=1) * lengths.all(axis=1)  # a pair with a blank side is left out
    return Objective(network.parameters, sizes, loss, load, rows_read)


def _features_of_pairs(
    network: MeaningNetwork, trees: SharedTrees, sides: Longs
) -> Callable[[Longs], Features]:
    """Gives the features of both sides of some of this rank's pairs."""
    lexicon = network.lexicon
    ngram_rows = network.config.ngram_rows
    if (sides == np.arange(len(sides))[:, None]).all():  # so the text can stay on disk
        read = Features.reader(trees.take_local(np.arange(0)).forms.names, lexicon, ngram_rows)
        return lambda rows: read(trees.take_local(rows)).take(np.arange(len(rows)).repeat(2))
    paired = np.unique(sides)
    features = Features.of(trees.take(paired), lexicon, ngram_rows)
    return lambda rows: features.take(np.searchsorted(paired, sides[rows].ravel()))


def _ranking_loss(tape: Tape, meanings: Value, is_like: Mask, tables: Array) -> float:
    """The logistic loss of each like pair's cosine against each unlike one's in its table.

    Rows 2i and 2i + 1 are a pair. Tables differ in how near their pairs are, so each cosine counts
    by the logarithm of its distance from one.
    """
    rows = np.arange(len(meanings.rows), dtype=np.int32)
    firsts = rows[::2].copy()
    cosines = _core.dot_rows(meanings.rows, firsts, meanings.rows, firsts + 1, meanings.width)
    gaps = 1.02 - cosines
    scores = -_RANKING_SHARPNESS * np.log(gaps)

    loss = 0.0
    slopes = np.zeros_like(gaps)  # of the loss, by each pair's score
    for table in np.unique(tables[~is_like]):
        likes = np.flatnonzero((tables == table) & is_like)
        unlikes = np.flatnonzero((tables == table) & ~is_like)
        leads = scores[likes, None] - scores[unlikes]
        loss += float(np.logaddexp(0, -leads).sum(dtype=float)) / len(unlikes)
        errors = 1 / (1 + np.exp(leads)) / len(unlikes)
        slopes[likes] = -errors.sum(axis=1)
        slopes[unlikes] = errors.sum(axis=0)

    # A cosine's gradient by one meaning is the other meaning.
    partners = Mixture.picking(rows ^ 1)
    partners.weights = (slopes * _RANKING_SHARPNESS / gaps).repeat(2)
    gradient = Value(tape.gradient_of(meanings), meanings.width)
    Tape(tape.work).mix(partners, meanings, into=gradient)
    return loss
