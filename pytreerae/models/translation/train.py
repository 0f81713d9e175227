"""From rows of text to a trained model of any kind."""

from __future__ import annotations

import itertools
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from pytreerae.arrays import Mask, count_values, hash_of
from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import digest_of
from pytreerae.models.translation.alignment import WordAlignment
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Examples
from pytreerae.models.translation.lengths import LengthModel
from pytreerae.models.translation.lexicon import Lexicon
from pytreerae.models.translation.model import Model, NgramScorer, Reader, Row, Scorer
from pytreerae.models.translation.network import TranslationNetwork
from pytreerae.models.translation.shortlists import learn_shortlists
from pytreerae.models.translation.specs import Sizes, initial_values
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.loop import FINE_TUNING_SCALE, Plan, check_patience, describe_figures, fit
from pytreerae.training.run import Run


def _usable(config: TranslationConfig, rows: list[Row]) -> Mask:
    return np.array(
        [bool(r.target.strip() and (r.source.strip() or not config.reads_source)) for r in rows],
        bool,
    )


def untrained_model(
    config: TranslationConfig,
    rows: list[Row],
    group: ProcessGroup | None = None,
    start: Model | None = None,
) -> tuple[Model, Examples]:
    """A neural kind at its starting values, or a baseline, which is counted at once."""
    group = group or ProcessGroup()
    usable = list(itertools.compress(rows, _usable(config, rows)))
    counts = group.total(Counter(rows=len(rows), usable=len(usable)))
    if not counts["usable"]:
        raise UsageError("there are no sentences to train on")
    if config.reads_source and (blank := counts["rows"] - counts["usable"]):
        warn(f"left out {blank:,} of {counts['rows']:,} pairs, which have a blank side")
    if not config.is_neural and (start or group.size > 1):
        raise UsageError(
            f"the kind {config.kind} is counted at once, by one process, from all its text"
        )
    reader = (
        Reader(config, start.source, start.target, start.labels)
        if start
        else _learn_reader(config, usable, group)
    )
    examples = reader.read(usable)[0]
    # In training, each pair has its own dropout, and so its own copy of the source.
    shared, each = examples.source_of, np.arange(len(usable))
    examples = Examples(
        examples.sources.take(shared), examples.labels[shared], each, examples.targets
    )

    sizes = Sizes(len(reader.source), len(reader.target), len(reader.labels))
    scorer: Scorer
    if start:
        values = {name: np.array(array) for name, array in start.scorer.values.items()}
        scorer = TranslationNetwork(config, sizes, values)
    elif config.is_neural:
        word_counts = np.sum(
            group.gather(count_values(examples.targets.ids, sizes.target_words)), axis=0
        )
        scorer = TranslationNetwork(config, sizes, initial_values(config, sizes, word_counts))
    elif config.kind == "kn":
        values = KneserNey.train(examples.targets, config.order, sizes.target_words).values
        scorer = NgramScorer(config.order, sizes.target_words, values)
    else:
        scorer = WordAlignment.train(examples, config, sizes)
    sides = (examples.sources.lengths, examples.targets.lengths - 1)
    lengths = LengthModel.fit(*(Shard(group, side).lengths for side in sides))
    return Model(config, reader.source, reader.target, reader.labels, lengths, scorer), examples


def _learn_reader(config: TranslationConfig, rows: list[Row], group: ProcessGroup) -> Reader:
    labels = sorted(group.total(Counter(row.label.strip() for row in rows)).keys() - {""})
    if labels and not config.is_neural:
        raise UsageError(f"the kind {config.kind} takes no labels")
    source = Lexicon.learn([row.source for row in rows], config, group)
    return Reader(
        config, source, Lexicon.learn([row.target for row in rows], config, group), labels
    )


def train_model(
    config: TranslationConfig,
    rows: list[Row],
    dev: list[Row] | None,
    run: Run,
    start: Model | None = None,
) -> tuple[Model, dict[str, Any]]:
    """The model, and a record of its training. `rows` and `dev` are this rank's shards."""
    group = run.group
    check_patience(config.patience, dev is not None)
    model, examples = untrained_model(config, rows, group, start)
    network = model.scorer
    data = {"training text": _digest(rows, group), "dev text": "", "starting model": ""}
    if dev is not None:
        data["dev text"], dev = _digest(dev, group), group.interleave(dev)
        if not dev:
            raise UsageError("the dev set has no sentences")

    def trained() -> Model:
        """A tied output's packed copy does not follow its table."""
        if isinstance(network, TranslationNetwork):
            return replace(model, scorer=TranslationNetwork(config, network.sizes, network.values))
        return model

    def assess() -> dict[str, float]:
        return {} if dev is None else {"dev_perplexity": trained().perplexity(dev).perplexity}

    if isinstance(network, TranslationNetwork):
        data["starting model"] = digest_of(network.values) if start else ""
        plan = Plan(config, assess, data, config.cooldown, FINE_TUNING_SCALE if start else 1.0)
        # A blank row keeps its place, so that ranks agree on each example's number.
        usable, lengths = _usable(config, rows), np.zeros(len(rows), np.int64)
        lengths[usable] = examples.targets.lengths
        objective = network.objective(examples).of_examples(np.cumsum(usable) - 1, lengths)
        history = fit(objective, plan, run)
        if config.reads_source:
            model.shortlists = learn_shortlists(examples, usable, network.sizes, group)
    else:
        history = [] if dev is None else [assess()]
        if history:
            run.say(describe_figures(history[0]))
    sizes = group.total(Counter(sentences=len(examples.targets), words=len(examples.targets.ids)))
    return trained(), {"history": history, **sizes}


def _digest(rows: list[Row], group: ProcessGroup) -> str:
    hashes = np.array([hash_of("\t".join(row)) for row in rows], np.uint64)
    return Shard(group, np.zeros(len(rows), np.int64)).digest(hashes)
