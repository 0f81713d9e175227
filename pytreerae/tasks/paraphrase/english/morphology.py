"""Lemmas, inflection and agreement."""

from __future__ import annotations

import functools

from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.dictionary import Forms, forms_of, lemmas_of
from pytreerae.text.tree import UNSPECIFIED

FINITE = ("VBZ", "VBP", "VBD")
_PLURAL_PRONOUNS = ("we", "us", "they", "them", "you", "these", "those", "people", "many", "both")
_CACHED_WORDS = 1 << 15
# Where the dictionary puts a rare or a wrong one first.
_PARTICIPLES = {"bear": "borne", "wake": "woken", "light": "lit", "quit": "quit", "spit": "spat"}
_PARTICIPLES |= {"bust": "busted", "swell": "swollen", "smell": "smelled", "spell": "spelled"}


@functools.lru_cache(_CACHED_WORDS)
def _forms(stem: str, upos: str) -> Forms:
    forms = forms_of(stem, upos)
    participles = forms.get("VBN", forms.get("VBD", ()))
    if upos == "VERB" and stem in _PARTICIPLES:
        participles = (_PARTICIPLES[stem], *participles)
    return forms | {"VBN": participles}


@functools.lru_cache(_CACHED_WORDS)
def lemma(word: str, upos: str, tag: str = "") -> str | None:
    """The lemma of a lower-case noun or verb, or None for a word not known as such.

    `tag` tells "found" the past from "found" the stem.
    """
    for stem in lemmas_of(word, upos):
        if not tag or word in _forms(stem, upos).get(tag, ()):
            return stem
    return None


def inflect(verb: str, tag: str, given_tag: str = "") -> str | None:
    """The form for a Penn `tag` of a verb that has `given_tag`, or None if there is none."""
    stem = lemma(verb, "VERB", given_tag)
    forms = _forms(stem, "VERB").get(tag, ()) if stem else ()
    return forms[0] if forms else None


def plural_of(noun: str) -> str:
    """Empty if the dictionary has none."""
    return next(iter(_forms(noun, "NOUN").get("NNS", ())), "")


def be(past: bool, plural: bool) -> str:
    return ("is", "are", "was", "were")[2 * past + plural]


def is_plural(sentence: Sentence, noun: int) -> bool:
    joined = any(
        sentence.lower[n] == "and"
        for c in sentence.dependents(noun, "conj")
        for n in sentence.children[c]
    )
    counted = sentence.upos[noun] == "NUM" and sentence.lower[noun] not in ("one", "1")
    return (
        joined
        or counted
        or sentence.tags[noun] in ("NNS", "NNPS")
        or sentence.lower[noun] in _PLURAL_PRONOUNS
    )


def guess_tag(sentence: Sentence, node: int) -> str:
    """The Penn tag of a noun or a verb, for a parser that gave none."""
    word, upos, given = (
        sentence.lower[node],
        sentence.upos[node],
        sentence.tree.xpos[sentence.origins[node]],
    )
    if given != UNSPECIFIED:
        return given
    if upos == "NOUN":
        return "NN" if lemma(word, upos) in (word, None) else "NNS"
    if upos not in ("VERB", "AUX"):
        return {"PROPN": "NNP", "ADJ": "JJ", "ADV": "RB", "ADP": "IN"}.get(upos, upos)
    is_helped = sentence.has_child(node, "aux") or sentence.relations[node] in (
        "acl",
        "xcomp",
        "amod",
    )
    order = ("VBG", "VB", "VBN") if is_helped else ("VBG", "VBD", "VBZ", "VBP", "VBN")
    if word in ("were", "are"):
        return "VBD" if word == "were" else "VBP"
    return next((tag for tag in order if inflect(word, tag) == word), "MD")
