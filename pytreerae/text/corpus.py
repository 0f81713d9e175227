"""Many trees as flat arrays."""

from __future__ import annotations

import array
import itertools
import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from pytreerae.arrays import (
    Array,
    Longs,
    Mask,
    count_values,
    in_lists,
    offsets_of,
    ranges,
    runs_within,
)
from pytreerae.errors import UsageError
from pytreerae.text.rows import rows_of
from pytreerae.text.tree import UNSPECIFIED, Tree, check_tree

PART_SIZE = 1 << 15  # the words and sentences that streaming work holds at a time
_MOST_RELATIONS = 1 << 16
STRING_COLUMNS = ("forms", "lemmas", "tags", "relations")


def numbering() -> dict[str, int]:
    """Gives each new key the next number."""
    return defaultdict(itertools.count().__next__)


@dataclass(frozen=True)
class Strings:
    """A column of strings, as indices into the list of distinct ones."""

    ids: Array
    names: list[str]

    def __getitem__(self, positions: slice | Array) -> list[str]:
        return [self.names[index] for index in self.ids[positions].tolist()]

    def take(self, positions: Array) -> Strings:
        return Strings(self.ids[positions], self.names)

    def is_among(self, *names: str) -> Mask:
        wanted = frozenset(names)
        return np.array([name in wanted for name in self.names], bool)[self.ids]

    def compacted(self) -> Strings:
        is_used = count_values(self.ids, len(self.names)) > 0
        numbers = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
        return Strings(numbers[self.ids], list(itertools.compress(self.names, is_used.tolist())))

    def counts(self) -> Counter[str]:
        """Of the strings that occur."""
        counts = count_values(self.ids, len(self.names)).tolist()
        return Counter({name: n for name, n in zip(self.names, counts, strict=True) if n})

    @staticmethod
    def blank(size: int, name: str = UNSPECIFIED) -> Strings:
        return Strings(np.zeros(size, np.int32), [name])

    @staticmethod
    def of(values: Iterable[str]) -> Strings:
        index = numbering()
        ids = np.fromiter(map(index.__getitem__, values), np.int32)
        return Strings(ids, list(index))

    @staticmethod
    def concatenate(columns: Sequence[Strings]) -> Strings:
        merged = Strings.of(itertools.chain(*(column.names for column in columns)))
        starts = offsets_of(np.array([len(column.names) for column in columns], np.int64))
        parts = [merged.ids[start:][c.ids] for start, c in zip(starts, columns, strict=False)]
        return Strings(np.concatenate(parts), merged.names)


@dataclass(frozen=True)
class Columns:
    """The arrays behind a `Corpus`: 17 bytes a word, and 8 a sentence."""

    offsets: Longs  # sentence s has words [offsets[s], offsets[s + 1])
    forms: Strings
    lemmas: Strings
    tags: Strings  # UPOS, XPOS and features, with tabs between
    relations: Strings  # uint16
    heads: Array  # uint16, from 1 within the sentence
    space_after: Array  # bool
    multiwords: Longs  # a row for each, in order: its first word, its length, its text's form id
    # If any is irregular: the white space before and after each word, with "|" between.
    spaces: Strings | None = None

    def __post_init__(self) -> None:
        if len(self.relations.names) > _MOST_RELATIONS:
            raise UsageError(f"a corpus may have at most {_MOST_RELATIONS:,} distinct relations")
        narrow = self.relations.ids.astype(np.uint16, copy=False)
        object.__setattr__(self, "relations", Strings(narrow, self.relations.names))

    @property
    def lengths(self) -> Longs:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def upos(self) -> Strings:
        names = Strings.of(tag.partition("\t")[0] for tag in self.tags.names)
        return Strings(names.ids[self.tags.ids], names.names)

    @property
    def roles(self) -> Strings:
        """The relations without their subtypes. A name may repeat."""
        return Strings(
            self.relations.ids, [name.partition(":")[0] for name in self.relations.names]
        )

    def absolute_heads(self) -> Longs:
        """The position of each word's head; a root's is its own."""
        starts = np.repeat(self.offsets[:-1], self.lengths)
        return np.where(self.heads > 0, starts + self.heads - 1, np.arange(len(self.heads)))

    def take(self, sentences: Array) -> Columns:
        starts, ends = self.offsets[sentences], self.offsets[sentences + 1]
        positions, offsets = ranges(starts, ends - starts), offsets_of(ends - starts)
        first, last = np.searchsorted(self.multiwords[:, 0], [starts, ends])
        multiwords = self.multiwords[ranges(first, last - first)]
        multiwords[:, 0] += np.repeat(offsets[:-1] - starts, last - first)
        return Columns(
            offsets=offsets,
            heads=self.heads[positions],
            space_after=self.space_after[positions],
            multiwords=multiwords,
            spaces=self.spaces and self.spaces.take(positions),
            **{name: getattr(self, name).take(positions) for name in STRING_COLUMNS},
        )

    def compacted(self) -> Columns:
        """Without the strings that it does not use."""
        strings = {name: getattr(self, name).compacted() for name in STRING_COLUMNS[1:]}
        forms = Strings(np.append(self.forms.ids, self.multiwords[:, 2]), self.forms.names)
        forms, size = forms.compacted(), len(self.heads)
        multiwords = np.column_stack([self.multiwords[:, :2], forms.ids[size:]])
        return replace(self, forms=forms.take(np.arange(size)), multiwords=multiwords, **strings)

    def single_spaced(self) -> Columns:
        return self if self.spaces is None else replace(self, spaces=None)

    def without_words(self) -> Columns:
        blank = Strings.blank(len(self.heads))
        spaces = np.ones(len(self.heads), bool)
        return replace(
            self.single_spaced(),
            forms=blank,
            lemmas=blank,
            space_after=spaces,
            multiwords=self.multiwords[:0],
        )

    @staticmethod
    def concatenate(parts: Sequence[Columns]) -> Columns:
        if len(parts) < 2:
            return parts[0] if parts else _flatten([])
        spaces = None
        if any(part.spaces for part in parts):
            spaces = Strings.concatenate(
                [part.spaces or Strings.blank(len(part.heads), "|") for part in parts]
            )
        form_names = Strings.of(itertools.chain(*(part.forms.names for part in parts)))
        name_starts = offsets_of(np.array([len(part.forms.names) for part in parts]))[:-1]
        word_starts = offsets_of(np.array([len(part.heads) for part in parts]))[:-1]
        form_ids = []
        multiwords = []
        for part, name_start, word_start in zip(parts, name_starts, word_starts, strict=True):
            renumbered = form_names.ids[name_start:]
            form_ids.append(renumbered[part.forms.ids])
            first, length, form = part.multiwords.T
            multiwords.append(np.stack([first + word_start, length, renumbered[form]], axis=1))
        return Columns(
            offsets=offsets_of(np.concatenate([part.lengths for part in parts])),
            forms=Strings(np.concatenate(form_ids), form_names.names),
            lemmas=Strings.concatenate([part.lemmas for part in parts]),
            tags=Strings.concatenate([part.tags for part in parts]),
            relations=Strings.concatenate([part.relations for part in parts]),
            heads=np.concatenate([part.heads for part in parts]),
            space_after=np.concatenate([part.space_after for part in parts]),
            multiwords=np.concatenate(multiwords),
            spaces=spaces,
        )


class Corpus(Sequence[Tree]):
    """A read-only sequence of trees, held as flat integer arrays.

    Indexing builds a `Tree`; slicing and `+` give another `Corpus`.
    """

    def __init__(self, trees: Iterable[Tree] = ()) -> None:
        self._columns = columns_of(trees)

    def __len__(self) -> int:
        return len(self._columns.offsets) - 1

    @property
    def word_count(self) -> int:
        return len(self._columns.heads)

    @overload
    def __getitem__(self, index: int) -> Tree: ...
    @overload
    def __getitem__(self, index: slice) -> Corpus: ...
    def __getitem__(self, index: int | slice) -> Tree | Corpus:
        if isinstance(index, slice):
            return corpus_of(self._columns.take(np.arange(*index.indices(len(self)))))
        return _tree_at(self._columns, range(len(self))[operator.index(index)])

    def __iter__(self) -> Iterator[Tree]:
        return (_tree_at(self._columns, index) for index in range(len(self)))

    def __add__(self, other: Iterable[Tree]) -> Corpus:
        return corpus_of(Columns.concatenate([self._columns, columns_of(other)]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} sentences, {self.word_count:,} words>"


def corpus_of(columns: Columns) -> Corpus:
    corpus = Corpus.__new__(Corpus)
    corpus._columns = columns
    return corpus


def columns_of(trees: Iterable[Tree]) -> Columns:
    if isinstance(trees, Tree):
        raise TypeError("expected a sequence of trees; put a single tree in a list")
    return trees._columns if isinstance(trees, Corpus) else _flatten(rows_of(trees))


def in_parts(trees: Iterable[Tree]) -> Iterator[Corpus]:
    """The trees in parts of about `PART_SIZE`, read only as they are needed."""
    if isinstance(trees, (Corpus, Tree)):
        columns = columns_of(trees)
        for run in runs_within(columns.lengths + 1, PART_SIZE):
            yield corpus_of(columns.take(np.arange(run.start, run.stop)))
        return
    yield from map(Corpus, in_lists(rows_of(trees), PART_SIZE // 32))


def spaces_column(spaces: list[tuple[int, int, str]], size: int) -> Strings | None:
    """From the position of a tree's first word, and an entry of its `spaces`."""
    if not spaces:
        return None
    around = ["|"] * size
    for first, word, text in spaces:
        at = first + max(0, word - 1)
        around[at] = around[at] + text if word else text + around[at]
    return Strings.of(around)


def _tree_at(columns: Columns, index: int) -> Tree:
    start, end = columns.offsets[index : index + 2].tolist()
    words = slice(start, end)
    tags = [tag.split("\t") for tag in columns.tags[words]]
    first, last = np.searchsorted(columns.multiwords[:, 0], [start, end])
    return Tree(
        columns.forms[words],
        columns.heads[words].tolist(),
        columns.relations[words],
        upos=[tag[0] for tag in tags],
        xpos=[tag[1] for tag in tags],
        features=[tag[2] for tag in tags],
        lemmas=columns.lemmas[words],
        space_after=columns.space_after[words].tolist(),
        multiwords=[
            (word - start + 1, word - start + length, columns.forms.names[form])
            for word, length, form in columns.multiwords[first:last].tolist()
        ],
        spaces=tuple(
            (number, text)
            for word, around in enumerate(columns.spaces[words] if columns.spaces else ())
            for number, text in enumerate(around.split("|"), word)
            if text
        ),
    )


def _flatten(trees: Iterable[Any]) -> Columns:
    names = {column: numbering() for column in STRING_COLUMNS}
    ids = {column: array.array("i") for column in STRING_COLUMNS}
    offsets, multiwords = array.array("q", [0]), array.array("q")
    heads, space_after = array.array("H"), bytearray()
    spaces: list[tuple[int, int, str]] = []
    for tree in trees:
        if not isinstance(tree, Tree):
            raise TypeError(
                f"expected trees, not {type(tree).__name__}: "
                "parse text with Parser(...).parse, read a file with read_conllu, "
                "or use a model that was trained with a native parser"
            )
        check_tree(tree)
        tags = map("\t".join, zip(tree.upos, tree.xpos, tree.features, strict=True))
        fields = (tree.words, tree.lemmas, tags, tree.relations)
        for column, values in zip(STRING_COLUMNS, fields, strict=True):
            ids[column].extend(map(names[column].__getitem__, values))
        for first, last, text in sorted(tree.multiwords):
            multiwords.extend([len(heads) + first - 1, last - first + 1, names["forms"][text]])
        spaces += [(len(heads), word, text) for word, text in tree.spaces if tree]
        heads.extend(tree.heads)
        space_after.extend(map(bool, tree.space_after))
        offsets.append(len(heads))
    return Columns(
        offsets=np.frombuffer(offsets, np.int64),
        heads=np.frombuffer(heads, np.uint16),
        space_after=np.frombuffer(space_after, bool),
        multiwords=np.frombuffer(multiwords, np.int64).reshape(-1, 3),
        spaces=spaces_column(spaces, len(heads)),
        **{c: Strings(np.frombuffer(ids[c], np.int32), list(names[c])) for c in STRING_COLUMNS},
    )
