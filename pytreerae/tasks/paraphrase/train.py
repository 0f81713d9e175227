"""Learning what the search needs, from a corpus and from pairs that say the same."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Floats, Longs, components
from pytreerae.errors import warn
from pytreerae.models.critic.network import CriticConfig, train_critic
from pytreerae.nn.fluency import Fluency
from pytreerae.tasks.paraphrase.edits.outlines import Outlines
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.close_pairs import aligned_pairs, closeness
from pytreerae.tasks.paraphrase.learned.habits import Habits
from pytreerae.tasks.paraphrase.learned.mining import Miner, Synonyms
from pytreerae.tasks.paraphrase.learned.word_tags import WordTags
from pytreerae.tasks.paraphrase.learned.wordings import CONTENT, SLOT, Wordings
from pytreerae.text.corpus import Columns, corpus_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import Vocabulary, word_ids
from pytreerae.training.distributed.shard import sentence_hashes
from pytreerae.training.run import Run

# Of a larger corpus, an even sample is read, so that memory does not grow with it.
MOST_WORDS_READ = 4_000_000
_OUTLINED_SENTENCES = 20_000
_CLOSE = 0.6


class Paired(NamedTuple):
    """Distinct sentences, and the rows of those that say the same."""

    trees: Columns
    pairs: Longs

    @staticmethod
    def of(trees: Columns, pairs: Longs) -> Paired:
        _, firsts, rows = np.unique(sentence_hashes(trees), return_index=True, return_inverse=True)
        return Paired(trees.take(firsts), rows[pairs])


def close_pairs(
    known: Knowledge, paraphrases: Sequence[Columns], run: Run
) -> tuple[Paired, dict[str, Any]]:
    """Sentence n of each of the `paraphrases` may say the same, or only tell of the same thing."""
    assert known.meaning
    trees = Columns.concatenate(paraphrases)
    pairs = aligned_pairs(len(paraphrases), len(trees.lengths) // max(1, len(paraphrases)))
    words = Sequences(word_ids(trees, known.vocabulary), trees.offsets)
    close = pairs[closeness(known.meaning, words, pairs) >= _CLOSE]
    if len(pairs) and not len(close):
        warn(
            "no two of the paraphrases are close enough to learn from; are the files line-aligned?"
        )
    elif len(pairs):
        run.say(f"{len(close):,} of {len(pairs):,} pairs are close")
    return Paired(trees, close), {"pairs": len(pairs), "close_pairs": len(close)}


def learn(
    known: Knowledge,
    text: Columns,
    paired: Paired,
    vectors: Callable[[list[str]], Floats],
    config: CriticConfig,
    run: Run,
    synonyms: Synonyms | None = None,
) -> dict[str, Any]:
    """Fills in what is `known`, and returns a record. `vectors` gives those of some words.

    Every rank holds all the sentences.
    """
    vocabulary, groups = known.vocabulary, components(paired.pairs, len(paired.trees.lengths))
    # The rewordings of one sentence would count its other words many times over.
    plain = _sampled(Columns.concatenate([text, paired.trees.take(np.unique(groups))]))
    tasks: list[Callable[[], Any]] = [
        functools.partial(kind.learn, plain, vocabulary) for kind in (Fluency, Habits, WordTags)
    ]
    tasks.append(lambda: known.outlines if known.language.has_fixed_order else _outlines(plain))
    known.fluency, known.habits, known.tags, known.outlines = run.group.share(tasks)
    add_wordings(known, paired, vectors, run, synonyms)
    if known.wordings.table and config.examples:
        trees = Columns.concatenate([text, paired.trees])
        words = Sequences(word_ids(trees, vocabulary), trees.offsets)
        start = vectors(vocabulary._forms[: config.words])
        spans = _spans(trees, words, vocabulary, known.wordings)
        known.critic = train_critic(
            words, trees.absolute_heads(), trees.upos.ids, spans, start, config, run.stage("critic")
        )
    return {"wordings": len(known.wordings.table)}


def add_wordings(
    known: Knowledge,
    paired: Paired,
    vectors: Callable[[list[str]], Floats],
    run: Run,
    synonyms: Synonyms | None,
) -> None:
    """What the pairs say of a phrase replaces what was known of it."""
    if len(paired.pairs):
        groups = components(paired.pairs, len(paired.trees.lengths))
        found = Wordings(Miner(*paired, groups, run.group).wordings(vectors, synonyms))
        run.say(f"the pairs teach other wordings of {len(found.phrases):,} phrases")
        known.wordings = Wordings(known.wordings.table | found.table)


def _outlines(trees: Columns) -> Outlines:
    rows = np.flatnonzero(trees.lengths)
    return Outlines.learn(corpus_of(trees.take(rows[:: 1 + len(rows) // _OUTLINED_SENTENCES])))


def _sampled(trees: Columns) -> Columns:
    return trees.take(
        np.arange(0, len(trees.lengths), max(1, -(-len(trees.heads) // MOST_WORDS_READ)))
    )


def _spans(trees: Columns, words: Sequences, vocabulary: Vocabulary, wordings: Wordings) -> Longs:
    """The start and end of each content word, and of what begins and ends like a wording."""
    starts = np.flatnonzero(trees.upos.is_among(*CONTENT))
    spans, ids, owners = (
        [np.column_stack([starts, starts + 1])],
        words.ids.astype(np.int64),
        words.owners,
    )
    phrases = [phrase.split(" ") for phrase in wordings.phrases if SLOT not in phrase]
    for size in sorted({len(phrase) for phrase in phrases}):
        ends = vocabulary.ids(p[end] for p in phrases if len(p) == size for end in (0, -1))
        wanted, count = ends[::2].astype(np.int64) << 32 | ends[1::2], len(ids) - size + 1
        is_found = np.isin(ids[:count] << 32 | ids[size - 1 :], wanted)
        is_found &= (owners[:count] == owners[size - 1 :]) & (
            (size > 1) | ~trees.upos.is_among(*CONTENT)[:count]
        )
        starts = np.flatnonzero(is_found)
        spans.append(np.column_stack([starts, starts + size]))
    return np.concatenate(spans)
