"""How much of their text some vectors give away, beside what a plain look-up would find."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pytreerae.arrays import Array, directions
from pytreerae.tasks.search.stored import Store

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")


class Recovery(NamedTuple):
    """How much of some lines came back, ignoring case and punctuation."""

    words: float  # the share of their words
    bleu: float  # from 0 to 100
    exact: float  # the share of the lines


class Example(NamedTuple):
    """A line, by its row from 0; what was written for its vector; and the share of words found."""

    row: int
    text: str
    written: str
    words: float


class Audit(NamedTuple):
    """The look-up answers each vector with the line of the nearest other one."""

    lines: int  # that were tried
    written: Recovery
    look_up: Recovery
    examples: list[Example]  # those that give most away, first


def audit(
    store: Store,
    texts: Sequence[str],
    write: Callable[[Array], Sequence[str]],
    *,
    sample: int,
    examples: int,
) -> Audit:
    """Writes some vectors back, and compares the result with their text.

    Args:
        store: The vectors.
        texts: The line of each.
        write: From vectors to a sentence for each. It never sees the text.
        sample: The most lines to try, which are drawn at random, the same each time.
        examples: The most to show.

    Raises:
        Error: The vectors and the lines differ in number, or no line has a word.
    """
    if len(texts) != store.count:
        raise store.error(f"there are {store.count:,} vectors, but {len(texts):,} lines of text")
    usable = [row for row, text in enumerate(texts) if _WORD.search(text)]
    if not usable:
        raise store.error("none of these vectors has a line with a word in it")
    rows = sorted(np.random.default_rng(0).permutation(usable)[:sample].tolist())
    vectors = store.take(rows)
    originals = [texts[row] for row in rows]
    written = list(map(str, write(vectors)))

    looked_up = []
    for row, hits in zip(rows, store.nearest(directions(vectors), 2), strict=True):
        looked_up.append(next((texts[hit] for hit in hits.rows if hit != row), ""))

    shown = [
        Example(row, text, guess, _found(text, guess) / len(words_of(text)))
        for row, text, guess in zip(rows, originals, written, strict=True)
    ]
    shown.sort(key=lambda example: (-example.words, -len(example.text)))
    return Audit(
        lines=len(rows),
        written=recovery(originals, written),
        look_up=recovery(originals, looked_up),
        examples=shown[:examples],
    )


def recovery(originals: Sequence[str], guesses: Sequence[str]) -> Recovery:
    """Compares each guess with its original. Some original must have a word."""
    import sacrebleu  # which is slow to import

    references = [" ".join(words_of(text)) for text in originals]
    hypotheses = [" ".join(words_of(text)) for text in guesses]
    bleu = sacrebleu.corpus_bleu(hypotheses, [references], tokenize="none", force=True)
    return Recovery(
        words=sum(map(_found, originals, guesses)) / sum(len(words_of(t)) for t in originals),
        bleu=float(bleu.score),
        exact=sum(map(str.__eq__, references, hypotheses)) / len(references),
    )


def words_of(text: str) -> list[str]:
    """In lower case, and without punctuation."""
    return _WORD.findall(text.lower().replace("\u2019", "'"))


def _found(original: str, guess: str) -> int:
    return (Counter(words_of(original)) & Counter(words_of(guess))).total()
