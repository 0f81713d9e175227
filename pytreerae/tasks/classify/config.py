"""The settings of each tool. docs/classifiers.md explains them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from pytreerae.training.settings import check_fields, given_settings

LEARNED = ("linear", "tensor", "matrix-vector")
FIXED = ("sum", "product", "kronecker")
_RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(("hidden", "word_size"), (1, 4096)),
    **dict.fromkeys(("dropout", "act_dropout"), (0, 0.9)),
    "reconstruction": (0, 1),
    "grid": (1, 64),
    "cue_rows": (1, 1 << 24),
    **dict.fromkeys(("batch_size", "turns"), (1, math.inf)),
}


@dataclass(frozen=True)
class SmallModelConfig:
    choices: ClassVar[dict[str, tuple[str, ...]]] = {"composition": LEARNED}

    word_size: int = 100
    unseen_words: int = 50_000
    extras: bool = True
    epochs: int = 3
    batch_size: int = 64
    learning_rate: float = 0.02
    embedding_rate: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        check_fields(self, _RANGES, self.choices)


@dataclass(frozen=True)
class BinaryConfig(SmallModelConfig):
    composition: str = "linear"


@dataclass(frozen=True)
class EncoderConfig(BinaryConfig):
    choices: ClassVar[dict[str, tuple[str, ...]]] = {"composition": FIXED + LEARNED}

    composition: str = "sum"
    unseen_words: int = 100_000


@dataclass(frozen=True)
class ClassifierConfig(BinaryConfig):
    choices: ClassVar[dict[str, tuple[str, ...]]] = {
        "composition": LEARNED,
        "encoder": ("binary", "tree"),
    }

    encoder: str = "binary"
    reconstruction: float = 0.2
    dropout: float = 0.3
    learning_rate: float = 0.05
    embedding_rate: float = 0.005


@dataclass(frozen=True)
class PairsConfig(BinaryConfig):
    grid: int = 15


@dataclass(frozen=True)
class ActsConfig(SmallModelConfig):
    choices: ClassVar[dict[str, tuple[str, ...]]] = {}

    hidden: int = 128
    turns: int = 16
    cue_rows: int = 65_536
    dropout: float = 0.45
    act_dropout: float = 0.5
    epochs: int = 4
    batch_size: int = 16
    learning_rate: float = 0.03
    embedding_rate: float = 0.06


_Config = TypeVar("_Config", bound=SmallModelConfig)


def make_config(kind: type[_Config], settings: dict[str, Any]) -> _Config:
    return kind(**given_settings(kind, settings))
