"""The settings of the dialogue-act model."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from pytreerae.training.settings import Count, Dropout, Positive, Rate, Width, setting
from pytreerae.training.small_models import SmallModelConfig


@dataclass(frozen=True)
class ActsConfig(SmallModelConfig):
    hidden: Width = setting(128, "the size of the recurrence")
    turns: Positive = setting(16, "in one training example")
    cue_rows: Annotated[int, Meta(ge=1, le=1 << 24)] = setting(
        65_536, "vectors into which the extra features are hashed"
    )
    dropout: Dropout = setting(0.45, "on word vectors, and before the softmax")
    act_dropout: Dropout = setting(0.5, "how often training hides the last act")
    epochs: Count = 4
    batch_size: Positive = 16
    learning_rate: Rate = 0.03
    embedding_rate: Rate = 0.06
