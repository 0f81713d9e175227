"""The settings of the language and translation models. docs/translation.md explains each."""

import sys
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from pytreerae.errors import check_choice
from pytreerae.training.settings import Count, Dropout, Fraction, Positive, Rate, Settings, Width

# What each kind changes from the defaults below.
KINDS: dict[str, dict[str, Any]] = {
    "attention": {"learning_rate": 0.015, "recurrence": "gated"},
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


@dataclass(frozen=True)
class TranslationConfig(Settings):
    presets: ClassVar = {kind: {"kind": kind, **changes} for kind, changes in KINDS.items()}
    preset_noun: ClassVar = "kind"
    changeable: ClassVar = (
        "word_dropout dropout epochs batch_size learning_rate embedding_rate initial_squares "
        "cooldown seed patience"
    ).split()
    formerly: ClassVar = {"recurrence": "plain"}

    kind: str = "attention"

    # Text
    text: Literal["auto", "raw", "tokenised"] = "auto"
    lowercase: bool = False
    min_count: Positive = 3
    subwords: Count = 0

    # Neural kinds
    hidden: Width = 256
    recurrence: Literal["plain", "gated"] = "plain"
    context: Annotated[int, Meta(ge=1, le=32)] = 4
    source: Literal["sum", "csm", "cgm"] = "sum"
    softmax: Literal["classes", "full"] = "classes"
    frequent_words: Annotated[int, Meta(ge=2)] = 1024
    word_dropout: Dropout = 0.15
    dropout: Dropout = 0.25
    epochs: Count = 10
    batch_size: Positive = 64
    learning_rate: Rate = 0.02
    embedding_rate: Rate = 0.2
    initial_squares: Annotated[float, Meta(ge=1e-12, le=sys.float_info.max)] = 0.05
    cooldown: Fraction = 0.5
    seed: Count = 0
    patience: Count = 0

    # Baselines
    order: Annotated[int, Meta(ge=1, le=12)] = 5
    smoothing: Annotated[float, Meta(ge=1e-9, le=1)] = 0.05

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, KINDS)
        super().__post_init__()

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
