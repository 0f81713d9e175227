"""Training a semantic model that has a teacher, from nothing or from a model that had it before."""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

import numpy as np

from pytreerae.arrays import Floats, Longs
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.wordnet import WordNet
from pytreerae.models.distilled.features import Reader
from pytreerae.models.distilled.labels import label
from pytreerae.models.distilled.network import DistilledNetwork
from pytreerae.models.distilled.pieces import Pieces, learn_pieces
from pytreerae.models.distilled.teacher import Teacher
from pytreerae.models.distilled.train import Lessons, bent_by_pairs, train_distilled
from pytreerae.models.form import code as form
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meaning.lexicon import negators_of
from pytreerae.models.meaning.train import distinct_examples
from pytreerae.nn.word_tables import get_vocabulary
from pytreerae.tasks.paraphrase import knowledge as paraphraser
from pytreerae.tasks.search.nearest import Nearest
from pytreerae.tasks.semantic import stages
from pytreerae.tasks.semantic.config import KIND, TaughtConfig, taught_config
from pytreerae.tasks.semantic.corpora import Corpora, Redactor
from pytreerae.tasks.semantic.writing.readers import READER, learn_reader
from pytreerae.text.corpus import Columns
from pytreerae.text.normalise import Normaliser
from pytreerae.text.sentences import Parse, texts_of
from pytreerae.text.vocabulary import UNKNOWN
from pytreerae.training.run import Run

_MOST_JOINED = 10  # lines in a paragraph
_LONGEST_JOINED = 60  # words in one of those lines
_PARAGRAPH_WORDS = 180  # few teachers read more
_SEARCHED_LINES = 1 << 15  # among which a line's neighbours are found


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
        corpora: The sentences, which every rank holds whole.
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
    trees, pairs = distinct_examples(normalised.text, normalised.tables)
    if not len(trees.heads):
        raise UsageError("there are no sentences to train on")
    known_words = _common_words(init)
    redactor = Redactor.of(normalised.all_sentences(), known=known_words, is_on=config.redact)

    old = DistilledNetwork(init.needed_part(meaning.KIND)) if init else None
    if old:
        old.check_relations(trees)
    lessons = _lessons(trees, teacher, run)
    paragraphs = _lessons(_paragraphs(lessons, config, parse), teacher, run)
    if normalised.tables:
        lessons = Lessons(trees, bent_by_pairs(lessons.targets, pairs.sides, pairs.is_like))
    meaning_file, history = train_distilled(
        Lessons(
            trees=Columns.concatenate([lessons.trees, paragraphs.trees]),
            targets=np.concatenate([lessons.targets, paragraphs.targets]),
        ),
        reader=old.reader if old else _reader(trees, teacher, redactor, config),
        teacher=teacher,
        config=config,
        run=run,
        start=old,
        dev=None if normalised.dev is None else _lessons(_not_blank(normalised.dev), teacher, run),
    )

    file = ModelFile(KIND)
    if init:
        file = ModelFile(KIND, dict(init.settings), dict(init.tensors))
    else:
        file.put_part(form.KIND, stages.learn_form(corpora, redactor, config.form_size))
    file.settings["training"] = stages.training_record(trees, corpora, history, init)
    file.settings["config"] = dataclasses.asdict(config)
    file.put_part(meaning.KIND, meaning_file)

    network = DistilledNetwork(meaning_file)
    if READER not in file.settings:  # one that is carried over has learned from more text
        file.put_part(READER, learn_reader(network, texts_of(trees), lessons.targets))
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


def _reader(trees: Columns, teacher: Teacher, redactor: Redactor, config: TaughtConfig) -> Reader:
    """The teacher's own pieces hold no word of the text. Learned ones come from redacted text."""
    texts = teacher.pieces
    if texts is None:
        counts = redactor(trees).forms.counts()
        del counts[UNKNOWN]
        texts = learn_pieces(counts, config.most_pieces)
    relations = sorted(trees.relations.counts())
    return Reader(Pieces.counted_in(trees, texts), relations, negators_of(trees))


def _not_blank(trees: Columns) -> Columns:
    return trees.take(np.flatnonzero(trees.lengths))


def _lessons(trees: Columns, teacher: Teacher, run: Run) -> Lessons:
    """The teacher never sees a blank, whose target is zeros."""
    targets = np.zeros((len(trees.lengths), teacher.size), np.float16)
    targets[trees.lengths > 0] = label(texts_of(_not_blank(trees)), teacher, run)
    return Lessons(trees, targets)


def _paragraphs(lessons: Lessons, config: TaughtConfig, parse: Parse | None) -> Columns:
    """Some lines, each joined to those nearest to it, so that long texts are learned too."""
    if parse is None:
        return lessons.trees.take(np.arange(0))
    random = np.random.default_rng(config.seed)
    lengths = lessons.trees.lengths
    lines = random.permutation(np.flatnonzero((lengths > 0) & (lengths <= _LONGEST_JOINED)))
    groups = []
    for rows in np.array_split(lines, 1 + len(lines) // _SEARCHED_LINES):
        vectors = lessons.targets[rows].astype(np.float32)
        count = int(config.paragraph_share * len(rows))
        if not count:
            continue
        nearest = Nearest(vectors[:count], _MOST_JOINED)
        nearest.add(rows, vectors)
        for members in nearest.rows:
            members = members[: random.integers(2, _MOST_JOINED + 1)]
            groups.append(members[np.cumsum(lengths[members]) <= _PARAGRAPH_WORDS])
    return _joined(lessons.trees, groups, parse)


def _joined(trees: Columns, groups: list[Longs], parse: Parse) -> Columns:
    """A tree for the text of each group of sentences."""
    members = np.concatenate([np.arange(0), *groups])
    texts = iter(texts_of(trees.take(members)))
    return parse([" ".join(itertools.islice(texts, len(group))) for group in groups])
