"""English words that exclude each other. The lists were written by a language model."""

from __future__ import annotations

import functools
from collections import defaultdict

from pytreerae.text.numerals import UNITS
from pytreerae.text.terms import stem_of, stems

_CACHED_WORDS = 1 << 15
_SHORTEST_BASE = 3  # letters, so that "into" is not the opposite of "to"

# Commas part the scales. On each, the words between two bars exclude all the others.
_SCALES = """
    on | off, in into inside indoors | out outside outdoors, up | down, before | after,
    above over | below under beneath, for | against, with | against, yes | no, true | false,
    right correct | wrong, left | right, top | bottom, front | back rear, forward | backward back,
    all every always everyone | some sometimes someone, many most | few, often | sometimes,
    more greater | less fewer, most | least, max maximum | min minimum, plus | minus,
    positive | negative, good great excellent | bad poor terrible awful, better | worse,
    best | worst, big large huge | small little tiny, bigger larger | smaller,
    biggest largest | smallest, high | low, higher upper | lower, highest | lowest,
    long tall | short, longer taller | shorter, longest tallest | shortest, wide | narrow,
    thick fat | thin, deep | shallow, heavy dark | light, hot warm | cold cool,
    hotter warmer | colder cooler, wet | dry, fast quick | slow, faster quicker | slower,
    quickly | slowly, early | late, earlier | later, old | new young, older | newer younger,
    oldest | newest youngest latest, next | last previous, strong | weak, stronger | weaker,
    hard difficult | easy simple, harder | easier, hard | soft, loud | quiet, rich | poor,
    cheap | expensive, cheaper | dearer, full | empty, clean | dirty, near | far,
    safe harmless | dangerous harmful toxic, healthy | sick ill, alive live survive | dead die,
    happy glad | sad angry, love like enjoy | hate, friend ally | enemy, polite | rude,
    guilty | innocent, convict | acquit, benign | malignant, acute | chronic, mild | severe,
    present | absent, presence | absence, public | private, same similar | different,
    major | minor, majority | minority, odd | even, real genuine | fake, awake | asleep,
    required mandatory compulsory | optional, permanent | temporary, manual | automatic,
    manually | automatically, horizontal | vertical, senior | junior, domestic | international,
    open | close shut, start begin resume continue | stop end finish pause,
    increase rise raise grow gain climb jump | decrease fall drop reduce lower decline cut shrink,
    improve | worsen, strengthen | weaken, tighten | loosen, expand | shrink, heat | cool,
    add insert create install keep | remove delete subtract, win gain find | lose, winner | loser,
    victory | defeat, profit gain | loss, surplus | deficit, succeed pass | fail,
    success | failure, buy purchase | sell, buyer | seller, lend | borrow, send give | receive,
    sender | recipient, push | pull, credit | debit, deposit | withdraw withdrawal,
    accept approve allow permit grant admit confirm | reject deny refuse decline forbid ban
    prohibit block cancel, support | oppose, cause | prevent, remember | forget, show | hide,
    arrive come enter | depart leave exit, arrival | departure, hire | fire, attack | defend,
    ascend | descend, attach | detach, multiply | divide, sit | stand, laugh smile | cry,
    ask question | answer, war | peace, login | logout, online | offline,
    man male boy | woman female girl, husband | wife, father dad | mother mom mum,
    son | daughter, brother | sister, north | south | east | west,
    northern | southern | eastern | western, yesterday | today tonight | tomorrow,
    morning forenoon | afternoon evening night, spring | summer | autumn | winter,
    monday | tuesday | wednesday | thursday | friday | saturday | sunday,
    january | february | march | april | may | june | july | august | september | october |
    november | december, hourly | daily | weekly | monthly | quarterly | yearly annually,
    single | double | triple, tens | dozens | hundreds | thousands | millions | billions,
    black | white | red | green | blue | yellow, < | >, ≤ | ≥
"""
_NEGATIVE_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis", "de", "mis", "anti", "ab", "a")
_OPPOSED_PREFIXES = (
    ("in", "ex"),
    ("im", "ex"),
    ("in", "out"),
    ("in", "de"),
    ("en", "de"),
    ("en", "dis"),
    ("up", "down"),
    ("over", "under"),
    ("hyper", "hypo"),
    ("pre", "post"),
    ("maxi", "mini"),
)
# These only look negated.
_NOT_NEGATED = stems(
    "inflammable invaluable inside income inhabit inhabitant unless until unloosen depart "
    "defraud delimit denote devote disclose discover display around await awake arise along "
    "ahead aboard alike alive aloud amid apart aside asleep away alone across"
)


def _listed_opposites() -> dict[str, set[str]]:
    opposites: dict[str, set[str]] = defaultdict(set)
    for scale in (*_SCALES.split(","), "|".join(UNITS)):
        everything = stems(scale.replace("|", " "))
        for point in scale.split("|"):
            alike = stems(point)
            for stem in alike:
                opposites[stem] |= everything - alike
    return dict(opposites)


_LISTED = _listed_opposites()


@functools.lru_cache(_CACHED_WORDS)
def opposites_of(term: str) -> frozenset[str]:
    """Find the terms that a term excludes.

    Args:
        term: As `terms_of` gives it.

    Returns:
        Terms, some of which may be no word's. "unsafe" gives "safe", but not the reverse, so ask
        of both terms of a pair.
    """
    opposites = set(_LISTED.get(term, ()))
    if term not in _NOT_NEGATED:
        for prefix in _NEGATIVE_PREFIXES:
            base = term.removeprefix(prefix)
            if base != term and len(base) >= _SHORTEST_BASE:
                opposites.add(base)
            elif base != term and prefix in ("un", "dis"):  # "undo", and the stem of "unused"
                opposites |= {base, base + "e", base + "ed"}
    for prefix, opposed in _OPPOSED_PREFIXES:
        if term.startswith(prefix) and term != prefix:
            opposites.add(opposed + term.removeprefix(prefix))
    if term.endswith("less") and term != "less":
        base = term.removesuffix("less")
        opposites |= {base + "ful", stem_of(base)}
    return frozenset(opposites)
