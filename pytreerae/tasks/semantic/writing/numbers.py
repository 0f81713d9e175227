"""Numbers that come in pieces. A vector shows the pieces far better than which go together."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pytreerae.models.distilled.pieces import GOES_ON, Pieces
from pytreerae.models.t5.prompts import Prompt

_DIGIT = re.compile(r"\d")
_WORD_WITH_DIGIT = re.compile(r"\w*\d\w*")


def has_split_number(prompt: Prompt) -> bool:
    """Whether some piece goes on with a number."""
    return any(piece.startswith(GOES_ON) for piece in _number_pieces(prompt.pieces))


def without_numbers(prompt: Prompt) -> Prompt:
    """The same, less each piece that has a digit."""
    pairs = zip(prompt.pieces, prompt.amounts, strict=True)
    kept = {piece: amount for piece, amount in pairs if not _DIGIT.search(piece)}
    return prompt._replace(pieces=list(kept), amounts=list(kept.values()))


def may_invent_number(text: str, prompt: Prompt, pieces: Pieces) -> bool:
    """Whether a text has a number that the prompt's pieces do not settle."""
    words = _WORD_WITH_DIGIT.findall(text)
    if not words:
        return False
    written = _number_pieces([pieces.texts[piece] for piece in pieces.of_texts(words).ids.tolist()])
    if not has_split_number(prompt):
        return any(piece.startswith(GOES_ON) for piece in written)
    read = _number_pieces(prompt.pieces)
    is_only_way = len(words) == 1 and len(read) == 2 and sorted(written) == sorted(read)
    return not is_only_way


def _number_pieces(pieces: Sequence[str]) -> list[str]:
    return list(filter(_DIGIT.search, pieces))
