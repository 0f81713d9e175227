"""All that defines an autoencoder apart from the values of its weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Array, Ints
from pytreerae.lazy import cached_property
from pytreerae.models.tree_rae.config import TreeConfig
from pytreerae.models.tree_rae.marks import Marks
from pytreerae.models.tree_rae.slots import Slots
from pytreerae.nn.parameters import Spec, Specs, glorot, lecun
from pytreerae.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class TreeSchema:
    config: TreeConfig
    vocabulary: Vocabulary
    slots: Slots
    tags: list[str]  # the parts of speech with a sibling matrix of their own, after the shared one
    contractions: dict[str, str]
    vectors_digest: str = ""  # of the word vectors that training started from; never saved

    @cached_property
    def marks(self) -> Marks | None:
        return Marks(self.slots.count) if self.config.marks else None

    def sibling_matrices(self, tags: list[str]) -> Ints:
        """The sibling matrix for each of a corpus's tag strings."""
        index = {tag: matrix for matrix, tag in enumerate(self.tags, 1)}
        return np.array([index.get(tag.partition("\t")[0], 0) for tag in tags], np.int32)

    @cached_property
    def noise(self) -> Array:
        """Running sums of the odds by which negatives are drawn: the root of the frequency."""
        return np.cumsum(np.sqrt(self.vocabulary._counts))

    @cached_property
    def transforms(self) -> dict[str, tuple[int, int]]:
        """The encoder's stacks that are fast transforms, each with its count and its inputs. Words
        and marks are among them if the vector has room for both."""
        config = self.config
        if not config.has_transforms:
            return {}
        inputs = {"W_v": config.word_size} | ({"W_m": self.marks.width} if self.marks else {})
        fit = sum(inputs.values()) <= config.hidden
        of_inputs = {name: (1, size) for name, size in inputs.items() if fit}
        return {"W_r": (self.slots.count, config.hidden)} | of_inputs

    def specs(self) -> Specs:
        """Of all but the transforms. With `orthogonal_gain`, initial.py starts the matrices."""
        config, slots, start = (
            self.config,
            self.slots.count,
            None if self.config.orthogonal_gain else glorot,
        )
        hidden, word = config.hidden, config.word_size
        up, down = config.encoder_rate, config.learning_rate
        word_rate = config.embedding_rate * config.train_embeddings
        specs = {
            "L": Spec((len(self.vocabulary), word), rate=word_rate, unit_rows=config.negatives > 0),
            "W_v": Spec((1, hidden, word), start, up),
            "W_r": Spec((slots, hidden, hidden), start, up),
            "b_1": Spec((1, hidden), rate=up),
            "D_r": Spec((slots, hidden, hidden), start, down),
            "W_sib": Spec(
                (1 + len(self.tags), hidden, hidden), start, down, scale=config.sibling_weight
            ),
            "b_2": Spec((1, hidden), rate=down),
            "D_v": Spec((1, word, hidden), start, down),
        }
        # The paper's output shares b_2, which needs one size for words and states.
        if config.linear_output or hidden != word:
            specs["b_v"] = Spec((1, word), rate=down)
        if self.marks:
            specs["W_m"] = Spec((1, hidden, self.marks.width), start, up)
            specs["D_m"] = Spec((1, self.marks.width, hidden), start, down)
            specs["b_m"] = Spec((1, self.marks.width), rate=down)
        if self.transforms:
            rank = min(config.correction_rank, hidden)
            del specs["D_r"]
            specs["D_down"] = Spec((slots, rank, hidden), lecun, down)
            specs["D_up"] = Spec((slots, hidden, rank), rate=down)
        return {name: spec for name, spec in specs.items() if name not in self.transforms}
