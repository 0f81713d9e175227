"""The settings of the meaning part."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pytreerae.training.settings import (
    SEED,
    Count,
    Dropout,
    Positive,
    Rate,
    Settings,
    Width,
    setting,
)

Share = Annotated[float, Meta(ge=0, le=0.45)]


@dataclass(frozen=True)
class MeaningConfig(Settings):
    meaning_size: Annotated[int, Meta(ge=16, le=4096)] = setting(512, "numbers in the meaning part")
    structure_share: Share = setting(0.14, "the share of a cosine that the tree's arcs decide")
    negation_share: Share = setting(0.07, "the share that negation decides")

    # Words
    word_size: Width = setting(100, "numbers in a given word vector; a vector file decides it")
    trained_words: Positive = setting(
        30_000, "the commonest words, which have a vector of their own and can be written"
    )
    unseen_words: Count = setting(100_000, "the most words to add from the vector file")
    ngram_rows: Annotated[int, Meta(ge=1, le=1 << 20)] = setting(
        32_768, "vectors into which letter trigrams are hashed"
    )

    # Training
    epochs: Count = setting(2, "passes over the pairs")
    batch_size: Count = setting(0, "pairs in a step; 0 takes a hundredth of them, from 32 to 2,048")
    learning_rate: Rate = setting(0.02, "AdaGrad's, for matrices")
    embedding_rate: Rate = setting(0.03, "AdaGrad's, for words and trigrams")
    word_dropout: Dropout = setting(
        0.3, "the share of words that a sentence loses when it is its own partner"
    )
    seed: Count = setting(0, SEED)

    @property
    def bag_size(self) -> int:
        return self.meaning_size * 3 // 4

    @property
    def structure_size(self) -> int:
        """The last number of all is the polarity."""
        return self.meaning_size - self.bag_size - 1
