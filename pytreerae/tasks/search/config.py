"""The sentence encoder's settings."""

from dataclasses import dataclass
from typing import Literal

from pytreerae.models.binary_rae.config import BinaryConfig, LearnedComposition
from pytreerae.training.settings import Count

FIXED = ("sum", "product", "kronecker")


@dataclass(frozen=True)
class EncoderConfig(BinaryConfig):
    composition: Literal["sum", "product", "kronecker", LearnedComposition] = "sum"  # type: ignore[assignment]
    unseen_words: Count = 100_000
