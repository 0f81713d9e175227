"""The word pieces that the encoder reads, and how rare each is."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytreerae.arrays import Array, Floats, Ints, hash_of, offsets_of, sorted_set
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.text.corpus import Columns, Strings
from pytreerae.text.sequences import Sequences
from pytreerae.text.terms import stem_of
from pytreerae.text.word_piece_table import WordPieceTable, code_points_of
from pytreerae.training.distributed.shared_trees import SharedTrees

GOES_ON = "##"  # marks a piece that does not begin its word
_UNKNOWN = "[UNK]"
_UNKNOWN_ID = 0
_SPECIAL = re.compile(r"\[\w+\]")  # such as [CLS]
_LONGEST_WORD = 100
_AFFIX_LETTERS = range(2, 6)
_LEAST_AFFIX_WORDS = 3


class Pieces:
    """Uncased word pieces, split as BERT splits them. Any number of threads may use one at once.

    Attributes:
        file: What it is stored as.
        counts: For each piece, how many lines of the training text have it.
        idf: The logarithm of its rarity among those lines.
        stems: For each piece, the first one that differs from it at most by inflection.
        stem_idf: The rarity of all those together.

    Raises:
        ValueError, KeyError: If the file is damaged.
    """

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.counts = file.tensor("counts", np.int32, (None,))
        lines = float(file.settings["lines"])
        if not 0 <= self.counts.min() <= self.counts.max() <= lines:
            raise ValueError("the counts of its word pieces are out of range")
        self.stems = file.tensor("stems", np.int32, self.counts.shape)
        if not 0 <= self.stems.min() <= self.stems.max() < len(self.stems):
            raise ValueError("the stems of its word pieces are out of range")
        self.idf = _rarities(self.counts, lines)
        self.stem_idf = _rarities(np.bincount(self.stems, self.counts)[self.stems], lines)

        self._letters = file.tensor("letters", np.uint8, (None,)).tobytes().decode()
        self._starts = offsets_of(file.tensor("lengths", np.uint8, (len(self.counts),)))
        table = WordPieceTable(
            spellings=file.tensor("spellings", np.int32, (None,)),
            spelling_starts=file.tensor("spelling_starts", np.int32, (None,)),
            pieces=code_points_of([self._letters])[0],
            piece_starts=self._starts.astype(np.int32),
            mark=code_points_of([GOES_ON])[0],
            unknown_id=_UNKNOWN_ID,
            longest_word=_LONGEST_WORD,
        )
        self._splitter = table.splitter()

    @staticmethod
    def counted_in(trees: SharedTrees, texts: Sequence[str]) -> Pieces:
        """The pieces that are spelled so, with their counts in some sentences."""
        usable = (text for text in texts if 0 < len(text) <= _LONGEST_WORD)
        texts = [_UNKNOWN, *(text for text in usable if not _SPECIAL.fullmatch(text))]
        table = WordPieceTable.of(_library_with(texts))
        counts = np.zeros(len(texts), np.int32)
        tensors: dict[str, Array] = {
            "letters": np.frombuffer("".join(texts).encode(), np.uint8),
            "lengths": np.array([len(text) for text in texts], np.uint8),
            "spellings": table.spellings,
            "spelling_starts": table.spelling_starts,
            "counts": counts,
            "stems": stems_among(texts),
        }
        file = ModelFile("pieces", {"lines": len(trees.lengths)}, tensors)
        uncounted = Pieces(file)
        for part in trees.parts():
            pieces = uncounted.of_trees(part)
            in_lines = sorted_set(pieces.owners * len(texts) + pieces.ids)
            counts += np.bincount(in_lines % len(texts), minlength=len(texts))
        counts[:] = np.sum(trees.group.gather(counts), axis=0)
        return Pieces(file)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def texts(self) -> list[str]:
        """Each piece's spelling."""
        bounds = itertools.pairwise(self._starts.tolist())
        return [self._letters[start:end] for start, end in bounds]

    def of_texts(self, texts: Sequence[str]) -> Sequences:
        """The pieces of each text, with no parser to part its words."""
        ids, lengths = self._splitter.split(*code_points_of(texts))
        is_unread = lengths < 0  # for a character beyond the table
        if is_unread.any():
            unread = [texts[row] for row in np.flatnonzero(is_unread).tolist()]
            whole = [text.encode(errors="replace").decode() for text in unread]
            others = Sequences.of(self._library.encode(text).ids for text in whole)
            places = offsets_of(np.maximum(lengths, 0))[:-1][is_unread]
            ids = np.insert(ids, np.repeat(places, others.lengths), others.ids)
            lengths[is_unread] = others.lengths
        return Sequences(ids, offsets_of(lengths))

    def of_trees(self, trees: Columns) -> Sequences:
        """The pieces of each tree's words."""
        words = self.keys_of(trees.forms.compacted())
        return Sequences(self.ids_of(words.ids), words.offsets[trees.offsets])

    def keys_of(self, forms: Strings) -> Sequences:
        """For each word, the keys of its pieces, of which it has at least one.

        A key is the piece's id. Where the word has a character that no piece has, it is a hash of
        the word beyond all ids, so that such words still differ from each other.
        """
        keys = self.of_texts(forms.names)
        if not keys.lengths.all():
            is_empty = keys.lengths == 0
            filled = np.insert(keys.ids, keys.offsets[:-1][is_empty], _UNKNOWN_ID)
            keys = Sequences(filled, offsets_of(keys.lengths + is_empty))
        unknown = np.flatnonzero(keys.ids == _UNKNOWN_ID)
        if len(unknown):
            words = [forms.names[word] for word in keys.owners[unknown].tolist()]
            keys.ids[unknown] = [len(self) + (hash_of(word) >> 2) for word in words]
        return keys.take(forms.ids)

    def ids_of(self, keys: Ints) -> Ints:
        """The piece of each key."""
        return np.where(keys < len(self), keys, np.int32(_UNKNOWN_ID))

    @cached_property
    def _library(self) -> Any:
        return _library_with(self.texts)


def stems_among(texts: Sequence[str]) -> Ints:
    """For each piece, the first that has the same English stem."""
    firsts: dict[str, int] = {}
    stems = (stem_of(text) if text.isalpha() else text for text in texts)
    return np.array([firsts.setdefault(stem, piece) for piece, stem in enumerate(stems)], np.int32)


def _rarities(counts: Array, lines: float) -> Floats:
    return np.asarray(np.log((lines + 2) / (np.minimum(counts, lines) + 1.0)), np.float32)


def _library_with(texts: Sequence[str]) -> Any:
    """BERT's uncased tokenizer. It takes a moment to make, and most text never needs it."""
    import tokenizers

    ids = {text: number for number, text in enumerate(texts)}
    library = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, unk_token=_UNKNOWN))
    library.normalizer = tokenizers.normalizers.BertNormalizer()
    library.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    return library


def learn_pieces(form_counts: Counter[str], most: int) -> list[str]:
    """Every character, and then the commonest words and the commonest starts and ends of words.

    Args:
        form_counts: The words of the training text that a model may keep.
        most: How many pieces there may be, beyond the characters.

    Returns:
        The spellings of the pieces.
    """
    library = _library_with([_UNKNOWN])
    normalise = library.normalizer.normalize_str
    part_words = library.pre_tokenizer.pre_tokenize_str
    words = Counter[str]()
    for form, count in sorted(form_counts.items()):
        for word, _ in part_words(normalise(form)):
            words[word] += count

    affixes = Counter[str]()
    for word in words:
        for letters in _AFFIX_LETTERS:
            if letters < len(word):
                affixes.update([word[:letters], GOES_ON + word[-letters:]])
    shared = [text for text, count in affixes.most_common(most // 4) if count >= _LEAST_AFFIX_WORDS]
    common = [word for word, _ in words.most_common(most - len(shared))]
    characters = sorted({*"".join(words), *map(chr, range(ord("!"), ord("~") + 1))})
    characters = [character for character in characters if not character.isupper()]
    going_on = [GOES_ON + character for character in characters]
    return list(dict.fromkeys([*characters, *going_on, *common, *shared]))
