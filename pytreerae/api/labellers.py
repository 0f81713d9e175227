"""The public classes of the models that give labels: to sentences, to pairs, and to turns."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from pytreerae.api.embedder import precisely
from pytreerae.api.parser import Parser, text_parser_of
from pytreerae.api.saved import Saved, file_of, parser_in, running
from pytreerae.api.tree_rae import TreeRAE, semantic_engine_of
from pytreerae.arrays import Floats
from pytreerae.errors import UsageError, argument
from pytreerae.formats.migrations.pickles import upgraded_conversation
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.source import PathLike
from pytreerae.formats.vectors import WordVectors
from pytreerae.tasks import labelling
from pytreerae.tasks.classify import acts, classifier, pairs
from pytreerae.tasks.classify.labels import Label, LabelModel, label_texts
from pytreerae.tasks.classify.scoring import Accuracy, accuracy_of
from pytreerae.text.counted_warnings import counting_warnings
from pytreerae.text.words import Text, listed
from pytreerae.threads import use_threads
from pytreerae.training.run import RunOptions

_Row = TypeVar("_Row")
_Self = TypeVar("_Self", bound="Labeller[Any]")


class Labeller(Saved, Generic[_Row]):
    """Labels are strings; numbers are read as their text. A blank row gets a blank label."""

    _kind: ClassVar[type[LabelModel]]

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._labelling = labelling.Labelling(self._kind, _file, self._parser)

    @classmethod
    def train(
        cls: type[_Self],
        rows: Iterable[Any],
        labels: Iterable[Label],
        *,
        vectors: WordVectors | PathLike | None = None,
        parser: Parser | PathLike | None = None,
        init: TreeRAE | None = None,
        precise: bool = False,
        **options: Any,
    ) -> _Self:
        """Trains a classifier.

        Args:
            rows: What to learn from, in the form that the class describes.
            labels: One for each row. A row with None or a blank still trains what needs no label.
            vectors: Word vectors to start from, or their file.
            parser: Reads the strings for `encoder="tree"` or `init`. The model carries it, if it
                is a native one.
            init: A semantic model to start from, which makes the most of few examples.
            precise: Whether the teacher of `init` computes the meanings, now and in use.
            **options: The settings that `pytreerae settings` lists for `classify`, `pairs` or
                `acts`, and the options of a run, as for `TreeRAE.train`.

        Returns:
            The trained model.

        Raises:
            UsageError: The rows and labels differ in number, there are not 2 to 1,000 distinct
                labels, or an argument does not apply.
            InputError: A file cannot be read.
        """
        if not isinstance(init, TreeRAE | None):
            raise TypeError(f"init must be a TreeRAE, not {type(init).__name__}")
        all_rows = listed(rows, cls._kind.width)
        run_options, settings = RunOptions.split(options)
        if init is not None:
            semantic_engine_of(init, argument("init"))
            labelling.check_start(cls._kind, settings | {"vectors": vectors})
        if precise:
            if init is None:
                raise UsageError(f"{argument('precise', True)} needs {argument('init')}")
            precisely(init)  # raises before the work if there is no teacher to be had
        with running(init, threads=run_options.threads), run_options.start() as run:
            data = labelling.LabelledData(
                rows=all_rows,
                labels=label_texts(labels, len(all_rows)),
                vectors=vectors,
                parser=text_parser_of(parser) or parser_in(init),
                init=file_of(init) if init else None,
                is_precise=precise,
            )
            return cls(labelling.train_labeller(cls._kind, data, settings, run))

    @property
    def labels(self) -> list[str]:
        """The model's labels, in the order of the columns of `probabilities`."""
        return list(self._labelling.model.labels)

    def probabilities(self, rows: Iterable[_Row], *, threads: int | None = None) -> Floats:
        """Says how likely each label is.

        Args:
            rows: What to label.
            threads: How many to use; by default, every core.

        Returns:
            A float32 row for each row, with a column for each of `labels`. A blank row has zeros.

        Raises:
            UsageError: A text is too long, or is a string for a model that has no parser for it.
        """
        with running(self, threads=threads):
            return self._labelling.label(listed(rows, self._kind.width), states={}).probabilities

    def predict(self, rows: Iterable[_Row], *, threads: int | None = None) -> list[str]:
        """Gives each row its likeliest label.

        Args:
            rows: What to label.
            threads: How many to use; by default, every core.

        Returns:
            A label for each row, and a blank for a blank one.

        Raises:
            UsageError: A text is too long, or is a string for a model that has no parser for it.
        """
        with running(self, threads=threads):
            return self._labelling.label(listed(rows, self._kind.width), states={}).labels

    def evaluate(
        self, rows: Iterable[_Row], labels: Iterable[Label], *, threads: int | None = None
    ) -> Accuracy:
        """Compares the model's labels with the true ones.

        Args:
            rows: What to label.
            labels: One for each row. A row with None or a blank is not scored.
            threads: How many to use; by default, every core.

        Returns:
            The accuracy, and F1 by label. A true label that the model lacks counts as wrong.

        Raises:
            UsageError: The rows and labels differ in number, or no row has a label.
        """
        predicted = self.predict(rows, threads=threads)
        true_labels = label_texts(labels, len(predicted), known=self.labels)
        return accuracy_of(zip(predicted, true_labels, strict=True))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.labels)} labels>"

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return self._labelling.describe()


class Classifier(Labeller[Text]):
    """Labels sentences. A row is a string; `encoder="tree"` needs trees, or a `parser`."""

    _kind = classifier.SentenceLabeller

    @classmethod
    @counting_warnings()
    def cross_validate(
        cls,
        rows: Iterable[Text],
        labels: Iterable[Label],
        folds: int = 10,
        *,
        vectors: WordVectors | PathLike | None = None,
        **options: Any,
    ) -> Accuracy:
        """Trains without each fold in turn, and scores that fold.

        Args:
            rows: The sentences.
            labels: One for each. A row with None or a blank is trained on, and never scored.
            folds: How many. They are even in every label, and `seed` shuffles them.
            vectors: Word vectors to start from, or their file.
            **options: The other keywords of `train`.

        Returns:
            The accuracy over all the folds.

        Raises:
            UsageError: There are fewer than two folds, or more than labelled rows; or as `train`.
        """
        all_rows = listed(rows)
        threads = options.get("threads")
        if labelling.reads_trees(options):
            parser = text_parser_of(options.pop("parser", None)) or parser_in(options.get("init"))
            with use_threads(threads):
                all_rows = labelling.parsed_rows(all_rows, width=1, parser=parser)

        def trained(
            seen: list[Text], seen_labels: list[str], word_vectors: WordVectors | None
        ) -> Callable[[list[Text]], list[str]]:
            model = cls.train(seen, seen_labels, vectors=word_vectors, **options)
            return functools.partial(model.predict, threads=threads)

        return labelling.cross_validate(
            trained,
            rows=all_rows,
            labels=label_texts(labels, len(all_rows)),
            vectors=vectors,
            folds=folds,
            seed=options.get("seed") or 0,
        )


class PairClassifier(Labeller[pairs.Pair]):
    """Labels pairs of sentences, as paraphrases or not. A row is two strings, in either order."""

    _kind = pairs.PairLabeller


class ActTagger(Labeller[Sequence[Any]]):
    """Tags dialogue acts. A row is `(conversation, speaker, text)`, in spoken order."""

    _kind = acts.ActLabeller

    def conversation(self) -> Conversation:
        """Starts a conversation.

        Returns:
            A new one, to tag a turn at a time.
        """
        return Conversation(self)


class Conversation:
    """One conversation as it goes on. `probabilities` holds those of the last turn, by act."""

    def __init__(self, _tagger: ActTagger) -> None:
        self._tagger = _tagger
        self._states: labelling.States = {}
        self.probabilities: dict[str, float] = {}

    def tag(self, speaker: Hashable, text: Text) -> str:
        """Tags the next turn.

        Args:
            speaker: Who speaks. It matters only whether that is the last speaker again.
            text: What they say.

        Returns:
            Its act, or a blank for a blank text, which leaves the conversation where it stood.

        Raises:
            UsageError: The text has more than 5,000 tokens.
        """
        with running(self._tagger, threads=1):
            found = labelling_of(self._tagger).label([(None, speaker, text)], self._states)
        probabilities = found.probabilities[0].tolist()
        self.probabilities = dict(zip(self._tagger.labels, probabilities, strict=True))
        return found.labels[0]

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(upgraded_conversation(state))


def labelling_of(model: Labeller[Any]) -> labelling.Labelling:
    """What does the model's work. Call it within `running`."""
    return model._labelling
