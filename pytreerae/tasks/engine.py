"""What a `TreeRAE` does, whatever its preset. The caller sets the threads."""

from __future__ import annotations

import abc
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from pytreerae.arrays import Array
from pytreerae.errors import UsageError, argument
from pytreerae.models.tree_rae.evaluation import Evaluation
from pytreerae.tasks.paraphrase.paraphraser import Paraphraser
from pytreerae.tasks.search.space import VectorSpace
from pytreerae.text.corpus import Columns, Corpus
from pytreerae.text.decoded import Decoded
from pytreerae.text.sentences import Sentences
from pytreerae.text.vocabulary import Vocabulary

LEFT_BEHIND = "what the model learned from its {} is left behind, unless you give that again"
_Engine = TypeVar("_Engine", bound="Engine")


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions:
    """The flags of `TreeRAE.evaluate`. None leaves the choice to the model."""

    copy: bool
    given_trees: bool | None
    refine: bool
    baseline: bool | None


class Engine(VectorSpace, abc.ABC):
    """A vector space with a way back to text. `TreeRAE` documents the methods of these names.

    An engine refuses an argument that it cannot honour.
    """

    vocabulary: Vocabulary
    width_remedy = ""  # ends the message for vectors of a width that it cannot decode

    @property
    @abc.abstractmethod
    def paraphraser(self) -> Paraphraser:
        """What rewords sentences for this model."""

    def with_rounds(self: _Engine, rounds: int | None) -> _Engine:
        """The same model, whose writer makes so many rounds. None leaves it as it is."""
        if rounds is not None:
            raise UsageError(f"this model does not write in rounds, so drop {argument('rounds')}")
        return self

    @abc.abstractmethod
    def describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Facts about the model, and its settings."""

    @abc.abstractmethod
    def decode(
        self, vectors: Array, *, trees: Corpus | None, method: str, n: int, first_row: int = 0
    ) -> list[list[Decoded]]:
        """From one to `n` sentences for each vector. Warnings number the rows from `first_row`."""

    @abc.abstractmethod
    def reconstruct(self, sentences: Sentences, copy: bool) -> list[Decoded]:
        """Each sentence, as it comes back from its vector."""

    @abc.abstractmethod
    def interpolate(self, ends: list[Sentences | ArrayLike], steps: int) -> list[Decoded]:
        """The sentences between two ends, each of which is one sentence or one vector."""

    @abc.abstractmethod
    def respond(self, prompts: Sentences, n: int, seed: int) -> list[list[Decoded]]:
        """Up to `n` responses to each prompt."""

    @abc.abstractmethod
    def score_responses(self, prompts: Sentences, responses: Sentences) -> list[float]:
        """How many nats likelier each response is after its prompt."""

    @abc.abstractmethod
    def evaluate(self, batches: Iterable[Sentences], options: EvaluationOptions) -> Evaluation:
        """How much of the sentences comes back."""


def needs_semantic(what: str) -> UsageError:
    """The error for what only the semantic preset does."""
    return UsageError(f"{what} needs a model trained with {argument('preset', 'semantic')}")


def no_responses() -> UsageError:
    """The error for a model that had no dialogue."""
    return UsageError(f"this model has learned no responses; train one with {argument('dialogue')}")


def check_aligned(sides: Iterable[Columns], name: str) -> None:
    """Refuses corpora whose sentences do not pair up. `name` says what they are."""
    counts = [len(side.lengths) for side in sides]
    if len(counts) < 2 or len(set(counts)) > 1:
        sizes = ", ".join(f"{count:,}" for count in counts)
        raise UsageError(f"the {name} must be two or more corpora of one length, not of {sizes}")
