"""What the classifiers and encoders share. Their text is small, so every rank holds all of it."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from pytreerae.arrays import Array, Floats
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile, digest_of
from pytreerae.nn.parameters import Spec, Specs, Start, starting_values
from pytreerae.nn.word_tables import Vectors, starting_table, with_vectors
from pytreerae.text.vocabulary import Vocabulary, vocabulary_of
from pytreerae.text.withholding import REDACT, public_words
from pytreerae.text.words import Text, words_of
from pytreerae.training.learner import Objective
from pytreerae.training.loop import Figures, Plan, fit
from pytreerae.training.run import Run
from pytreerae.training.settings import SEED, Count, Positive, Rate, Settings, Width, setting

_Config = TypeVar("_Config", bound="SmallModelConfig")


@dataclasses.dataclass(frozen=True)
class SmallModelConfig(Settings):
    word_size: Width = setting(100, "numbers in a word vector; a vector file decides it")
    unseen_words: Count = setting(50_000, "the most words to add from the vector file")
    redact: bool = setting(True, REDACT)
    extras: bool = setting(True, "use the extra features beside the model")
    epochs: Count = setting(3, "passes over the input")
    batch_size: Positive = setting(64, "examples in a step")
    learning_rate: Rate = setting(0.02, "AdaGrad's, for matrices")
    embedding_rate: Rate = setting(0.0, "for word vectors; 0 fixes them")
    seed: Count = setting(0, SEED)

    def spec(self, *shape: int, start: Start | None = None, of_words: bool = False) -> Spec:
        return Spec(shape, start, self.embedding_rate if of_words else self.learning_rate, 1e-2)

    def starting_values(self, specs: Specs, **given: Floats) -> dict[str, Floats]:
        return starting_values(specs, np.random.default_rng([self.seed, 1]), **given)

    def file(self, kind: str, values: dict[str, Floats], **record: Any) -> ModelFile:
        settings = {"config": dataclasses.asdict(self), "training": record}
        return ModelFile(kind, settings, dict(values))


def words_to_learn(texts: list[Text], config: SmallModelConfig) -> list[list[str]]:
    """The words of training texts. All that a model stores must be learned from these."""
    return public_words(texts) if config.redact else words_of(texts)


def starting_words(
    sentences: Sequence[list[str]], vectors: Vectors, config: _Config, run: Run
) -> tuple[_Config, Vocabulary, Floats]:
    """The settings with the vectors' size, the words, and their table. The leader makes them."""
    if not any(sentences):
        raise UsageError("there are no sentences to train on")

    def start() -> tuple[Vocabulary, Floats]:
        seen = vocabulary_of(Counter((word, False) for words in sentences for word in words), None)
        vocabulary, given = with_vectors(seen, vectors, config.unseen_words, config.word_size)
        random = np.random.default_rng(config.seed)
        return vocabulary, starting_table(vocabulary, given, True, random)

    vocabulary, table = run.group.from_leader(start)
    return dataclasses.replace(config, word_size=table.shape[1]), vocabulary, table


def fit_small(
    objective: Objective, config: SmallModelConfig, run: Run, *text: Array
) -> list[Figures]:
    """`text` is the arrays that tell this run's examples from another's."""
    data = {
        "training text": digest_of({str(number): part for number, part in enumerate(text)}),
        "vocabulary or file of word vectors": digest_of({"L": objective.parameters.values["L"]}),
    }
    return fit(objective.shard(run.group), Plan(config, data=data, cooldown=0.5), run)
