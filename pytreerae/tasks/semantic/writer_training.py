"""Teaching the small writer from a semantic model's meanings, or adapting one that it has."""

from __future__ import annotations

import dataclasses
import functools
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, Ints, runs_within
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.writer.blends import Blends
from pytreerae.models.writer.collocations import Collocations
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.model import MOST_WRITTEN_WORDS, BagWriter
from pytreerae.models.writer.surface import Surface
from pytreerae.models.writer.train import train_writer
from pytreerae.tasks.semantic.fluent import (
    FluentWriter,
    bags_and_structures,
    dictionary_of,
    with_private_words,
)
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.sentences import texts_of
from pytreerae.text.sequences import Sequences
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import sentence_hashes
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.loop import Figures
from pytreerae.training.run import Run

_PART_WORDS = 1 << 16
# The distinct lines that judge an adapted writer. Fewer than the least would judge by chance.
_HELD_OUT_SHARE = 0.1
_LEAST_HELD_OUT = 10
_MOST_HELD_OUT = 200


class WriterText(NamedTuple):
    """What a writer learns from."""

    main: SharedTrees
    extra: Columns  # of which it reads no more words than of the main text
    dev: Columns | None


class OldWriter(NamedTuple):
    """The writer of the model that is adapted, with the meaning that it was trained on."""

    file: ModelFile
    meaning: MeaningNetwork


class TrainedWriter(NamedTuple):
    """There is no file if no sentence is short enough and made of the dictionary's words."""

    file: ModelFile | None
    history: list[Figures]


def learn_writer(
    meaning: MeaningNetwork, text: WriterText, *, config: WriterConfig, most_words: int, run: Run
) -> TrainedWriter:
    """A new writer, whose epochs together read about `most_words`."""
    trees = _training_trees(meaning, text, most_words)
    if not len(trees.heads):
        return TrainedWriter(None, [])
    writer, history = _fit(
        meaning, trees, text.dev, config=config, most_words=most_words, run=run, start=None
    )
    return TrainedWriter(writer.to_file(), history)


def adapt_writer(
    meaning: MeaningNetwork,
    text: WriterText,
    old: OldWriter,
    *,
    config: WriterConfig,
    most_words: int,
    run: Run,
) -> TrainedWriter:
    """The old writer trained further, if that writes held-out lines better; else the old one."""
    old_writer = FluentWriter(old.file, old.meaning, parse=None)
    kept = old_writer.file_for(meaning)
    trees = _training_trees(meaning, text, most_words)
    is_held_out = _choose_held_out(trees)
    if not is_held_out.any():
        run.say("There are too few lines to adapt the writer, so it stays as it was.")
        return TrainedWriter(kept, [])

    old_ids = np.zeros(len(meaning.dictionary_words), np.int32)
    old_ids[meaning.rows_of(Strings.of(old_writer.words))] = np.arange(len(old_writer.words))
    writer, history = _fit(
        meaning,
        trees.take(np.flatnonzero(~is_held_out)),
        text.dev,
        config=config,
        most_words=most_words,
        run=run,
        start=(old_writer.model, old_ids),
    )

    # What the old writer kept quiet stays so, unless several lines of the new text have it.
    is_private = old_writer.is_private[old_ids]
    words = meaning.dictionary_words
    old_vocabulary = old.meaning.lexicon.vocabulary
    old_counts = old_vocabulary.counts[old_vocabulary.ids(words)]
    is_private &= meaning.lexicon.vocabulary.counts[: len(words)] == old_counts
    adapted = with_private_words(writer.to_file(), is_private)

    held_out = trees.take(np.flatnonzero(is_held_out))
    old_bleu = _bleu(kept, meaning, held_out)
    new_bleu = _bleu(adapted, meaning, held_out)
    is_better = new_bleu > old_bleu
    scores = f"BLEU {new_bleu:.1f} on held-out lines, and the old one {old_bleu:.1f}"
    run.say(f"The adapted writer has {scores}, so the {'new' if is_better else 'old'} one is kept.")
    return TrainedWriter(adapted if is_better else kept, history)


def _fit(
    meaning: MeaningNetwork,
    trees: Columns,
    dev: Columns | None,
    *,
    config: WriterConfig,
    most_words: int,
    run: Run,
    start: tuple[BagWriter, Ints] | None,
) -> tuple[BagWriter, list[Figures]]:
    """`start` is a writer to go on from, and each word's id in its dictionary."""
    epochs = min(config.epochs, max(1, round(most_words / len(trees.heads))))
    blends = _blends(meaning, trees, run.group)
    dev_trees = _writable(meaning, SharedTrees(dev), most_words // 100) if dev else None
    has_dev = dev_trees is not None and len(dev_trees.heads) > 0
    network, history = train_writer(
        blends,
        dev=_blends(meaning, dev_trees, run.group) if dev_trees and has_dev else None,
        dictionary=dictionary_of(meaning),
        config=dataclasses.replace(config, epochs=epochs),
        run=run,
        start=start[0].network.carried_to(start[1]) if start else None,
    )
    words = meaning.dictionary_words
    surface = Surface.learn(trees, blends.sentences.ids, words)
    if start:
        old_writer, old_ids = start
        is_seen = np.isin(np.arange(len(words)), blends.sentences.ids)
        surface = surface.backed_by(old_writer.surface, old_ids, is_seen)
    collocations = Collocations.learn(blends.sentences, len(words))
    return BagWriter(network, surface, collocations), history


def _training_trees(meaning: MeaningNetwork, text: WriterText, most_words: int) -> Columns:
    """At most enough for two epochs of each kind of text."""
    main = _writable(meaning, text.main, most_words // 2)
    extra = _writable(meaning, SharedTrees(text.extra), len(main.heads) or most_words // 2)
    return Columns.concatenate([main, extra])


def _writable(meaning: MeaningNetwork, trees: SharedTrees, most_words: int) -> Columns:
    """Some of the sentences that the writer could write, drawn evenly."""

    def are_usable(part: Columns) -> Array:
        rows = np.repeat(np.arange(len(part.lengths)), part.lengths)
        is_unknown = meaning.rows_of(part.forms) == 0
        is_usable = (part.lengths > 0) & (part.lengths <= MOST_WRITTEN_WORDS)
        is_usable[rows[is_unknown]] = False
        return is_usable

    order = np.random.default_rng(0).permutation(np.flatnonzero(trees.of_each(are_usable)))
    return trees.take(np.sort(order[np.cumsum(trees.lengths[order]) <= most_words]))


def _choose_held_out(trees: Columns) -> Array:
    """Whether each sentence is held out. Copies of a sentence all fall on one side."""
    hashes = sentence_hashes(trees)
    distinct = np.unique(hashes)  # whose order is as good as random
    count = min(int(_HELD_OUT_SHARE * len(distinct)), _MOST_HELD_OUT)
    return np.isin(hashes, distinct[: count if count >= _LEAST_HELD_OUT else 0])


def _bleu(file: ModelFile, meaning: MeaningNetwork, trees: Columns) -> float:
    """Of the sentences that a writer makes from the meanings of these."""
    import sacrebleu  # which is slow to import

    lists = FluentWriter(file, meaning, parse=None).write(meaning.encode(trees), 1)
    written = [str(sentences[0]) if sentences else "" for sentences in lists]
    return float(
        sacrebleu.corpus_bleu(written, [texts_of(trees)], lowercase=True, force=True).score
    )


def _blends(meaning: MeaningNetwork, trees: Columns, group: ProcessGroup) -> Blends:
    """The ranks share the encoding."""

    def encoded(rows: slice) -> tuple[Array, Array, Array]:
        part = trees.take(np.arange(rows.start, rows.stop))
        bags, structures = bags_and_structures(meaning, meaning.encode(part))
        return meaning.amounts(part), bags.astype(np.float16), structures.astype(np.float16)

    runs = runs_within(trees.lengths, _PART_WORDS)
    parts = group.share([functools.partial(encoded, rows) for rows in runs])
    amounts, bags, structures = (np.concatenate(column) for column in zip(*parts, strict=True))
    sentences = Sequences(meaning.rows_of(trees.forms), trees.offsets)
    return Blends(sentences=sentences, amounts=amounts, bags=bags, structures=structures)
