"""From text and pairs to the file of a semantic model."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.bridge.config import BridgeConfig
from pytreerae.models.bridge.network import train_bridge
from pytreerae.models.form.code import KIND as FORM
from pytreerae.models.form.code import learn_form
from pytreerae.models.meaning.lexicon import Lexicon
from pytreerae.models.meaning.network import KIND as MEANING
from pytreerae.models.meaning.network import MeaningNetwork
from pytreerae.models.meaning.train import PairTable, gathered, train_meaning
from pytreerae.models.writer.model import KIND as WRITER
from pytreerae.nn.word_tables import Vectors
from pytreerae.tasks.semantic.config import KIND, PRESET, SemanticConfig
from pytreerae.tasks.semantic.fluent import Fluent, learn_writer
from pytreerae.text.corpus import Columns
from pytreerae.training.loop import check_patience
from pytreerae.training.run import Run


class Corpora(NamedTuple):
    """Every rank holds them all."""

    text: Columns
    tables: Sequence[PairTable]
    dialogue: Sequence[Columns]  # prompts and their responses, or nothing
    dev: Columns | None
    prose: Columns | None = None  # what the writer learns from, if not the text and the pairs


def train_semantic(
    corpora: Corpora,
    vectors: Vectors,
    config: SemanticConfig,
    run: Run,
    word_size: int | None,
    init: ModelFile | None,
) -> ModelFile:
    """`word_size` is the one that the user asked for, if any. `init` is a model to adapt."""
    check_patience(config.patience, corpora.dev is not None)
    if corpora.dialogue and not config.writer_epochs:
        raise UsageError("responses need a writer, so writer_epochs cannot be 0")
    trees, examples = gathered(corpora.text, corpora.tables)
    if not len(trees.heads):
        raise UsageError("there are no sentences to train on")
    old, old_writer, own_config = None, None, config
    if init:
        old, own = MeaningNetwork.get(init.needed_part(MEANING)), init.part(WRITER)
        old.check_relations(trees)
        old_writer = Fluent(own, old, None) if own else None
        lexicon, form = old.lexicon.extended(trees), init.needed_part(FORM)
        # Plain text makes a trained meaning worse, whether it is paired with itself or with its
        # neighbours: it spreads the vectors evenly, which breaks up their clusters.
        own_config = config if corpora.tables else dataclasses.replace(config, epochs=0)
    else:
        tasks: list[Callable[[], Any]] = [
            lambda: Lexicon.learn(trees, vectors, config),
            lambda: learn_form(trees, config.form_size),
        ]
        lexicon, form = run.group.share(tasks)
    if word_size not in (None, size := lexicon.vectors.shape[1]):
        raise UsageError(f"word_size is {word_size}, but the vectors have {size}")
    meaning_file, history = train_meaning(trees, examples, lexicon, own_config, run, old)
    meaning = MeaningNetwork.get(meaning_file)
    config = dataclasses.replace(config, word_size=size, trained_words=meaning.config.trained_words)
    record: dict[str, Any] = {
        "preset": PRESET,
        "history": history,
        "sentences": int(np.count_nonzero(trees.lengths)),
        "words": len(trees.heads),
        "pairs": sum(len(table.is_like) for table in corpora.tables),
    }
    parts: list[ModelFile | None] = [meaning_file, form]
    if config.writer_epochs:
        is_paired = corpora.tables and corpora.prose is None
        paired = trees.take(np.unique(examples.sides) if is_paired else np.arange(0))
        writer, record["writer_history"] = learn_writer(
            *(meaning, corpora.prose or corpora.text, paired, corpora.dev),
            *(config.writer, config.writer_words, run.stage("writer"), old_writer),
        )
        if writer is None:
            warn("the model has no writer, since no sentence is short and of common words alone")
        parts.append(writer)
    if corpora.dialogue:
        prompts, responses = (meaning.encode(side).astype(np.float16) for side in corpora.dialogue)
        settings = BridgeConfig(
            epochs=config.responder_epochs, hidden=512, dropout=0.1, seed=config.seed
        )
        responder, record["responder_history"] = train_bridge(
            responses, prompts, np.arange(len(prompts)), settings, run.stage("responder")
        )
        parts.append(responder.file())
    file = ModelFile(KIND, {"training": record, "config": dataclasses.asdict(config)})
    for part in filter(None, parts):
        file.put_part(part.kind, part)
    return file
