"""Signs that are tokens of their own in any language, and that most treebanks hardly show.

The tokenizer sees each with blanks around it, as its treebank would have had it.
"""

from __future__ import annotations

import re

CUT = "\0"  # stands between two tokens that touch; `kCut` in csrc/parsing/line.h

_CURRENCIES = "¢£¤¥֏؋৳฿៛﷼＄￠￡￥￦" + "".join(map(chr, range(0x20A0, 0x20C1)))
_DASHES = "‒–—―⸺⸻"
_QUOTES = "«»‹›"
_OTHERS = "…•‣§¶†‡©®™¡¿×÷±≈≠≤≥→←⇒‰"
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SIGNS = f"{_CURRENCIES}{_DASHES}{_QUOTES}{_OTHERS}"
# It starts with one set of characters, which makes the search several times as fast.
_APART = re.compile(
    rf"""([{_SIGNS}{_SUPERSCRIPTS}°\[]) (?:
        (?P<sign> (?<=[{_SIGNS}]) \1* )
      | (?<=[.,;:!?][{_SUPERSCRIPTS}\[]) | (?<=\]\[)  # a footnote mark
      | (?<=\d°)
    )""",
    re.VERBOSE,
)
_NEEDLESS_CUTS = re.compile(r"\0(?:(?=[\0 \n])|(?<=[ \n]\0)|(?<=\A\0))")

# What the network reads for a sign that its treebank lacks.
COMMONER_SIGNS = {
    **dict.fromkeys(_CURRENCIES, "$"),
    **dict.fromkeys(_DASHES, "--"),
    **dict.fromkeys(_QUOTES, '"'),
    **dict.fromkeys("‒–•‣", "-"),
    **dict.fromkeys("¿¡", "("),
    "…": "...",
    "‰": "%",
}


def with_cuts(text: str) -> str:
    """Sets signs apart from what they touch.

    Args:
        text: Single-spaced lines, each with its line end.

    Returns:
        The same, with a `CUT` wherever a token must start and no space shows it.
    """
    if text.isascii() and "[" not in text:
        return text
    return _NEEDLESS_CUTS.sub("", _APART.sub(_set_apart, text))


def _set_apart(match: re.Match[str]) -> str:
    # "°C" and "[2]" only start a token.
    return CUT + match[0] + (CUT if match["sign"] is not None else "")
