"""The writer's settings, which a semantic model has under the prefix `writer_`."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pytreerae.training.settings import Count, Dropout, Positive, Rate, Settings

Hidden = Annotated[int, Meta(ge=8, le=4096)]


@dataclass(frozen=True)
class WriterConfig(Settings):
    hidden: Hidden = 256
    common_words: Positive = 2000
    epochs: Count = 12
    batch_size: Positive = 64
    learning_rate: Rate = 0.02
    dropout: Dropout = 0.2
    seed: Count = 0
    patience: Count = 0
