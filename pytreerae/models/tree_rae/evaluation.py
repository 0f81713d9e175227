"""How much of each sentence comes back."""

from __future__ import annotations

import bisect
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pytreerae.arrays import Floats
from pytreerae.errors import UsageError
from pytreerae.models.tree_rae.coder import Coder
from pytreerae.text.corpus import Corpus, corpus_of
from pytreerae.text.tree import Tree
from pytreerae.text.vocabulary import Vocabulary, word_key

_LENGTH_BOUNDS = (10, 20, 30, 40, 60)


@dataclass(frozen=True)
class Evaluation:
    """Shares are from 0 to 1, or None where there is nothing to count. Case is ignored, except by
    `exact_text`. A word counts as right only in its own position; `<unk>` is never right."""

    sentences: int
    words: int
    copy: bool  # whether names, numbers, dates and unknown words were carried over
    given_trees: bool
    word_accuracy: float
    known_word_accuracy: float | None
    exact_sentences: float
    exact_known_sentences: float | None  # of those whose words are all known
    exact_text: float  # with case and spacing
    bleu: float  # from 0 to 100, on lower-cased tokens
    unknown_words: float
    accuracy_by_length: dict[str, float]
    baseline_known_word_accuracy: float | None  # the tree with the mean vector


def evaluate(
    coder: Coder,
    parts: Iterable[Corpus],
    mean: Floats | None,
    copy: bool,
    given_trees: bool,
    refine: bool,
) -> Evaluation:
    """The baseline decodes the `mean` vector through each tree."""
    if not given_trees and (copy or not refine):
        raise UsageError("decoding without the trees always refines, and cannot copy")
    scorer = Scorer(coder.schema.vocabulary)
    for columns in map(coder.prepared, parts):
        vectors = coder.encode(columns)
        outputs = (
            coder.sentences(vectors, columns, copy, refine) if given_trees else coder.grow(vectors)
        )
        vectors[:] = 0 if mean is None else mean
        baselines = coder.decode(vectors, columns, refine=False)
        for tree, output, base in zip(corpus_of(columns), outputs, baselines, strict=True):
            if tree:
                scorer.add(tree, output.tree, base.words.tolist() if base else [])
    return scorer.result(copy, given_trees, mean is not None)


class Scorer:
    """Counts as sentences arrive, in memory that does not grow with their number.

    With no vocabulary, every word is known.
    """

    def __init__(self, vocabulary: Vocabulary | None) -> None:
        import sacrebleu  # slow to import

        self._vocabulary = vocabulary
        self._bleu = sacrebleu.BLEU(tokenize="none", effective_order=True, force=True)
        self._counts: Counter[Any] = Counter()

    def add(self, original: Tree, output: Tree, baseline: Sequence[int]) -> None:
        """`baseline` holds the ids of the words that the mean vector gave."""
        truth, guess = list(map(word_key, original.words)), list(map(word_key, output.words))
        known = self._vocabulary
        ids = [1] * len(truth) if known is None else known.ids(original.words).tolist()
        right = list(map(operator.eq, truth, guess))
        band = bisect.bisect_left(_LENGTH_BOUNDS, len(truth))
        score = self._bleu.sentence_score(" ".join(guess), [" ".join(truth)])
        self._counts.update(
            {
                "sentences": 1,
                "words": len(truth),
                "right": sum(right),
                "known": sum(map(bool, ids)),
                "known right": sum(r and i > 0 for r, i in zip(right, ids, strict=False)),
                "baseline right": sum(0 < i == b for i, b in zip(ids, baseline, strict=False)),
                "exact": truth == guess,
                "all known": all(ids),
                "all known exact": all(ids) and truth == guess,
                "exact text": original.text == output.text,
                "output words": score.sys_len,
                "reference words": score.ref_len,
            }
        )
        self._counts["words", band] += len(truth)
        self._counts["right", band] += sum(right)
        for order, (matches, total) in enumerate(zip(score.counts, score.totals, strict=True)):
            self._counts["matches", order] += matches
            self._counts["n-grams", order] += total

    def result(self, copy: bool, given_trees: bool, baseline: bool) -> Evaluation:
        counts, orders = self._counts, range(self._bleu.max_ngram_order)
        if not counts["sentences"]:
            raise UsageError("there are no sentences to evaluate")

        def share(part: str, whole: str) -> float | None:
            return counts[part] / counts[whole] if counts[whole] else None

        bleu = self._bleu.compute_bleu(
            [counts["matches", n] for n in orders],
            [counts["n-grams", n] for n in orders],
            counts["output words"],
            counts["reference words"],
            smooth_method="exp",
        )
        return Evaluation(
            sentences=counts["sentences"],
            words=counts["words"],
            copy=copy,
            given_trees=given_trees,
            word_accuracy=counts["right"] / counts["words"],
            known_word_accuracy=share("known right", "known"),
            exact_sentences=counts["exact"] / counts["sentences"],
            exact_known_sentences=share("all known exact", "all known"),
            exact_text=counts["exact text"] / counts["sentences"],
            bleu=bleu.score,
            unknown_words=1 - counts["known"] / counts["words"],
            accuracy_by_length={
                name: counts["right", band] / counts["words", band]
                for band, name in enumerate(_band_names())
                if counts["words", band]
            },
            baseline_known_word_accuracy=share("baseline right", "known") if baseline else None,
        )


def _band_names() -> list[str]:
    bands = zip((0, *_LENGTH_BOUNDS), _LENGTH_BOUNDS, strict=False)
    return [*(f"{below + 1}-{most}" for below, most in bands), f"{_LENGTH_BOUNDS[-1] + 1}+"]
