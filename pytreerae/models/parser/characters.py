"""How the parser's features see a character. The core knows ASCII, and asks here for the rest."""

from __future__ import annotations

import functools
import unicodedata

# Typographic quotes, apostrophes and hyphens are read as those of a keyboard.
KEYBOARD_MARKS = str.maketrans("‘’´ʼ“”„‐‑−", "''''\"\"\"---")
_UPPER = ord("A")
_LOWER = ord("a")
_LETTER = ord("x")
_DIGIT = ord("0")
_MARK = ord("m")
_SYMBOL = ord("§")


@functools.lru_cache(1 << 16)
def describe(code: int) -> tuple[int, int, int]:
    """Describes a character as csrc/parsing/line.h needs it. Stored parsers fix these numbers.

    Args:
        code: Its code point.

    Returns:
        Its lower case, with all digits alike; its category; and that with all letters alike.
    """
    character = chr(code).translate(KEYBOARD_MARKS)
    category = unicodedata.category(character)
    lower = ord(character.lower()[0])
    if category[0] == "L":
        return lower, {"Lu": _UPPER, "Ll": _LOWER}.get(category, _LETTER), _LETTER
    if category[0] == "M" or category == "Cf":
        return lower, _MARK, _LETTER
    if category == "Nd":
        return _DIGIT, _DIGIT, _DIGIT
    sign = lower if code < 128 or category[0] == "P" else _SYMBOL
    return lower, sign, sign
