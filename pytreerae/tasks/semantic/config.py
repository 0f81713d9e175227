"""The settings of the semantic preset."""

import dataclasses
from dataclasses import dataclass, fields
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.distilled.network import is_distilled
from pytreerae.models.meaning import network as meaning
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.models.writer.config import Hidden, WriterConfig
from pytreerae.training.settings import Count, Dropout, Positive, Rate, setting

KIND = "semantic-rae"
PRESET = "semantic"
_ADAPTING_WORDS = 800_000
_ADAPTING: dict[str, Any] = {"epochs": 6, "learning_rate": 0.001}
_REDACT = "keep out long numbers, addresses, and each word that only one line has"
_CRITIC_EXAMPLES = "the most that the paraphraser's critic reads; 0 for no critic"

FormSize = Annotated[int, Meta(ge=8, le=4096)]


@dataclass(frozen=True)
class SemanticConfig(MeaningConfig):
    changeable: ClassVar = (
        "trained_words epochs batch_size learning_rate embedding_rate word_dropout seed patience "
        "writer_epochs writer_words writer_batch_size writer_learning_rate writer_dropout "
        "responder_epochs redact normalise"
    ).split()

    form_size: FormSize = setting(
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
    redact: bool = setting(True, _REDACT)
    normalise: bool = setting(True, "learn from the plain spelling of HTML, ligatures and the like")
    responder_epochs: Count = setting(3, "passes over --dialogue")
    paraphraser: bool = setting(True, "also learn to paraphrase")
    critic_examples: Count = setting(2_500_000, _CRITIC_EXAMPLES)

    @property
    def writer(self) -> WriterConfig:
        names = {field.name for field in fields(WriterConfig)} - {"seed", "patience"}
        settings = {name: getattr(self, f"writer_{name}") for name in names}
        return WriterConfig(**settings, seed=self.seed, patience=self.patience)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_form_size(self.form_size)


@dataclass(frozen=True)
class TaughtConfig(DistilledConfig):
    """The settings of a semantic model that has a teacher."""

    changeable: ClassVar = (
        "epochs batch_size learning_rate embedding_rate paragraph_share seed responder_epochs "
        "redact"
    ).split()

    form_size: FormSize = setting(320, "numbers in the form part, a multiple of 8")
    redact: bool = setting(True, _REDACT)
    responder_epochs: Count = setting(3, "passes over --dialogue")
    paraphraser: bool = setting(True, "also learn to paraphrase")
    critic_examples: Count = setting(2_500_000, _CRITIC_EXAMPLES)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_form_size(self.form_size)


def _check_form_size(size: int) -> None:
    if size % 8:
        raise UsageError(f"form_size must be a multiple of 8, not {size}")


def is_taught(file: ModelFile) -> bool:
    """Whether a model's file is of a semantic model that had a teacher."""
    return file.kind == KIND and is_distilled(file.needed_part(meaning.KIND))


def stored_config(file: ModelFile) -> SemanticConfig | TaughtConfig:
    """The settings in a semantic model's file."""
    return (TaughtConfig if is_taught(file) else SemanticConfig).stored(file.settings["config"])


def taught_config(settings: dict[str, Any], init: ModelFile | None = None) -> TaughtConfig:
    """`init` is the file of a model to adapt, whose own way of training counts for nothing."""
    given = {name: value for name, value in settings.items() if value is not None}
    if "hidden" in given:
        raise UsageError("with a teacher, hidden follows from the parts' sizes; set those instead")
    if init is None:
        return TaughtConfig.of(given)
    defaults = {name: getattr(TaughtConfig, name) for name in TaughtConfig.changeable}
    stored = TaughtConfig.stored(init.settings["config"])
    changed = TaughtConfig.of(given)
    for name in given.keys() - set(TaughtConfig.changeable):
        held = getattr(stored, name)
        if getattr(changed, name) != held:
            raise UsageError(f"{name} cannot change in a trained model, which has {held!r}")
    return dataclasses.replace(stored, **defaults | _ADAPTING | given)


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
        "normalise": SemanticConfig.normalise,
    }
    return config.continued(defaults | given)
