"""The stages of a semantic model's training: meaning and form, writer, responder, paraphraser."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.wordnet import WordNet
from pytreerae.models.bridge import network as bridge
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.critic.network import CriticConfig
from pytreerae.models.form import code as form
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meaning.lexicon import Lexicon, Usage
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.meaning.train import Examples, distinct_examples, train_meaning, with_pairs
from pytreerae.models.meanings import AnyMeaning
from pytreerae.models.writer import model as writer
from pytreerae.nn.word_tables import Vectors, get_vocabulary, put_vocabulary
from pytreerae.tasks.engine import LEFT_BEHIND
from pytreerae.tasks.paraphrase import knowledge as paraphraser
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.train import MOST_WORDS_READ, Paired, add_wordings, learn
from pytreerae.tasks.semantic.config import (
    KIND,
    PRESET,
    SemanticConfig,
    TaughtConfig,
    semantic_config,
)
from pytreerae.tasks.semantic.corpora import Corpora, Redactor
from pytreerae.tasks.semantic.writer_training import (
    OldWriter,
    WriterText,
    adapt_writer,
    learn_writer,
)
from pytreerae.text.corpus import Columns
from pytreerae.text.normalise import normaliser_for
from pytreerae.text.sentences import Parse
from pytreerae.text.vocabulary import Vocabulary, count_forms, vocabulary_of
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.distributed.shared_trees import SharedTrees
from pytreerae.training.loop import Figures, check_patience
from pytreerae.training.run import Run

CHECKED_WORDS = 100_000  # enough to tell whether trees are in a model's scheme
_PARAPHRASER_WORDS = 60_000


def train_on(
    corpora: Corpora,
    *,
    settings: dict[str, Any],
    run: Run,
    vectors: Vectors = None,
    synonyms: WordNet | None = None,
    parse: Parse | None = None,
    init: ModelFile | None = None,
) -> ModelFile:
    """The file of a semantic model, with no parser in it.

    Args:
        corpora: The sentences.
        settings: Those that the user gave.
        run: Threads, ranks, progress and checkpoints.
        vectors: Word vectors to start from.
        synonyms: A thesaurus for the paraphraser.
        parse: Parses again the text that normalising changes.
        init: The file of a model to adapt.
    """
    settings = resumed_settings(SemanticConfig, settings, run)
    config = semantic_config(settings, init)
    check_patience(config.patience, corpora.dev is not None)
    if corpora.dialogue and not config.writer_epochs:
        raise UsageError("responses need a writer, so writer_epochs cannot be 0")
    if init and bridge.KIND in init.settings and not corpora.dialogue:
        warn(LEFT_BEHIND.format("dialogue"))

    old = MeaningNetwork.from_file(init.needed_part(meaning.KIND)) if init else None
    normalised = corpora
    if config.normalise:
        vocabulary = old.lexicon.vocabulary if old else _vocabulary_of(corpora.text)
        normalised = corpora.respelled(normaliser_for(vocabulary), parse)
    trees, examples = distinct_sentences(normalised)
    known_words = common_words(old.lexicon.vocabulary) if old else None
    every = trees.followed_by(Columns.concatenate(normalised.dialogue))
    training = _Training(
        as_written=corpora,
        corpora=normalised,
        redactor=Redactor.of(every, known=known_words, is_on=config.redact),
        config=config,
        run=run,
        init=init,
        old=old,
    )
    return training.train(
        trees, examples, vectors, synonyms, asked_word_size=settings.get("word_size")
    )


def distinct_sentences(corpora: Corpora) -> tuple[SharedTrees, Examples]:
    """Those of the text and the pairs, and the pairs among them. Refuses corpora with no words."""
    trees, examples = distinct_examples(corpora.text, corpora.tables)
    if not trees.lengths.any():
        raise UsageError("there are no sentences to train on")
    return trees, examples


def _vocabulary_of(text: SharedTrees, limit: int | None = None) -> Vocabulary:
    counts = map(count_forms, text.parts())
    return text.group.from_total(counts, lambda total: vocabulary_of(total, limit))


def common_words(vocabulary: Vocabulary) -> set[str]:
    """Those that a model met more than once, which are no secrets."""
    return {vocabulary[row] for row in np.flatnonzero(vocabulary.counts > 1).tolist()}


@dataclass(kw_only=True)
class _Training:
    """The meaning learns from all the words, as it keeps only hashes of their letters. Whatever
    keeps words or can say them learns from redacted text."""

    as_written: Corpora
    corpora: Corpora  # normalised
    redactor: Redactor
    config: SemanticConfig
    run: Run
    init: ModelFile | None
    old: MeaningNetwork | None  # the meaning in `init`

    def train(
        self,
        trees: SharedTrees,
        examples: Examples,
        vectors: Vectors,
        synonyms: WordNet | None,
        asked_word_size: int | None,
    ) -> ModelFile:
        lexicon, form_file = self._lexicon_and_form(trees, vectors)
        word_size = lexicon.vectors.shape[1]
        if asked_word_size not in (None, word_size):
            raise UsageError(f"word_size is {asked_word_size}, but the vectors have {word_size}")

        # Plain text makes a trained meaning worse, whether it is paired with itself or with its
        # neighbours: it spreads the vectors evenly, which breaks up their clusters.
        is_frozen = self.old is not None and not self.corpora.tables
        meaning_file, history = train_meaning(
            trees,
            examples,
            lexicon=lexicon,
            config=dataclasses.replace(self.config, epochs=0) if is_frozen else self.config,
            run=self.run,
            start=self.old,
        )
        network = MeaningNetwork.from_file(meaning_file)
        trained_words = network.config.trained_words
        config = dataclasses.replace(self.config, word_size=word_size, trained_words=trained_words)
        record = training_record(trees, self.corpora, history, self.init)
        file = ModelFile(KIND, {"training": record, "config": dataclasses.asdict(config)})
        file.put_part(meaning.KIND, meaning_file)
        file.put_part(form.KIND, form_file)

        if config.writer_epochs:
            paired_rows = np.unique(examples.sides) if self.corpora.tables else np.arange(0)
            self._add_writer(file, network, paired=trees.take(paired_rows))
        if self.corpora.dialogue:
            dialogue = [self.redactor(side) for side in self.corpora.dialogue]
            add_responder(file, network, dialogue, config, self.run)
        if config.paraphraser:
            part = learn_paraphraser(
                self.as_written,
                vectors=lexicon.given_vectors,
                redactor=self.redactor,
                synonyms=synonyms,
                config=config,
                run=self.run,
                init=self.init,
            )
            file.put_part(paraphraser.PART, part)
        return file

    def _lexicon_and_form(self, trees: SharedTrees, vectors: Vectors) -> tuple[Lexicon, ModelFile]:
        usage = Usage.of(trees.mapped(self.redactor))
        if self.init and self.old:
            self.old.check_relations(trees.sample(CHECKED_WORDS))
            return self.old.lexicon.extended(usage), self.init.needed_part(form.KIND)
        written = form_text(self.as_written, self.redactor)
        tasks: list[Callable[[], Any]] = [
            functools.partial(Lexicon.learn, usage, vectors, self.config),
            functools.partial(form.learn_form, written, self.config.form_size),
        ]
        lexicon, form_file = self.run.group.share(tasks)
        return lexicon, form_file

    def _add_writer(self, file: ModelFile, network: MeaningNetwork, paired: Columns) -> None:
        text = WriterText(
            main=self.corpora.text.mapped(self.redactor),
            extra=self.redactor(paired),
            dev=self.corpora.dev,
        )
        config = self.config.writer
        words = self.config.writer_words
        run = self.run.stage("writer")
        old_file = self.init.part(writer.KIND) if self.init else None
        if old_file and self.old:
            old = OldWriter(old_file, self.old)
            trained = adapt_writer(network, text, old, config=config, most_words=words, run=run)
        else:
            trained = learn_writer(network, text, config=config, most_words=words, run=run)
        file.settings["training"]["writer_history"] = trained.history
        if trained.file:
            file.put_part(writer.KIND, trained.file)
        else:
            warn("the model has no writer, since no sentence is short and of common words alone")


def training_record(
    trees: SharedTrees, corpora: Corpora, history: list[Figures], init: ModelFile | None
) -> dict[str, Any]:
    """What a model's file says of its training. `trees` are the distinct sentences."""
    record: dict[str, Any] = {
        "preset": PRESET,
        "history": history,
        "sentences": int(np.count_nonzero(trees.lengths)),
        "words": int(trees.lengths.sum()),
        "pairs": sum(len(table.is_like) for table in corpora.tables),
    }
    if init and "licences" in init.settings["training"]:
        record["licences"] = init.settings["training"]["licences"]
    return record


def form_text(as_written: Corpora, redactor: Redactor) -> Columns:
    """The sample of distinct sentences that the form learns from.

    The form keeps no run of characters that came only once, so rare words may stay.
    """
    every = with_pairs(as_written.text, as_written.tables)
    firsts, _ = every.first_of_each_kind()
    stride = max(1, int(every.lengths[firsts].sum()) // form.LEARNED_WORDS)
    return every.selected(firsts[::stride]).mapped(redactor.keeping_rare_words).sample()


def add_responder(
    file: ModelFile,
    network: AnyMeaning,
    dialogue: list[Columns],
    config: SemanticConfig | TaughtConfig,
    run: Run,
) -> None:
    """Adds a bridge from each prompt's meaning to its response's. Both must be redacted."""
    prompts, responses = dialogue
    bridge_config = BridgeConfig(
        epochs=config.responder_epochs,
        hidden=512,
        dropout=0.1,
        seed=config.seed,
        redact=config.redact,
    )
    responder, history = bridge.train_bridge(
        meanings=network.encode(responses).astype(np.float16),
        outside=network.encode(prompts).astype(np.float16),
        rows=np.arange(len(prompts.lengths)),
        config=bridge_config,
        run=run.stage("responder"),
    )
    file.settings["training"]["responder_history"] = history
    file.put_part(bridge.KIND, responder.to_file())


def learn_paraphraser(
    as_written: Corpora,
    *,
    vectors: Callable[[list[str]], Floats],
    redactor: Redactor,
    synonyms: WordNet | None,
    config: SemanticConfig | TaughtConfig,
    run: Run,
    init: ModelFile | None,
) -> ModelFile:
    """It has a vocabulary of its own, which knows each word's usual case. That of a model which
    is adapted only gains wordings."""
    tables = as_written.tables
    sides = [*(table.first for table in tables), *(table.second for table in tables)]
    sentences = redactor(Columns.concatenate(sides))
    is_like = np.concatenate([np.zeros(0, bool), *(table.is_like for table in tables)])
    pairs = np.arange(len(sentences.lengths)).reshape(2, -1).T
    paired = Paired.of(sentences, pairs[is_like])

    start = init.part(paraphraser.PART) if init else None
    if start:
        known = Knowledge.get(start, get_vocabulary(start), None)
        add_wordings(known, paired, vectors, run, synonyms)
    else:
        text = as_written.text.mapped(redactor)
        vocabulary = _vocabulary_of(text.followed_by(paired.trees), _PARAPHRASER_WORDS)
        known = Knowledge.unlearned(vocabulary)
        sample = text.sample(MOST_WORDS_READ)
        critic_config = CriticConfig(config.critic_examples, config.seed)
        learn(known, sample, paired, vectors, config=critic_config, run=run, synonyms=synonyms)
    part = known.file()
    put_vocabulary(part, known.vocabulary)
    return part
