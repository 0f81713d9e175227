"""A plain tokeniser for raw text. Text that it has tokenised comes through it unchanged."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from pytreerae.text.detokenise import spacing_by_rule

_MOSES_ESCAPES = {
    "&apos;": "'",
    "&quot;": '"',
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&#124;": "|",
    "&#91;": "[",
    "&#93;": "]",
}
_ESCAPE = re.compile("|".join(_MOSES_ESCAPES))
# Combining marks are not word characters to `re`, but are parts of words in many scripts.
_LETTER = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u0e31-\u0e4e]"
_ELISION = r"(?:[cdjlmnst]|[^\W\d]*qu|dell|all|nell|un)'"
_TOKEN = re.compile(
    rf"'(?:s|re|ve|m|ll|d|t)\b(?!')|{_ELISION}(?!(?:s|t|d)\b)|\d+(?:[.,:]\d+)+"
    rf"|{_LETTER}+(?:-{_LETTER}+|'(?!(?:s|re|ve|m|ll|d|t)\b){_LETTER}+)*|\.\.\.|\S",
    re.I,
)
_ATTACHED_STOP = re.compile(r"[^\W\d_]{3}(?:[,!?](?: |$)|\.$)")


def tokenise(line: str) -> list[str]:
    line = _ESCAPE.sub(lambda match: _MOSES_ESCAPES[match[0]], line).replace("’", "'")
    return _TOKEN.findall(unicodedata.normalize("NFC", line))


def detokenise(tokens: Sequence[str]) -> str:
    spaces = spacing_by_rule(tokens)
    for index, token in enumerate(tokens):
        if re.fullmatch(_ELISION, token, re.I):
            spaces[index] = False
        elif index and token.lower() == "'t":
            spaces[index - 1] = False
    return "".join(
        token + " " * space for token, space in zip(tokens, spaces, strict=True)
    ).rstrip()


def looks_raw(lines: Sequence[str]) -> bool:
    """Whether stops and commas are often attached to their words."""
    sample = lines[:: len(lines) // 1000 + 1]
    return 5 * sum(bool(_ATTACHED_STOP.search(line)) for line in sample) > len(sample)
