"""From source lines to lists of translations."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from pytreerae import _core
from pytreerae.arrays import in_lists
from pytreerae.errors import UsageError, argument, check_choice
from pytreerae.formats.nbest import NBestEntry
from pytreerae.models.translation import search
from pytreerae.models.translation.model import Model, Row
from pytreerae.models.translation.network import TranslationNetwork

Precision = Literal["float32", "int8"]
_OPEN_HYPOTHESES = 1536


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """How to translate, as `RCTM.translate` describes it."""

    count: int
    beam: int
    temperature: float | None
    seed: int
    shortlist: bool
    precision: Precision

    def __post_init__(self) -> None:
        check_choice("precision", self.precision, get_args(Precision))
        if not (1 <= self.count <= 1000 and 1 <= self.beam <= 1000 and self.seed >= 0):
            raise UsageError("n and beam must be from 1 to 1,000, and seed at least 0")
        if self.temperature is not None and not 0 < self.temperature < math.inf:
            raise UsageError(f"the temperature must be above 0, not {self.temperature}")


def translate_lines(
    model: Model, rows: Iterable[Row], options: SearchOptions
) -> Iterator[list[NBestEntry]]:
    """Translates the source of each row.

    Args:
        model: One of a neural kind that reads a source.
        rows: Their targets are not read.
        options: How to search.

    Yields:
        Each row's translations, scored by their log-probability for each token. A blank source has
        none. Only samples may repeat.

    Raises:
        UsageError: The model cannot translate, or cannot honour an option.
    """
    network = _translating_network(model, options)
    beam = max(options.count, options.beam)
    line_numbers = itertools.count()
    for part in in_lists(rows, _OPEN_HYPOTHESES // beam + _core.thread_count()):
        examples, _ = model.read(part)
        if options.temperature is None:
            shortlists = model.shortlists if options.shortlist else None
            found = search.best(
                network, model.lengths, examples.sources, examples.labels, beam, shortlists
            )
        else:
            found = search.sample(
                network,
                model.lengths,
                examples.sources,
                examples.labels,
                count=options.count,
                temperature=options.temperature,
                seed=options.seed,
            )
        is_blank = examples.sources.lengths == 0
        for row, source in zip(part, examples.source_of.tolist(), strict=True):
            hypotheses = [] if is_blank[source] else found[source]
            entries = _entries(model, row.source, hypotheses, next(line_numbers), options)
            yield list(itertools.islice(entries, options.count))


def _translating_network(model: Model, options: SearchOptions) -> TranslationNetwork:
    network = model.scorer
    if not (isinstance(network, TranslationNetwork) and model.config.reads_source):
        kinds = "attention, rctm2, rctm1 or additive"
        raise UsageError(f"the kind {model.config.kind} only scores; translate with {kinds}")
    is_sampled = options.temperature is not None
    if options.shortlist and (is_sampled or network.is_tied or model.shortlists is None):
        raise UsageError(
            f"{argument('shortlist', True)} needs beam search, and an attention, rctm2 or rctm1 "
            "model that holds shortlists; one that has none gains them when it is trained again"
        )
    if options.precision == "float32":
        return network
    return network.states_in_int8 if options.shortlist else network.in_int8


def _entries(
    model: Model,
    source: str,
    hypotheses: list[search.Hypothesis],
    line_number: int,
    options: SearchOptions,
) -> Iterator[NBestEntry]:
    source_texts = model.source.preparation.private_texts(source)
    given = set()
    for hypothesis in hypotheses:
        text = model.target.decode(hypothesis.ids, source_texts)
        if not model.says_private:
            text = model.target.preparation.withheld(text, source)
        if options.temperature is not None or text not in given:
            given.add(text)
            features = {"Translation": [hypothesis.log_probability]}
            yield NBestEntry(line_number, text, features, hypothesis.rank)
