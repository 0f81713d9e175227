"""The settings of each classifier. docs/classifiers.md explains them."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from pytreerae.models.binary_rae.config import BinaryConfig
from pytreerae.training.settings import Count, Dropout, Fraction, Positive, Rate, Width
from pytreerae.training.small_models import SmallModelConfig


@dataclass(frozen=True)
class ClassifierConfig(BinaryConfig):
    encoder: Literal["binary", "tree"] = "binary"
    reconstruction: Fraction = 0.2
    dropout: Dropout = 0.3
    learning_rate: Rate = 0.05
    embedding_rate: Rate = 0.005


@dataclass(frozen=True)
class PairsConfig(BinaryConfig):
    grid: Annotated[int, Meta(ge=1, le=64)] = 15


@dataclass(frozen=True)
class ActsConfig(SmallModelConfig):
    hidden: Width = 128
    turns: Positive = 16
    cue_rows: Annotated[int, Meta(ge=1, le=1 << 24)] = 65_536
    dropout: Dropout = 0.45
    act_dropout: Dropout = 0.5
    epochs: Count = 4
    batch_size: Positive = 16
    learning_rate: Rate = 0.03
    embedding_rate: Rate = 0.06
