"""Spacing and capitals by rule, for words that come with none of their own."""

from __future__ import annotations

import re
from collections.abc import Sequence

_CLOSING = re.compile(r"[.,;:!?…%)\]}”’»、。，！？]+|n['’]t|['’](?:s|re|ve|m|ll|d)", re.I)
_OPENING = re.compile(r"[(\[{“‘«¿¡$£#]")
_JOINING = ("-", "/")


def spacing_by_rule(words: Sequence[str]) -> list[bool]:
    """Whether a space follows each word."""
    spaces, open_quotes = [True] * len(words), set[str]()
    for index, word in enumerate(words):
        opens, closes = bool(_OPENING.fullmatch(word)), bool(_CLOSING.fullmatch(word))
        if word in ('"', "'"):
            # A lone apostrophe with no partner after it is a possessive.
            opens = word not in open_quotes and (word == '"' or word in words[index + 1 :])
            closes = not opens
            (open_quotes.add if opens else open_quotes.discard)(word)
        if opens or word in _JOINING:
            spaces[index] = False
        if index and (closes or word in _JOINING):
            spaces[index - 1] = False
    return [*spaces[:-1], True] if spaces else []


def capitalise_opening(words: Sequence[str]) -> list[str]:
    """Gives a capital to the first word, past any quotes or brackets."""
    result = list(words)
    for index, word in enumerate(words):
        if any(map(str.isalnum, word)):
            result[index] = word[0].title() + word[1:] if word.islower() else word
            break
    return result


def looks_tokenised(words: Sequence[str], space_after: Sequence[bool]) -> bool:
    """Whether the spacing is a tokeniser's: a space everywhere, even before a stop or a comma."""
    return all(space_after) and any(word in (".", ",", "n't", "'s") for word in words[1:])
