"""The settings of the language and translation models."""

import sys
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from pytreerae.errors import check_choice
from pytreerae.text.withholding import REDACT
from pytreerae.training.settings import (
    PATIENCE,
    SEED,
    Count,
    Dropout,
    Fraction,
    Positive,
    Rate,
    Settings,
    Width,
    setting,
)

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
        "cooldown seed patience redact"
    ).split()

    kind: str = "attention"

    # Text
    text: Literal["auto", "raw", "tokenised"] = setting(
        "auto", "raw or tokenised; auto guesses from the training text"
    )
    lowercase: bool = setting(False, "ignore case")
    min_count: Positive = setting(3, "a rarer word is unknown")
    subwords: Count = setting(0, "byte-pair pieces to learn for each side; 0 for whole words")
    redact: bool = setting(True, REDACT)

    # Neural kinds
    hidden: Width = setting(256, "the size of states and word vectors")
    recurrence: Literal["plain", "gated"] = setting(
        "plain",
        "plain, or gated, which turns each f(x + H h) into x + LSTM(x): better, and half as fast",
    )
    context: Annotated[int, Meta(ge=1, le=32)] = setting(
        4, "earlier words that lbl, nlm and additive see"
    )
    source: Literal["sum", "csm", "cgm"] = setting(
        "sum", "the source term of additive: sum, csm or cgm"
    )
    softmax: Literal["classes", "full"] = setting(
        "classes", "classes for two levels, or full, which is far slower on a large vocabulary"
    )
    frequent_words: Annotated[int, Meta(ge=2)] = setting(
        1024, "words with a class of their own; fewer is faster, and a little worse"
    )
    word_dropout: Dropout = setting(0.15, "on word vectors")
    dropout: Dropout = setting(0.25, "before the softmax, and round a gated recurrence")
    epochs: Count = setting(10, "passes over the pairs, or rounds of EM")
    batch_size: Positive = setting(64, "pairs in a step; the loss is summed over their words")
    learning_rate: Rate = setting(0.02, "AdaGrad's, for matrices")
    embedding_rate: Rate = setting(
        0.2, "AdaGrad's, for the vectors of input words, positions and labels"
    )
    initial_squares: Annotated[float, Meta(ge=1e-12, le=sys.float_info.max)] = setting(
        0.05, "where AdaGrad's sums start"
    )
    cooldown: Fraction = setting(
        0.5, "the last share of the steps, over which the rates fall to zero"
    )
    seed: Count = setting(0, SEED)
    patience: Count = setting(0, PATIENCE)

    # Baselines
    order: Annotated[int, Meta(ge=1, le=12)] = setting(5, "of kn")
    smoothing: Annotated[float, Meta(ge=1e-9, le=1)] = setting(
        0.05, "the share of the unigram distribution in ibm1 and fast-align"
    )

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
