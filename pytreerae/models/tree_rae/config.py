"""The autoencoder's settings and presets. docs/autoencoder.md explains each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from pytreerae.errors import UsageError, check_choice
from pytreerae.training.settings import check_fields, given_settings

_RANGES: dict[str, tuple[float, float]] = {
    "hidden": (1, 4096),
    "word_size": (1, 16_384),
    "ranks": (1, 64),
    "spares": (0, 64),
    "negatives": (0, 65_536),
    **dict.fromkeys(("batch_size", "min_slot_count", "bank_size"), (1, math.inf)),
}


@dataclass(frozen=True)
class TreeConfig:
    hidden: int = 384
    word_size: int = 100

    # Words
    max_words: int = 0  # 0 keeps every training word
    unseen_words: int = 100_000
    join_names: bool = False
    whiten: bool = True
    train_embeddings: bool = True

    # Output and loss
    linear_output: bool = True
    negatives: int = 256  # 0 for the squared distance
    sharpness: float = 10.0
    unfold: bool = False

    # Edges
    split_sides: bool = True
    ranks: int = 8
    min_slot_count: int = 2
    max_slots: int = 96  # 0 for no limit
    spares: int = 4  # for each side; 0 gives all rare edges one matrix
    orthogonal_gain: float = 0.6  # 0 for Glorot starts
    sibling_weight: float = 1.0
    siblings_by_pos: bool = False
    marks: bool = True
    mark_weight: float = 0.25

    # Decoding
    refine_steps: int = 60
    bank_size: int = 20_000
    paraphraser: bool = True

    # Training
    epochs: int = 2
    batch_size: int = 256
    learning_rate: float = 0.005
    encoder_rate: float = 0.0
    embedding_rate: float = 0.05
    seed: int = 0
    patience: int = 0

    def __post_init__(self) -> None:
        check_fields(self, _RANGES)
        if self.marks and not (self.split_sides and self.spares):
            raise UsageError("marks need split_sides and spares; set marks=false to go without")
        if self.refine_steps and self.train_embeddings and not self.negatives:
            raise UsageError(
                "refinement needs unit word vectors, which training by distance does not keep; "
                "set negatives above 0, train_embeddings=false or refine_steps=0"
            )


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "hidden": 100,
        "max_words": 31_504,
        "unseen_words": 0,
        "whiten": False,
        "train_embeddings": False,
        "linear_output": False,
        "negatives": 0,
        "split_sides": False,
        "ranks": 1,
        "min_slot_count": 1,
        "max_slots": 0,
        "spares": 0,
        "orthogonal_gain": 0.0,
        "marks": False,
        "refine_steps": 0,
        "paraphraser": False,
        "epochs": 5,
        "batch_size": 128,
        "learning_rate": 0.05,
        "encoder_rate": 0.05,
    },
}


# What may change when a trained model goes on training.
TRAINING_SETTINGS = (
    "epochs batch_size learning_rate encoder_rate embedding_rate seed patience bank_size "
    "paraphraser"
).split()


def make_config(preset: str, settings: dict[str, Any]) -> TreeConfig:
    """A preset with some settings changed. A setting of None keeps the preset's."""
    check_choice("preset", preset, PRESETS)
    return TreeConfig(**PRESETS[preset] | given_settings(TreeConfig, settings))
