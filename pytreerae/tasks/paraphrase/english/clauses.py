"""Relative clauses, what is said of the subject in passing, reported speech, and adverbs."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import FINITE, lemma
from pytreerae.tasks.paraphrase.english.scope import has_narrowing_word
from pytreerae.tasks.paraphrase.english.words import (
    BE,
    QUESTION_WORDS,
    RELATIVES,
    REPORTING,
    SENTENCE_ADVERBS,
)

_LONGEST_SUBJECT = 10


def relatives(sentence: Sentence) -> Iterator[Edit]:
    """ "Maps that were drawn here" as "maps drawn here"."""
    for node in range(1, sentence.size - 2):
        verb = sentence.heads[node]
        if (
            sentence.lower[node] in RELATIVES
            and sentence.lower[node + 1] in BE
            and sentence.relations[verb] == "acl:relcl"
        ):
            is_plain = all(sentence.upos[n] == "ADV" for n in range(node + 2, verb)) and verb > node
            if (
                is_plain
                and sentence.tags[verb] in ("VBG", "VBN")
                and not (sentence.ends_phrase(verb + 1) or sentence.has_child(verb, "conj"))
            ):
                yield sentence.edit(
                    "reduce-relative",
                    0.4,
                    node,
                    node + 2,
                    links={verb: (sentence.heads[verb], "acl")},
                )


def _describes(sentence: Sentence, start: int) -> bool:
    """Whether a phrase that starts here can stand before the noun that it tells of."""
    start += sentence.pos(start) == "ADV"
    is_participle = sentence.pos(start + 1) in ("ADP", "PART") and sentence.tags[start] in (
        "VBN",
        "VBD",
    )
    return is_participle or sentence.word(start) in ("a", "an")


def _is_subject(sentence: Sentence, span: range) -> bool:
    """Whether these words are a short, plain subject, of which something can be said in passing."""
    subject = sentence.child(sentence.root, "nsubj")
    if subject is None or subject not in span or len(span) > _LONGEST_SUBJECT:
        return False
    return not (
        sentence.has_verb(span) or sentence.has_comma(span) or has_narrowing_word(sentence, span)
    )


def asides(sentence: Sentence) -> Iterator[Edit]:
    """ "Ada, who was born in Leeds, sang" and "Ada was born in Leeds and sang" as "Born in Leeds,
    Ada sang"."""
    finite, commas = sentence.finite_verbs, sentence.commas(range(sentence.limit))
    if not finite or not sentence.is_statement or sentence.negations:
        return
    verb = next((node for node in finite if sentence.word(node - 1) == ","), None)
    if (
        verb
        and commas
        and (subject := sentence.cut(0, commas[0]))
        and _is_subject(sentence, subject)
    ):
        start = commas[0] + 1
        start += 2 * (sentence.word(start) in ("which", "who") and sentence.word(start + 1) in BE)
        aside = sentence.cut(start, verb - 1)
        if (
            aside
            and _describes(sentence, start)
            and not (sentence.has_finite(aside[1:]) or sentence.has_comma(aside))
        ):
            yield sentence.edit(
                "aside-first",
                0.5 + 1.2 * sentence.has(subject, "ADP"),
                0,
                verb,
                aside,
                sentence.comma(),
                subject,
            )
    first, second = finite[0], finite[min(1, len(finite) - 1)]
    joiner, subject = second - 1 - (sentence.pos(second - 1) == "ADV"), sentence.cut(0, first)
    if (
        sentence.lower[first] in BE
        and sentence.word(joiner) == "and"
        and subject
        and _is_subject(sentence, subject)
    ):
        said = sentence.cut(first + 1, joiner - (sentence.word(joiner - 1) == ","))
        if said and _describes(sentence, said.start) and not sentence.has(said, "CCONJ", "SCONJ"):
            # In "was built in May and opened in June", the second verb may lean on "was".
            penalty = (
                0.6
                + 0.6 * sentence.has_comma(said)
                + 1.5 * (sentence.tags[second] == "VBD" and sentence.pos(second + 1) == "ADP")
            )
            top = sentence.heads[second] if sentence.roles[second] in ("aux", "cop") else second
            links = {top: (ROOT, "root"), sentence.root: (top, "advcl")}
            links |= dict.fromkeys(sentence.dependents(sentence.root, "nsubj"), (top, "nsubj"))
            yield sentence.edit(
                "predicate-first",
                penalty,
                0,
                joiner + 1,
                said,
                sentence.comma(),
                subject,
                links=links,
            )


def reports(sentence: Sentence) -> Iterator[Edit]:
    """ "Ada said that it rained" as "It rained, Ada said", and back."""
    if not sentence.is_statement:
        return
    for verb in range(sentence.limit):
        if (
            sentence.tags[verb] not in FINITE
            or lemma(sentence.lower[verb], "VERB") not in REPORTING
        ):
            continue
        subject = sentence.child(verb, "nsubj")
        speaker = None if subject is None else sentence.span(subject)
        if not speaker or sentence.has_child(verb, "conj", "obl", "advmod", "obj", "aux", "advcl"):
            continue
        # "It was safe, no official said" asserts what the source denies that anyone said.
        if has_narrowing_word(sentence, speaker):
            continue
        clause = sentence.child(verb, "ccomp")
        speech = sentence.span(clause) if clause else None
        if speech and speaker == range(verb) and speech == range(verb + 1, sentence.limit):
            yield from _report_last(sentence, speaker, verb, speech)
        else:
            yield from _report_first(sentence, speaker, verb)


def _report_last(sentence: Sentence, speaker: range, verb: int, speech: range) -> Iterator[Edit]:
    if sentence.word(speech.start) == "that" and sentence.roles[speech.start] == "mark":
        speech = speech[1:]
    if sentence.word(speech.start) in QUESTION_WORDS:
        return
    if (
        sentence.has(speech, "CCONJ")
        or sentence.has_comma(speech)
        or sentence.enclosed[speech.start + 1]
    ):
        return
    penalty = 0.7 + 0.05 * len(speaker)
    penalty += 1.5 * (sentence.pos(speech.start) == "PRON")
    penalty += 1.5 * sentence.has_comma(speaker)
    yield sentence.edit(
        "report-last", penalty, 0, sentence.limit, speech, sentence.comma(), speaker, verb
    )


def _report_first(sentence: Sentence, speaker: range, verb: int) -> Iterator[Edit]:
    comma = min(verb, speaker.start) - 1
    ends_statement = max(verb + 1, speaker.stop) == sentence.limit == comma + 2 + len(speaker)
    if sentence.word(comma) != "," or not ends_statement:
        return
    speech = sentence.cut(0, comma)
    if not speech or speech.start != 0 or sentence.pos(0) == "CCONJ":
        return
    is_quoted = sentence.enclosed[1]
    is_partly_quoted = not is_quoted and any(sentence.enclosed[2:comma])
    parts = (
        speaker,
        sentence.comma(sentence.has_comma(speaker)),
        verb,
        sentence.comma(is_quoted),
        speech,
    )
    yield sentence.edit("report-first", 0.5 + 1.5 * is_partly_quoted, 0, sentence.limit, *parts)


def adverbs(sentence: Sentence) -> Iterator[Edit]:
    """ "Later, Ada sang" as "Ada later sang", and back."""
    subject = subject_span(sentence)
    if (
        not subject
        or not sentence.is_statement
        or sentence.negations
        or has_narrowing_word(sentence, range(sentence.root))
    ):
        return
    for adverb in sentence.dependents(sentence.root, "advmod"):
        if sentence.lower[adverb] not in SENTENCE_ADVERBS or (sentence.children[adverb] and adverb):
            continue
        if adverb == 0:
            yield from _adverb_after_subject(sentence, subject)
        elif subject.start == 0 and subject.stop <= adverb < sentence.root:
            yield from _adverb_first(sentence, subject, adverb)


def _adverb_after_subject(sentence: Sentence, subject: range) -> Iterator[Edit]:
    follows_adverb = subject.start == (2 if sentence.word(1) == "," else 1)
    if not follows_adverb or not sentence.has_verb([subject.stop]):
        return
    needs_commas = sentence.lower[0] == "however"
    end = subject.stop
    if sentence.pos(end) == "AUX" and not needs_commas:
        end += 1
    if sentence.cut(subject.start, end):
        comma = sentence.comma(needs_commas)
        yield sentence.edit("move-adverb", 0.4, 0, end, range(subject.start, end), comma, 0, comma)


def _adverb_first(sentence: Sentence, subject: range, adverb: int) -> Iterator[Edit]:
    follows_auxiliaries = all(sentence.upos[node] == "AUX" for node in range(subject.stop, adverb))
    modifies_clause = sentence.upos[sentence.root] == "VERB" or sentence.pos(adverb + 1) == "DET"
    if follows_auxiliaries and modifies_clause and not sentence.has_comma(range(sentence.root)):
        yield sentence.edit(
            "move-adverb", 0.6, 0, adverb + 1, adverb, sentence.comma(), range(adverb)
        )
