"""The second stage: words for open nodes, and what decomposition thinks of other wordings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pytreerae.arrays import Floats, offsets_of
from pytreerae.nn.fluency import Fluency
from pytreerae.nn.lattice import Lattices, best_choices
from pytreerae.tasks.paraphrase.edits.drafts import Draft
from pytreerae.tasks.paraphrase.edits.edit import New
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.text.corpus import columns_of

_PROPOSED_WORDS = 8
_DECOMPOSITION_WEIGHT = 0.5  # beside the fluency model's 1
_LEAST_LOG_ODDS = -12.0


def fill_open_nodes(drafts: Sequence[Draft], vectors: Floats | None, known: Knowledge) -> None:
    """Gives a word to each open node that can have one. `vectors` has each draft's source."""
    if not drafts:
        return
    queries = None
    if known.rewriter and vectors is not None:
        queries = known.rewriter.queries(vectors, columns_of(draft.tree() for draft in drafts))
    nodes = [(d, key, word) for d in drafts for key, word in zip(d.keys, d.words, strict=True)]
    options: list[dict[str, float]] = []
    for row, (draft, key, word) in enumerate(nodes):
        new = draft.source.added[key - draft.source.size] if key >= draft.source.size else None
        query = None if queries is None else queries[row : row + 1]
        options.append((_options(new, query, known) if new and not new.form else {}) or {word: 0.0})
    words = [word for option in options for word in option]
    widths = np.array([len(option) for option in options])
    chosen = offsets_of(widths)[:-1]
    if known.fluency:
        classes = np.repeat(
            Fluency.classes(upos for draft in drafts for upos in draft.upos), widths
        )
        scores = np.array([score for option in options for score in option.values()])
        lengths = np.array([len(draft.keys) for draft in drafts])
        lattices = Lattices(lengths, widths, known.vocabulary.ids(words), classes, scores)
        chosen = best_choices(known.fluency, lattices)[0]
    for (draft, key, word), choice in zip(nodes, chosen.tolist(), strict=True):
        if words[choice] != word:
            added, index = draft.source.added, key - draft.source.size
            added[index] = added[index]._replace(form=words[choice])


def _options(new: New, query: Floats | None, known: Knowledge) -> dict[str, float]:
    rewriter = known.rewriter
    if rewriter is None or query is None:
        return dict.fromkeys(new.choices, 0.0)
    if new.choices:
        words, ids = list(new.choices), rewriter.vocabulary.ids(new.choices)
        logits = rewriter.logits(query.repeat(len(ids), axis=0), ids)
    elif known.tags and len(among := known.tags.words(new.upos, new.tag)):
        best, rows = rewriter.likeliest(query, _PROPOSED_WORDS, among)
        words, logits = [known.vocabulary._forms[word] for word in best[0].tolist()], rows[0]
    else:
        return {}
    return dict(zip(words, (_DECOMPOSITION_WEIGHT * logits).tolist(), strict=True))


def log_odds(queries: Floats, old: Sequence[str], new: Sequence[str], known: Knowledge) -> Floats:
    """Of each new word against the old one, at the node that gave the query. At most 0."""
    assert known.rewriter
    before, after = (
        known.rewriter.logits(queries, known.rewriter.vocabulary.ids(w)) for w in (old, new)
    )
    return np.asarray(np.clip(after - before, _LEAST_LOG_ODDS, 0))
