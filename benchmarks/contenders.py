"""Every implementation of the autoencoder, on the same batches and from the same weights."""

from __future__ import annotations

import functools
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import pytest
from reference.adapters import plain_batch, pure_twin_of, rates_of, twin_of
from reference.layout import Sentence
from report import ALL_THREADS, ONE_THREAD

import pytreerae as rae
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.loss import autoencoder_objective
from pytreerae.models.tree_rae.network import TreeNetwork
from pytreerae.models.tree_rae.train import untrained_network
from pytreerae.text.corpus import columns_of
from pytreerae.threads import use_threads
from pytreerae.training.batching import epoch_batches
from pytreerae.training.learner import Learner

BATCH_SIZE = 128
PURE_SENTENCES = 8


@dataclass
class Workload:
    network: TreeNetwork
    corpus: rae.Corpus
    batches: list[np.ndarray]

    @staticmethod
    def of(corpus: rae.Corpus, preset: str, size: int | None, batches: int) -> Workload:
        columns = columns_of(corpus)
        # The peers have no fast transforms, so all multiply by full matrices.
        settings = {"hidden": size, "word_size": size, "correction_rank": 0}
        network = untrained_network(columns, None, TreeConfig.of(settings, preset))
        return Workload(network, corpus, epoch_batches(columns.lengths, BATCH_SIZE, 0, 1)[:batches])

    def sample(self) -> Workload:
        """Small enough for pure Python."""
        return Workload(self.network, self.corpus, [self.batches[0][:PURE_SENTENCES]])

    @property
    def words(self) -> int:
        return int(columns_of(self.corpus).lengths[np.concatenate(self.batches)].sum())

    def learner(self) -> Learner:
        values = {name: array.copy() for name, array in self.network.values.items()}
        network = TreeNetwork(self.network.schema, values)
        return Learner(autoencoder_objective(network, columns_of(self.corpus)))

    @functools.cached_property
    def plain_batches(self) -> list[tuple[list[Sentence], list[int]]]:
        columns, steps = columns_of(self.corpus), enumerate(self.batches)
        return [plain_batch(self.network, columns, examples, step) for step, examples in steps]


# Trains on each batch once, and returns the losses.
Training = Callable[[], list[float]]


def peer(module: str, needs: str) -> ModuleType:
    if importlib.util.find_spec(needs) is None:
        pytest.skip(f"{needs} is not installed")
    if needs == "torch":
        torch = importlib.import_module("torch")
        torch.set_num_threads(1)
        torch.set_flush_denormal(True)
    return importlib.import_module(module)


def _native(work: Workload, threads: int | None) -> Training:
    learner = work.learner()

    def train() -> list[float]:
        with use_threads(threads):
            return list(learner.steps(work.batches))

    return train


def _pure_python(work: Workload) -> Training:
    model = pure_twin_of(work.network)
    return lambda: [model.step(sentences) for sentences, _ in work.plain_batches]


def _numpy(work: Workload) -> Training:
    model = twin_of(work.network, np.float32)
    rates = rates_of(work.network)

    def step(sentences: list[Sentence], negatives: list[int]) -> float:
        loss, gradients = model.loss_and_gradients(sentences, negatives)
        model.update(gradients, rates)
        return loss

    return lambda: [step(*batch) for batch in work.plain_batches]


def _pytorch(work: Workload) -> Training:
    module = peer("peers.pytorch_autoencoder", "torch")
    model = module.PyTorchAutoencoder(work.network)
    plans = [module.Plan(*batch) for batch in work.plain_batches]
    return lambda: [model.step(plan) for plan in plans]


def _dynet(work: Workload) -> Training:
    model = peer("peers.dynet_autoencoder", "dynet").DyNetAutoencoder(work.network)
    return lambda: [model.step(sentences) for sentences, _ in work.plain_batches]


TRAINERS: dict[str, Callable[[Workload], Training]] = {
    "pure Python": _pure_python,
    "NumPy": _numpy,
    "PyTorch": _pytorch,
    "DyNet": _dynet,
    ONE_THREAD: functools.partial(_native, threads=1),
    ALL_THREADS: functools.partial(_native, threads=None),
}
