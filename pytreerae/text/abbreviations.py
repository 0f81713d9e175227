"""Words whose stop is their own, and words that show where a sentence starts.

A treebank has too few of either to learn them from. The lists are English, with the commonest
abbreviations of its neighbours. They leave out what is more often a word, such as "sun" or "no",
unless case or a number tells the two apart.
"""

from __future__ import annotations

import enum
import re

# Each needs what follows it. A capitalised entry matches only with a capital.
LEADING = frozenset(
    """
    mr mrs Ms Mx messrs dr drs Prof Profs Rev Revd Fr Msgr Hon Rt Pres Gov Sen Rep Reps Amb Atty
    Supt Insp Det Gen Lt Lieut Col Maj Capt Cpt Cmdr Cdr Adm Brig Sgt Cpl Pvt Asst Assoc Mt Mts Ft
    Pt Ste Mme Mlle MM Sra Srta Dra Dott Ing Hr
    e.g eg i.e cf viz vs approx appx ca circ incl excl esp resp abbr a.k.a w.r.t
    z.b d.h bzw vgl ggf evtl inkl p.ex env
    """.split()
)
# Each is an abbreviation before a number, as in "Fig. 3".
_NUMBERING = frozenset(
    """
    no nos nr fig figs tab tbl eq eqs eqn sec sect ch chap vol vols pp pg para art ref refs ex app
    suppl thm prop def cor lem alg op ver rev ext tel ste apt rm fl est max min avg tot rs pop
    jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun
    """.split()
)
# Each may also be the last word of its sentence.
_TRAILING = frozenset(
    """
    etc al seq ibid cit ff inc ltd co corp bros llc plc pty jr sr esq ph.d st ave blvd rd hwy ln sq
    dept depts univ assn govt intl natl mfg mgmt misc dist div ed eds edn trans repr sp spp var
    oz lb lbs ft yd yds mi gal qt pt tsp tbsp doz pkg hr hrs min mins sec secs mo mos yr yrs wk wks
    jan feb apr aug sep sept oct nov dec tue tues thu thur thurs fri abt acct amt appt attn bldg qty
    ala ariz calif colo conn fla ga kan ky md mich minn mont neb nev okla tenn tex va vt wis wyo
    usw
    """.split()
)
_INITIALS = re.compile(r"(?:[^\W\d_]\.-?)*[^\W\d_]")  # "J", "J.-P" and "p.m"
_DEGREE = re.compile(r"(?:[A-Z][a-z]{0,3}\.){1,3}[A-Z][a-z]{0,3}")  # "M.Sc" and "Ed.D"

# With a capital, these seldom stand anywhere but at the start of a sentence.
_OPENERS = frozenset(
    """
    The A An This That These Those There Here It Its He She We They You His Her Our Their Your My
    What When Where Which Who Why How If But And Or So Yet However Then Thus Therefore Also Still
    Although Though Because Since While After Before During In On At For From With By To As Of
    Some Many Most Few All Both Each Every Other Another Such Not Now Later Next Meanwhile Please
    Is Are Was Were Does Did Has Have Had Could Would Should Let Nobody Nothing Everyone Despite
    """.split()
)
_LAST_WORD = re.compile(r"(?<![\w.])[\w.'’-]*\Z")
_LONGEST_WORD = 24
_FIRST_WORD = re.compile(r"""["'“‘«(\[]*([^\W\d_]+)(?![\w.-])""")
_NUMBER = re.compile(r"[(\[$£€#~]?(?:\d|[A-Z]\.?\d|[IVX]{2,}\b)")


class Abbreviation(enum.Enum):
    """Whether a sentence can end with it."""

    LEADING = enum.auto()  # hardly ever, as with "Prof."
    INITIAL = enum.auto()  # seldom, as with "J."
    TRAILING = enum.auto()  # often, as with "etc."


def last_word(text: str, end: int) -> str:
    """The word that ends at this place, with any stops inside it. Empty if it is very long."""
    match = _LAST_WORD.search(text, max(0, end - _LONGEST_WORD), end)
    return match[0].lstrip("'’-") if match else ""


def abbreviation_kind(word: str, following: str) -> Abbreviation | None:
    """Tells whether the stop after a word marks an abbreviation.

    Args:
        word: What stands before the stop, without any opening bracket or quote.
        following: The next word, as written.

    Returns:
        The kind of abbreviation, or None for an ordinary word.
    """
    lower = word.lower()
    if is_leading(word) or (lower in _NUMBERING and _NUMBER.match(following)):
        return Abbreviation.LEADING
    if word == "St" or (len(word) == 1 and word.isalpha()):
        return Abbreviation.INITIAL
    if lower in _TRAILING or _INITIALS.fullmatch(word) or _DEGREE.fullmatch(word):
        return Abbreviation.TRAILING
    return None


def is_leading(word: str) -> bool:
    """Whether the word, with a stop, is an abbreviation that needs what follows it."""
    # In capitals, "CA" and "MS" are more often names.
    return word in LEADING or (word.lower() in LEADING and not word.isupper())


def opens_sentence(word: str) -> bool:
    """Whether the word, as written, is a sure sign of a new sentence."""
    match = _FIRST_WORD.match(word)
    return match is not None and match[1] in _OPENERS
