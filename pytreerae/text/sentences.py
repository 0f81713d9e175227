"""A batch of sentences as encoders read it: as text, as trees, or both."""

from __future__ import annotations

import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pytreerae.arrays import Floats, Longs, Mask, offsets_of, sorted_set
from pytreerae.errors import UsageError
from pytreerae.lazy import cached_property
from pytreerae.text.corpus import Columns, Strings, corpus_of

Parse = Callable[[list[str]], Columns]

# Parse time grows with the square of the length, so a longer line is read in passages.
_MOST_TOKENS = 4_000
_MOST_CHARACTERS = 200_000
_PASSAGE_CHARACTERS = 2_000
_TOKEN = re.compile(r"[A-Za-zÀ-ԯ]+|[0-9]+|\S")  # a tokenizer makes few more than these
_PLAIN_WORD = re.compile(r"[A-Za-z0-9.,:;!?'\"()]+")
# Each matches up to the last place of its kind. The first is the best at which to cut.
_CUTS = (re.compile(r".+[.!?]\s|.+[。！？]", re.S), re.compile(r".+\s", re.S))


@dataclass(frozen=True)
class Passages:
    """The trees that stand for some sentences: one for most, and several for a long line."""

    trees: Columns
    counts: Longs  # of the trees of each sentence, at least one

    def pooled(self, vectors: Floats) -> Floats:
        """For each sentence, the mean of its passages' vectors, weighted by their words."""
        if len(self.counts) == len(vectors):
            return vectors
        starts = offsets_of(self.counts)[:-1]
        words = np.maximum(self.trees.lengths, 1e-6)
        weights = words / np.repeat(np.add.reduceat(words, starts), self.counts)
        return np.add.reduceat(vectors * weights[:, None].astype(np.float32), starts)


class Sentences:
    """Sentences whose texts and trees are each made only when they are first wanted."""

    def __init__(
        self,
        *,
        texts: list[str] | None = None,
        trees: Columns | None = None,
        parse: Parse | None = None,
    ) -> None:
        """Give the texts, the trees or both.

        Args:
            texts: The sentences as they were written.
            trees: A tree for each, which is empty for a text that `is_too_long`.
            parse: Gives the trees that are missing.
        """
        self._texts = texts
        self._trees = trees
        self.parse = parse

    def __len__(self) -> int:
        return len(self._whole_trees.lengths if self._texts is None else self._texts)

    @cached_property
    def texts(self) -> list[str]:
        """The sentences as they were written."""
        if self._texts is None:
            return texts_of(self._whole_trees)
        return self._texts

    @cached_property
    def passages(self) -> Passages:
        """The trees that hold all the words."""
        long_lines = {
            row: list(_cut_into_passages(self.texts[row]))
            for row in np.flatnonzero(self.is_long).tolist()
        }
        return self._with_parsed(long_lines)

    @cached_property
    def trees(self) -> Columns:
        """A tree for each sentence. That of a long line is of its first passage alone."""
        if not self.is_long.any():
            return self._whole_trees
        return self.passages.trees.take(offsets_of(self.passages.counts)[:-1])

    @cached_property
    def is_long(self) -> Mask:
        """Whether each is a line that is too long to parse whole."""
        is_long = np.zeros(len(self), bool)
        if self._texts is not None:
            for row in np.flatnonzero(self._whole_trees.lengths == 0).tolist():
                is_long[row] = bool(self._texts[row].strip()) and is_too_long(self._texts[row])
        return is_long

    def respelled(self, spelling_of: Callable[[str], str]) -> Passages:
        """`passages`, of the text as a function spells it.

        What it changes is parsed again. With no parser, it can only change a word at a time.
        """
        if self.parse is None:
            forms = self.trees.forms
            names = ["".join(spelling_of(form).split()) or form for form in forms.names]
            trees = dataclasses.replace(self.trees, forms=Strings(forms.ids, names))
            return Passages(trees, self.passages.counts)

        passages = {}
        for row, text in self._unusual_texts():
            spelled = spelling_of(text)
            if self.is_long[row] or (spelled != text and is_too_long(spelled)):
                passages[row] = list(_cut_into_passages(spelled))
            elif spelled != text:
                passages[row] = [spelled]
        return self._with_parsed(passages)

    def refuse_long_lines(self) -> None:
        """For work that needs one tree of each whole sentence."""
        for row in np.flatnonzero(self.is_long).tolist():
            cause = f"has more than {_MOST_TOKENS:,} tokens or {_MOST_CHARACTERS:,} characters"
            opening = self.texts[row][:40]
            raise UsageError(f"the line that begins {opening!r} {cause}; split it into sentences")

    @cached_property
    def _whole_trees(self) -> Columns:
        if self._trees is not None:
            return self._trees
        return self._parsed([blank_if_too_long(text) for text in self.texts])

    def _unusual_texts(self) -> Iterator[tuple[int, str]]:
        """With their rows, at least those that are not plain words and stops."""
        if self._texts is not None:
            return enumerate(self._texts)
        trees = self._whole_trees
        used = sorted_set(trees.forms.ids)
        is_unusual = np.zeros(len(trees.forms.names), bool)
        is_unusual[used] = [not _PLAIN_WORD.fullmatch(trees.forms.names[n]) for n in used.tolist()]
        words = np.flatnonzero(is_unusual[trees.forms.ids])
        rows = sorted_set(np.searchsorted(trees.offsets, words, "right") - 1)
        return zip(rows.tolist(), texts_of(trees.take(rows)), strict=True)

    def _with_parsed(self, passages: dict[int, list[str]]) -> Passages:
        """The whole trees, with those of the given rows replaced by the parses of some texts."""
        counts = np.ones(len(self), np.int64)
        if not passages:
            return Passages(self._whole_trees, counts)
        rows = sorted(passages)
        counts[rows] = [len(passages[row]) for row in rows]
        parsed = self._parsed([text for row in rows for text in passages[row]])
        sources = np.repeat(np.arange(len(self)), counts)
        is_replaced = np.isin(sources, rows)
        sources[is_replaced] = len(self) + np.arange(len(parsed.lengths))
        return Passages(Columns.concatenate([self._whole_trees, parsed]).take(sources), counts)

    def _parsed(self, texts: list[str]) -> Columns:
        if self.parse is None:
            raise TypeError("text needs a parser")
        return self.parse(texts)


def texts_of(trees: Columns) -> list[str]:
    """The `text` of each tree. It is much faster than making the trees."""
    pieces = np.array(trees.forms.names, object)[trees.forms.ids]
    pieces[trees.space_after] += " "
    words = pieces.tolist()
    bounds = itertools.pairwise(trees.offsets.tolist())
    texts = ["".join(words[start:end]).rstrip(" ") for start, end in bounds]

    odd_words = trees.multiwords[:, 0]
    if trees.spaces:
        odd_words = np.append(odd_words, np.flatnonzero(~trees.spaces.is_among("|")))
    corpus = corpus_of(trees)
    for row in sorted_set(np.searchsorted(trees.offsets, odd_words, "right") - 1).tolist():
        texts[row] = corpus[row].text
    return texts


def is_too_long(line: str) -> bool:
    """Whether it is to be read in passages."""
    if len(line) <= _MOST_TOKENS:
        return False
    if len(line) > _MOST_CHARACTERS:
        return True
    tokens_past_the_limit = itertools.islice(_TOKEN.finditer(line), _MOST_TOKENS, None)
    return any(tokens_past_the_limit)


def blank_if_too_long(line: str) -> str:
    """What the parser gets in place of a line, on its first pass over a batch."""
    return "" if is_too_long(line) else line


def _cut_into_passages(line: str) -> Iterator[str]:
    """Cuts at a sentence's end where it can, and else between words."""
    start = 0
    while start < len(line):
        end = start + _PASSAGE_CHARACTERS
        if end < len(line):
            halfway = start + _PASSAGE_CHARACTERS // 2
            matches = (cut.match(line, halfway, end) for cut in _CUTS)
            end = next((match.end() for match in matches if match), end)
        if not line[start:end].isspace():
            yield line[start:end]
        start = end
