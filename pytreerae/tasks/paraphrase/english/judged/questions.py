"""A direct question as an indirect one: "Why did it fail?" as "Can you tell me why it failed?"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Part, Sentence
from pytreerae.tasks.paraphrase.english.judged.openings import (
    final_stop,
    in_full,
    is_one_clause,
    new_words,
)
from pytreerae.tasks.paraphrase.english.morphology import inflect, lemma
from pytreerae.tasks.paraphrase.english.words import QUESTION_WORDS, words

_TAG_AFTER_DO = {"do": "VBP", "does": "VBZ", "did": "VBD"}
_FORMS_OF_BE = words("am is are was were")
_AUXILIARIES = _FORMS_OF_BE | words("do does did have has had can could will would should might")
_LONGEST_QUESTION_PHRASE = 4
_LONGEST_SUBJECT = 7
_LONGEST_BEFORE_LAST_VERB = 4  # "what the rate of interest on my loan is" ends too late
_PENALTY = 0.4
_LATER_PENALTY = 0.3


class _Statement(NamedTuple):
    """A question's words up to `end`, in a statement's order, and the forms that change with it."""

    parts: list[Part]
    forms: dict[int, str]
    end: int


def indirect_questions(sentence: Sentence) -> Iterator[Edit]:
    """Edits for a question that opens with its question word or its auxiliary."""
    lower = in_full(sentence)
    is_open = lower[0] in QUESTION_WORDS - {"if", "whether"}
    if "please" in lower or (not is_open and "or" in lower) or not is_one_clause(sentence):
        return
    statement = _asking_for_subject(sentence) or _uninverted(sentence, lower, is_open)
    if statement is None:
        return

    joiner = [] if is_open else ["if"]
    for rank, opening in enumerate(("can you tell me", "i would like to know")):
        yield sentence.edit(
            "indirect-question",
            _PENALTY + _LATER_PENALTY * rank,
            0,
            statement.end,
            *new_words(sentence, [*opening.split(), *joiner]),
            *statement.parts,
            forms=statement.forms | final_stop(sentence, asks=not rank),
        )
    if lower[0] == "why" and sentence.word(1) in _AUXILIARIES and statement.end < sentence.limit:
        parts = (*new_words(sentence, ["how", "come"]), *statement.parts[1:])
        yield sentence.edit("how-come", _PENALTY, 0, statement.end, *parts, forms=statement.forms)


def _asking_for_subject(sentence: Sentence) -> _Statement | None:
    """ "Who wrote it?" has a statement's order already."""
    subject = subject_span(sentence)
    if sentence.lower[0] not in ("who", "which", "what") or not subject or subject.start:
        return None
    is_plain = subject.stop == sentence.root and sentence.upos[sentence.root] == "VERB"
    if not is_plain or not sentence.is_finite(sentence.root) or sentence.has_verb(subject):
        return None
    if sentence.lower[sentence.root] in _AUXILIARIES:
        return None
    return _Statement([subject], {}, subject.stop)


def _uninverted(sentence: Sentence, lower: list[str], is_open: bool) -> _Statement | None:
    """A question whose auxiliary comes before its subject."""
    reach = min(_LONGEST_QUESTION_PHRASE + 1 if is_open else 1, sentence.limit)
    auxiliary = next((node for node in range(reach) if lower[node] in _AUXILIARIES), None)
    if auxiliary is None or sentence.has_verb(range(auxiliary)):
        return None
    is_denied = lower[auxiliary + 1 : auxiliary + 2] == ["not"]
    if is_denied and lower[0] != "why":  # "Isn't it late?" expects a yes
        return None
    helpers = range(auxiliary, auxiliary + 1 + is_denied)
    subject = _subject_at(sentence, helpers.stop)
    if lower[auxiliary] in _TAG_AFTER_DO:
        subject = _subject_before_last_word(sentence, helpers.stop) or subject
    if subject is None or (lower[subject.start] == "you" and lower[auxiliary] not in _FORMS_OF_BE):
        return None
    order = _in_order(sentence, lower, helpers, subject)
    if order is None:
        return None
    parts, forms = order
    return _Statement([range(auxiliary), *parts], forms, subject.stop)


def _subject_before_last_word(sentence: Sentence, start: int) -> range | None:
    """After "did", some word must be a verb, though a parser takes "the plan work" for a noun."""
    last = sentence.limit - 1
    subject = range(start, last)
    is_verb = lemma(sentence.word(last), "VERB", "VB") == sentence.word(last)
    is_nominal = all(_is_nominal(sentence, node) or sentence.lower[node] == "-" for node in subject)
    has_noun = bool(subject) and sentence.upos[subject[-1]] in ("NOUN", "PROPN")
    return subject if is_verb and is_nominal and has_noun else None


def _subject_at(sentence: Sentence, start: int) -> range | None:
    """The subject that begins here, if it is short and has no clause in it."""
    if sentence.word(start) in ("there", "i", "it", "we", "they", "he", "she", "you"):
        return range(start, start + 1)
    for node in range(start, sentence.limit):
        span = sentence.span(node) if sentence.roles[node] == "nsubj" else None
        if span and span.start == start:
            is_plain = len(span) <= _LONGEST_SUBJECT and not sentence.has_verb(span)
            return span if is_plain and sentence.pos(span[-1]) != "ADP" else None
    # A parser often misses the subject of a question. Before a verb, the tags show it.
    end = next(
        (node for node in range(start, sentence.limit) if not _is_nominal(sentence, node)), 0
    )
    ends_in_noun = end > start and sentence.upos[end - 1] in ("NOUN", "PROPN")
    is_short = end - start <= _LONGEST_SUBJECT
    return range(start, end) if ends_in_noun and is_short and sentence.has_verb([end]) else None


def _is_nominal(sentence: Sentence, node: int) -> bool:
    return sentence.upos[node] in ("DET", "ADJ", "NOUN", "PROPN") or sentence.tags[node] == "PRP$"


def _in_order(
    sentence: Sentence, lower: list[str], helpers: range, subject: range
) -> tuple[list[Part], dict[int, str]] | None:
    """The subject and auxiliary in a statement's order, and the forms that change with that."""
    auxiliary = lower[helpers.start]
    verb = subject.stop + (sentence.pos(subject.stop) == "ADV")
    verb += sentence.word(verb) == "not"
    is_last = verb == sentence.limit - 1 and auxiliary in _TAG_AFTER_DO
    has_verb = is_last or sentence.pos(verb) in ("VERB", "AUX")
    if auxiliary in _FORMS_OF_BE:
        is_long = len(subject) > _LONGEST_BEFORE_LAST_VERB
        comes_late = not has_verb and is_long and lower[: helpers.start] in (["what"], [])
        is_cut_short = sentence.pos(subject.stop) in ("NOUN", "PROPN") and len(subject) > 1
        has_swallowed_predicate = sentence.pos(subject.stop - 1) == "ADJ"
        if comes_late or is_cut_short or has_swallowed_predicate:
            return None
    elif not has_verb:
        return None
    is_denied = "not" in lower[helpers.start : verb]
    if auxiliary in _TAG_AFTER_DO and not is_denied:
        form = inflect(lower[verb], _TAG_AFTER_DO[auxiliary], "VB")
        is_advice = lower[subject.start] in ("i", "we") and auxiliary == "do" and helpers.start > 0
        if form is None or is_advice:  # "How do I pay?" does not ask how I pay
            return None
        return [subject], {verb: form} if form != sentence.words[verb] else {}
    is_contracted = len(helpers) == 1 and sentence.lower[helpers.start] != auxiliary
    return [subject, helpers], {helpers.start: auxiliary} if is_contracted else {}
