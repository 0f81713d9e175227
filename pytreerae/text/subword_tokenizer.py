"""Text to the token ids of a pretrained model, through the tokenizers library.

The library spreads a batch over a pool of its own, which would compete with ours and does not
survive a fork. So it is only ever given one sequence, on the calling thread. The two kinds of
tokenizer that matter most have a table besides: BERT's for speed, and Unigram's for memory.
"""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tokenizers

from pytreerae.arrays import Array, Ints, Longs
from pytreerae.text.unigram_table import UnigramTable
from pytreerae.text.word_piece_table import WordPieceTable, code_points_of

# Only the start of a long text is read: enough for this many characters a token, and more by
# steps if that falls short. What follows the last step counts as cut off, whatever it holds.
_CHARACTERS_A_TOKEN = 6
_MOST_CHARACTERS = 1 << 17
# A word that is cut through may get other tokens. WordPiece gives a word at most this many.
_UNSURE_TOKENS = 100

_ID_BYTES = 4
_SURROGATE = re.compile("[\ud800-\udfff]")

Table = UnigramTable | WordPieceTable


class Tokens(NamedTuple):
    """The tokens of some texts."""

    ids: Ints  # of one text after another
    offsets: Ints  # where each text starts, and where the last one ends
    cut: list[int]  # the texts that were too long


class SubwordTokenizer:
    """Any number of threads may use one at once.

    Attributes:
        prefix: The ids that come before every text, such as that of [CLS].
        suffix: Those that come after it.
    """

    def __init__(self, definition: str, table: Table | None = None) -> None:
        """
        Args:
            definition: The content of a tokenizer.json that neither pads nor truncates.
            table: If it has one. A Unigram table stands in for the definition's pieces.

        Raises:
            ValueError: If the library cannot read the definition.
        """
        try:
            self._library = tokenizers.Tokenizer.from_str(definition)
        except Exception as error:  # it raises nothing narrower
            raise ValueError(f"its tokenizer cannot be read: {error}") from None
        self._word_pieces = table.splitter() if isinstance(table, WordPieceTable) else None
        self._unigrams = table if isinstance(table, UnigramTable) else None
        # Without its pieces, the library has given these tokens other ids.
        added = json.loads(definition)["added_tokens"] if self._unigrams else []
        self._added_ids = {token["content"]: token["id"] for token in added}

        framed = self._library.encode("a")
        is_text = [sequence is not None for sequence in framed.sequence_ids]
        self.prefix: list[int] = framed.ids[: is_text.index(True)]
        self.suffix: list[int] = framed.ids[len(is_text) - is_text[::-1].index(True) :]
        self._packed_prefix = _packed(self.prefix)
        self._packed_suffix = _packed(self.suffix)

    @property
    def size(self) -> int:
        """One more than the highest id."""
        if self._unigrams is None:
            return int(max(self._library.get_vocab().values())) + 1
        return int(max([len(self._unigrams.scores) - 1, *self._added_ids.values()])) + 1

    def characters_read(self, limit: int) -> int:
        """How much of a long text `encode` reads at first."""
        return _CHARACTERS_A_TOKEN * (limit + _UNSURE_TOKENS)

    def encode(self, texts: Sequence[str], limit: int, prompt: str = "") -> Tokens:
        """Tokenizes texts, each between the prefix and the suffix.

        Args:
            texts: Any strings. A lone surrogate is read as U+FFFD.
            limit: The most tokens that a text may have in all. A longer one loses its end.
            prompt: What is put before each text.

        Returns:
            The tokens, and which texts were cut.
        """
        room = _ID_BYTES * (limit - len(self.prefix) - len(self.suffix))
        first_read = self.characters_read(limit)
        bodies = self._tokenize([prompt + text[:first_read] for text in texts])
        cut = []
        for row, text in enumerate(texts):
            read = first_read
            while read < min(len(text), _MOST_CHARACTERS):
                if len(bodies[row]) > room + _ID_BYTES * _UNSURE_TOKENS:
                    break
                read = min(4 * read, _MOST_CHARACTERS)
                bodies[row] = self._tokenize([prompt + text[:read]])[0]
            if len(bodies[row]) > room or len(text) > read:
                cut.append(row)
        framed = [self._packed_prefix + body[:room] + self._packed_suffix for body in bodies]
        ends = itertools.accumulate(len(ids) // _ID_BYTES for ids in framed)
        offsets = np.array([0, *ends], np.int32)
        return Tokens(np.frombuffer(b"".join(framed), np.int32), offsets, cut)

    def _tokenize(self, texts: list[str]) -> list[bytes]:
        """The packed ids of each text, with no prefix or suffix."""
        if self._word_pieces is None:
            return self._ask_library(texts)
        ids, counts = self._word_pieces.split(*code_points_of(texts))
        lengths = counts.tolist()
        bodies = _cut_at(ids, [0, *itertools.accumulate(max(length, 0) for length in lengths)])
        unread = [row for row, length in enumerate(lengths) if length < 0]
        if unread:
            others = self._ask_library([texts[row] for row in unread])
            for row, body in zip(unread, others, strict=True):
                bodies[row] = body
        return bodies

    def _ask_library(self, texts: list[str]) -> list[bytes]:
        """Given as the words of one sequence, the texts are still tokenized each by itself."""
        if not texts:
            return []
        texts = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        if self._unigrams is None:
            library = self._library
            true_ids = None
        else:
            library, true_ids = self._library_for(texts, self._unigrams)
        encoding = library.encode(texts, is_pretokenized=True, add_special_tokens=False)
        ids = encoding.ids if true_ids is None else true_ids[encoding.ids]
        text_of_piece = np.array(encoding.word_ids, np.int64)
        return _cut_at(ids, np.searchsorted(text_of_piece, np.arange(len(texts) + 1)).tolist())

    def _library_for(self, texts: list[str], table: UnigramTable) -> tuple[Any, Longs]:
        """A tokenizer with only the pieces that these texts can use, and the true id of each."""
        normalizer = self._library.normalizer
        normalised = map(normalizer.normalize_str, texts) if normalizer else texts
        ids = table.ids_for(" ".join(normalised))
        unknown_id = int(np.searchsorted(ids, table.unknown_id))
        library = tokenizers.Tokenizer(tokenizers.models.Unigram(table.entries(ids), unknown_id))
        if normalizer:
            library.normalizer = normalizer
        library.pre_tokenizer = self._library.pre_tokenizer
        library.add_tokens(list(self._library.get_added_tokens_decoder().values()))
        true_ids = np.append(ids, np.zeros(len(self._added_ids), np.int64))
        for spelling, true_id in self._added_ids.items():
            true_ids[library.token_to_id(spelling)] = true_id
        return library, true_ids


def _packed(ids: Sequence[int] | Array) -> bytes:
    """Bytes are far quicker than arrays to cut and join, text by text."""
    return np.asarray(ids, np.int32).tobytes()


def _cut_at(ids: Sequence[int] | Array, offsets: Sequence[int]) -> list[bytes]:
    packed = _packed(ids)
    spans = itertools.pairwise(offsets)
    return [packed[_ID_BYTES * start : _ID_BYTES * end] for start, end in spans]
