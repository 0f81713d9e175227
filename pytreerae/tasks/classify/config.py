"""The settings of the classifiers of sentences and of pairs."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from pytreerae.models.binary_rae.config import BinaryConfig
from pytreerae.training.settings import Dropout, Fraction, Rate, setting


@dataclass(frozen=True)
class ClassifierConfig(BinaryConfig):
    encoder: Literal["binary", "tree"] = setting(
        "binary", "binary, or tree for the dependency autoencoder, which needs a parser"
    )
    reconstruction: Fraction = setting(0.2, "its share of the loss")
    dropout: Dropout = setting(0.3, "before the softmax")
    learning_rate: Rate = 0.05
    embedding_rate: Rate = 0.005


@dataclass(frozen=True)
class PairsConfig(BinaryConfig):
    grid: Annotated[int, Meta(ge=1, le=64)] = setting(
        15, "the side of the pooled square of distances"
    )
