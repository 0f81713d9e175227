"""The settings of the language and translation models. docs/translation.md explains each."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from pytreerae.training.settings import check_fields, given_settings

# What each kind changes from the defaults below.
KINDS: dict[str, dict[str, Any]] = {
    "attention": {"learning_rate": 0.015},
    "rctm2": {},
    "rctm1": {},
    "additive": {},
    "rlm": {"epochs": 6},
    "nlm": {"epochs": 6},
    "lbl": {"epochs": 6},
    "kn": {},
    "ibm1": {"epochs": 5},
    "fast-align": {"epochs": 5},
}
_CHOICES = {
    "kind": tuple(KINDS),
    "source": ("sum", "csm", "cgm"),
    "softmax": ("classes", "full"),
    "text": ("auto", "raw", "tokenised"),
}
_RANGES: dict[str, tuple[float, float]] = {
    "hidden": (1, 4096),
    "context": (1, 32),
    "order": (1, 12),
    "smoothing": (1e-9, 1),
    "cooldown": (0, 1),
    **dict.fromkeys(("word_dropout", "dropout"), (0, 0.9)),
    "frequent_words": (2, math.inf),
    "initial_squares": (1e-12, math.inf),
    **dict.fromkeys(("batch_size", "min_count"), (1, math.inf)),
}


@dataclass(frozen=True)
class TranslationConfig:
    kind: str = "attention"

    # Text
    text: str = "auto"
    lowercase: bool = False
    min_count: int = 3
    subwords: int = 0

    # Neural kinds
    hidden: int = 256
    context: int = 4
    source: str = "sum"
    softmax: str = "classes"
    frequent_words: int = 1024
    word_dropout: float = 0.15
    dropout: float = 0.25
    epochs: int = 10
    batch_size: int = 64
    learning_rate: float = 0.02
    embedding_rate: float = 0.2
    initial_squares: float = 0.05
    cooldown: float = 0.5
    seed: int = 0
    patience: int = 0

    # Baselines
    order: int = 5
    smoothing: float = 0.05

    def __post_init__(self) -> None:
        check_fields(self, _RANGES, _CHOICES)

    @property
    def is_neural(self) -> bool:
        return self.kind not in ("kn", "ibm1", "fast-align")

    @property
    def reads_source(self) -> bool:
        return self.kind not in ("lbl", "nlm", "rlm", "kn")

    @property
    def is_told_length(self) -> bool:
        """Whether the network reads the length of the target, and so needs a length model."""
        return self.kind == "rctm2" or (self.kind, self.source) == ("additive", "cgm")


# What may change when a trained model goes on training.
TRAINING_SETTINGS = (
    "word_dropout dropout epochs batch_size learning_rate embedding_rate initial_squares cooldown "
    "seed patience"
).split()


def make_config(kind: str, settings: dict[str, Any]) -> TranslationConfig:
    return TranslationConfig(
        kind, **KINDS.get(kind, {}) | given_settings(TranslationConfig, settings)
    )
