"""Numbers and their units, in one spelling: "1,000 kg" and "a thousand kilos" read alike."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

# Digits, with any sign, thousands and decimals. A hyphen after a word or a number is no sign.
NUMERAL = r"(?:(?<![\w)%-])-)?(?:\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|(?<![\w.])\.\d+)"
_NUMERAL = re.compile(NUMERAL)
_MOST_DIGITS = 24  # a longer number is a code, and is compared as it is written


def _counted(names: str, start: int, step: int) -> dict[str, int]:
    return {name: start + step * place for place, name in enumerate(names.split())}


_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_FIRSTS = "first second third fourth fifth sixth seventh eighth ninth"
_TENTHS = (
    "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth "
    "nineteenth twentieth"
)
_CARDINALS = {
    **_counted(f"zero {_ONES} {_TEENS}", start=0, step=1),
    **_counted("twenty thirty forty fifty sixty seventy eighty ninety", start=20, step=10),
}
_ORDINALS = {**_counted(f"{_FIRSTS} {_TENTHS}", start=1, step=1), "thirtieth": 30}
_SCALES = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}
_SHORT_SCALES = {"k": 10**3, "mn": 10**6, "bn": 10**9}
_OTHER_NUMBERS = {"twice": ("2", "times"), "thrice": ("3", "times"), "half": ("0.5",)}
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_SIGNS = ("minus", "negative")

# Each unit's name, then the spellings that mean it after a number.
_UNIT_SPELLINGS = """
    microgram mcg μg ug, milligram mg, gram g gm, kilogram kg kgs kilo kilos, ounce oz,
    pound lb lbs £ gbp, ton tonne tonnes, millilitre ml cc milliliter milliliters,
    litre l liter liters, gallon gal, pint, cup, teaspoon tsp, tablespoon tbsp,
    nanometre nm, millimetre mm millimeter millimeters, centimetre cm centimeter centimeters,
    metre m meter meters, kilometre km kilometer kilometers, inch inches, foot ft feet, yard yd,
    mile mi, acre, hectare ha, mph, kph kmh, knot, millisecond ms, second sec secs,
    minute min mins, hour h hr hrs, day, week wk wks, month, year yr yrs, decade, century,
    dollar $ usd bucks, euro € eur, yen ¥ jpy, rupee ₹ inr, franc chf, cad, aud, cent ¢,
    penny pence, percent % pct, celsius c centigrade, fahrenheit f, kelvin, byte, kilobyte kb,
    megabyte mb, gigabyte gb, terabyte tb, kbps, mbps, gbps, hertz hz, khz, mhz, ghz, volt v,
    millivolt mv, kilovolt kv, watt w, kilowatt kw, megawatt mw, kwh, mwh, amp,
    milliamp ma, calorie cal kcal, mmol, mol, iu, psi, forenoon am, afternoon pm
"""
_UNIT_OF = {
    spelling: spellings.split()[0]
    for spellings in _UNIT_SPELLINGS.split(",")
    for spelling in spellings.split()
}
UNITS = frozenset(_UNIT_OF.values())


def is_number(token: str) -> bool:
    """Whether a token, or a term, is a number in digits."""
    return token[-1].isdecimal()


def with_plain_numbers(tokens: Sequence[str]) -> list[str]:
    """Spell each number in plain digits, and the unit that follows it by its name.

    Args:
        tokens: In lower case, with each match of `NUMERAL` as one token.

    Returns:
        The tokens, with one for each number: "minus", "two", "hundred", "kg" give "-200",
        "kilogram".
    """
    plain: list[str] = []
    position = 0
    while position < len(tokens):
        token = tokens[position]
        follows_number = bool(plain) and is_number(plain[-1])
        takes_unit = follows_number or plain[-1:] in (["/"], ["per"], ["°"], ["degrees"], ["a"])
        if takes_unit and token in _UNIT_OF:
            plain.append(_UNIT_OF[token])
        elif is_number(token) and len(token) > _MOST_DIGITS:
            plain.append(token)
        elif is_number(token) or token in _CARDINALS or token in _ORDINALS or token in _SCALES:
            value, position = _read_number(tokens, position)
            if plain and plain[-1] in _SIGNS:
                plain.pop()
                value = -value
            plain.append(f"{value.normalize():f}")
            continue
        elif not (follows_number and token in _ORDINAL_ENDINGS):
            plain.extend(_OTHER_NUMBERS.get(token, (token,)))
        position += 1
    return plain


def _read_number(tokens: Sequence[str], start: int) -> tuple[Decimal, int]:
    """The value of the number that begins at `start`, and the position after it."""
    first = tokens[start]
    if first in _ORDINALS:
        return Decimal(_ORDINALS[first]), start + 1
    total = Decimal(0)  # of the groups that "thousand" or "million" has closed
    group = Decimal(0)
    room = 100  # a word adds to the group only if it is less: "twenty one", but not "one twenty"
    end = start
    if _NUMERAL.fullmatch(first):
        group = Decimal(first.replace(",", ""))
        room = 0
        end += 1
    for position in range(end, min(len(tokens), start + _MOST_DIGITS)):
        token = tokens[position]
        scale = _SCALES.get(token) or _SHORT_SCALES.get(token)
        if scale:
            group = (group or 1) * Decimal(scale)
            room = 100
            if scale >= 1000:
                total += group
                group = Decimal(0)
        elif _CARDINALS.get(token, room) < room:
            group += _CARDINALS[token]
            room = 10 if _CARDINALS[token] >= 20 else 0
        elif _ORDINALS.get(token, room) < room and token != "second":
            return total + group + _ORDINALS[token], position + 1
        elif token == "and" and room == 100:
            continue
        else:
            break
        end = position + 1
    return total + group, end
