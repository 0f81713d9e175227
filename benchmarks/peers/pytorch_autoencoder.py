"""The autoencoder in PyTorch, batched by level and relation."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from reference.layout import Sentence
from torch import Tensor
from torch.nn import functional

from pytreerae.arrays import NONE
from pytreerae.models.tree_rae.network import TreeNetwork


@dataclass
class Level:
    """Nodes sorted by matrix."""

    nodes: Tensor
    heads: Tensor
    matrices: list[int]
    sizes: list[int]
    linked: Tensor | None = None  # the rows that have a sibling
    siblings: Tensor | None = None


class Plan:
    """A batch's index tensors, built with whole-array operations."""

    def __init__(
        self, sentences: Sequence[Sentence], negatives: Sequence[int], decoding: bool = True
    ) -> None:
        def joined(field: str) -> np.ndarray:
            values = itertools.chain.from_iterable(getattr(s, field) for s in sentences)
            return np.fromiter(values, np.int64)

        def in_batch(links: np.ndarray) -> np.ndarray:
            return np.where(links == NONE, NONE, links + starts)

        lengths = np.array([len(sentence.words) for sentence in sentences])
        starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        heads, matrices = in_batch(joined("heads")), joined("matrices")
        self.words = torch.from_numpy(joined("words"))
        self.roots = torch.from_numpy(np.flatnonzero(heads == NONE))
        self.marks = torch.tensor([row for s in sentences for row in s.marks])
        self.upwards = _levels(heads, matrices, None)
        if decoding:
            self.downwards = _levels(heads, matrices, in_batch(joined("siblings")))[::-1]
            self.negatives = torch.tensor(negatives, dtype=torch.long)
            self.weights = torch.from_numpy(np.repeat(1 / lengths, lengths)).float()


def _levels(heads: np.ndarray, matrices: np.ndarray, siblings: np.ndarray | None) -> list[Level]:
    """Leaves first. A node is above its children, and above the sibling that links to it."""
    levels, remaining = [], np.flatnonzero(heads != NONE)
    remaining = remaining[np.argsort(matrices[remaining], kind="stable")]
    while len(remaining):
        waiting = np.zeros(len(heads) + 1, bool)
        waiting[heads[remaining]] = True
        if siblings is not None:
            waiting[siblings[remaining]] = True
        nodes, remaining = remaining[~waiting[remaining]], remaining[waiting[remaining]]
        sizes = np.bincount(matrices[nodes])
        used = np.flatnonzero(sizes)
        level = Level(
            torch.from_numpy(nodes),
            torch.from_numpy(heads[nodes]),
            used.tolist(),
            sizes[used].tolist(),
        )
        if siblings is not None:
            linked = np.flatnonzero(siblings[nodes] != NONE)
            level.linked, level.siblings = map(torch.from_numpy, (linked, siblings[nodes[linked]]))
        levels.append(level)
    return levels


class PyTorchAutoencoder:
    def __init__(self, network: TreeNetwork) -> None:
        self.config = network.config
        # A tensor for each matrix, so that AdaGrad skips those that a batch did not touch.
        self.p = {
            name: [
                torch.tensor(part, requires_grad=network.parameters.specs[name].rate > 0)
                for part in ([values] if name == "L" else values)
            ]
            for name, values in network.values.items()
        }
        self.optimisers = [
            torch.optim.Adagrad(
                self.p[name],
                network.parameters.specs[name].rate,
                eps=0,
                initial_accumulator_value=1e-8,
                fused=name != "L",
            )
            for name in self.p
            if network.parameters.specs[name].rate > 0
        ]

    def step(self, plan: Plan) -> float:
        loss = self._loss(plan)
        loss.backward()
        with torch.sparse.check_sparse_tensor_invariants(False):
            for optimiser in self.optimisers:
                optimiser.step()
                optimiser.zero_grad()
        return loss.item()

    @torch.inference_mode()
    def encode(self, plan: Plan) -> Tensor:
        return self._synthesize(plan, self._embed(plan.words))

    def _embed(self, words: Tensor) -> Tensor:
        x = functional.embedding(words, self.p["L"][0], sparse=True)
        return functional.normalize(x) if self.config.negatives else x

    def _products(self, name: str, level: Level, rows: Tensor) -> Tensor:
        groups = zip(rows.split(level.sizes), level.matrices, strict=True)
        return torch.cat([functional.linear(group, self.p[name][m]) for group, m in groups])

    def _synthesize(self, plan: Plan, x: Tensor) -> Tensor:
        sums = functional.linear(x, self.p["W_v"][0], self.p["b_1"][0])
        if self.config.marks:
            sums = torch.addmm(sums, plan.marks, self.p["W_m"][0].T)
        for level in plan.upwards:
            h = sums.index_select(0, level.nodes).tanh_()
            sums.index_add_(0, level.heads, self._products("W_r", level, h))
        return sums.index_select(0, plan.roots).tanh_()

    def _decompose(self, plan: Plan, z: Tensor) -> Tensor:
        u = z.new_zeros(len(plan.words), z.shape[1]).index_add_(0, plan.roots, z)
        for level in plan.downwards:
            sums = self._products("D_r", level, u.index_select(0, level.heads)) + self.p["b_2"][0]
            if len(level.linked):
                links = functional.linear(u.index_select(0, level.siblings), self.p["W_sib"][0])
                sums.index_add_(0, level.linked, links)
            u.index_add_(0, level.nodes, sums.tanh_())
        return u

    def _loss(self, plan: Plan) -> Tensor:
        p, config, x = self.p, self.config, self._embed(plan.words)
        u = self._decompose(plan, self._synthesize(plan, x))
        y = functional.linear(u, p["D_v"][0], p.get("b_v", p["b_2"])[0])
        if not config.negatives:
            return plan.weights @ (y.tanh() - x).square().sum(1)
        y = config.sharpness * y
        true = (y * x).sum(1)
        others = functional.linear(y, self._embed(plan.negatives))
        others.masked_fill_(plan.words[:, None] == plan.negatives, -1e30)
        losses = torch.logaddexp(true, others.logsumexp(1)) - true
        logits = functional.linear(u, p["D_m"][0], p["b_m"][0])
        marks = functional.binary_cross_entropy_with_logits(logits, plan.marks, reduction="none")
        return plan.weights @ (losses + config.mark_weight * marks.sum(1))
