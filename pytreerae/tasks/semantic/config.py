"""The settings of the semantic preset. docs/semantic.md explains each."""

from dataclasses import dataclass, fields
from typing import Annotated, Any

from msgspec import Meta

from pytreerae.errors import UsageError
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.writer.config import Hidden, WriterConfig
from pytreerae.training.settings import Count, Dropout, Positive, Rate

PRESET = "semantic"


@dataclass(frozen=True)
class SemanticConfig(MeaningConfig):
    form_size: Annotated[int, Meta(ge=8, le=4096)] = 256

    writer_hidden: Hidden = WriterConfig.hidden
    writer_epochs: Count = WriterConfig.epochs  # 0 for no writer
    writer_words: Positive = 4_000_000
    writer_common_words: Positive = WriterConfig.common_words
    writer_batch_size: Positive = WriterConfig.batch_size
    writer_learning_rate: Rate = WriterConfig.learning_rate
    writer_dropout: Dropout = WriterConfig.dropout
    patience: Count = 0
    responder_epochs: Count = 3
    paraphraser: bool = True
    critic_examples: Count = 2_500_000

    @property
    def writer(self) -> WriterConfig:
        own = {field.name for field in fields(WriterConfig)}
        settings = {name: getattr(self, f"writer_{name}") for name in own - {"seed", "patience"}}
        return WriterConfig(**settings, seed=self.seed, patience=self.patience)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.form_size % 8:
            raise UsageError(f"form_size must be a multiple of 8, not {self.form_size}")


def semantic_config(settings: dict[str, Any]) -> SemanticConfig:
    """`hidden` is the length of the whole vector. Unless told, the form takes a third of it."""
    given = {name: value for name, value in settings.items() if value is not None}
    if (hidden := given.pop("hidden", None)) is None:
        return SemanticConfig.of(given)
    if not isinstance(hidden, int) or hidden < 24:
        raise UsageError(f"hidden must be a whole number of at least 24, not {hidden!r}")
    form_size = SemanticConfig.of({"form_size": hidden // 24 * 8} | given).form_size
    if given.setdefault("meaning_size", hidden - form_size) != hidden - form_size:
        raise UsageError("hidden must be the sum of meaning_size and form_size")
    return SemanticConfig.of(given | {"form_size": form_size})
