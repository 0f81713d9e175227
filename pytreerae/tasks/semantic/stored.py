"""What the form tells of stored vectors: whose they are, and which near pairs are opposites."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from pytreerae.arrays import Array
from pytreerae.models.distilled.config import DistilledConfig
from pytreerae.models.meaning.config import MeaningConfig
from pytreerae.tasks.search.stored import Duplicate, Store
from pytreerae.tasks.semantic.origins import Origin, examine, with_trees
from pytreerae.tasks.semantic.vectors import SemanticEncoder
from pytreerae.text.contrasts import Claims, claims_of, contradict
from pytreerae.text.counted_warnings import CountedWarning
from pytreerae.text.sentences import Parse

_SAMPLED_ROWS = 32
_STRUCTURE_EXCESS = 1.4  # a blend only lowers the structure's share of a meaning
_CHECKED_PAIRS = 4096  # at a time
_REMEMBERED_ROWS = 50_000
_UNCHECKED = CountedWarning(
    "{count} of {total} near pairs have a vector that does not hold its exact text, so their "
    "numbers, negation and roles were not compared"
)


class StoreCheck:
    """Refuses stored vectors that this model did not make, by a sample of their rows."""

    def __init__(
        self, encoder: SemanticEncoder, config: MeaningConfig | DistilledConfig, parse: Parse | None
    ) -> None:
        self._encoder = encoder
        self._config = config
        self._parse = parse
        self._last_passed = b""  # so that one query after another pays for the check only once

    def check(self, store: Store) -> None:
        """Raises an error that names the cause."""
        numbers, vectors = store.sample(_SAMPLED_ROWS)
        sample = vectors.tobytes()
        if sample == self._last_passed or not len(vectors):
            return
        origins = examine(self._encoder, vectors, self._parse).origins
        remedy = "use the model that made them, or encode the text again"
        pairs = zip(numbers, origins, strict=True)
        strangers = [row for row, origin in pairs if origin in (Origin.FOREIGN, Origin.STRAY)]
        has_forms = store.width > self._encoder.meaning_size  # without, one row proves little
        if len(strangers) > (0 if has_forms else origins.count(Origin.POINT)):
            raise store.error(f"row {strangers[0]} is another model's vector; {remedy}")
        # Rows of a model's own can have drifted too, if it now reads their text better.
        if origins.count(Origin.RELATIVE) > origins.count(Origin.SENTENCE):
            cause = "these vectors are another model's, such as the one that this was adapted from"
            raise store.error(f"{cause}; {remedy}, which `decode` still gives")
        if not self._has_shares_of_meanings(vectors):
            raise store.error(f"these vectors are not this model's meanings; {remedy}")
        self._last_passed = sample

    def _has_shares_of_meanings(self, vectors: Array) -> bool:
        """A meaning gives each of its parts a set share of its length. Other tools' do not."""
        config = self._config
        structures = self._encoder.meanings_in(vectors)[:, config.bag_size : -1]
        share = np.median(np.square(structures).sum(axis=1))
        return bool(share <= _STRUCTURE_EXCESS * config.structure_share + 0.02)


def without_opposites(
    near_pairs: Iterable[list[Duplicate]],
    store: Store,
    encoder: SemanticEncoder,
    parse: Parse | None = None,
) -> Iterator[list[Duplicate]]:
    """The pairs whose sentences do not differ in their numbers, negation or roles."""
    claims: dict[int, Claims | None] = {}  # by row; None where it holds no whole text
    for pairs in _in_batches(near_pairs):
        if len(claims) > _REMEMBERED_ROWS:
            claims.clear()
        rows = {row for pair in pairs for row in (pair.first, pair.second)}
        claims |= _claims_by_row(sorted(rows - claims.keys()), store, encoder, parse)
        kept = []
        unchecked = 0
        for pair in pairs:
            first = claims[pair.first]
            second = claims[pair.second]
            if first is None or second is None:
                unchecked += 1
            elif first is not second and contradict(first, second):
                continue
            kept.append(pair)
        _UNCHECKED.note(unchecked, len(pairs))
        yield kept


def _in_batches(lists: Iterable[list[Duplicate]]) -> Iterator[list[Duplicate]]:
    batch: list[Duplicate] = []
    for pairs in lists:
        batch += pairs
        if len(batch) >= _CHECKED_PAIRS:
            yield batch
            batch = []
    if batch:
        yield batch


def _claims_by_row(
    rows: list[int], store: Store, encoder: SemanticEncoder, parse: Parse | None
) -> dict[int, Claims | None]:
    """Rows with one text share one object, so that their pairs need no comparing."""
    claims: dict[int, Claims | None] = dict.fromkeys(rows)
    if not rows or store.width <= encoder.meaning_size:
        return claims
    by_text: dict[str, Claims] = {}
    readings = encoder.form.decode(encoder.forms_in(store.take(rows)))
    for place, reading in with_trees(readings, parse).items():
        if reading.sentence.has_text:
            tree = reading.sentence.tree
            if tree.text not in by_text:
                by_text[tree.text] = claims_of(tree)
            claims[rows[place]] = by_text[tree.text]
    return claims
