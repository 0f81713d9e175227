"""Statements that can be turned round, and other ways to join two clauses."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.judged.openings import new_words
from pytreerae.tasks.paraphrase.english.morphology import is_plural
from pytreerae.tasks.paraphrase.english.scope import has_narrowing_word
from pytreerae.tasks.paraphrase.english.words import BE, words

_PENALTY = 0.4
_LONGEST_SUBJECT = 12
_LONGEST_FRONTED = 14
_SINGLING_WORDS = words("main primary first last only usual best worst")
_DETERMINERS = words("the these those its their his her our my your")


def predicates(sentence: Sentence) -> Iterator[Edit]:
    """Edits for a statement that opens with its subject."""
    subject = subject_span(sentence)
    if not subject or subject.start or not sentence.is_statement:
        return
    yield from _concessive(sentence)
    is_plain = sentence.limit >= sentence.size - 1 and len(sentence.finite_verbs) == 1
    is_short = len(subject) <= _LONGEST_SUBJECT and not sentence.has_comma(subject)
    if is_plain and is_short and not has_narrowing_word(sentence, range(sentence.size)):
        yield from _among(sentence, subject)
        yield from _inverted(sentence, subject)


def _rest_as_noun(sentence: Sentence, top: int | None, start: int) -> range | None:
    """The words from `start` to the stop, if they are one noun phrase that could come first."""
    rest = sentence.cut(start, sentence.limit)
    if (
        top is None
        or not rest
        or rest.start != start
        or sentence.upos[top] not in ("NOUN", "PROPN")
    ):
        return None
    is_verbal = any(sentence.upos[node] in ("AUX", "SCONJ", "PART", "PRON") for node in rest)
    return None if is_verbal or sentence.has_verb(rest) else rest


def _among(sentence: Sentence, subject: range) -> Iterator[Edit]:
    """ "Signs include fever and rash" as "Fever and rash are among the signs"."""
    verb = sentence.root
    members = sentence.child(verb, "obj")
    rest = _rest_as_noun(sentence, members, verb + 1)
    if sentence.lower[verb] != "include" or subject.stop != verb or not rest or members is None:
        return
    is_counted = sentence.has_word(subject[:1], ("some", "other", "many", "examples", "such"))
    if is_counted or sentence.pos(0) == "NUM" or not sentence.has(subject, "NOUN"):
        return
    if not is_plural(sentence, members) or sentence.has_word(rest, ("or", "etc", "etc.")):
        return
    among = ["among"] if sentence.lower[0] in _DETERMINERS else ["among", "the"]
    if len(rest) <= _LONGEST_FRONTED and not sentence.has_word(rest, ("such", "including")):
        parts = (rest, *new_words(sentence, ["are", *among]), subject)
    else:
        parts = (*new_words(sentence, among), subject, *new_words(sentence, ["are"]), rest)
    yield sentence.edit("among", _PENALTY, 0, sentence.limit, *parts)


def _inverted(sentence: Sentence, subject: range) -> Iterator[Edit]:
    """ "The main cause is rust" as "Rust is the main cause", and back."""
    copula = subject.stop
    noun = sentence.child(sentence.root, "nsubj")
    rest = _rest_as_noun(sentence, sentence.root, copula + 1)
    if sentence.word(copula) not in BE or noun is None or not rest or sentence.has_comma(rest):
        return
    if len(rest) > _LONGEST_FRONTED:
        return
    agrees = is_plural(sentence, noun) == is_plural(sentence, sentence.root)
    has_nouns = sentence.upos[noun] in ("NOUN", "PROPN") and sentence.pos(rest.start) != "ADP"
    if agrees and has_nouns and (_singles_out(sentence, subject) != _singles_out(sentence, rest)):
        yield sentence.edit("invert", _PENALTY, 0, sentence.limit, rest, copula, subject)


def _singles_out(sentence: Sentence, phrase: range) -> bool:
    """As "the largest city" does, which one thing alone can be."""
    second = phrase.start + 1
    if sentence.lower[phrase.start] != "the" or second >= phrase.stop:
        return False
    return sentence.tags[second] in ("JJS", "RBS") or sentence.lower[second] in _SINGLING_WORDS


def _concessive(sentence: Sentence) -> Iterator[Edit]:
    """ "It rained, but we left" as "Although it rained, we left"."""
    joined = sentence.dependents(sentence.root, "conj")
    commas = sentence.commas(range(sentence.limit))
    if len(joined) != 1 or len(commas) != 1 or sentence.word(commas[0] + 1) != "but":
        return
    but = commas[0] + 1
    other_subject = sentence.child(joined[0], "nsubj", "expl")
    other = None if other_subject is None else sentence.span(other_subject)
    first = range(commas[0] + 1)
    is_apology = sentence.has_word(first, ("sorry", "only", "just"))
    if other and other.start == but + 1 and sentence.root < but and not is_apology:
        yield sentence.edit(
            "although", _PENALTY, 0, but + 1, *new_words(sentence, ["although"]), first
        )
