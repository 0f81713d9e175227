"""From treebanks to a parser."""

from __future__ import annotations

import dataclasses

import numpy as np

from pytreerae.arrays import NONE, Longs, offsets_of, ranges, runs_within
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lemmas import Lemmatizer
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.model import KIND, Pipeline
from pytreerae.models.parser.network import Inventory, ParserNetwork, Targets, parser_specs
from pytreerae.models.parser.tokenizer_training import STOPS, train_tokenizer
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.word_tables import Vectors
from pytreerae.nn.workspace import Workspace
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
    """Every rank holds all the trees, and learns from its shard of them."""
    check_patience(config.patience, dev is not None)
    if dev is not None and not len(dev.heads):
        raise UsageError("the dev set has no sentences")
    inventory = inventory_of(trees)
    lexicon = Lexicon.learn(trees.forms, vectors, config)
    config = dataclasses.replace(config, word_size=lexicon.vectors.shape[1])
    data = {
        "training text": digest_of({"trees": sentence_hashes(trees)}),
        "dev text": digest_of({"trees": sentence_hashes(dev)}) if dev else "",
        "file of word vectors": digest_of({"vectors": lexicon.vectors}),
    }
    tokenizer = train_tokenizer(corpus_of(trees), config, run.stage("tokenizer"), data)
    values = starting_values(
        parser_specs(config, lexicon, inventory), np.random.default_rng(config.seed)
    )

    def network() -> ParserNetwork:
        """At the values so far."""
        return ParserNetwork(config, lexicon, inventory, values)

    plan = Plan(
        config,
        lambda: _dev_figures(network(), dev, run.group) if dev else {},
        data,
        cooldown=0.9,
        warmup=0.02,
        scaling=_SCALING,
    )
    history = fit(parser_objective(network(), trees).shard(run.group), plan, run)
    sizes = {"sentences": int(np.count_nonzero(trees.lengths)), "words": len(trees.heads)}
    file = ModelFile(KIND, {"training": {"history": history, **sizes}})
    Pipeline(
        tokenizer, network(), Lemmatizer.learn(trees, _numbered(trees.tags, inventory.tags))
    ).put(file)
    return file


def inventory_of(trees: Columns) -> Inventory:
    """If some words have an XPOS, only their tags are given."""
    if not trees.heads.any():
        raise UsageError("there are no sentences of two or more words to train on")
    tags = sorted(trees.tags.counts())
    full = [tag for tag in tags if tag.split("\t")[1] != UNSPECIFIED]
    covered = {tag.partition("\t")[0] for tag in full}
    rest = [tag for tag in tags if tag.partition("\t")[0] not in covered]
    roots, others = (
        trees.relations.take(mask).counts() for mask in (trees.heads == 0, trees.heads > 0)
    )
    return Inventory(full + rest, [max(sorted(roots), key=roots.__getitem__), *sorted(others)])


def parser_objective(network: ParserNetwork, trees: Columns) -> Objective:
    """Some sentences are retyped at each step: in lower case, in capitals, or without the stop."""
    inventory, names, retyped = network.inventory, trees.forms.names, network.config.retyped
    words, spelling = network.lexicon.read([*names, *map(str.lower, names), *map(str.upper, names)])
    heads, upos = trees.absolute_heads(), _numbered(trees.upos, inventory.upos.names)
    tags = _numbered(trees.tags, inventory.tags)
    relations = (1 + _numbered(trees.relations, inventory.relations[1:])) * (trees.heads > 0)
    is_stop = trees.forms.is_among(*STOPS) & (np.bincount(heads, minlength=len(heads)) == 0)

    def loss(tape: Tape, sentences: Longs) -> float:
        starts, ends = trees.offsets[sentences], trees.offsets[sentences + 1]
        case, stop = (tape.draw(np.arange(len(sentences))) for _ in range(2))
        cases = np.select([case < retyped * _CAPITALS, case < retyped], [2, 1], 0)
        lengths = ends - starts - (is_stop[ends - 1] & (stop < np.where(cases, 0.5, retyped / 2)))
        rows, offsets = ranges(starts, lengths), offsets_of(lengths)
        forms = trees.forms.ids[rows] + np.repeat(cases * len(names), lengths)
        own_heads = (heads[rows] + np.repeat(offsets[:-1] - starts, lengths)).astype(np.int32)
        targets = Targets(own_heads, relations[rows], upos[rows], tags[rows])
        return network.loss(tape, words[forms], spelling[:, forms], offsets, targets)

    return Objective(network.parameters, trees.lengths, loss)


def _numbered(column: Strings, names: list[str]) -> Longs:
    """Each word's place among the names, or NONE."""
    index = {name: number for number, name in enumerate(names)}
    return np.array([index.get(name, NONE) for name in column.names], np.int64)[column.ids]


def _dev_figures(network: ParserNetwork, dev: Columns, group: ProcessGroup) -> Figures:
    """On the treebank's own words."""
    inventory, work, attached, tagged = network.inventory, Workspace(), 0, 0
    for run in list(runs_within(dev.lengths, _DEV_WORDS))[group.rank :: group.size]:
        gold = dev.take(np.arange(run.start, run.stop))
        tags, heads, relations = network.parse(Strings.of(gold.forms[:]), gold.offsets, work)
        roles = np.array([name.partition(":")[0] for name in inventory.relations])[relations]
        attached += int(
            np.sum((heads == gold.absolute_heads()) & (roles == np.array(gold.roles[:], str)))
        )
        tagged += int(
            np.sum(inventory.upos.ids[tags] == _numbered(gold.upos, inventory.upos.names))
        )
    attached, tagged = map(sum, zip(*group.gather((attached, tagged)), strict=True))
    return {
        "dev_attachment_accuracy": attached / len(dev.heads),
        "dev_upos_accuracy": tagged / len(dev.heads),
    }
