"""BERT's tokenizer as tables, from which the core splits text many times faster than the library.

BERT normalises, and parts words, one character at a time. So we ask the library once what it makes
of each character of the commonest scripts, and the core needs no rules of its own. A text with any
other character is left to the library.
"""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Sequence, Sized
from typing import Any, NamedTuple

import numpy as np

from pytreerae import _core
from pytreerae.arrays import Ints

_CHARACTERS = 0x2300  # the alphabets, then punctuation, currencies, arrows and mathematics
_UNREADABLE = 0x110000


def suits_word_piece_table(definition: dict[str, Any]) -> bool:
    """Whether a tokenizer.json is BERT's."""
    return bool(
        definition["model"].get("type") == "WordPiece"
        and (definition.get("normalizer") or {}).get("type") == "BertNormalizer"
        and (definition.get("pre_tokenizer") or {}).get("type") == "BertPreTokenizer"
        and not any(token["normalized"] for token in definition["added_tokens"])
    )


class WordPieceTable(NamedTuple):
    """The arguments of `_core.WordPieces`. Strings are code points, cut where the starts say."""

    spellings: Ints  # of each character: normalised, and with a space wherever it parts words
    spelling_starts: Ints
    pieces: Ints  # by id
    piece_starts: Ints
    mark: Ints  # of a piece that goes on with a word
    unknown_id: int
    longest_word: int

    @classmethod
    def of(cls, library: Any) -> WordPieceTable:
        """From a `tokenizers.Tokenizer` that suits such a table."""
        ids = library.get_vocab(with_added_tokens=False)
        pieces = [""] * (max(ids.values()) + 1)
        for piece, number in ids.items():
            pieces[number] = piece
        piece_points, piece_starts = code_points_of(pieces)

        spellings = _spellings(library)
        return cls(
            spellings=np.array([point for points in spellings for point in points], np.int32),
            spelling_starts=_starts_of(spellings),
            pieces=piece_points,
            piece_starts=piece_starts,
            mark=code_points_of([library.model.continuing_subword_prefix])[0],
            unknown_id=ids[library.model.unk_token],
            longest_word=library.model.max_input_chars_per_word,
        )

    def splitter(self) -> _core.WordPieces:
        """What splits texts. Raises ValueError if the table is damaged."""
        return _core.WordPieces(**self._asdict())


def code_points_of(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Those of one text after another; and where each text starts, and the last one ends."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.int32)
    return points, _starts_of(texts)


def _starts_of(strings: Sequence[Sized]) -> Ints:
    return np.array([0, *itertools.accumulate(map(len, strings))], np.int32)


def _spellings(library: Any) -> list[list[int]]:
    """A character is unreadable if what becomes of it depends on its neighbours."""
    normalise = library.normalizer.normalize_str
    part_words = library.pre_tokenizer.pre_tokenize_str
    # The library finds tokens such as [SEP] before all else.
    openers = {token.content[:1] for token in library.get_added_tokens_decoder().values()}
    spellings = []
    for character in map(chr, range(_CHARACTERS)):
        words = part_words(normalise(f"a{character}a"))
        spelling = " ".join(word for word, _ in words)[1:-1]
        # Normalising puts neighbouring marks in order, and Python may not know a new one.
        has_marks = any(
            unicodedata.combining(letter) or unicodedata.category(letter) == "Cn"
            for letter in spelling
        )
        is_unreadable = has_marks or character in openers
        spellings.append([_UNREADABLE] if is_unreadable else [ord(letter) for letter in spelling])
    return spellings
