"""Learning what the search needs, from a corpus and from pairs that say the same."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytreerae.arrays import Array, Floats, Longs, components
from pytreerae.errors import warn
from pytreerae.formats.wordnet import WordNet
from pytreerae.models.critic.network import CriticConfig, train_critic
from pytreerae.nn.fluency import Fluency
from pytreerae.tasks.paraphrase.edits.outlines import Outlines
from pytreerae.tasks.paraphrase.knowledge import Knowledge
from pytreerae.tasks.paraphrase.learned.close_pairs import aligned_pairs, closeness
from pytreerae.tasks.paraphrase.learned.corpus_statistics import CorpusStatistics
from pytreerae.tasks.paraphrase.learned.mining import PhraseExtractor
from pytreerae.tasks.paraphrase.learned.phrase_table import CONTENT, SLOT, PhraseTable
from pytreerae.tasks.paraphrase.learned.word_tags import WordTags
from pytreerae.text.corpus import Columns, corpus_of
from pytreerae.text.sequences import Sequences
from pytreerae.text.vocabulary import word_ids
from pytreerae.training.distributed.shard import sentence_hashes
from pytreerae.training.run import Run

# Of a larger corpus, an even sample is read, so that memory does not grow with it.
MOST_WORDS_READ = 4_000_000
_OUTLINED_SENTENCES = 20_000
_LEAST_CLOSENESS = 0.6

WordVectors = Callable[[list[str]], Floats]  # a row for each word


class Paired(NamedTuple):
    """Sentences, and which of them say the same.

    Attributes:
        trees: The sentences.
        pairs: Two rows of `trees` for each pair.
    """

    trees: Columns
    pairs: Longs

    @staticmethod
    def of(trees: Columns, pairs: Longs) -> Paired:
        """The same pairs, with a sentence that recurs kept once, so that it links its pairs."""
        hashes = sentence_hashes(trees)
        _, first_rows, new_rows = np.unique(hashes, return_index=True, return_inverse=True)
        return Paired(trees.take(first_rows), new_rows[pairs])


def close_pairs(
    known: Knowledge, paraphrases: Sequence[Columns], run: Run
) -> tuple[Paired, dict[str, Any]]:
    """Pick the pairs that say the same from texts that may only tell of the same things.

    Args:
        known: It must have word vectors.
        paraphrases: Line-aligned texts.
        run: Is told how many pairs are close.

    Returns:
        The close pairs, and their counts for the model's record.
    """
    assert known.meaning
    trees = Columns.concatenate(paraphrases)
    lines = len(trees.lengths) // max(1, len(paraphrases))
    pairs = aligned_pairs(len(paraphrases), lines)
    words = Sequences(word_ids(trees, known.vocabulary), trees.offsets)
    close = pairs[closeness(known.meaning, words, pairs) >= _LEAST_CLOSENESS]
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
    vectors: WordVectors,
    config: CriticConfig,
    run: Run,
    synonyms: WordNet | None = None,
) -> dict[str, Any]:
    """Learn all the parts of the search. Under MPI, every rank must hold all the sentences.

    Args:
        known: Is filled in.
        text: Plain sentences, of at most about `MOST_WORDS_READ` words.
        paired: Sentences that say the same.
        vectors: Gives the vectors of words.
        config: The critic's settings.
        run: Threads, ranks, progress and checkpoints.
        synonyms: A thesaurus, which vouches for wordings that few pairs have, and lists terms.

    Returns:
        Counts for the model's record.
    """
    _learn_from_text(known, text, paired, run)
    add_wordings(known, paired, vectors, run, synonyms)
    if known.phrase_table.table and config.examples:
        trees = Columns.concatenate([text, paired.trees])
        words = Sequences(word_ids(trees, known.vocabulary), trees.offsets)
        initial_vectors = vectors(known.vocabulary._forms[: config.words])
        spans = _critic_spans(trees, words, known)
        heads = trees.absolute_heads()
        known.critic = train_critic(
            words, heads, trees.upos.ids, spans, initial_vectors, config, run.stage("critic")
        )
    return {"wordings": len(known.phrase_table.table)}


def add_wordings(
    known: Knowledge,
    paired: Paired,
    vectors: WordVectors,
    run: Run,
    synonyms: WordNet | None,
) -> None:
    """Add to the phrase table. What the pairs say of a phrase replaces what was known of it.

    Args:
        known: Its table is replaced.
        paired: Sentences that say the same.
        vectors: Gives the vectors of words, of unit length or zero.
        run: Its ranks share the work.
        synonyms: As for `learn`.
    """
    if synonyms:
        known.terms |= synonyms.terms
    if not len(paired.pairs):
        return
    groups = components(paired.pairs, len(paired.trees.lengths))
    extractor = PhraseExtractor(
        trees=paired.trees, pairs=paired.pairs, groups=groups, ranks=run.group
    )
    found = PhraseTable(extractor.wordings(vectors, synonyms))
    run.say(f"the pairs teach other wordings of {len(found.phrases):,} phrases")
    known.phrase_table = PhraseTable(known.phrase_table.table | found.table)


def _learn_from_text(known: Knowledge, text: Columns, paired: Paired, run: Run) -> None:
    """The parts that need no pairs. Each is learned by one rank, and sent to the others."""
    # One sentence stands for each group, whose rewordings would count its other words many times.
    groups = components(paired.pairs, len(paired.trees.lengths))
    representatives = paired.trees.take(np.unique(groups))
    trees = _sampled(Columns.concatenate([text, representatives])) if len(groups) else text
    tasks: list[Callable[[], Any]] = [
        lambda: Fluency.learn(trees, known.vocabulary),
        lambda: CorpusStatistics.learn(trees, known.vocabulary),
        lambda: WordTags.learn(trees, known.vocabulary),
        lambda: known.outlines if known.language.has_fixed_order else _outlines(trees),
    ]
    known.fluency, known.statistics, known.tags, known.outlines = run.group.share(tasks)


def _outlines(trees: Columns) -> Outlines:
    rows = np.flatnonzero(trees.lengths)
    step = 1 + len(rows) // _OUTLINED_SENTENCES
    return Outlines.learn(corpus_of(trees.take(rows[::step])))


def _sampled(trees: Columns) -> Columns:
    step = max(1, math.ceil(len(trees.heads) / MOST_WORDS_READ))
    return trees.take(np.arange(0, len(trees.lengths), step))


def _critic_spans(trees: Columns, words: Sequences, known: Knowledge) -> Longs:
    """The start and end of each content word, and of what begins and ends like a known phrase."""
    is_content = trees.upos.is_among(*CONTENT)
    starts = np.flatnonzero(is_content)
    spans = [np.column_stack([starts, starts + 1])]
    phrases = [phrase.split(" ") for phrase in known.phrase_table.phrases if SLOT not in phrase]
    for size in sorted({len(phrase) for phrase in phrases}):
        firsts = known.vocabulary.ids(phrase[0] for phrase in phrases if len(phrase) == size)
        lasts = known.vocabulary.ids(phrase[-1] for phrase in phrases if len(phrase) == size)
        count = len(words.ids) - size + 1
        windows = _pair_keys(words.ids[:count], words.ids[size - 1 :])
        is_found = np.isin(windows, _pair_keys(firsts, lasts))
        is_found &= words.owners[:count] == words.owners[size - 1 :]
        if size == 1:
            is_found &= ~is_content  # those are there already
        starts = np.flatnonzero(is_found)
        spans.append(np.column_stack([starts, starts + size]))
    return np.concatenate(spans)


def _pair_keys(firsts: Array, lasts: Array) -> Longs:
    """One number for each pair of word ids."""
    return np.asarray(firsts.astype(np.int64) << 32 | lasts, np.int64)
