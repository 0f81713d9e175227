"""A command with its "please" elsewhere, or as a question."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.judged.openings import (
    FIRST_PERSON,
    NO_FAVOURS,
    final_stop,
    is_one_clause,
    is_typed,
    new_words,
)
from pytreerae.tasks.paraphrase.english.morphology import lemma
from pytreerae.tasks.paraphrase.english.words import words

_PENALTY = 0.3
_PADDING_PENALTY = 0.8
_LONGEST_ADDRESS = 3  # words, as in "hey Ada,"
_OBJECT_OPENERS = words("the a an my me all this that some our")


def commands(sentence: Sentence) -> Iterator[Edit]:
    """ "Please call me" as "Call me, please" and "Could you please call me?", and back."""
    start = _end_of_address(sentence)
    verb = start + (sentence.word(start) == "please")
    end = sentence.limit
    if end - verb < 2 or not _is_imperative(sentence, verb):
        return
    if not is_one_clause(sentence, start):
        return
    ends_in_please = sentence.word(end - 1) == "please"
    is_punctuated = end < sentence.size
    if verb > start and not ends_in_please:
        parts = (range(verb, end), sentence.comma(is_punctuated), start)
        yield sentence.edit("please", _PENALTY, start, end, *parts)
    elif ends_in_please and verb == start:
        body = range(start, end - 1 - (sentence.word(end - 2) == ","))
        yield sentence.edit("please", _PENALTY, start, end, end - 1, body)

    # "Take it with food." is advice, which asks no favour.
    is_favour = is_typed(sentence) or sentence.has_word(range(end), FIRST_PERSON)
    if is_favour and not sentence.has_word(range(end), ("your", "yourself")):
        asked = (*new_words(sentence, ["could", "you"]), range(start, end))
        stop = final_stop(sentence, asks=True)
        yield sentence.edit("request", _PADDING_PENALTY, start, end, *asked, forms=stop)


def _end_of_address(sentence: Sentence) -> int:
    """Where "please" stands, if only a name or a greeting comes before it. Otherwise 0."""
    for position in range(1, min(_LONGEST_ADDRESS + 1, sentence.size)):
        if sentence.lower[position] == "please":
            return 0 if sentence.has_verb(range(position)) else position
    return 0


def _is_imperative(sentence: Sentence, verb: int) -> bool:
    """A parser takes the verb of "lower the light" for an adjective, so the words count too."""
    word = sentence.lower[verb]
    if word in NO_FAVOURS or lemma(word, "VERB", "VB") != word:
        return False
    if verb == sentence.root and sentence.tags[verb] == "VB":
        return not sentence.has_child(verb, "nsubj", "aux")
    is_asked = sentence.word(verb - 1) == "please"
    takes_object = sentence.word(verb + 1) in _OBJECT_OPENERS and sentence.upos[verb] != "ADP"
    is_only_verb = not sentence.has_finite(range(verb + 1, sentence.size))
    return (is_asked or takes_object) and is_only_verb and sentence.upos[verb] != "AUX"
