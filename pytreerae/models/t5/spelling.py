"""T5's tokens: from texts, from the uncased pieces of a reading, and back to texts."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterable

import tokenizers

from pytreerae.models.t5.architecture import END

SPACE = "\u2581"  # how a token spells the space before it
CONTINUES = "##"  # how a piece says that it goes on with a word
_REMEMBERED_PIECES = 1 << 15
_SURROGATE = re.compile("[\ud800-\udfff]")
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Spelling:
    """Any number of threads may use one at once.

    Args:
        definition: The content of a tokenizer.json with a Unigram model.

    Attributes:
        tokens: The spelling of each token. Those that are no text, such as the end, have none.

    Raises:
        ValueError: If the definition is not such a tokenizer's.
    """

    def __init__(self, definition: str) -> None:
        try:
            self._library = tokenizers.Tokenizer.from_str(definition)
            model = json.loads(definition)["model"]
            self.tokens: list[str] = [token for token, _ in model["vocab"]]
            self._scores: list[float] = [score for _, score in model["vocab"]]
        except Exception as error:  # the library raises nothing narrower
            raise ValueError(f"it is no Unigram tokenizer: {error}") from None
        self._library.no_padding()
        self._library.no_truncation()
        for special in self._library.get_added_tokens_decoder():
            self.tokens += [""] * (special + 1 - len(self.tokens))
            self.tokens[special] = ""
        self.of_piece = functools.lru_cache(_REMEMBERED_PIECES)(self._of_piece)

    def of_text(self, text: str) -> list[int]:
        """The tokens of a text, with the one that ends it."""
        plain = _SURROGATE.sub("\ufffd", text).translate(_TYPOGRAPHY)
        return [*self._library.encode(plain, add_special_tokens=False).ids, END]

    def can_spell(self, text: str) -> bool:
        """Whether it has a token for every character. It lacks some signs, and most scripts."""
        return all(self.tokens[token] for token in self.of_text(text)[:-1])

    def text(self, tokens: Iterable[int]) -> str:
        """What some tokens spell."""
        joined = "".join(self.tokens[token] for token in tokens)
        return " ".join(joined.replace(SPACE, " ").split())

    def _of_piece(self, piece: str) -> tuple[int, ...]:
        """The tokens of a piece in its likeliest case. None, if T5 cannot spell it."""
        piece = _SURROGATE.sub("\ufffd", piece).translate(_TYPOGRAPHY)
        if piece.startswith(CONTINUES):
            forms = [piece.removeprefix(CONTINUES)]
        elif not piece[:1].isalnum():
            forms = [piece]
        else:
            forms = [SPACE + form for form in (piece, piece.capitalize(), piece.upper())]
        splits = [tuple(token.id for token in self._library.model.tokenize(form)) for form in forms]
        known = [split for split in splits if all(self.tokens[token] for token in split)]
        return max(known, key=lambda split: sum(self._scores[token] for token in split), default=())
