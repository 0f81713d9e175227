"""Training the writer."""

from __future__ import annotations

import math

import numpy as np

from pytreerae.arrays import Floats, Longs, runs_within
from pytreerae.formats.model_file import digest_of
from pytreerae.models.writer.blends import Blends
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.network import WriterNetwork, writer_specs
from pytreerae.models.writer.readout import Dictionary
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.training.batching import Scaling
from pytreerae.training.distributed.group import ProcessGroup
from pytreerae.training.learner import Objective
from pytreerae.training.loop import FINE_TUNING_SCALE, Figures, Plan, fit
from pytreerae.training.run import Run

_SCALING = Scaling(256, 2000, 0.5)
_DEV_WORDS = 2048


def train_writer(
    blends: Blends,
    *,
    dev: Blends | None,
    dictionary: Dictionary,
    config: WriterConfig,
    run: Run,
    start: dict[str, Floats] | None = None,
) -> tuple[WriterNetwork, list[Figures]]:
    """Every rank holds all the sentences, and learns from its shard of them."""
    specs, random = writer_specs(config, dictionary), np.random.default_rng(config.seed)
    values = start or starting_values(specs, random)
    data = {
        "training text": digest_of({"words": blends.sentences.ids, "amounts": blends.amounts}),
        "dev text": digest_of({"words": dev.sentences.ids}) if dev else "",
    } | ({"starting model": digest_of(start)} if start else {})

    def network() -> WriterNetwork:
        """At the values so far."""
        return WriterNetwork(config, dictionary, values)

    plan = Plan(
        config,
        lambda: _dev_figures(network(), dev, run.group) if dev else {},
        data=data,
        cooldown=0.9,
        rate_scale=FINE_TUNING_SCALE if start else 1.0,
        warmup=0.02,
        scaling=_SCALING,
    )
    history = fit(writer_objective(network(), blends, run.group).shard(run.group), plan, run)
    return network(), history


def writer_objective(
    network: WriterNetwork, blends: Blends, group: ProcessGroup | None = None
) -> Objective:
    neighbours = blends.neighbours(group or ProcessGroup())

    def loss(tape: Tape, rows: Longs) -> float:
        return network.loss(tape, blends.draw(rows, neighbours, tape), blends.sentences.take(rows))

    return Objective(network.parameters, blends.sentences.lengths, loss)


def _dev_figures(network: WriterNetwork, dev: Blends, group: ProcessGroup) -> Figures:
    """Of each sentence given its own vector."""
    work, loss, lengths = Workspace(), 0.0, dev.sentences.lengths + 1
    for run in list(runs_within(lengths, _DEV_WORDS))[group.rank :: group.size]:
        rows = np.arange(run.start, run.stop)
        loss += network.loss(Tape(work), dev.alone(rows), dev.sentences.take(rows))
    return {"dev_perplexity": math.exp(sum(group.gather(loss)) / lengths.sum())}
