"""Scoring parsed sentences against a treebank, as the CoNLL 2018 shared task did."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from pytreerae.errors import UsageError
from pytreerae.text.tree import Tree


@dataclass(frozen=True)
class ParseEvaluation:
    """Each score is an F1 from 0 to 1, so a word that is cut wrongly is wrong in all that follow.
    LAS ignores the subtypes of relations."""

    sentences: int
    gold_words: int
    tokens: float
    words: float
    upos: float
    xpos: float
    features: float
    lemmas: float
    uas: float
    las: float


def score_parses(pairs: Iterable[tuple[Tree, Tree]]) -> ParseEvaluation:
    """From each gold tree, and the tree that was parsed from its text."""
    shared, totals, sentences, words = Counter[str](), Counter[str](), 0, 0
    for gold, parsed in pairs:
        ours, theirs = _facts(parsed), _facts(gold)
        shared.update({name: len(ours[name] & theirs[name]) for name in ours})
        totals.update({name: len(ours[name]) + len(theirs[name]) for name in ours})
        sentences, words = sentences + bool(gold), words + len(gold)
    if not sentences:
        raise UsageError("there are no sentences to evaluate")
    return ParseEvaluation(sentences, words, **{n: 2 * shared[n] / totals[n] for n in totals})


def _facts(tree: Tree) -> dict[str, set[Hashable]]:
    """A word is known by its characters, not counting spaces; or by its token's and its place."""
    tokens: list[Hashable] = []
    words: list[Hashable] = []
    end = 0
    for token, parts, _ in tree._tokens():
        start, end = end, end + _size(token)
        tokens.append((start, end))
        if token == "".join(parts):
            for part in parts:
                words.append((start, start := start + _size(part)))
        else:
            words += [(start, end, place, part.lower()) for place, part in enumerate(parts)]
    heads = [words[head - 1] if head else None for head in tree.heads]
    roles = [relation.partition(":")[0] for relation in tree.relations]
    facts = {
        name: set[Hashable](zip(words, getattr(tree, name), strict=True))
        for name in ("upos", "xpos", "features", "lemmas")
    }
    return facts | {
        "tokens": set(tokens),
        "words": set(words),
        "uas": set(zip(words, heads, strict=True)),
        "las": set(zip(words, heads, roles, strict=True)),
    }


def _size(text: str) -> int:
    return len("".join(text.split()))
