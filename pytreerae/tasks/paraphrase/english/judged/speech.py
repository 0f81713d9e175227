"""Other places for who said a thing."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import is_timed, subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.judged.openings import new_words
from pytreerae.tasks.paraphrase.english.scope import has_narrowing_word
from pytreerae.tasks.paraphrase.english.words import words

_PENALTY = 0.4
_SAYING = words("say says said")
_SPEAKING = words("said says added adds explained explains noted notes stated states wrote writes")
_TELLING = _SPEAKING | words(
    "say believes believe thinks warned warns admitted admits reported reports claimed claims "
    "argued argues stressed stresses insisted insists announced"
)
# In "Ada said that she would go", the pronoun and the tense lean on "Ada said".
_LEANING_WORDS = words("he she it they his her its their would had that")
_LONGEST_SPEAKER = 6
_LONGEST_TAG = 12  # words, as in "a spokesman for the bank said on Monday"


def speech(sentence: Sentence) -> Iterator[Edit]:
    """Edits for a statement."""
    if not sentence.is_statement:
        return
    yield from _speaker_before_verb(sentence)
    subject = subject_span(sentence)
    if not subject or subject.start or has_narrowing_word(sentence, subject):
        return
    yield from _source_first(sentence)
    said = _what_is_said(sentence)
    if said and subject.stop == sentence.root and not sentence.has_comma(subject):
        yield from _speaker_last(sentence, said)
        yield from _attributed(sentence, subject, said)


def _what_is_said(sentence: Sentence) -> range | None:
    """The clause that ends the statement, with any "that", if it is what the main verb reports."""
    clause = sentence.child(sentence.root, "ccomp")
    said = None if clause is None else sentence.span(clause)
    if not said or said.stop != sentence.limit or sentence.limit < sentence.size - 1:
        return None
    is_quoted = any(sentence.enclosed[said.start : said.start + 3])
    return None if is_quoted or said.start <= sentence.root else said


def _without_that(sentence: Sentence, said: range) -> range:
    has_that = sentence.lower[said.start] == "that" and sentence.roles[said.start] == "mark"
    return said[1:] if has_that else said


def _speaker_last(sentence: Sentence, said: range) -> Iterator[Edit]:
    """ "Ada said on Monday that it rained" as "It rained, Ada said on Monday"."""
    tag = range(said.start)
    after_verb = range(sentence.root + 1, said.start)
    if sentence.lower[sentence.root] not in _TELLING or len(tag) > _LONGEST_TAG:
        return
    if sentence.has_comma(tag) or (after_verb and not is_timed(sentence, after_verb)):
        return
    clause = _without_that(sentence, said)
    # After "and" or a comma, a second clause may be the writer's own.
    is_single = sum(map(sentence.is_finite, clause)) == 1
    opens_with_noun = sentence.upos[clause.start] in ("DET", "NOUN", "PROPN", "ADJ", "NUM")
    if is_single and opens_with_noun and not sentence.has_word(clause, _LEANING_WORDS - {"would"}):
        yield sentence.edit(
            "report-last", _PENALTY, 0, sentence.limit, clause, sentence.comma(), tag
        )


def _attributed(sentence: Sentence, subject: range, said: range) -> Iterator[Edit]:
    """ "Ada says that the road is safe" as "According to Ada, the road is safe"."""
    clause = _without_that(sentence, said)
    if sentence.lower[sentence.root] not in _SAYING or said.start != sentence.root + 1:
        return
    if not sentence.has(subject, "PRON", "VERB") and not sentence.has_word(clause, _LEANING_WORDS):
        parts = (*new_words(sentence, ["according", "to"]), subject, sentence.comma(), clause)
        yield sentence.edit("according-to", _PENALTY, 0, sentence.limit, *parts)


def _source_first(sentence: Sentence) -> Iterator[Edit]:
    """ "It rained, according to Ada" as "According to Ada, it rained"."""
    commas = sentence.commas(range(sentence.limit))
    if not commas or sentence.word(commas[-1] + 1) != "according":
        return
    source = sentence.cut(commas[-1] + 1, sentence.limit)
    if source and not sentence.has_child(sentence.root, "conj", "parataxis"):
        parts = (source, sentence.comma(), range(commas[-1]))
        yield sentence.edit("move-source", _PENALTY, 0, sentence.limit, *parts)


def _speaker_before_verb(sentence: Sentence) -> Iterator[Edit]:
    """ "It rained, said Ada" as "It rained, Ada said"."""
    for verb in range(1, sentence.limit - 1):
        if sentence.lower[verb] not in _SPEAKING or sentence.word(verb - 1) != ",":
            continue
        speaker = sentence.cut(verb + 1, sentence.limit)
        has_subject = any(node < verb for node in sentence.dependents(verb, "nsubj"))
        if not speaker or len(speaker) > _LONGEST_SPEAKER or has_subject:
            continue
        if all(sentence.upos[node] in ("PROPN", "NOUN", "DET", "ADJ") for node in speaker):
            yield sentence.edit("move-speaker", _PENALTY, verb, sentence.limit, speaker, verb)
