"""Cutting a document into passages of whole sentences.

A heading opens a passage. Within a section, the cuts are those of least cost, where a passage costs
the square of the share of `size` that it leaves empty, and a cut costs more inside a paragraph.
So passages come out even, and no scrap is left over at the end.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pytreerae.text.blocks import Block
from pytreerae.text.sentence_ends import split_paragraph

_LONGEST_SENTENCE = 1000  # or `size` if that is more; a longer one is cut between words
_HELD_PASSAGES = 50  # of a section, that are cut at once
_COST_IN_PARAGRAPH = 0.25
_COST_AFTER_HEADING = 2.0
_STOP = re.compile(r"""[.!?…]["'”’»)\]]* +(?=[^ ])""")
_ENDS_WITH_STOP = re.compile(r"""[.!?…。！？]["'”’»)\]]*\Z""")


class Passage(NamedTuple):
    """Single-spaced text, and the characters of its source from `start` up to `end`."""

    start: int
    end: int
    text: str


class _Sentence(NamedTuple):
    start: int
    end: int
    text: str
    gap: str  # between it and the one before
    cut_cost: float  # of ending a passage with it


def passages_of(blocks: Iterable[Block], size: int) -> Iterator[Passage]:
    """The passages of a document, in order. Together they hold all its text, once.

    Args:
        blocks: The document.
        size: The most characters in a passage. A longer sentence stands alone.
    """
    held: list[_Sentence] = []
    held_characters = 0
    has_body = False
    for block in blocks:
        sentences = list(_sentences_of(block, max(size, _LONGEST_SENTENCE)))
        if not sentences:
            continue
        if has_body and (block.is_heading or held_characters > _HELD_PASSAGES * size):
            yield from _packed(held, size)
            held = []
            held_characters = 0
        held += sentences
        held_characters += block.length
        has_body = not block.is_heading
    yield from _packed(held, size)


def _sentences_of(block: Block, longest: int) -> Iterator[_Sentence]:
    text = block.text()
    sentences = split_paragraph(text, _guess_sentences)
    parts = [part for sentence in sentences for part in _within(sentence, longest)]
    end = 0
    for number, part in enumerate(parts, 1):
        words = part.split(" ")
        start = text.index(words[0], end)
        gap = "" if 0 < start == end else " "
        for word in words:
            end = text.index(word, end) + len(word)
        if block.is_heading:
            cost = _COST_AFTER_HEADING
        elif number == len(parts) and _ENDS_WITH_STOP.search(part):
            cost = 0
        else:  # a block with no stop is a list's item, or leads to the next
            cost = _COST_IN_PARAGRAPH
        yield _Sentence(*block.source_span(start, end), part, gap, cost)


def _guess_sentences(prose: str) -> list[str]:
    """A cut at each stop, but for one before a small letter in text that has capitals."""
    has_capitals = not prose.islower()
    stops = (stop.end() for stop in _STOP.finditer(prose))
    cuts = [cut for cut in stops if not (has_capitals and prose[cut].islower())]
    return [prose[start:end] for start, end in itertools.pairwise([0, *cuts, len(prose)])]


def _within(sentence: str, longest: int) -> Iterator[str]:
    """The sentence, or nearly equal parts of it that are no longer than `longest`."""
    start = 0
    while len(sentence) - start > longest:
        left = len(sentence) - start
        even_length = math.ceil(left / math.ceil(left / longest))
        space = sentence.rfind(" ", start + even_length // 2, start + even_length + 1)
        end = start + even_length if space < 0 else space
        yield sentence[start:end]
        start = end if space < 0 else end + 1
    yield sentence[start:]


def _packed(sentences: list[_Sentence], size: int) -> list[Passage]:
    """The passages of least cost, by dynamic programming over where each one ends."""
    places = [0, *itertools.accumulate(len(each.gap) + len(each.text) for each in sentences)]
    if places[-1] <= size:
        return [_joined(sentences)] if sentences else []
    costs = [0.0]  # of the first so many sentences
    firsts = [0]  # the sentence with which the last of their passages starts
    for end in range(1, len(sentences) + 1):
        choices: list[tuple[float, int]] = []
        for first in range(end - 1, -1, -1):
            length = places[end] - places[first] - len(sentences[first].gap)
            if length > size and choices:
                break
            choices.append((costs[first] + max(0, 1 - length / size) ** 2, first))
        cost, first = min(choices)
        costs.append(cost + sentences[end - 1].cut_cost)
        firsts.append(first)

    passages = []
    end = len(sentences)
    while end:
        passages.append(_joined(sentences[firsts[end] : end]))
        end = firsts[end]
    return passages[::-1]


def _joined(sentences: list[_Sentence]) -> Passage:
    text = "".join(sentence.gap + sentence.text for sentence in sentences).lstrip(" ")
    return Passage(sentences[0].start, sentences[-1].end, text)
