"""How one side's text becomes token ids, and back."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from pytreerae.arrays import Mask
from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.models.translation.preparation import PLACEHOLDERS, Preparation
from pytreerae.text.sequences import END, Sequences
from pytreerae.text.subwords import learn_pieces, splitter_of
from pytreerae.text.vocabulary import UNKNOWN, UNKNOWN_ID, TokenVocabulary
from pytreerae.text.words import ids_of

_RESERVED = ["</s>", UNKNOWN]
_FIRST_ROW = END + 1
UNKNOWN_ROW = _FIRST_ROW + UNKNOWN_ID
_WORD_START = "▁"


class Lexicon:
    """A model has a row for the end of the sentence, then one for each word or subword piece of
    the vocabulary. So a `</s>` in the text is an unknown word, and ends nothing."""

    def __init__(self, preparation: Preparation, tokens: list[str], pieces: bytes = b"") -> None:
        self.preparation, self.tokens = preparation, tokens
        self._vocabulary = TokenVocabulary(tokens[_FIRST_ROW:], np.zeros(0, np.int64))
        self._pieces = pieces  # a sentencepiece model

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def has_placeholders(self) -> bool:
        """Whether it has learned to stand in for long numbers and addresses."""
        return any(placeholder in self._vocabulary for placeholder in PLACEHOLDERS)

    @cached_property
    def is_unknown(self) -> Mask:
        """For each row, whether it stands for a class of words: the unknown, or the private."""
        is_unknown = np.zeros(len(self), bool)
        is_unknown[_FIRST_ROW + self._vocabulary.ids([UNKNOWN, *PLACEHOLDERS])] = True
        return is_unknown

    @staticmethod
    def learn(preparation: Preparation, counts: Counter[str], config: TranslationConfig) -> Lexicon:
        """From the counts of a side's words, over all ranks."""
        kept = {word: count for word, count in counts.items() if count >= config.min_count}
        spelt = Counter({word: counts[word] for word in counts if word not in PLACEHOLDERS})
        pieces = b""
        if config.subwords and spelt:
            pieces = learn_pieces(spelt, config.subwords)
            placeholders = {word: kept[word] for word in PLACEHOLDERS if word in kept}
            kept = _piece_counts(pieces, spelt) | placeholders
        tokens = sorted(kept.keys() - set(_RESERVED), key=lambda token: (-kept[token], token))
        return Lexicon(preparation, _RESERVED + tokens, pieces)

    def encode(self, sentences: Iterable[list[str]]) -> Sequences:
        if self._pieces:
            sentences = ([piece for word in s for piece in self.split(word)] for s in sentences)
        ids = ids_of(sentences, self._vocabulary)
        return Sequences(ids.ids + np.int32(_FIRST_ROW), ids.offsets)

    def decode(self, ids: Iterable[int], source_texts: Sequence[str] = ()) -> str:
        """The line, with the source's `private_texts` in the places of their placeholders."""
        words: list[str] = []
        tokens = (self.tokens[index] for index in ids)
        for number, run in itertools.groupby(tokens, PLACEHOLDERS.get):
            if number is not None:
                words.append(
                    source_texts[number - 1] if 0 < number <= len(source_texts) else UNKNOWN
                )
            elif self._pieces:
                words += self._splitter.decode_pieces(list(run)).split()
            else:
                words += run
        return self.preparation.line(words)

    def put(self, file: ModelFile, side: str) -> None:
        file.settings[side] = asdict(self.preparation)
        file.put_strings(f"{side}.tokens", self.tokens)
        file.tensors[f"{side}.pieces"] = np.frombuffer(self._pieces, np.uint8)

    @staticmethod
    def get(file: ModelFile, side: str) -> Lexicon:
        tokens, pieces = file.strings(f"{side}.tokens"), file.tensors[f"{side}.pieces"].tobytes()
        if tokens[:2] != _RESERVED:
            raise ValueError(f"the {side} tokens lack the reserved ones")
        return Lexicon(Preparation(**file.settings[side]), tokens, pieces)

    @cached_property
    def _splitter(self) -> Any:
        return splitter_of(self._pieces)

    @cached_property
    def split(self) -> Callable[[str], list[str]]:
        """A word's subword pieces."""

        @functools.lru_cache(1 << 16)
        def split(word: str) -> list[str]:
            if word in PLACEHOLDERS:
                return [word]
            return self._splitter.encode(word, out_type=str) or [_WORD_START]

        return split


def _piece_counts(pieces: bytes, word_counts: Counter[str]) -> dict[str, int]:
    """Of every piece, even one that no word has."""
    splitter = splitter_of(pieces)
    counts = Counter({splitter.id_to_piece(index): 0 for index in range(len(splitter))})
    for word, count in word_counts.items():
        for piece in splitter.encode(word, out_type=str):
            counts[piece] += count
    return dict(counts)
