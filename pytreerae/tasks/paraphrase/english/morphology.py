"""Lemmas, inflection and agreement."""

from __future__ import annotations

import functools

from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.words import RELATIVES
from pytreerae.text.tree import UNSPECIFIED

PRESENT = ("VBZ", "VBP")
FINITE = (*PRESENT, "VBD")
_PLURAL_PRONOUNS = ("we", "us", "they", "them", "you", "these", "those", "people", "many", "both")
_CACHED_WORDS = 1 << 15


@functools.lru_cache(_CACHED_WORDS)
def _forms(stem: str, upos: str) -> dict[str, tuple[str, ...]]:
    import lemminflect  # its tables take a second to load

    forms: dict[str, tuple[str, ...]] = lemminflect.getAllInflections(stem, upos)
    return {"VBN": forms.get("VBD", ())} | forms


@functools.lru_cache(_CACHED_WORDS)
def lemma(word: str, upos: str, tag: str = "") -> str | None:
    """None for a word not known as such. `tag` tells "found" the past from "found" the stem."""
    import lemminflect

    stems: tuple[str, ...] = lemminflect.getAllLemmas(word, upos).get(upos, ())
    return next(
        (stem for stem in stems if not tag or word in _forms(stem, upos).get(tag, ())), None
    )


def inflect(verb: str, tag: str, given_tag: str = "") -> str | None:
    stem = lemma(verb, "VERB", given_tag)
    return next(iter(_forms(stem, "VERB").get(tag, ())), None) if stem else None


def inflected(s: Sentence, verbs: list[int], tag: str) -> dict[int, str]:
    """The new form of each verb. Empty unless all have one."""
    forms = {verb: inflect(s.lower[verb], tag, s.tags[verb]) or "" for verb in verbs}
    return forms if all(forms.values()) else {}


def plural_of(noun: str) -> str:
    """Empty if the dictionary has none."""
    return next(iter(_forms(noun, "NOUN").get("NNS", ())), "")


def be(past: bool, plural: bool) -> str:
    return ("is", "are", "was", "were")[2 * past + plural]


def is_plural(s: Sentence, noun: int) -> bool:
    joined = any(s.lower[n] == "and" for c in s.dependents(noun, "conj") for n in s.children[c])
    counted = s.upos[noun] == "NUM" and s.lower[noun] not in ("one", "1")
    return joined or counted or s.tags[noun] in ("NNS", "NNPS") or s.lower[noun] in _PLURAL_PRONOUNS


def has_pronoun(s: Sentence, span: range) -> bool:
    """One that may point outside the span, as a relative does not."""
    return any(s.upos[node] == "PRON" and s.lower[node] not in RELATIVES for node in span)


def guess_tag(s: Sentence, node: int) -> str:
    """The Penn tag of a noun or a verb, for a parser that gave none."""
    word, upos, given = s.lower[node], s.upos[node], s.tree.xpos[s.origins[node]]
    if given != UNSPECIFIED:
        return given
    if upos == "NOUN":
        return "NN" if lemma(word, upos) in (word, None) else "NNS"
    if upos not in ("VERB", "AUX"):
        return {"PROPN": "NNP", "ADJ": "JJ", "ADV": "RB", "ADP": "IN"}.get(upos, upos)
    is_helped = s.has_child(node, "aux") or s.relations[node] in ("acl", "xcomp", "amod")
    order = ("VBG", "VB", "VBN") if is_helped else ("VBG", "VBD", "VBZ", "VBP", "VBN")
    if word in ("were", "are"):
        return "VBD" if word == "were" else "VBP"
    return next((tag for tag in order if inflect(word, tag) == word), "MD")


def is_hidden_verb(s: Sentence, node: int) -> bool:
    """Whether this is like "talks" in "a man talks on the phone", which taggers take for a noun."""
    tag = {("NN", "NNS"): "VBZ", ("NNS", "NNS"): "VBZ", ("NNS", "NN"): "VBP"}.get(
        (s.tags[node - 1], s.tags[node])
    )
    if (
        tag is None
        or s.pos(node + 1) not in ("ADP", "DET", "ADV", "PRON")
        or s.word(node + 1) == "of"
    ):
        return False
    participle = inflect(s.lower[node], "VBG", tag)
    return participle is not None and s.habits.count(participle) > s.habits.count(s.lower[node])
