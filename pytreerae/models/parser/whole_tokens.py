"""What stays one token in any language: addresses, codes, emoji and the slots of templates."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pytreerae.arrays import Longs
from pytreerae.models.parser.characters import STRAIGHT_QUOTES

if TYPE_CHECKING:
    import regex

# Each alternative starts only where its run starts, or is bounded, so that matching stays linear.
_SPACED_SLOT = r"""
    \[ (?P<filler> [^\[\]\n]{1,200}+ ) \] \( [^()\s]{1,500}+ \)
  | \{\{ \ ? (?P<name> [\w.]{1,60}+ ) \ ? \}\}
"""
_SLOT = r"""
    \$? \{ (?P<name> [\w.:!-]{0,60}+ ) \}
  | < /? (?P<name> \p{L} [\w-]{0,60}+ ) /? >
  | (?<!\w) % (?: \( (?P<name> \w{1,60}+ ) \) | \d\$ )? [sd] (?!\w)
"""
_PICTURE = r"[\p{Extended_Pictographic}--[©®™]] [\p{Emoji_Modifier}\ufe0f\U000e0020-\U000e007f]*+"
_EMOJI = rf"""
    {_PICTURE} (?: \u200d {_PICTURE} )*+ | \p{{Regional_Indicator}}{{2}} | [0-9\#*] \ufe0f? \u20e3
"""
# Brackets belong to an address only in pairs, and stops only inside it.
_PATH = r"""(?: [.,;:!?'*]{0,9}+ (?: [\w\-~/\#@$&+=%|^] | \( [^\s()]{0,200}+ \) ) )++"""
_ADDRESS = rf"""
    (?<![\w.+-]) (?i:
        (?: [a-z][a-z0-9+]{{1,15}}+ :// | www\. | mailto: ) {_PATH}
      | [\w.+-]++ @ [\w-]++ (?: \. [\w-]++ )*+
      | [\w-]++ \. (?: pdf | docx? | xlsx? | pptx? | txt | csv | json | png | jpe?g | gif | zip ) \b
      | (?: [a-z0-9-]++ \. (?=\w) )++
        (?: (?: com | org | net | edu | gov | io ) \b | [a-z]{{2,6}}+ (?=/) )
        (?: (?=/) {_PATH} )?
    )
  | (?<![\w@\#]) [@\#] \p{{L}} \w*+
"""
# A code has a digit after a letter, an underscore, or three groups of digits.
_CODE = r"""
    (?<![\w-]) (?= [\w-]{0,60}?
        (?: [A-Za-z] -? [0-9] | [A-Za-z0-9] _ [A-Za-z0-9] | [0-9] - [0-9]++ - [0-9] ) )
    [A-Za-z0-9]++ (?: (?: [-_] | (?<=[0-9]) [.:] (?=[0-9]) ) [A-Za-z0-9]++ )*+ (?!\w)
"""
_WHOLE = "|".join([_SLOT, _ADDRESS, _EMOJI, _CODE])
_STOOD_IN_FOR = f"{_SPACED_SLOT} | {_SLOT} | (?P<emoji> {_EMOJI} )"
# Few stretches between spaces have one of these, without which `_WHOLE` cannot match.
_SIGN = r"[_@#%<{/.\u203c-\U0010ffff0-9](?:(?<![.0-9])|(?<=\.)\w|(?<=[A-Za-z-][0-9]))"


@functools.cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    """On first use, since a command that reads trees would start a twentieth of a second later."""
    import regex

    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)


def whole_tokens(text: str, chunks: tuple[Longs, Longs]) -> Iterator[tuple[int, int]]:
    """Where each starts and ends; a later one overrules. `chunks` is as `Characters` gives it."""
    end, signs = 0, re.compile(_SIGN)
    while sign := signs.search(text, end):
        start, end = (int(bounds[sign.start()]) for bounds in chunks)
        yield from (match.span() for match in _compiled(_WHOLE).finditer(text, start, end))
    if "](" in text or "{{" in text:
        yield from (match.span() for match in _compiled(_SPACED_SLOT).finditer(text))


def whole_spans(text: str) -> list[tuple[int, int]]:
    """The same for one short line, in order and with none inside another."""
    if not (re.search(_SIGN, text) or "](" in text):
        return []
    return [match.span() for match in _compiled(f"{_SPACED_SLOT} | {_WHOLE}").finditer(text)]


def stand_in(form: str) -> str:
    """What the network reads for a word. No treebank has slots, and few have emoji."""
    if form.isalnum():
        return form
    if not (match := _compiled(_STOOD_IN_FOR).fullmatch(form)):
        return form.translate(STRAIGHT_QUOTES)
    filler = (match["filler"] or "").split()
    return ":)" if match["emoji"] else filler[-1] if filler else (match["name"] or "x").title()
