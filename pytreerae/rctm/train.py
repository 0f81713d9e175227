"""From rows of text to a trained model of any kind."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pytreerae.arrays import count_values
from pytreerae.errors import UsageError, warn
from pytreerae.rctm.alignment import WordAlignment
from pytreerae.rctm.config import Config
from pytreerae.rctm.examples import Examples
from pytreerae.rctm.kneser_ney import KneserNey
from pytreerae.rctm.lengths import LengthModel
from pytreerae.rctm.lexicon import Lexicon
from pytreerae.rctm.model import Model, Reader, Row, Scorer
from pytreerae.rctm.network import Learner, Network
from pytreerae.rctm.parameters import Sizes, initial_values
from pytreerae.training.loop import describe_figures, fit


def untrained_model(config: Config, rows: list[Row]) -> tuple[Model, Examples]:
    """A neural kind at its starting values, or a baseline, which is counted at once."""
    usable = [r for r in rows if r.target.strip() and (r.source.strip() or not config.reads_source)]
    if not usable:
        raise UsageError("there are no sentences to train on")
    if config.reads_source and len(usable) < len(rows):
        warn(
            f"left out {len(rows) - len(usable):,} of {len(rows):,} pairs, which have a blank side"
        )
    labels = sorted({row.label.strip() for row in usable} - {""})
    if labels and not config.is_neural:
        raise UsageError(f"the kind {config.kind} takes no labels")
    source = Lexicon.learn([row.source for row in usable], config)
    target = Lexicon.learn([row.target for row in usable], config)
    examples = Reader(config, source, target, labels).read(usable)[0]
    # In training, each pair has its own dropout, and so its own copy of the source.
    shared, each = examples.source_of, np.arange(len(usable))
    examples = Examples(
        examples.sources.take(shared), examples.labels[shared], each, examples.targets
    )

    sizes = Sizes(len(source), len(target), len(labels))
    scorer: Scorer
    if config.is_neural:
        values = initial_values(config, sizes, count_values(examples.targets.ids, len(target)))
        scorer = Network(config, sizes, values, trainable=True)
    elif config.kind == "kn":
        scorer = KneserNey.train(examples.targets, config.order, len(target))
    else:
        scorer = WordAlignment.train(examples, config, sizes)
    lengths = LengthModel.fit(examples.sources.lengths, examples.targets.lengths - 1)
    return Model(config, source, target, labels, lengths, scorer), examples


def train_model(
    config: Config, rows: list[Row], dev: list[Row] | None, progress: bool, title: str = ""
) -> tuple[Model, dict[str, Any]]:
    """The model, and a record of its training."""
    if dev is not None and not dev:
        raise UsageError("the dev set has no sentences")
    model, examples = untrained_model(config, rows)
    network = model.scorer

    def assess() -> dict[str, float]:
        if isinstance(network, Network):
            network.store()
        return {} if dev is None else {"dev_perplexity": model.perplexity(dev).perplexity}

    if isinstance(network, Network):
        history = fit(
            Learner(network, examples),
            epochs=config.epochs,
            batch_size=config.batch_size,
            seed=config.seed,
            assess=assess,
            progress=progress,
            cooldown=config.cooldown,
            title=title,
        )
    else:
        history = [] if dev is None else [assess()]
        if progress and history:
            print(describe_figures(history[0]), file=sys.stderr)
    sizes = {"sentences": len(examples.targets), "words": len(examples.targets.ids)}
    return model, {"history": history, **sizes}
