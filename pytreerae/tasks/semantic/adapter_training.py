"""Giving a model that has a teacher its writer: an adapter for T5, trained on plain text."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pytreerae.errors import UsageError
from pytreerae.formats.hub import lasting_name
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.models.distilled.encoder import DistilledEncoder
from pytreerae.models.distilled.labels import label
from pytreerae.models.t5.adapter import DEFAULT_BASE, AdapterConfig
from pytreerae.models.t5.base import Base
from pytreerae.models.t5.decoder import open_base
from pytreerae.models.t5.examples import Corpus, make_examples
from pytreerae.models.t5.train import train_adapter
from pytreerae.tasks.semantic.writing.readers import READER, Readers
from pytreerae.tasks.semantic.writing.writer import ADAPTER
from pytreerae.text.redaction import private_spans
from pytreerae.training.run import Run

_MOST_PIECES = 48
_MOST_CHARACTERS = 10 * _MOST_PIECES
_LINES_AN_EXAMPLE = 2  # more lines only give nearer neighbours


def with_trained_adapter(
    file: ModelFile,
    encoder: DistilledEncoder,
    texts: Iterable[str],
    *,
    base_name: PathLike | None,
    settings: Mapping[str, Any],
    run: Run,
) -> ModelFile:
    """Trains a writer for a model, in place of any that it has.

    Args:
        file: The model's, which is left as it is.
        encoder: Its meaning.
        texts: English sentences, all of which every rank must be given.
        base_name: The T5 to build on: a hub name or a folder, or None for the default.
        settings: Those of `AdapterConfig` that the user gave.
        run: Threads, ranks, progress and checkpoints.

    Returns:
        The file of the same model, with the writer.

    Raises:
        UsageError: If no line will do, or the teacher was a function.
        InputError: If the base or the teacher cannot be had.
    """
    config = AdapterConfig.of(settings)
    teacher = encoder.teacher
    name = lasting_name(base_name or DEFAULT_BASE)
    base = open_base(name)
    lines, pieces = _usable(texts, encoder, base, config)
    if not lines:
        raise UsageError(
            f"there are no sentences to train on; a writer learns from English lines of up to "
            f"{_MOST_PIECES} word pieces, which hold no address or long number"
        )
    corpus = Corpus(lines, label(lines, teacher, run).astype(np.float32), pieces)
    run.say(f"making examples of {len(lines):,} lines")
    readers = Readers(file.needed_part(READER), encoder.network)
    examples = make_examples(corpus, readers.read_dense, config.examples, config.seed)
    adapter = train_adapter(examples, base=base, base_name=name, config=config, run=run)

    kept = {key: tensor for key, tensor in file.tensors.items() if key.split("/")[0] != ADAPTER}
    trained = ModelFile(file.kind, dict(file.settings), kept)
    trained.put_part(ADAPTER, adapter)
    return trained


def _usable(
    texts: Iterable[str], encoder: DistilledEncoder, base: Base, config: AdapterConfig
) -> tuple[list[str], list[list[str]]]:
    """Enough distinct lines that T5 can spell and may remember, at random; and their pieces."""
    short = (text for text in texts if len(text) <= _MOST_CHARACTERS)
    distinct = list(dict.fromkeys(" ".join(encoder.normaliser(text).split()) for text in short))
    order = np.random.default_rng(config.seed).permutation(len(distinct))
    harmless = (distinct[row] for row in order.tolist() if not private_spans(distinct[row]))
    spellable = filter(base.spelling.can_spell, harmless)
    lines = list(itertools.islice(spellable, _LINES_AN_EXAMPLE * config.examples))

    table = encoder.network.pieces
    split = table.of_texts(lines)
    rows = np.flatnonzero((split.lengths > 0) & (split.lengths <= _MOST_PIECES)).tolist()
    ids = [split.ids[split.offsets[row] : split.offsets[row + 1]].tolist() for row in rows]
    return [lines[row] for row in rows], [[table.texts[piece] for piece in line] for line in ids]
