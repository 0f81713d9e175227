"""The parser's settings."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pytreerae.text.withholding import REDACT
from pytreerae.training.settings import (
    PATIENCE,
    SEED,
    Count,
    Dropout,
    Positive,
    Rate,
    Settings,
    Width,
    setting,
)


@dataclass(frozen=True)
class ParserConfig(Settings):
    hidden: Width = setting(128, "the LSTM's states in each direction")
    layers: Annotated[int, Meta(ge=1, le=8)] = setting(2, "of LSTMs")
    word_size: Width = setting(100, "numbers in a word vector; a vector file decides it")
    spelling_size: Width = setting(64, "numbers for a word's shape, prefixes and suffixes")
    arc_size: Width = setting(96, "numbers for a word as a head, and as a dependent")
    label_size: Width = setting(64, "the same, for choosing the relation")
    unseen_words: Count = setting(100_000, "the most words to add from the vector file")
    redact: bool = setting(True, REDACT)

    word_dropout: Dropout = setting(
        0.33, "the share of words that training knows only by their spelling"
    )
    input_dropout: Dropout = setting(0.2, "on the vectors of words and spelling")
    dropout: Dropout = setting(0.3, "on the LSTMs' states")
    retyped: Dropout = setting(
        0.2,
        "the share of sentences that training puts in lower case or capitals, half of them "
        "without their final stop",
    )

    epochs: Count = setting(40, "passes over the treebanks")
    tokenizer_epochs: Count = setting(4, "the same for the tokenizer, which trains first")
    batch_size: Positive = setting(28, "sentences in a step")
    learning_rate: Rate = setting(0.03, "RMSProp's, which warms up and later falls to zero")
    embedding_rate: Rate = setting(0.1, "the same for words and spelling")
    seed: Count = setting(0, SEED)
    patience: Count = setting(0, PATIENCE)
