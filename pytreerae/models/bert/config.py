"""What a pretrained sentence encoder does around its transformer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from pytreerae.models.bert.network import Pooling

KIND = "pretrained encoder"

_Positive = Annotated[int, msgspec.Meta(ge=1)]
# What follows the pooling: a dense layer, with or without tanh, or scaling to unit length.
Step = Literal["linear", "tanh", "normalise"]


@dataclass(frozen=True)
class PretrainedConfig:
    """The settings that a converted model stores."""

    source: str  # the hub's name, or the last part of the folder's
    commit: str | None  # on the hub
    architecture: str  # the family's name in transformers
    max_tokens: _Positive  # of a text, with its prompt and special tokens
    pooling: Annotated[tuple[Pooling, ...], msgspec.Meta(min_length=1)]  # several are joined
    pools_prompt: bool
    steps: tuple[Step, ...]
    kept_size: _Positive | None  # a Matryoshka model keeps only its first numbers
    prompts: dict[str, str]  # that the model's makers have named
    prompt: str  # what is put before each text
    query_prompt: str  # and before a search's query, in its place
