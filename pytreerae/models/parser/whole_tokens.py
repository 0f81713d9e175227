"""What stays one token in any language: addresses, codes, emoji, slots and abbreviations."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pytreerae.models.parser.characters import KEYBOARD_MARKS
from pytreerae.text.abbreviations import Abbreviation, abbreviation_kind, last_word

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
_SLOT_OPENERS = ("[", "{", "${", "<", "%")
_STOOD_IN_FOR = f"{_SPACED_SLOT} | {_SLOT} | (?P<emoji> {_EMOJI} )"
# Few stretches between spaces have one of these, without which `_WHOLE` cannot match.
_SIGN = r"[_@#%<{/.\u203c-\U0010ffff0-9](?:(?<![.0-9])|(?<=\.)\w|(?<=[A-Za-z-][0-9]))"
# Scripts that use these have no blanks, so unlike other signs they are not shown any.
_WIDE_PUNCTUATION = re.compile(r"[，。、！？；：（）「」『』【】《》](?!(?<=\d[，：])\d)")
_INNER_STOP = re.compile(r"\.(?<=\w\.) (?=(?P<next>[^ \n]{1,8}))")


@functools.cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    """On first use, since a command that reads trees would start a twentieth of a second later."""
    import regex

    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)


def whole_tokens(text: str) -> Iterator[tuple[int, int]]:
    """Finds what must be one token.

    Args:
        text: Single-spaced lines, each with its line end.

    Yields:
        Where each starts and ends. A later one overrules.
    """
    yield from _abbreviations(text)
    end = 0
    for sign in re.finditer(f"{_SIGN}[^ \n]*", text):
        start = max(text.rfind(" ", end, sign.start()), text.rfind("\n", end, sign.start())) + 1
        end = sign.end()
        yield from (match.span() for match in _compiled(_WHOLE).finditer(text, start, end))
    if not text.isascii():
        yield from (match.span() for match in _WIDE_PUNCTUATION.finditer(text))
    if "](" in text or "{{" in text:
        yield from (match.span() for match in _compiled(_SPACED_SLOT).finditer(text))


def _abbreviations(text: str) -> Iterator[tuple[int, int]]:
    """Those whose stop cannot also end the sentence, as in "Prof. Lind" and "et al. found"."""
    for stop in _INNER_STOP.finditer(text):
        word = last_word(text, stop.start())
        kind = abbreviation_kind(word, stop["next"])
        if kind is Abbreviation.LEADING or (kind and not stop["next"][0].isupper()):
            yield stop.start() - len(word), stop.start() + 1


def whole_spans(text: str) -> list[tuple[int, int]]:
    """The same for one short line, in order and with none inside another."""
    if not (re.search(_SIGN, text) or "](" in text):
        return []
    return [match.span() for match in _compiled(f"{_SPACED_SLOT} | {_WHOLE}").finditer(text)]


def stand_in(form: str) -> str:
    """What the network reads for a word. No treebank has slots, and few have emoji."""
    if form.isascii() and not form.startswith(_SLOT_OPENERS):
        return form
    match = None if form.isalnum() else _compiled(_STOOD_IN_FOR).fullmatch(form)
    if not match:
        return form.translate(KEYBOARD_MARKS)
    if match["emoji"]:
        return ":)"
    filler = (match["filler"] or "").split()
    return filler[-1] if filler else (match["name"] or "x").title()
