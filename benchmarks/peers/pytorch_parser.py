"""The parser's network in PyTorch, on its own fused LSTM and batches of nearly equal lengths."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pytreerae.arrays import runs_within
from pytreerae.models.parser.config import ParserConfig
from pytreerae.models.parser.lexicon import Lexicon
from pytreerae.models.parser.network import Inventory
from pytreerae.text.corpus import Columns, Strings

_REACH = 15
_TAG_SIZE = 64


class Batch(NamedTuple):
    """The first three have a row for each sentence, and the rest an entry for each real word."""

    words: Tensor
    spelling: Tensor
    is_real: Tensor
    heads: Tensor  # places in the sentence; the root's is its own
    relations: Tensor
    upos: Tensor
    tags: Tensor


class PyTorchParser(nn.Module):
    """Our inputs, sizes, dropout and losses. It learns by fused Adam."""

    def __init__(
        self, config: ParserConfig, lexicon: Lexicon, inventory: Inventory, rate: float
    ) -> None:
        super().__init__()
        self.config = config
        self.given = torch.from_numpy(lexicon.vectors).float()
        self.trained = nn.Embedding(lexicon.trained_words, config.word_size)
        self.spelling = nn.EmbeddingBag(len(lexicon.features) + 1, config.spelling_size, mode="sum")
        nn.init.zeros_(self.trained.weight)
        nn.init.normal_(self.spelling.weight, std=0.1)
        self.lstm = nn.LSTM(
            config.word_size + config.spelling_size,
            config.hidden,
            config.layers,
            batch_first=True,
            dropout=config.dropout,
            bidirectional=True,
        )
        self.sizes = [_TAG_SIZE, *[config.arc_size] * 2, *[config.label_size] * 2]
        self.views = nn.Linear(2 * config.hidden, sum(self.sizes))
        self.upos = nn.Linear(_TAG_SIZE, len(inventory.upos.names))
        self.tags = nn.Linear(_TAG_SIZE, len(inventory.tags))
        self.arcs = nn.Linear(config.arc_size, config.arc_size + 2 * _REACH + 1)
        self.relations = nn.Linear(3 * config.label_size, len(inventory.relations))
        self.optimiser = torch.optim.Adam(self.parameters(), rate, betas=(0.9, 0.99), fused=True)

    def learn(self, batch: Batch, rate_scale: float, precision: str) -> None:
        with torch.autocast("cpu", enabled=precision == "bfloat16"):
            tag_view, arcs, of_words, of_heads = self._scores(batch)
            relations = self._relations(batch, of_words, of_heads, batch.heads)
            loss = (
                functional.cross_entropy(self.upos(tag_view), batch.upos)
                + functional.cross_entropy(self.tags(tag_view), batch.tags, ignore_index=-1)
                + functional.cross_entropy(arcs, batch.heads)
                + functional.cross_entropy(relations, batch.relations)
            )
        loss.backward()
        self.optimiser.param_groups[0]["lr"] = rate_scale * self.optimiser.defaults["lr"]
        self.optimiser.step()
        self.optimiser.zero_grad()

    @torch.inference_mode()
    def attachment(self, batches: list[Batch], roles: Tensor) -> float:
        """LAS, with each word's likeliest head. `roles` numbers the relations without subtypes."""
        self.eval()
        right = []
        for batch in batches:
            _, arcs, of_words, of_heads = self._scores(batch)
            heads = arcs.argmax(1)
            relations = self._relations(batch, of_words, of_heads, heads).argmax(1)
            right.append((heads == batch.heads) & (roles[relations] == roles[batch.relations]))
        self.train()
        return torch.cat(right).float().mean().item()

    def _scores(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        config = self.config
        words = batch.words
        if self.training:
            words = words * (torch.rand(words.shape) >= config.word_dropout)
        vectors = self.given[words] + self.trained(words * (words < self.trained.num_embeddings))
        spelling = self.spelling(batch.spelling.flatten(0, 1)).unflatten(0, words.shape)
        x = torch.cat([vectors, spelling], 2)
        h, _ = self.lstm(functional.dropout(x, config.input_dropout, self.training))
        h = functional.dropout(h, config.dropout, self.training)
        tag_view, dependents, heads, of_words, of_heads = self.views(h).tanh().split(self.sizes, 2)

        dependents, distances = self.arcs(dependents).split([config.arc_size, 2 * _REACH + 1], 2)
        places = torch.arange(words.shape[1])
        steps = (places - places[:, None]).clamp(-_REACH, _REACH) + _REACH
        arcs = dependents @ heads.mT + distances.gather(2, steps.expand(len(words), -1, -1))
        arcs = arcs.masked_fill(~batch.is_real[:, None], -1e9)
        return tag_view[batch.is_real], arcs[batch.is_real], of_words[batch.is_real], of_heads

    def _relations(self, batch: Batch, of_words: Tensor, of_heads: Tensor, heads: Tensor) -> Tensor:
        of_head = of_heads[batch.is_real.nonzero()[:, 0], heads]
        return self.relations(torch.cat([of_words, of_head, of_words * of_head], 1))


def batches_of(
    trees: Columns, lexicon: Lexicon, inventory: Inventory, words: int, random: np.random.Generator
) -> list[Batch]:
    """In random order, each of about that many words."""
    ids, spelling = lexicon.read(trees.forms.names)
    places = trees.absolute_heads() - np.repeat(trees.offsets[:-1], trees.lengths)
    targets = (
        places,
        _numbered(trees.relations, inventory.relations).clip(0),
        _numbered(trees.upos, inventory.upos.names),
        _numbered(trees.tags, inventory.tags),
    )
    order = np.lexsort((random.random(len(trees.lengths)), trees.lengths))
    batches = []
    for run in runs_within(trees.lengths[order], words):
        starts = trees.offsets[order[run], None]
        lengths = trees.lengths[order[run], None]
        is_real = np.arange(lengths.max()) < lengths
        rows = (starts + np.arange(lengths.max())) * is_real
        forms = trees.forms.ids[rows]
        inputs = (ids[forms] * is_real, spelling[forms] * is_real[..., None])
        batches.append(
            Batch(
                *(torch.from_numpy(array).long() for array in inputs),
                torch.from_numpy(is_real),
                *(torch.from_numpy(target[rows[is_real]]) for target in targets),
            )
        )
    return [batches[index] for index in random.permutation(len(batches))]


def _numbered(column: Strings, names: list[str]) -> np.ndarray:
    index = {name: number for number, name in enumerate(names)}
    return np.array([index.get(name, -1) for name in column.names])[column.ids]
