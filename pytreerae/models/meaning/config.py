"""The settings of the meaning part. docs/semantic.md explains each."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pytreerae.training.settings import Count, Dropout, Positive, Rate, Settings, Width

Share = Annotated[float, Meta(ge=0, le=0.45)]


@dataclass(frozen=True)
class MeaningConfig(Settings):
    meaning_size: Annotated[int, Meta(ge=16, le=4096)] = 512
    structure_share: Share = 0.14
    negation_share: Share = 0.07

    # Words
    word_size: Width = 100
    trained_words: Positive = 30_000
    unseen_words: Count = 100_000
    ngram_rows: Annotated[int, Meta(ge=1, le=1 << 20)] = 32_768

    # Training
    epochs: Count = 2
    batch_size: Count = 0  # 0 suits it to the number of examples
    learning_rate: Rate = 0.02
    embedding_rate: Rate = 0.03
    word_dropout: Dropout = 0.3
    seed: Count = 0

    @property
    def bag_size(self) -> int:
        return self.meaning_size * 3 // 4

    @property
    def structure_size(self) -> int:
        """The last number of all is the polarity."""
        return self.meaning_size - self.bag_size - 1
