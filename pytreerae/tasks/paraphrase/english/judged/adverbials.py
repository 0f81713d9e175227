"""Other places and words for a sentence's connective and its time."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.phrases import subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.judged.openings import new_words
from pytreerae.tasks.paraphrase.english.scope import has_narrowing_word
from pytreerae.tasks.paraphrase.english.words import words

_PENALTY = 0.4
_CONNECTIVES = {  # each with its comma, if it takes one
    "but": "however ,",
    "yet": "however ,",
    "however": "but",
    "also": "in addition ,",
    "still": "even so ,",
    "accordingly": "therefore ,",
    "besides": "moreover ,",
    "plus": "in addition ,",
}
_DAYS = words("yesterday today tomorrow tonight")
_POINTERS = words("this last next")
_SPANS = words(
    "morning afternoon evening night week weekend month year summer winter spring autumn"
)
_LONGEST_BODY = 16


def adverbials(sentence: Sentence) -> Iterator[Edit]:
    """Edits for a statement in prose. In a line with no capital or stop, they would be stiff."""
    if not (sentence.is_statement and sentence.is_capitalised and sentence.words[-1] == "."):
        return
    subject = subject_span(sentence)
    if subject and sentence.has_finite(range(sentence.root + 1)):
        for propose in (_connective, _also_first, _time_moved):
            yield from propose(sentence, subject)


def _connective(sentence: Sentence, subject: range) -> Iterator[Edit]:
    """ "But it rained" as "However, it rained"."""
    has_comma = sentence.word(1) == ","
    other = _CONNECTIVES.get(sentence.lower[0])
    if other and subject.start == 1 + has_comma:
        parts = new_words(sentence, other.split())
        yield sentence.edit("connective", _PENALTY, 0, subject.start, *parts)


def _also_first(sentence: Sentence, subject: range) -> Iterator[Edit]:
    """ "It also rained" as "In addition, it rained"."""
    for also in sentence.dependents(sentence.root, "advmod"):
        between = range(subject.stop, also)
        is_placed = not subject.start and subject.stop <= also <= sentence.root + 1
        if sentence.lower[also] != "also" or not is_placed or sentence.negations:
            continue
        is_named = sentence.word(also + 1) in ("known", "called", "referred")
        if not is_named and all(sentence.has_verb([node]) for node in between):
            parts = (*new_words(sentence, ["in", "addition"]), sentence.comma(), range(also))
            yield sentence.edit("connective", _PENALTY, 0, also + 1, *parts)


def _time_moved(sentence: Sentence, subject: range) -> Iterator[Edit]:
    """ "Last year, Ada sang" as "Ada sang last year", and back."""
    end = sentence.limit
    verbs = [node for node in range(end) if sentence.upos[node] == "VERB"]
    if verbs != [sentence.root] or end > _LONGEST_BODY or has_narrowing_word(sentence, range(end)):
        return
    for size in (1, 2):
        opener = range(size)
        body = range(size + (sentence.word(size) == ","), end)
        if _is_time(sentence, opener) and body.start == subject.start:
            if not sentence.has_comma(body) and sentence.cut(body.start, end) == body:
                yield sentence.edit("move-time", _PENALTY, 0, end, body, opener)
            return
        closer = range(end - size, end)
        is_bare = sentence.pos(closer.start - 1) not in ("ADP", "DET", "VERB", "AUX")
        is_plain = not subject.start and not sentence.has_comma(range(end))
        if is_plain and is_bare and _is_time(sentence, closer) and sentence.cut(closer.start, end):
            parts = (closer, sentence.comma(), range(closer.start))
            yield sentence.edit("move-time", _PENALTY, 0, end, *parts)


def _is_time(sentence: Sentence, span: range) -> bool:
    """Whether these words alone tell when the main verb happens."""
    found = [sentence.word(node) for node in span]
    is_pointed = len(found) == 2 and found[0] in _POINTERS and found[1] in _SPANS
    is_day = len(found) == 1 and found[0] in _DAYS
    if not (is_pointed or is_day) or sentence.roles[span[-1]] not in ("obl", "advmod"):
        return False
    return sentence.heads[span[-1]] == sentence.root
