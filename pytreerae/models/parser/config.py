"""The parser's settings. docs/parsing.md explains each."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pytreerae.training.settings import Count, Dropout, Positive, Rate, Settings, Width


@dataclass(frozen=True)
class ParserConfig(Settings):
    hidden: Width = 128
    layers: Annotated[int, Meta(ge=1, le=8)] = 2
    word_size: Width = 100
    spelling_size: Width = 64
    arc_size: Width = 96
    label_size: Width = 64
    unseen_words: Count = 100_000

    word_dropout: Dropout = 0.33
    input_dropout: Dropout = 0.2
    dropout: Dropout = 0.3
    retyped: Dropout = 0.2

    epochs: Count = 40
    tokenizer_epochs: Count = 4
    batch_size: Positive = 28
    learning_rate: Rate = 0.03
    embedding_rate: Rate = 0.1
    seed: Count = 0
    patience: Count = 0
