"""The public face of the language and translation models."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pytreerae.api.saved import Saved, running
from pytreerae.errors import UsageError
from pytreerae.formats.model_file import ModelFile
from pytreerae.formats.nbest import NBestEntry
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.model import Model, Perplexity, Row, Score
from pytreerae.models.translation.spilled import SpilledRows
from pytreerae.models.translation.storage import get_model, put_model
from pytreerae.models.translation.train import train_model
from pytreerae.models.translation.translation import translate_lines
from pytreerae.text.rows import blank_if_missing, rows_of
from pytreerae.training.checkpoint import resumed_settings
from pytreerae.training.run import RunOptions

KIND = "rctm"

# (source, target), or (source, target, label); for a language model, the sentence alone will do.
Pair = str | Sequence[str]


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
        """Trains a model, by default of the kind "attention". `pytreerae settings KIND` lists the
        settings. docs/training.md and docs/clusters.md explain the options from `init` on."""
        if not isinstance(init, RCTM | None):
            raise TypeError(f"init must be an RCTM, not {type(init).__name__}")
        run_options, settings = RunOptions.split(options)
        with running(init, threads=run_options.threads), run_options.start() as run:
            if init is None:
                settings = resumed_settings(TranslationConfig, settings, run)
                config = TranslationConfig.of(settings, kind or "attention")
            else:
                config = init._model.config.continued(settings | {"kind": kind})
            rows = SpilledRows(_as_rows(pairs, config.reads_source))
            dev_rows = None if dev is None else list(_as_rows(dev, config.reads_source))
            model, training = train_model(
                config, rows, dev_rows, run, init._model if init else None
            )
        file = ModelFile(KIND, {"training": training})
        put_model(file, model)
        return cls(file)

    def __repr__(self) -> str:
        return f"<RCTM of kind {self.kind}, {len(self._model.target):,} target words>"

    @property
    def kind(self) -> str:
        return self._model.config.kind

    def _describe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        model = self._model
        return {
            "source_vocabulary": len(model.source) if model.config.reads_source else 0,
            "target_vocabulary": len(model.target),
            "source_text": dataclasses.asdict(model.source.preparation),
            "target_text": dataclasses.asdict(model.target.preparation),
            "labels": list(model.labels),
            "parameters": sum(array.size for array in model.scorer.values.values()),
        }, dataclasses.asdict(model.config)

    def score(self, pairs: Iterable[Pair], *, threads: int | None = None) -> list[Score]:
        """The log-probability of each target. Adjacent pairs with one source share their work."""
        with running(self, threads=threads):
            return list(self._model.scores(self._rows(pairs)))

    def perplexity(self, pairs: Iterable[Pair], *, threads: int | None = None) -> Perplexity:
        """For each target word, counting the end of each sentence as one."""
        with running(self, threads=threads):
            return self._model.perplexity(self._rows(pairs))

    def translate(
        self,
        sources: Iterable[Pair],
        n: int = 1,
        *,
        beam: int = 5,
        temperature: float | None = None,
        seed: int = 0,
        shortlist: bool = False,
        threads: int | None = None,
    ) -> list[list[NBestEntry]]:
        """Up to `n` translations of each source or `(source, label)`, best first.

        With a `temperature` they are samples, and not the results of beam search. With
        `shortlist`, the search is faster: it weighs only the words that go with the source's.
        """
        if not (1 <= n <= 1000 and 1 <= beam <= 1000 and seed >= 0):
            raise UsageError("n and beam must be from 1 to 1,000, and seed at least 0")
        if temperature is not None and not 0 < temperature < math.inf:
            raise UsageError(f"the temperature must be above 0, not {temperature}")
        with running(self, threads=threads):
            rows = source_rows(sources)
            search = n, max(n, beam), temperature, seed, shortlist
            return list(translate_lines(self._model, rows, *search))

    def _rows(self, pairs: Iterable[Pair]) -> Iterator[Row]:
        return _as_rows(pairs, self._model.config.reads_source)


def translator_of(model: RCTM) -> Model:
    """What does the model's work. Call it within `running`."""
    return model._model


def source_rows(sources: Iterable[Pair]) -> Iterator[Row]:
    """Rows with no target, from sources or `(source, label)` pairs."""
    _refuse_single(sources)
    return _as_rows(map(_with_blank_target, rows_of(sources, 1, 2)), True)


def _with_blank_target(source: Pair) -> Pair:
    source = blank_if_missing(source)
    if not isinstance(source, Iterable):
        raise TypeError(f"expected a source or (source, label), not {source!r}")
    return (source, "") if isinstance(source, str) else (source[0], "", *source[1:])


def _refuse_single(pairs: Iterable[Pair]) -> None:
    if isinstance(pairs, str):
        raise TypeError("expected a sequence; put a single sentence in a list")


def _as_rows(pairs: Iterable[Pair], needs_source: bool) -> Iterator[Row]:
    _refuse_single(pairs)
    for pair in map(blank_if_missing, rows_of(pairs, 1, 2, 3)):
        if isinstance(pair, str) and needs_source:
            raise UsageError("this kind of model needs a source beside each target")
        fields = ("", pair) if isinstance(pair, str) else tuple(map(blank_if_missing, pair))
        if len(fields) not in (2, 3) or not all(isinstance(text, str) for text in fields):
            raise TypeError(f"expected (source, target) or (source, target, label), not {pair!r}")
        yield Row(fields[0] if needs_source else "", *fields[1:])
