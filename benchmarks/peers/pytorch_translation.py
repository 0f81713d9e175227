"""`rctm2` in PyTorch, on padded batches of nearly equal lengths."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.examples import Examples


class PyTorchRctm2(nn.Module):
    """`softmax` is "full", or "adaptive": PyTorch's own two-level softmax, with the same frequent
    words at the first level as ours."""

    def __init__(
        self,
        config: TranslationConfig,
        source_words: int,
        target_words: int,
        softmax: str,
        precision: str,
    ) -> None:
        super().__init__()
        size, self.config, self.softmax = config.hidden, config, softmax
        self.is_rounded = precision == "bfloat16"
        self.source = nn.Embedding(source_words, size, sparse=True)
        self.target = nn.Embedding(target_words, size, sparse=True)
        self.filters = nn.ParameterList(
            (1 + 0.5 * torch.randn(w, size)) / w**0.75 for w in (2, 3, 3, 2)
        )
        self.T = nn.Linear(size, size)
        self.S = nn.Linear(size, size)
        self.H = nn.Linear(size, size, False)
        if softmax == "full":
            self.output = nn.Linear(size, target_words)
        else:
            cuts = [config.frequent_words, (config.frequent_words + target_words) // 2]
            self.output = nn.AdaptiveLogSoftmaxWithLoss(
                size, target_words, cuts, 2.0, head_bias=True
            )
        for layer, scale in [
            (self.source, 0.1),
            (self.target, 0.1),
            (self.T, size**-0.5),
            (self.S, size**-0.5),
            (self.H, 0.5 * size**-0.5),
        ]:
            nn.init.normal_(layer.weight, std=scale)
        tables = [self.source.weight, self.target.weight]
        others = [p for p in self.parameters() if all(p is not table for table in tables)]
        shared = {"initial_accumulator_value": config.initial_squares}
        self.optimisers = [
            torch.optim.Adagrad(tables, config.embedding_rate, **shared),
            torch.optim.Adagrad(others, config.learning_rate, fused=True, **shared),
        ]

    def forward(self, sources: Tensor, targets: Tensor, lengths: Tensor) -> Tensor:
        """The log-probability of each target token. All sources have one length."""
        config, (count, longest) = self.config, targets.shape
        x = functional.dropout(
            self.source(functional.pad(sources, (3, 3))), config.word_dropout, self.training
        )
        x = self.T(self._convolve(self._convolve(x, 0).tanh(), 1).tanh()).tanh()
        places = torch.arange(longest + 3) * ((x.shape[1] - 1) / (lengths[:, None] + 2))
        x = (1 - (places[..., None] - torch.arange(x.shape[1])).abs()).clamp_(min=0) @ x
        x = self.S(self._convolve(self._convolve(x, 2).tanh(), 3))
        before = functional.pad(targets[:, :-1], (1, 0))
        x = x + functional.dropout(self.target(before), config.word_dropout, self.training)
        h, states = x.new_zeros(count, config.hidden), []
        for step in x.unbind(1):
            h = torch.addmm(step, h, self.H.weight.T).tanh_()
            states.append(h)
        real = torch.arange(longest) < lengths[:, None]
        h = functional.dropout(torch.stack(states, 1)[real], config.dropout, self.training)
        if self.softmax == "full":
            return -functional.cross_entropy(self.output(h), targets[real], reduction="none")
        return self.output(h, targets[real]).output

    def learn(self, batch: tuple[Tensor, ...], rate_scale: float) -> None:
        with torch.autocast("cpu", enabled=self.is_rounded):
            loss = -self(*batch).sum()
        loss.backward()
        with torch.sparse.check_sparse_tensor_invariants(False):
            for optimiser in self.optimisers:
                optimiser.param_groups[0]["lr"] = rate_scale * optimiser.defaults["lr"]
                optimiser.step()
                optimiser.zero_grad()

    @torch.inference_mode()
    def log_probability(self, batches: list[tuple[Tensor, ...]]) -> float:
        self.eval()
        total = sum(self(*batch).sum().item() for batch in batches)
        self.train()
        return total

    def _convolve(self, x: Tensor, layer: int) -> Tensor:
        taps = self.filters[layer].unbind()
        windows = [x[:, j : x.shape[1] - len(taps) + 1 + j] for j in range(len(taps))]
        total = windows[0] * taps[0]
        for window, tap in zip(windows[1:], taps[1:], strict=True):
            total = torch.addcmul(total, window, tap)
        return total


def batches_of(
    examples: Examples, size: int, random: np.random.Generator
) -> Iterator[tuple[Tensor, ...]]:
    """Each has one source length, and targets sorted by length, so little is padding."""
    source_lengths, lengths = examples.sources.lengths[examples.source_of], examples.targets.lengths
    order = np.lexsort((random.random(len(lengths)), lengths, source_lengths))
    for _, group in itertools.groupby(order.tolist(), source_lengths.__getitem__):
        rows = np.array(list(group))
        for chosen in np.array_split(rows, -(-len(rows) // size)):
            sources = examples.sources.take(examples.source_of[chosen])
            targets = examples.targets.take(chosen)
            padded = targets.padded(0, targets.lengths.max() - targets.lengths)
            sides = (side.ids.reshape(len(chosen), -1) for side in (sources, padded))
            yield (
                *(torch.from_numpy(side).long() for side in sides),
                torch.from_numpy(targets.lengths),
            )
