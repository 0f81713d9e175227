"""The autoencoder's settings and presets. docs/autoencoder.md explains each."""

from __future__ import annotations

import dataclasses
import difflib
import math
import numbers
from dataclasses import dataclass
from typing import Any

from pytreerae.errors import UsageError

_LARGEST = {"hidden": 4096, "word_size": 16_384, "ranks": 64, "spares": 64, "negatives": 65_536}
_AT_LEAST_ONE = ("hidden", "word_size", "ranks", "batch_size", "min_slot_count", "bank_size")


@dataclass(frozen=True)
class Config:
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

    # Training
    epochs: int = 2
    batch_size: int = 256
    learning_rate: float = 0.005
    encoder_rate: float = 0.0
    embedding_rate: float = 0.05
    seed: int = 0

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _checked(field.name, getattr(self, field.name), type(field.default))
            object.__setattr__(self, field.name, value)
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
        "epochs": 5,
        "batch_size": 128,
        "learning_rate": 0.05,
        "encoder_rate": 0.05,
    },
}


def make_config(preset: str, settings: dict[str, Any]) -> Config:
    """A preset with some settings changed. A setting of None keeps the preset's."""
    if preset not in PRESETS:
        raise UsageError(f"there is no preset {preset!r}; choose from {', '.join(PRESETS)}")
    names = [field.name for field in dataclasses.fields(Config)]
    for name in settings.keys() - set(names):
        choices = difflib.get_close_matches(name, names) or names
        raise UsageError(f"there is no setting {name!r}; choose from {', '.join(choices)}")
    given = {name: value for name, value in settings.items() if value is not None}
    return Config(**{**PRESETS[preset], **given})


def _checked(name: str, value: Any, kind: type) -> Any:
    if kind is bool:
        if not isinstance(value, bool):
            raise UsageError(f"{name} must be true or false, not {value!r}")
        return value
    wanted, noun = (
        (numbers.Integral, "a whole number") if kind is int else (numbers.Real, "a number")
    )
    least, most = int(name in _AT_LEAST_ONE), _LARGEST.get(name, math.inf)
    is_number = isinstance(value, wanted) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and value < math.inf):
        span = f"from {least} to {most:,}" if name in _LARGEST else f"of at least {least}"
        raise UsageError(f"{name} must be {noun} {span}, not {value!r}")
    return kind(value)
