"""The binary autoencoder's settings."""

from dataclasses import dataclass
from typing import Literal

from pytreerae.training.settings import setting
from pytreerae.training.small_models import SmallModelConfig

LearnedComposition = Literal["linear", "tensor", "matrix-vector"]


@dataclass(frozen=True)
class BinaryConfig(SmallModelConfig):
    composition: LearnedComposition = setting("linear", "how two vectors make one")
