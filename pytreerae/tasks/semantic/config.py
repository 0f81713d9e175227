"""The settings of the semantic preset."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.writer.config import Hidden, WriterConfig
from pytreerae.training.settings import Count, Dropout, Positive, Rate, setting

KIND = "semantic-rae"
PRESET = "semantic"
_ADAPTING_WORDS = 800_000


@dataclass(frozen=True)
class SemanticConfig(MeaningConfig):
    changeable: ClassVar = (
        "trained_words epochs batch_size learning_rate embedding_rate word_dropout seed patience "
        "writer_epochs writer_words writer_batch_size writer_learning_rate writer_dropout "
        "responder_epochs redact"
    ).split()

    form_size: Annotated[int, Meta(ge=8, le=4096)] = setting(
        256, "numbers in the form part, a multiple of 8; with --hidden, a third of that"
    )

    writer_hidden: Hidden = setting(WriterConfig.hidden, "the size of the writer's state")
    writer_epochs: Count = setting(
        WriterConfig.epochs, "its most passes over the text; 0 for no writer"
    )
    writer_words: Positive = setting(
        4_000_000, "about the most words that it reads, over all passes; with --init, 800,000"
    )
    writer_common_words: Positive = setting(
        WriterConfig.common_words, "words that it may write though the vector lacks them"
    )
    writer_batch_size: Positive = setting(WriterConfig.batch_size, "sentences in its step")
    writer_learning_rate: Rate = setting(WriterConfig.learning_rate, "RMSProp's")
    writer_dropout: Dropout = setting(WriterConfig.dropout, "on its inputs and states")
    patience: Count = setting(
        0, "its epochs with no gain on --dev before it stops; 0 never stops early"
    )
    redact: bool = setting(
        True, "keep out long numbers, addresses, and each word that only one line has"
    )
    responder_epochs: Count = setting(3, "passes over --dialogue")
    paraphraser: bool = setting(True, "also learn to paraphrase")
    critic_examples: Count = setting(
        2_500_000, "the most that the paraphraser's critic reads; 0 for no critic"
    )

    @property
    def writer(self) -> WriterConfig:
        names = {field.name for field in fields(WriterConfig)} - {"seed", "patience"}
        settings = {name: getattr(self, f"writer_{name}") for name in names}
        return WriterConfig(**settings, seed=self.seed, patience=self.patience)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.form_size % 8:
            raise UsageError(f"form_size must be a multiple of 8, not {self.form_size}")


def semantic_config(settings: dict[str, Any], init: ModelFile | None = None) -> SemanticConfig:
    """`hidden` is the length of the whole vector. Unless told, the form takes a third of it.
    `init` is the file of a model to adapt."""
    given = {name: value for name, value in settings.items() if value is not None}
    if init:
        return _continued(SemanticConfig.stored(init.settings["config"]), given)
    hidden = given.pop("hidden", None)
    if hidden is None:
        return SemanticConfig.of(given)
    if not isinstance(hidden, int) or hidden < 24:
        raise UsageError(f"hidden must be a whole number of at least 24, not {hidden!r}")
    form_size = SemanticConfig.of({"form_size": hidden // 24 * 8} | given).form_size
    if given.setdefault("meaning_size", hidden - form_size) != hidden - form_size:
        raise UsageError("hidden must be the sum of meaning_size and form_size")
    return SemanticConfig.of(given | {"form_size": form_size})


def _continued(config: SemanticConfig, given: dict[str, Any]) -> SemanticConfig:
    """A trained model's writer has less to learn."""
    size = config.meaning_size + config.form_size
    if given.pop("hidden", size) != size:
        raise UsageError(f"hidden cannot change in a trained model, which has {size}")
    defaults = {
        "writer_words": min(config.writer_words, _ADAPTING_WORDS),
        "epochs": config.epochs or SemanticConfig.epochs,
        "redact": SemanticConfig.redact,
    }
    return config.continued(defaults | given)
