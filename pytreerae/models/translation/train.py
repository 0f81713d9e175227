"""From rows of text to a trained model of any kind."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pytreerae.arrays import Mask, count_values, hash_of
from pytreerae.errors import UsageError, warn
from pytreerae.formats.model_file import digest_of
from pytreerae.models.translation.alignment import WordAlignment
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.lengths import LengthModel
from pytreerae.models.translation.lexicon import Lexicon
from pytreerae.models.translation.model import (
    Model,
    NgramScorer,
    Reader,
    Row,
    Scorer,
    perplexity_of,
)
from pytreerae.models.translation.network import TranslationNetwork
from pytreerae.models.translation.preparation import Preparation, words_of_sides
from pytreerae.models.translation.shortlists import learn_shortlists
from pytreerae.models.translation.specs import Sizes, initial_values
from pytreerae.models.translation.spilled import SpilledExamples, SpilledRows
from pytreerae.nn.kneser_ney import KneserNey
from pytreerae.training.batching import Scaling
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import Shard
from pytreerae.training.loop import FINE_TUNING_SCALE, Plan, check_patience, describe_figures, fit
from pytreerae.training.run import Run

_SCALING = Scaling(256, 900)
_COUNTED_TOKENS = 1 << 20


def _is_usable(config: TranslationConfig, row: Row) -> bool:
    return bool(row.target.strip() and (row.source.strip() or not config.reads_source))


def untrained_model(
    config: TranslationConfig,
    rows: SpilledRows,
    group: ProcessGroup | None = None,
    start: Model | None = None,
) -> tuple[Model, SpilledExamples, Mask]:
    """A neural kind at its starting values, or a baseline, which is counted at once. The examples
    are of the rows that the mask calls usable."""
    group = group or ProcessGroup()

    def usable() -> Iterator[list[Row]]:
        parts = ([row for row in part if _is_usable(config, row)] for part in rows.parts())
        return filter(None, parts)

    is_usable = np.fromiter((_is_usable(config, row) for row in rows), bool)
    counts = group.total(Counter(rows=len(is_usable), usable=int(is_usable.sum())))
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
    examples = SpilledExamples(reader.read(part, config.redact)[0] for part in usable())

    sizes = Sizes(len(reader.source), len(reader.target), len(reader.labels))
    scorer: Scorer
    if start:
        values = {name: np.array(array) for name, array in start.scorer.values.items()}
        scorer = TranslationNetwork(config, sizes, values)
    elif config.is_neural:
        word_counts = np.zeros(sizes.target_words, np.int64)
        for part in examples.targets.in_turn(_COUNTED_TOKENS):
            word_counts += count_values(examples.targets.take(part)[0], sizes.target_words)
        word_counts = np.sum(group.gather(word_counts), axis=0)
        scorer = TranslationNetwork(config, sizes, initial_values(config, sizes, word_counts))
    elif config.kind == "kn":
        values = KneserNey.train(examples.whole().targets, config.order, sizes.target_words).values
        scorer = NgramScorer(config.order, sizes.target_words, values)
    else:
        scorer = WordAlignment.train(examples.whole(), config, sizes)
    sides = (examples.sources.lengths, examples.targets.lengths - 1)
    lengths = LengthModel.fit(*(Shard(group, side).lengths for side in sides))
    model = Model(config, reader.source, reader.target, reader.labels, lengths, scorer)
    model.says_private = not config.redact
    return model, examples, is_usable


def _learn_reader(
    config: TranslationConfig, parts: Callable[[], Iterator[list[Row]]], group: ProcessGroup
) -> Reader:
    labels = sorted(
        group.total(Counter(row.label.strip() for part in parts() for row in part)).keys() - {""}
    )
    if labels and not config.is_neural:
        raise UsageError(f"the kind {config.kind} takes no labels")
    of_source = Preparation.learn(([row.source for row in part] for part in parts()), config, group)
    of_target = Preparation.learn(([row.target for row in part] for part in parts()), config, group)
    source_counts = Counter[str]()
    target_counts = Counter[str]()
    for part in parts():
        source_words, target_words = words_of_sides(
            (of_source, of_target),
            sources=[row.source for row in part],
            targets=[row.target for row in part],
            source_of=range(len(part)),
            hides=config.redact,
        )
        source_counts.update(itertools.chain.from_iterable(source_words))
        target_counts.update(itertools.chain.from_iterable(target_words))
    sides = [(of_source, group.total(source_counts)), (of_target, group.total(target_counts))]
    source, target = group.share([partial(Lexicon.learn, *side, config) for side in sides])
    return Reader(config, source, target, labels)


def training_config(
    settings: dict[str, Any], kind: str | None, start: Model | None, run: Run
) -> TranslationConfig:
    """The settings of a new model, by default of the kind "attention", or of one that goes on."""
    resumed = resumed_settings(TranslationConfig, settings, run)
    if start is None:
        return TranslationConfig.of(resumed, kind or "attention")
    return start.config.continued(settings | {"kind": kind, "redact": resumed.get("redact", True)})


def train_model(
    config: TranslationConfig,
    rows: SpilledRows,
    dev: list[Row] | None,
    run: Run,
    start: Model | None = None,
) -> tuple[Model, dict[str, Any]]:
    """The model, and a record of its training. `rows` and `dev` are this rank's shards."""
    group = run.group
    check_patience(config.patience, dev is not None)
    model, examples, usable = untrained_model(config, rows, group, start)
    network = model.scorer
    data = {"training text": _digest(rows, group), "dev text": "", "starting model": ""}
    if dev is not None:
        data["dev text"] = _digest(dev, group)
        if not any(group.gather(len(dev))):
            raise UsageError("the dev set has no sentences")

    def trained() -> Model:
        """A tied output's packed copy does not follow its table."""
        if isinstance(network, TranslationNetwork):
            return replace(model, scorer=TranslationNetwork(config, network.sizes, network.values))
        return model

    def assess() -> dict[str, float]:
        if dev is None:
            return {}
        return {
            "dev_perplexity": perplexity_of(
                group.interleave(list(trained().scores(dev)))
            ).perplexity
        }

    if isinstance(network, TranslationNetwork):
        data["starting model"] = digest_of(network.values) if start else ""
        plan = Plan(
            config,
            assess,
            data,
            config.cooldown,
            FINE_TUNING_SCALE if start else 1.0,
            scaling=_SCALING,
            is_accurate_in_bfloat16=True,
        )
        # A blank row keeps its place, so that ranks agree on each example's number.
        numbers = Shard(group, usable.astype(np.int64)).numbers[usable]
        seated, numbers = examples.seated(numbers, group)
        history = fit(replace(network.objective(seated), numbers=numbers), plan, run)
        if config.reads_source:
            model.shortlists = learn_shortlists(examples, usable, network.sizes, group)
    else:
        history = [] if dev is None else [assess()]
        if history:
            run.say(describe_figures(history[0]))
    sizes = group.total(
        Counter(sentences=len(examples.targets), words=int(examples.targets.lengths.sum()))
    )
    return trained(), {"history": history, **sizes}


def _digest(rows: Iterable[Row], group: ProcessGroup) -> str:
    hashes = np.fromiter((hash_of("\t".join(row)) for row in rows), np.uint64)
    return Shard(group, np.zeros(len(hashes), np.int64)).digest(hashes)
