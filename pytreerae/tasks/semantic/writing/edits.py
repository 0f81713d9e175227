"""The sentences that are one edit away from a sentence."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from pytreerae.models.distilled.pieces import GOES_ON

_STOPS = ".?! "
_ENDINGS = ("", ".", "?")
_CUT_CHANCE = 0.7  # that a shuffle parts two neighbours
_MOST_NEW_PIECES = 4
_DOUBTFUL_WORDS = 3  # that a new piece may replace
# An encoder puts "two" and "2" almost in one place.
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_OTHER_SPELLINGS = {str(number): word for number, word in enumerate(_NUMBERS)}
_OTHER_SPELLINGS |= {word: digits for digits, word in _OTHER_SPELLINGS.items()}
_INNER_MARKS = re.compile(r'[,;:"]')
_CLINGING_MARK = re.compile(r"([,;:])(?= )")
_LOOSE_MARK = re.compile(r" ([,;:])(?= |$)")
_WORD = re.compile(r"[^\W_]+")


def words_to_edit(text: str) -> list[str]:
    """Without the final stop and its capital. A comma is a word of its own."""
    words = _CLINGING_MARK.sub(r" \1", text.rstrip(_STOPS)).split()
    if words and words[0].istitle() and _WORD.findall(words[0])[0] != "I":
        words[0] = words[0].lower()
    return words


def neighbours(
    text: str, pieces: Sequence[str], *, are_sure: bool, cost: Callable[[list[str]], float]
) -> Iterator[str]:
    """Other sentences, the most promising first. One may come twice.

    Args:
        text: The sentence.
        pieces: Those that the wanted sentence is thought to hold, likeliest first.
        are_sure: Whether it holds just these, so that a word among them is never dropped.
        cost: Ranks an edit, by its words. Of equals, the simpler comes first.
    """
    words = words_to_edit(text)
    if not words:
        return
    body = text.rstrip(_STOPS)
    yield from (body + other for other in _ENDINGS)
    yield _INNER_MARKS.sub("", text)
    yield text.lower()  # which a parser may read otherwise

    edits = itertools.chain(_word_changes(words, pieces, are_sure), _moves(words))
    for edited in sorted(filter(None, edits), key=cost):
        yield written_like(text, edited)


def shuffles(text: str, pieces: Sequence[str], count: int) -> list[list[str]]:
    """Its words, and the whole ones that it lacks, in random orders. Some neighbours stay so."""
    words = words_to_edit(text)
    held = set(_WORD.findall(text.lower()))
    words += [piece for piece in pieces if piece.isalnum() and _is_lacking(piece, held)]
    random = np.random.default_rng(0)
    is_cut = random.random((count, len(words))) < _CUT_CHANCE
    runs = np.cumsum(is_cut.astype(np.int64), axis=1)
    keys = np.take_along_axis(random.random((count, len(words) + 1)), runs, axis=1)
    orders = np.argsort(keys, axis=1, kind="stable").tolist()
    return [[words[place] for place in order] for order in orders]


def written_like(text: str, words: Sequence[str]) -> str:
    """Some words, with the final stop and the capital that a text has."""
    joined = _LOOSE_MARK.sub(r"\1", " ".join(words)) + text[len(text.rstrip(_STOPS)) :]
    return joined[0].upper() + joined[1:] if text[0].isupper() else joined


def _word_changes(words: list[str], pieces: Sequence[str], are_sure: bool) -> Iterator[list[str]]:
    """Deletions, and each way to put in a piece that is lacking."""
    parts = [_WORD.findall(word.lower()) for word in words]
    ranks = {piece: rank for rank, piece in enumerate(pieces)}
    doubts = [max((ranks.get(part, len(ranks)) for part in of), default=0) for of in parts]
    strays = [place for place, doubt in enumerate(doubts) if doubt == len(ranks)]
    doubtful = strays
    if not are_sure:
        doubtful = sorted(range(len(words)), key=lambda place: -doubts[place])[:_DOUBTFUL_WORDS]
        yield [word for place, word in enumerate(words) if place not in strays]
    for place in strays if are_sure else range(len(words)):
        yield words[:place] + words[place + 1 :]
    for place, word in enumerate(words):
        if word in _OTHER_SPELLINGS and not are_sure:
            yield [*words[:place], _OTHER_SPELLINGS[word], *words[place + 1 :]]

    held = {part for of_word in parts for part in of_word}
    for piece in pieces:
        ending = piece.removeprefix(GOES_ON)
        if ending != piece and are_sure:
            yield from _moved_endings(words, ending)
    for piece in [piece for piece in pieces if _is_lacking(piece, held)][:_MOST_NEW_PIECES]:
        if piece.startswith(GOES_ON):
            for place, word in enumerate(words):
                yield [*words[:place], word + piece.removeprefix(GOES_ON), *words[place + 1 :]]
            continue
        new = "I" if piece == "i" else piece
        for place in doubtful:
            yield [*words[:place], new, *words[place + 1 :]]
        for place in range(len(words) + 1):
            yield [*words[:place], new, *words[place:]]


def _is_lacking(piece: str, held: set[str]) -> bool:
    if piece.startswith(GOES_ON):
        return not any(piece.removeprefix(GOES_ON) in word[1:] for word in held)
    return piece.isalnum() and piece not in held


def _moved_endings(words: list[str], ending: str) -> Iterator[list[str]]:
    """Takes a piece off the end of a word, and puts it on another."""
    for source, word in enumerate(words):
        if word.endswith(ending) and word != ending:
            for target in range(len(words)):
                moved = list(words)
                moved[source] = word.removesuffix(ending)
                moved[target] += ending
                yield moved


def _moves(words: list[str]) -> Iterator[list[str]]:
    """Two neighbouring runs change places, or two words do."""
    for start, middle, end in _cuts(len(words)):
        yield words[:start] + words[middle:end] + words[start:middle] + words[end:]
    yield from _swaps(words)


@functools.cache
def _cuts(count: int) -> list[tuple[int, ...]]:
    """Where two neighbouring runs of so many words may start and end. The simplest come first."""

    def rank(cuts: tuple[int, ...]) -> tuple[int, int]:
        start, middle, end = cuts
        ends_touched = (start == 0) + (end == count)
        shorter_run = min(middle - start, end - middle)
        return (0 if ends_touched == 2 else shorter_run - ends_touched, end - start)

    return sorted(itertools.combinations(range(count + 1), 3), key=rank)


def _swaps(words: list[str]) -> Iterator[list[str]]:
    for first, second in itertools.combinations(range(len(words)), 2):
        swapped = list(words)
        swapped[first] = words[second]
        swapped[second] = words[first]
        yield swapped
