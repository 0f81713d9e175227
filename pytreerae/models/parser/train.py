"""From treebanks to a parser."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from pytreerae.arrays import NONE, Longs, offsets_of, ranges, runs_within
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.inference import FrozenNetwork
from pytreerae.models.parser.lemmas import Lemmatizer
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.model import KIND, Pipeline
from pytreerae.models.parser.network import Inventory, ParserNetwork, Targets, parser_specs
from pytreerae.models.parser.tokenizer_training import STOPS, train_tokenizer
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.word_tables import Vectors
from pytreerae.text.corpus import Columns, Strings, corpus_of
from pytreerae.text.tree import UNSPECIFIED
from pytreerae.training.batching import Scaling
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.distributed.shard import sentence_hashes
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures, Plan, check_patience, fit
from pytreerae.training.run import Run

_SCALING = Scaling(112, 2000, 0.5)
_DEV_WORDS = 2048
_CAPITALS = 0.2  # of the retyped sentences; the rest are in lower case


def train_parser(
    trees: Columns, dev: Columns | None, vectors: Vectors, config: ParserConfig, run: Run
) -> ModelFile:
    """Trains the tokenizer, the network and the lemmatizer.

    Args:
        trees: The whole treebank. Every rank holds it, and learns from its shard.
        dev: Trees on which accuracy is shown after each epoch, or None.
        vectors: Word vectors or their file, or None.
        config: The settings.
        run: The threads, ranks and checkpoint.

    Returns:
        The parser's file.

    Raises:
        UsageError: There is nothing to learn from, or to measure on.
    """
    check_patience(config.patience, dev is not None)
    if dev is not None and not len(dev.heads):
        raise UsageError("the dev set has no sentences")
    inventory = inventory_of(trees)
    tasks: list[Callable[[], Any]] = [
        lambda: Lexicon.learn(trees.forms, vectors, config),
        lambda: Lemmatizer.learn(trees, _numbered(trees.tags, inventory.tags)),
    ]
    lexicon, lemmatizer = run.group.share(tasks)
    config = dataclasses.replace(config, word_size=lexicon.vectors.shape[1])
    data = {
        "training text": digest_of({"trees": sentence_hashes(trees)}),
        "dev text": digest_of({"trees": sentence_hashes(dev)}) if dev else "",
        "file of word vectors": digest_of({"vectors": lexicon.vectors}),
    }
    tokenizer = train_tokenizer(corpus_of(trees), config, run.stage("tokenizer"), data)
    specs = parser_specs(config, lexicon, inventory)
    values = starting_values(specs, np.random.default_rng(config.seed))
    network = ParserNetwork(config, lexicon, inventory, values)

    def assess() -> Figures:
        return dev_figures(network, dev, run.group) if dev else {}

    plan = dataclasses.replace(parser_plan(config), assess=assess, data=data)
    history = fit(parser_objective(network, trees).shard(run.group), plan, run)

    training = {
        "history": history,
        "sentences": int(np.count_nonzero(trees.lengths)),
        "words": len(trees.heads),
    }
    file = ModelFile(KIND, {"training": training})
    Pipeline(tokenizer, network, lemmatizer).to_file(file)
    return file


def parser_plan(config: ParserConfig) -> Plan:
    """How the network is trained."""
    return Plan(config, cooldown=0.9, warmup=0.02, scaling=_SCALING, is_accurate_in_bfloat16=True)


def inventory_of(trees: Columns) -> Inventory:
    """The tags and relations of a treebank. If some words have an XPOS, only their tags are given.

    Raises:
        UsageError: No sentence has two words.
    """
    if not trees.heads.any():
        raise UsageError("there are no sentences of two or more words to train on")
    tags = sorted(trees.tags.counts())
    with_xpos = [tag for tag in tags if tag.split("\t")[1] != UNSPECIFIED]
    covered = {tag.partition("\t")[0] for tag in with_xpos}
    uncovered = [tag for tag in tags if tag.partition("\t")[0] not in covered]

    of_roots = trees.relations.take(trees.heads == 0).counts()
    of_others = trees.relations.take(trees.heads > 0).counts()
    root = max(sorted(of_roots), key=of_roots.__getitem__)
    return Inventory(tags=with_xpos + uncovered, relations=[root, *sorted(of_others)])


def parser_objective(network: ParserNetwork, trees: Columns) -> Objective:
    """The network's loss on a treebank.

    Some sentences are retyped at each step: in lower case, in capitals, or without their stop.
    """
    inventory = network.inventory
    retyped = network.config.retyped
    names = trees.forms.names
    words, spelling = network.lexicon.read([*names, *map(str.lower, names), *map(str.upper, names)])
    heads = trees.absolute_heads()
    upos = _numbered(trees.upos, inventory.upos.names)
    tags = _numbered(trees.tags, inventory.tags)
    relations = (1 + _numbered(trees.relations, inventory.relations[1:])) * (trees.heads > 0)
    is_leaf = np.bincount(heads, minlength=len(heads)) == 0
    is_stop = trees.forms.is_among(*STOPS) & is_leaf

    def loss(tape: Tape, sentences: Longs) -> float:
        starts = trees.offsets[sentences]
        ends = trees.offsets[sentences + 1]
        case_draws = tape.draw(np.arange(len(sentences)))
        stop_draws = tape.draw(np.arange(len(sentences)))
        # 0 is as written, 1 lower case, and 2 capitals.
        cases = np.select([case_draws < retyped * _CAPITALS, case_draws < retyped], [2, 1], 0)
        loses_stop = is_stop[ends - 1] & (stop_draws < np.where(cases, 0.5, retyped / 2))

        lengths = ends - starts - loses_stop
        rows = ranges(starts, lengths)
        offsets = offsets_of(lengths)
        forms = trees.forms.ids[rows] + np.repeat(cases * len(names), lengths)
        targets = Targets(
            heads=(heads[rows] + np.repeat(offsets[:-1] - starts, lengths)).astype(np.int32),
            relations=relations[rows],
            upos=upos[rows],
            tags=tags[rows],
        )
        return network.loss(tape, words[forms], spelling[forms], offsets, targets)

    return Objective(network.parameters, trees.lengths, loss)


def _numbered(column: Strings, names: list[str]) -> Longs:
    """Each word's place among the names, or NONE."""
    index = {name: number for number, name in enumerate(names)}
    return np.array([index.get(name, NONE) for name in column.names], np.int64)[column.ids]


def dev_figures(network: ParserNetwork, dev: Columns, group: ProcessGroup) -> Figures:
    """Its accuracy on the treebank's own words, in the precision that will parse."""
    inventory = network.inventory
    frozen = FrozenNetwork(network)
    roles = np.array([name.partition(":")[0] for name in inventory.relations])
    attached = 0
    tagged = 0
    for run in runs_within(dev.lengths, _DEV_WORDS)[group.rank :: group.size]:
        gold = dev.take(np.arange(run.start, run.stop))
        parses = frozen.parse(Strings.of(gold.forms[:]), gold.offsets)
        has_role = roles[parses.relations] == np.array(gold.roles[:], str)
        attached += int(np.sum((parses.heads == gold.heads) & has_role))
        gold_upos = _numbered(gold.upos, inventory.upos.names)
        tagged += int(np.sum(inventory.upos.ids[parses.tags] == gold_upos))
    return {
        "dev_attachment_accuracy": sum(group.gather(attached)) / len(dev.heads),
        "dev_upos_accuracy": sum(group.gather(tagged)) / len(dev.heads),
    }
