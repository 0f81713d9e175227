"""The public class of the language and translation models."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

from pytreerae.api.saved import Saved, running
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.nbest import NBestEntry
from pytreerae.models.translation.model import Model, Perplexity, Score
from pytreerae.models.translation.rows import Pair, pair_rows, source_rows
from pytreerae.models.translation.spilled import SpilledRows
from pytreerae.models.translation.storage import get_model, put_model
from pytreerae.models.translation.train import train_model, training_config
from pytreerae.models.translation.translation import Precision, SearchOptions, translate_lines
from pytreerae.training.run import RunOptions

KIND = "rctm"


class RCTM(Saved):
    """A language or translation model of any kind. Make one with `RCTM.train` or `load`.

    Its methods take pairs: `(source, target)`, or `(source, target, label)`. A language model
    ignores the source, and also takes plain strings. Logarithms are natural.
    """

    def __init__(self, _file: ModelFile) -> None:
        super().__init__(_file)
        self._model = get_model(_file)

    @classmethod
    def train(
        cls,
        pairs: Iterable[Pair],
        *,
        kind: str | None = None,
        dev: Iterable[Pair] | None = None,
        init: RCTM | None = None,
        **options: Any,
    ) -> RCTM:
        """Trains a model.

        Args:
            pairs: The text to learn from. It is read once, and kept on disk.
            kind: "attention" by default; or "rctm2", "rctm1" or "additive", which translate too;
                "ibm1" or "fast-align", which only score; or a language model: "rlm", "nlm", "lbl"
                or "kn".
            dev: Pairs to score after each epoch.
            init: A neural model to go on from, which keeps its kind and its vocabulary.
            **options: The settings that `pytreerae settings KIND` lists, and the options of a run,
                as for `TreeRAE.train`.

        Returns:
            The trained model.

        Raises:
            UsageError: A setting is unknown or does not fit the kind, a sentence has more than
                5,000 tokens, or there is nothing to learn from.
        """
        if not isinstance(init, RCTM | None):
            raise TypeError(f"init must be an RCTM, not {type(init).__name__}")
        run_options, settings = RunOptions.split(options)
        with running(init, threads=run_options.threads), run_options.start() as run:
            start = translator_of(init) if init else None
            config = training_config(settings, kind, start, run)
            rows = SpilledRows(pair_rows(pairs, config.reads_source))
            dev_rows = None if dev is None else list(pair_rows(dev, config.reads_source))
            model, training = train_model(config, rows, dev_rows, run, start)
        file = ModelFile(KIND, {"training": training})
        put_model(file, model)
        return cls(file)

    def __repr__(self) -> str:
        return f"<RCTM of kind {self.kind}, {len(self._model.target):,} target words>"

    @property
    def kind(self) -> str:
        """The kind that it was trained as."""
        return self._model.config.kind

    def score(self, pairs: Iterable[Pair], *, threads: int | None = None) -> list[Score]:
        """Gives each target its log-probability.

        Args:
            pairs: What to score. Adjacent pairs with one source share their work.
            threads: How many to use; by default, every core.

        Returns:
            A score for each pair, in all and word by word.

        Raises:
            UsageError: A source is missing, or a sentence has more than 5,000 tokens.
        """
        with running(self, threads=threads):
            return list(self._model.scores(pair_rows(pairs, self._model.config.reads_source)))

    def perplexity(self, pairs: Iterable[Pair], *, threads: int | None = None) -> Perplexity:
        """Measures how well the model predicts the targets.

        Args:
            pairs: What to score.
            threads: How many to use; by default, every core.

        Returns:
            The perplexity for each target word, counting the end of each sentence as one.

        Raises:
            UsageError: There are no pairs, or as for `score`.
        """
        with running(self, threads=threads):
            return self._model.perplexity(pair_rows(pairs, self._model.config.reads_source))

    def translate(
        self,
        sources: Iterable[Pair],
        n: int = 1,
        *,
        beam: int = 5,
        temperature: float | None = None,
        seed: int = 0,
        shortlist: bool = False,
        precision: Precision = "float32",
        threads: int | None = None,
    ) -> list[list[NBestEntry]]:
        """Translates each source.

        Args:
            sources: Strings, or `(source, label)` pairs.
            n: The most translations of one source.
            beam: The width of the search, which is raised to `n`.
            temperature: Draws samples at this, in place of searching.
            seed: With a source's words, decides its samples.
            shortlist: Searches faster, among only the words that go with the source's.
            precision: "int8" is faster, and its scores differ a little from those of `score`.
            threads: How many to use; by default, every core.

        Returns:
            For each source, its translations, best first unless they are samples. A blank source
            has none.

        Raises:
            UsageError: This kind only scores, or an argument is out of range or does not apply.
        """
        options = SearchOptions(
            count=n,
            beam=beam,
            temperature=temperature,
            seed=seed,
            shortlist=shortlist,
            precision=precision,
        )
        with running(self, threads=threads):
            return list(translate_lines(self._model, source_rows(sources), options))

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        model = self._model
        facts = {
            "source_vocabulary": len(model.source) if model.config.reads_source else 0,
            "target_vocabulary": len(model.target),
            "source_text": dataclasses.asdict(model.source.preparation),
            "target_text": dataclasses.asdict(model.target.preparation),
            "labels": list(model.labels),
            "parameters": sum(array.size for array in model.scorer.values.values()),
        }
        return facts, dataclasses.asdict(model.config)


def translator_of(model: RCTM) -> Model:
    """What does the model's work. Call it within `running`."""
    return model._model
