"""How one side's text becomes token ids, and back."""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pytreerae.formats.model_file import ModelFile
from pytreerae.lazy import cached_property
from pytreerae.models.translation.config import TranslationConfig
from pytreerae.text.sequences import END, Sequences
from pytreerae.text.subwords import learn_pieces, splitter_of
from pytreerae.text.tokenise import detokenise, looks_raw, tokenise
from pytreerae.text.vocabulary import UNKNOWN, UNKNOWN_ID, TokenVocabulary
from pytreerae.text.words import ids_of
from pytreerae.training.distributed.group import ProcessGroup

_RESERVED = ["</s>", UNKNOWN]
_FIRST_ROW = END + 1
UNKNOWN_ROW = _FIRST_ROW + UNKNOWN_ID
_BPE_MARK = re.compile("@@(?: |$)")
_TOKEN = re.compile(r"[^ \t\r\n]+")
_WORD_START = "▁"


@dataclass(frozen=True)
class Preparation:
    raw: bool  # tokenised on the way in, and detokenised on the way out
    lowercase: bool
    keeps_bpe: bool  # whether `@@` marks are part of the tokens

    def words(self, line: str) -> list[str]:
        line = line.lower() if self.lowercase else line
        if "@@" in line and not self.keeps_bpe:
            line = _BPE_MARK.sub("", line)
        if self.raw:
            return tokenise(line)
        # A tokeniser may have kept a no-break space inside a token.
        return _TOKEN.findall(line)


class Lexicon:
    """A model has a row for the end of the sentence, then one for each word or subword piece of
    the vocabulary. So a `</s>` in the text is an unknown word, and ends nothing."""

    def __init__(self, preparation: Preparation, tokens: list[str], pieces: bytes = b"") -> None:
        self.preparation, self.tokens = preparation, tokens
        self._vocabulary = TokenVocabulary(tokens[_FIRST_ROW:], np.zeros(0, np.int64))
        self._pieces = pieces  # a sentencepiece model

    def __len__(self) -> int:
        return len(self.tokens)

    @staticmethod
    def learn(
        parts: Callable[[], Iterable[list[str]]], config: TranslationConfig, group: ProcessGroup
    ) -> Lexicon:
        """From the lines of all ranks. `parts` gives this one's anew at each call."""
        votes = group.total(
            Counter(
                lines=len(lines),
                raw=len(lines) * looks_raw(lines),
                cased=any(line != line.lower() for line in lines),
                bpe=any(map(_BPE_MARK.search, lines)),
            )
            for lines in parts()
        )
        raw = 2 * votes["raw"] > votes["lines"] if config.text == "auto" else config.text == "raw"
        lowercase = config.lowercase or not votes["cased"]
        keeps_bpe = not raw and bool(votes["bpe"])
        preparation = Preparation(raw, lowercase, keeps_bpe)
        lines = itertools.chain.from_iterable(parts())
        counts = group.total(Counter(itertools.chain.from_iterable(map(preparation.words, lines))))
        pieces, least = b"", config.min_count
        if config.subwords and counts:
            pieces, least, word_counts = learn_pieces(counts, config.subwords), 0, counts
            splitter = splitter_of(pieces)
            counts = Counter({splitter.id_to_piece(i): 0 for i in range(len(splitter))})
            for word, count in word_counts.items():
                for piece in splitter.encode(word, out_type=str):
                    counts[piece] += count
        kept = [
            token for token, count in counts.items() if count >= least and token not in _RESERVED
        ]
        kept.sort(key=lambda token: (-counts[token], token))
        return Lexicon(preparation, _RESERVED + kept, pieces)

    def encode(self, sentences: Iterable[list[str]]) -> Sequences:
        if self._pieces:
            sentences = ([piece for word in s for piece in self.split(word)] for s in sentences)
        ids = ids_of(sentences, self._vocabulary)
        return Sequences(ids.ids + np.int32(_FIRST_ROW), ids.offsets)

    def decode(self, ids: Iterable[int]) -> str:
        words = [self.tokens[index] for index in ids]
        if self._pieces:
            words = self._splitter.decode_pieces(words).split() if words else []
        return detokenise(words) if self.preparation.raw else " ".join(words)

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
        return functools.lru_cache(1 << 16)(
            lambda word: self._splitter.encode(word, out_type=str) or [_WORD_START]
        )
