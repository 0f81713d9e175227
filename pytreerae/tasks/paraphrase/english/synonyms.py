"""Other wordings from the thesaurus."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.rewording import reword
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import inflect, lemma, plural_of
from pytreerae.tasks.paraphrase.english.thesaurus import CONNECTIVES, INFORMAL, SYNONYMS

_Phrase = tuple[tuple[str, str], ...]  # words, each with the part of speech it must have, if any
_LEAST_USE = 0.015


def _replacements(entry: str) -> list[tuple[str, ...]]:
    texts = tuple(text.strip() for text in entry.replace(">", "=").split("="))
    return [texts] if ">" in entry else list(itertools.permutations(texts, 2))


@functools.cache
def _connectives() -> dict[str, list[tuple[_Phrase, tuple[str, ...]]]]:
    """By first word: each phrase, and one that can stand for it."""
    table: dict[str, list[tuple[_Phrase, tuple[str, ...]]]] = {}
    for entry in CONNECTIVES.strip().splitlines():
        for texts in _replacements(entry):
            old, new = (tuple(word.partition(":")[::2] for word in text.split()) for text in texts)
            table.setdefault(old[0][0], []).append((old, tuple(word for word, _ in new)))
    return table


def connectives(s: Sentence) -> Iterator[Edit]:
    for start, first in enumerate(s.words):
        for old, new in _connectives().get(first, ()):
            places = enumerate(old, start)
            if all(s.word(at) == word and upos in ("", s.upos[at]) for at, (word, upos) in places):
                # "Most often" and "is due to open" do not take the other wording.
                is_idiom = s.word(start - 1) in (
                    "most",
                    "more",
                    "as",
                    "very",
                    "so",
                    "how",
                    "is",
                    "was",
                    "the",
                )
                if not is_idiom or (s.upos[start] == "ADV" and s.pos(start - 1) == "AUX"):
                    yield from reword(s, "connective", 0.5, range(start, start + len(old)), new)


@functools.cache
def _synonyms() -> dict[tuple[str, str], list[str]]:
    table: dict[tuple[str, str], list[str]] = {}
    for kind, entries in (SYNONYMS | {"informal": INFORMAL}).items():
        for old, new in itertools.chain(*map(_replacements, entries.split(","))):
            table.setdefault((old, kind), []).append(new)
    return table


def synonyms(s: Sentence) -> Iterator[Edit]:
    for node, word in enumerate(s.words):
        for kind, other in _synonyms_of(s, node):
            # A word that the corpus hardly uses belongs to another kind of text.
            is_usual = s.habits.count(other.rpartition(" ")[2]) >= _LEAST_USE * s.habits.count(word)
            if other and is_usual and other not in s.lower:
                name = kind if kind == "informal" else "synonym"
                yield from reword(s, name, 0.9, range(node, node + 1), other.split())


def _synonyms_of(s: Sentence, node: int) -> list[tuple[str, str]]:
    """Each with its kind, inflected to fit. One that cannot be is empty."""
    table, word, upos, tag = _synonyms(), s.words[node], s.upos[node], s.tags[node]
    if upos == "ADJ" and s.word(node - 1) not in ("most", "more", "less", "least"):
        return [(upos, other) for other in table.get((word, upos), ())]
    if (
        upos not in ("NOUN", "VERB")
        or s.roles[node] in ("compound", "amod")
        or s.has_child(node, "compound")
    ):
        return []
    stem = lemma(word, upos, tag) or word
    if upos == "NOUN":
        nouns = [
            (kind, other) for kind in (upos, "informal") for other in table.get((stem, kind), ())
        ]
        return [(kind, plural_of(other) if tag == "NNS" else other) for kind, other in nouns]
    kinds = ("VERB", "VERB+") if tag == "VBN" or s.has_child(node, "obj") else ("VERB",)
    return [
        (kind, inflect(other, tag, "VB") or "")
        for kind in kinds
        for other in table.get((stem, kind), ())
    ]
