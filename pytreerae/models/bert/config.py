"""What a pretrained sentence encoder does around its transformer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from pytreerae.models.bert.network import Pooling

KIND = "pretrained encoder"

_DOCUMENT_PROMPTS = ("document", "passage", "corpus")  # as sentence-transformers tries them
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
    is_prompt_chosen: bool = False  # by the user, so that it holds for documents too

    @property
    def document_prompt(self) -> str:
        """What is put before a text that is known to be a document."""
        named = [self.prompts[name] for name in _DOCUMENT_PROMPTS if name in self.prompts]
        return named[0] if named and not self.is_prompt_chosen else self.prompt
