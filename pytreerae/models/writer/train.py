"""Training the writer."""

from __future__ import annotations

import math

import numpy as np

from pytreerae.arrays import Longs, runs_within
from pytreerae.formats.model_file import digest_of
from pytreerae.models.writer.blends import Blends
from pytreerae.models.writer.config import WriterConfig
from pytreerae.models.writer.network import WriterNetwork, writer_specs
from pytreerae.models.writer.readout import Dictionary
from pytreerae.nn.parameters import starting_values
from pytreerae.nn.tape import Tape
from pytreerae.nn.workspace import Workspace
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures, Plan, fit
from pytreerae.training.run import Run

_DEV_WORDS = 2048


def train_writer(
    blends: Blends, dev: Blends | None, dictionary: Dictionary, config: WriterConfig, run: Run
) -> tuple[WriterNetwork, list[Figures]]:
    """Every rank holds all the sentences, and learns from its shard of them."""
    values = starting_values(writer_specs(config, dictionary), np.random.default_rng(config.seed))
    data = {
        "training text": digest_of({"words": blends.sentences.ids, "amounts": blends.amounts}),
        "dev text": digest_of({"words": dev.sentences.ids}) if dev else "",
    }

    def network() -> WriterNetwork:
        """At the values so far."""
        return WriterNetwork(config, dictionary, values)

    plan = Plan(config, lambda: _dev_figures(network(), dev) if dev else {}, data, 0.9, warmup=0.02)
    history = fit(writer_objective(network(), blends).shard(run.group), plan, run)
    return network(), history


def writer_objective(network: WriterNetwork, blends: Blends) -> Objective:
    def loss(tape: Tape, rows: Longs) -> float:
        return network.loss(tape, blends.draw(rows, tape), blends.sentences.take(rows))

    return Objective(network.parameters, blends.sentences.lengths, loss)


def _dev_figures(network: WriterNetwork, dev: Blends) -> Figures:
    """Of each sentence given its own vector."""
    work, loss, lengths = Workspace(), 0.0, dev.sentences.lengths + 1
    for run in runs_within(lengths, _DEV_WORDS):
        rows = np.arange(run.start, run.stop)
        loss += network.loss(Tape(work), dev.alone(rows), dev.sentences.take(rows))
    return {"dev_perplexity": math.exp(loss / lengths.sum())}
