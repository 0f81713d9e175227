"""Words such as "only", "no" and "few", whose effect depends on where they stand.

The lists were written by a language model.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence

from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.words import words
from pytreerae.text.contrasts import claims_of_text, contradict

_CACHED_PHRASES = 1 << 14
_FOCUS_WORDS = words("only even just merely solely alone exclusively")
_NEGATIVE_WORDS = words(
    "no none neither nor nobody nothing nowhere not n't n’t never hardly scarcely barely rarely "
    "seldom few fewer"
)
_UNIVERSALS = words("all every each everyone everybody everything both most many")
_INDEFINITES = words("a an some someone somebody something several any anyone anybody anything")
# The words of one group say the same of how many, or how often.
_QUANTITIES = (
    words("few little"),
    words("all every each everyone everybody everything"),
    words("both"),
    words("most majority"),
    words("many numerous lot lots much plenty countless"),
    words("only just merely solely simply"),
    words("even"),
    words("always"),
    words("hardly scarcely barely"),
    words("rarely seldom"),
    words("almost nearly virtually practically"),
)


def has_narrowing_word(sentence: Sentence, span: range) -> bool:
    """Whether a word here denies or singles out what follows it, as "few" and "only" do."""
    for node in span:
        word = sentence.lower[node]
        if word in ("few", "little") and sentence.word(node - 1) in (
            "a",
            "the",
            "last",
            "past",
            "next",
        ):
            continue
        if word in _FOCUS_WORDS or word in _NEGATIVE_WORDS:
            return True
        if word == "little" and not sentence.has_child(sentence.heads[node], "det", "nmod"):
            return True
    return False


def can_change_places(sentence: Sentence, subject: range, other: range) -> bool:
    """Whether a change of voice keeps the scopes of a verb's arguments.

    "Everyone speaks two languages" does not say that two languages are spoken by everyone.
    """
    if has_narrowing_word(
        sentence, range(max(0, subject.start - 2), min(sentence.size, other.stop + 1))
    ):
        return False

    def is_counted(span: range) -> bool:
        return sentence.has_word(span[:2], _INDEFINITES | _UNIVERSALS) or sentence.has(
            span[:2], "NUM"
        )

    is_universal = sentence.has_word([*subject[:2], *other[:2]], _UNIVERSALS)
    return not (is_universal and is_counted(subject) and is_counted(other))


def keeps_quantities(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether a rewording keeps its numbers and quantifiers, and turns no word to its opposite."""
    return _keeps_quantities(" ".join(old).lower(), " ".join(new).lower())


@functools.lru_cache(_CACHED_PHRASES)
def _keeps_quantities(old: str, new: str) -> bool:
    if _quantities(old) != _quantities(new):
        return False
    return not contradict(claims_of_text(old), claims_of_text(new))


def _quantities(phrase: str) -> list[bool]:
    """Which groups the phrase has a word of. "A few" means some, and is in none."""
    found = f" {phrase} ".replace(" a few ", " ").replace(" a little ", " ").split()
    return [not group.isdisjoint(found) for group in _QUANTITIES]
