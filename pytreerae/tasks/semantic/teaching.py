"""Training a semantic model that has a teacher, from nothing or from a model that had it before."""

from __future__ import annotations

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, find_sorted
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.wordnet import WordNet
from pytreerae.models.distilled.features import Reader
from pytreerae.models.distilled.labels import label, label_shard
from pytreerae.models.distilled.lessons import Lessons
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.models.distilled.pieces import Pieces, learn_pieces
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.models.distilled.train import DevSet, bent_by_pairs, train_distilled
from pytreerae.models.form import code as form
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meaning.lexicon import Usage
from pytreerae.models.meaning.train import Examples
from pytreerae.nn.word_tables import get_vocabulary
from pytreerae.tasks.paraphrase import knowledge as paraphraser
from pytreerae.tasks.semantic import stages
from pytreerae.tasks.semantic.config import KIND, TaughtConfig, taught_config
from pytreerae.tasks.semantic.corpora import Corpora, Redactor
from pytreerae.tasks.semantic.paragraphs import local_paragraphs
from pytreerae.tasks.semantic.writing.readers import FITTED_TEXTS, READER, learn_reader
from pytreerae.text.corpus import Columns
from pytreerae.text.normalise import Normaliser
from pytreerae.text.sentences import Parse, texts_of
from pytreerae.text.spill import SpilledVectors
from pytreerae.text.spilled_trees import SpilledTrees
from pytreerae.text.vocabulary import UNKNOWN
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.run import Run


def teach(
    corpora: Corpora,
    *,
    teacher: Teacher,
    settings: dict[str, Any],
    run: Run,
    synonyms: WordNet | None = None,
    parse: Parse | None = None,
    init: ModelFile | None = None,
) -> ModelFile:
    """The file of a semantic model whose dense part imitates a teacher.

    Args:
        corpora: The sentences.
        teacher: What labels them.
        settings: Those that the user gave.
        run: Threads, ranks, progress and checkpoints.
        synonyms: A thesaurus for the paraphraser.
        parse: Parses paragraphs, and the text that normalising changes.
        init: The file of a model to adapt. What is not trained again is carried over.
    """
    config = taught_config(settings, init)
    if settings.get("dense_size") not in (None, teacher.size):
        raise UsageError(f"dense_size is {config.dense_size}, but the teacher's is {teacher.size}")
    config = dataclasses.replace(config, dense_size=teacher.size)
    normalised = corpora.respelled(Normaliser(), parse)
    trees, pairs = stages.distinct_sentences(normalised)
    every = trees.followed_by(Columns.concatenate(normalised.dialogue))
    redactor = Redactor.of(every, known=_common_words(init), is_on=config.redact)

    old = DistilledNetwork(init.needed_part(meaning.KIND)) if init else None
    if old:
        old.check_relations(trees.sample(stages.CHECKED_WORDS))
    targets = SpilledVectors(teacher.size)  # of this rank's lines, and then of its paragraphs
    label_shard(trees.local, teacher, run, into=targets)
    paragraphs = SpilledTrees(local_paragraphs(trees, targets, config, parse) if parse else ())
    label_shard(paragraphs, teacher, run, into=targets)
    if normalised.tables:
        _bend(targets, trees.shard, pairs)
    reader = old.reader if old else _reader(trees, teacher, redactor, config)
    meaning_file, history = train_distilled(
        Lessons(reader, itertools.chain(trees.parts(), paragraphs.parts()), targets),
        reader=reader,
        teacher=teacher,
        config=config,
        run=run,
        start=old,
        dev=None if normalised.dev is None else _dev_set(normalised.dev, teacher, run),
    )

    file = ModelFile(KIND, dict(init.settings), dict(init.tensors)) if init else ModelFile(KIND)
    file.settings["training"] = stages.training_record(trees, corpora, history, init)
    file.settings["config"] = dataclasses.asdict(config)
    file.put_part(meaning.KIND, meaning_file)

    network = DistilledNetwork(meaning_file)
    tasks: dict[str, Callable[[], ModelFile]] = {}
    if READER not in file.settings:  # one that is carried over has learned from more text
        numbers = np.arange(min(len(trees.lengths), FITTED_TEXTS))  # whose order is by hash
        vectors = trees.shard.gather_vectors(targets, numbers)
        texts = texts_of(trees.take(numbers))
        tasks[READER] = lambda: learn_reader(network, texts, vectors)
    if not init:
        written = stages.form_text(corpora, redactor)
        tasks[form.KIND] = lambda: form.learn_form(written, config.form_size, is_sturdy=True)
    for name, part in zip(tasks, run.group.share(list(tasks.values())), strict=True):
        file.put_part(name, part)
    if corpora.dialogue:
        dialogue = [redactor(side) for side in normalised.dialogue]
        stages.add_responder(file, network, dialogue, config, run)

    def word_vectors(words: list[str]) -> Floats:
        return network.sums(network.pieces.of_texts(words))

    if config.paraphraser and (corpora.tables or paraphraser.PART not in file.settings):
        part = stages.learn_paraphraser(
            corpora,
            vectors=word_vectors,
            redactor=redactor,
            synonyms=synonyms,
            config=config,
            run=run,
            init=init,
        )
        file.put_part(paraphraser.PART, part)
    return file


def _common_words(init: ModelFile | None) -> set[str] | None:
    part = init.part(paraphraser.PART) if init else None
    return stages.common_words(get_vocabulary(part)) if part else None


def _reader(
    trees: SharedTrees, teacher: Teacher, redactor: Redactor, config: TaughtConfig
) -> Reader:
    """The teacher's own pieces hold no word of the text. Learned ones come from redacted text."""

    def pieces_for(form_counts: Counter[str]) -> list[str]:
        del form_counts[UNKNOWN]
        return learn_pieces(form_counts, config.most_pieces)

    texts = teacher.pieces
    if texts is None:
        form_counts = (redactor(part).forms.counts() for part in trees.parts())
        texts = trees.group.from_total(form_counts, pieces_for)
    usage = Usage.of(trees)
    return Reader(Pieces.counted_in(trees, texts), usage.relations, usage.negators)


def _dev_set(trees: Columns, teacher: Teacher, run: Run) -> DevSet:
    not_blank = trees.take(np.flatnonzero(trees.lengths))
    return DevSet(not_blank, label(texts_of(not_blank), teacher, run))


def _bend(targets: SpilledVectors, shard: Shard, pairs: Examples) -> None:
    """Moves the targets of this rank's paired lines, as `bent_by_pairs` says."""
    paired = np.unique(pairs.sides)
    sides = np.searchsorted(paired, pairs.sides)
    bent = bent_by_pairs(shard.gather_vectors(targets, paired), sides, pairs.is_like)
    rows, is_local = find_sorted(shard.numbers, paired)
    targets[rows[is_local]] = bent[is_local]
