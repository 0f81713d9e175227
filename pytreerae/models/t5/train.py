"""Training an adapter."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Ints, Longs
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.models.t5.adapter import (
    AdaptedNetwork,
    AdapterConfig,
    adapter_specs,
    stored_adapter,
    trainable_network,
)
from pytreerae.models.t5.base import Base
from pytreerae.models.t5.prompts import Prompt, Sources, take_runs
from pytreerae.models.t5.scoring import joined
from pytreerae.models.t5.spelling import Spelling
from pytreerae.nn.losses import cross_entropy
from pytreerae.nn.parameters import Parameters, starting_values
from pytreerae.nn.tape import Tape
from pytreerae.training.batching import Scaling
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Plan, fit
from pytreerae.training.run import Run

_SCALING = Scaling(most_batch=128, least_steps=1000, rate_power=0.5)


class Example(NamedTuple):
    """A prompt, and the sentence to write for it."""

    prompt: Prompt
    text: str


class Spelled(NamedTuple):
    """Some examples in tokens. Text s has the targets [starts[s], starts[s + 1])."""

    sources: Sources
    targets: Ints
    starts: Ints

    @classmethod
    def of(cls, examples: Sequence[Example], spelling: Spelling) -> Spelled:
        """Spells one example or more."""
        targets, starts = joined([spelling.of_text(example.text) for example in examples])
        return cls(Sources.of([example.prompt for example in examples], spelling), targets, starts)


def adapter_objective(adapted: AdaptedNetwork, examples: Spelled) -> Objective:
    """The negative log-likelihood of each example's text, given its prompt."""

    def loss(tape: Tape, chosen: Longs) -> float:
        rows, starts = take_runs(examples.starts, chosen)
        targets = examples.targets[rows]
        memory = adapted.encode(tape, examples.sources.take(chosen))
        return cross_entropy(adapted.network.decode(tape, memory, targets, starts), targets)

    return Objective(adapted.parameters, np.diff(examples.starts).astype(np.int64), loss)


def train_adapter(
    examples: Sequence[Example], *, base: Base, base_name: str, config: AdapterConfig, run: Run
) -> ModelFile:
    """Teaches T5 to write from prompts. Every rank holds all the examples, and learns its share.

    Args:
        examples: At least one. See `make_examples`.
        base: The pretrained model, which stays as it is.
        base_name: Where the stored adapter is to find it again.
        config: The settings.
        run: Has the checkpoint, the ranks and the progress.

    Returns:
        The file that `PromptedDecoder` reads.
    """
    spelled = Spelled.of(examples, base.spelling)
    vector_size = spelled.sources.vectors.shape[1]
    specs = adapter_specs(base, config, vector_size)
    values = starting_values(specs, np.random.default_rng(config.seed))
    objective = adapter_objective(trainable_network(base, Parameters(specs, values)), spelled)
    tokens = {"sources": spelled.sources.tokens, "targets": spelled.targets}
    data = {"training text": digest_of(tokens), "pretrained model": base.checksum}
    plan = Plan(config, data=data, cooldown=0.8, warmup=0.04, scaling=_SCALING)
    history = fit(objective.shard(run.group), plan, run)
    settings = {
        "config": dataclasses.asdict(config),
        "base": base_name,
        "base_checksum": base.checksum,
        "vector_size": vector_size,
        "training": {"examples": len(examples), "history": history},
    }
    return stored_adapter(specs, values, settings)
