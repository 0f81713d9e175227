"""From source lines to lists of translations."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from pytreerae import _core
from pytreerae.arrays import in_lists
from pytreerae.errors import UsageError, argument
from pytreerae.formats.nbest import NBestEntry
from pytreerae.models.translation import search
from pytreerae.models.translation.model import Model, Row
from pytreerae.models.translation.network import TranslationNetwork

_OPEN_HYPOTHESES = 1536


def translate_lines(
    model: Model,
    rows: Iterable[Row],
    count: int,
    beam: int,
    temperature: float | None,
    seed: int,
    shortlist: bool,
) -> Iterator[list[NBestEntry]]:
    """A blank source has no translation. An entry's score is its log-probability for each token."""
    network, numbers = model.scorer, itertools.count()
    if not (isinstance(network, TranslationNetwork) and model.config.reads_source):
        kinds = "attention, rctm2, rctm1 or additive"
        raise UsageError(f"the kind {model.config.kind} only scores; translate with {kinds}")
    if shortlist and (temperature is not None or network.is_tied or model.shortlists is None):
        raise UsageError(
            f"{argument('shortlist', True)} needs beam search, and an attention, rctm2 or rctm1 "
            "model that holds shortlists; one that has none gains them when it is trained again"
        )
    for part in in_lists(rows, _OPEN_HYPOTHESES // beam + _core.thread_count()):
        examples = model.read(part)[0]
        given = (network, model.lengths, examples.sources, examples.labels)
        if temperature is None:
            found = search.best(*given, beam, model.shortlists if shortlist else None)
        else:
            found = search.sample(*given, count, temperature, seed)
        for source in examples.source_of.tolist():
            number, entries = next(numbers), list[NBestEntry]()
            for hypothesis in found[source] if examples.sources.lengths[source] else []:
                text = model.target.decode(hypothesis.ids)
                if temperature is not None or all(text != entry.text for entry in entries):
                    features = {"Translation": [hypothesis.log_probability]}
                    entries.append(NBestEntry(number, text, features, hypothesis.rank))
            yield entries[:count]
