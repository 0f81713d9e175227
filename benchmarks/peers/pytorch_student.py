"""The dense part of a distilled model in PyTorch, with our equations and rules of learning."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pytreerae.models.distilled import dense
from pytreerae.nn.parameters import Specs
from pytreerae.nn.tape import Mixture

_SPARSE = ("E", "A")


class Terms(NamedTuple):
    """Of a `Mixture`, without those whose weight is zero."""

    rows: Tensor
    sources: Tensor
    taps: Tensor

    @staticmethod
    def of(mixture: Mixture) -> Terms:
        rows = np.repeat(np.arange(len(mixture.starts) - 1), np.diff(mixture.starts))
        kept = mixture.weights > 0
        return Terms(*(_indices(part[kept]) for part in (rows, mixture.sources, mixture.taps)))


class Batch:
    """One of ours, as tensors."""

    def __init__(self, batch: dense.Batch, targets: np.ndarray) -> None:
        self.pieces = _indices(batch.types.ids)
        self.types = _indices(batch.types.of_tokens)
        self.repeats = _indices(np.minimum(batch.types.repeats, dense.MOST_REPEATS) - 1)
        self.starts = _indices(batch.starts[:-1])
        self.owners = _indices(batch.owners)
        self.relations = _indices(batch.relations)
        self.places = _indices(batch.places)
        self.head, self.children, self.near = map(Terms.of, batch[-3:])
        self.targets = torch.from_numpy(targets).float()


class PyTorchStudent:
    """It starts from our values."""

    def __init__(self, specs: Specs, values: dict[str, np.ndarray]) -> None:
        self._specs = specs
        self._values = {
            name: torch.tensor(value[0] if value.ndim == 3 else value, requires_grad=True)
            for name, value in values.items()
        }
        self._squares = {name: torch.zeros_like(value) for name, value in self._values.items()}

    def learn(self, batch: Batch, rate_scale: float, precision: str) -> float:
        """Only the batch's rows of the two large tables are differentiated and updated."""
        rows = {name: self._values[name].detach()[batch.pieces] for name in _SPARSE}
        weights = self._values | {name: some.requires_grad_() for name, some in rows.items()}
        with torch.autocast("cpu", enabled=precision == "bfloat16"):
            loss = 0.5 * (_dense_part(weights, batch) - batch.targets).square().sum()
        gradients = torch.autograd.grad(loss, list(weights.values()))
        with torch.no_grad():
            for (name, value), gradient in zip(weights.items(), gradients, strict=True):
                spec = self._specs[name]
                squares = self._squares[name]
                squares = squares[batch.pieces] if name in _SPARSE else squares.mul_(spec.decay)
                roots = squares.addcmul_(gradient, gradient).add(spec.epsilon).sqrt_()
                value.addcdiv_(gradient, roots, value=-rate_scale * spec.rate)
                if name in _SPARSE:
                    self._squares[name].index_copy_(0, batch.pieces, squares)
                    self._values[name].index_copy_(0, batch.pieces, value)
        return loss.item()

    @torch.inference_mode()
    def cosine(self, batch: Batch) -> float:
        """The mean, to the targets."""
        rows = {name: self._values[name][batch.pieces] for name in _SPARSE}
        return (_dense_part(self._values | rows, batch) * batch.targets).sum(1).mean().item()


def _dense_part(w: dict[str, Tensor], batch: Batch) -> Tensor:
    def pooled(table: Tensor, rows: Tensor, log_weights: Tensor) -> Tensor:
        scales = log_weights.exp().to(table.dtype)
        return functional.embedding_bag(
            rows, table, batch.starts, mode="sum", per_sample_weights=scales
        )

    def mixed(terms: Terms, filters: Tensor) -> Tensor:
        products = v.index_select(0, terms.sources) * filters.index_select(0, terms.taps)
        return products.new_zeros(len(batch.types), v.shape[1]).index_add_(0, terms.rows, products)

    log_p = w["A"][:, 0].index_select(0, batch.types) + w["A_repeats"][:, 0][batch.repeats]
    bag = functional.normalize(pooled(w["E"], batch.types, log_p))
    v = w["E"] @ w["V"].T
    x = w["S_relation"].index_select(0, batch.relations) + w["S_place"].index_select(
        0, batch.places
    )
    x += (v @ w["W_self"].T).index_select(0, batch.types)
    x += (bag @ w["W_bag"].T).index_select(0, batch.owners)
    views = [
        mixed(batch.head, w["F_head"]),
        mixed(batch.children, w["F_child"]),
        mixed(batch.near, w["F_near"]),
    ]
    matrices = torch.cat([w["W_head"], w["W_children"], w["W_near"]], 1)
    states = functional.gelu(torch.addmm(x, torch.cat(views, 1), matrices.T))

    log_a = log_p + states @ w["W_weight"][0]
    of_states = pooled(states, torch.arange(len(states)), log_a) @ w["W_state"].T
    total = functional.normalize(pooled(w["E"], batch.types, log_a) + of_states)
    hidden = functional.gelu(torch.addmm(w["W_in_bias"], total, w["W_in"].T))
    return functional.normalize(total + hidden @ w["W_out"].T)


def _indices(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.int64))
