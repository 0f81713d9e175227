"""The sentences that are one edit away from a sentence."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from pytreerae.models.distilled.pieces import GOES_ON

_ENDINGS = ("", ".", "?")
_MOST_NEW_PIECES = 4
_DOUBTFUL_WORDS = 3  # that a new piece may replace
# An encoder puts "two" and "2" almost in one place.
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_OTHER_SPELLINGS = {str(number): word for number, word in enumerate(_NUMBERS)}
_OTHER_SPELLINGS |= {word: digits for digits, word in _OTHER_SPELLINGS.items()}
_INNER_MARKS = re.compile(r'[,;:"]')
_WORD = re.compile(r"[^\W_]+")


def neighbours(text: str, pieces: Sequence[str], *, are_sure: bool, most: int) -> list[str]:
    """Up to `most` other sentences, of the likeliest kinds of edit.

    Args:
        text: The sentence.
        pieces: Those that the wanted sentence is thought to hold, likeliest first.
        are_sure: Whether it holds just these, so that a word among them is never dropped.
        most: The most sentences.
    """
    body = text.rstrip(".?! ")
    ending = text[len(body) :]
    words = body.split()
    if not words:
        return []
    has_capital = words[0][0].isupper()
    if words[0].istitle() and _WORD.findall(words[0])[0] != "I":
        words[0] = words[0].lower()

    def written(edited: list[str]) -> str:
        joined = " ".join(edited) + ending
        return joined[0].upper() + joined[1:] if has_capital else joined

    respelled = [
        *(body + other for other in _ENDINGS),
        _INNER_MARKS.sub("", text),
        text.lower(),  # which a parser may read otherwise
    ]
    edits = itertools.chain(_word_changes(words, pieces, are_sure), _moves(words))
    distinct = dict.fromkeys(respelled)
    for edited in edits:
        if len(distinct) > most:
            break
        if edited:
            distinct[written(edited)] = None
    return [other for other in distinct if other != text][:most]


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
    """Two neighbouring runs change places, or two words do. The simplest come first."""
    count = len(words)

    def rank(cuts: tuple[int, ...]) -> tuple[int, int]:
        start, middle, end = cuts
        ends_touched = (start == 0) + (end == count)
        shorter_run = min(middle - start, end - middle)
        return (0 if ends_touched == 2 else shorter_run - ends_touched, end - start)

    cuts = sorted(itertools.combinations(range(count + 1), 3), key=rank)
    simple_count = sum(rank(three)[0] <= 1 for three in cuts)
    for number, (start, middle, end) in enumerate(cuts, 1):
        yield words[:start] + words[middle:end] + words[start:middle] + words[end:]
        if number == simple_count:
            yield from _swaps(words)


def _swaps(words: list[str]) -> Iterator[list[str]]:
    for first, second in itertools.combinations(range(len(words)), 2):
        swapped = list(words)
        swapped[first] = words[second]
        swapped[second] = words[first]
        yield swapped
