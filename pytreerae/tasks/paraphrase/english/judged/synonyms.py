"""Finding the entries of `synonym_lists.py` in a sentence, and inflecting what they offer."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence, cuts
from pytreerae.tasks.paraphrase.english.judged import synonym_lists
from pytreerae.tasks.paraphrase.english.judged.cues import cues_of, stem_at
from pytreerae.tasks.paraphrase.english.morphology import inflect, lemma, plural_of
from pytreerae.tasks.paraphrase.english.substitution import may_reword
from pytreerae.tasks.paraphrase.english.words import words
from pytreerae.tasks.paraphrase.learned.phrase_table import CONTENT

_LISTS_BY_PENALTY = {0.0: synonym_lists.CERTAIN, 1.0: synonym_lists.SURE, 2.0: synonym_lists.USUAL}
_LATER_PENALTY = 0.2  # for each alternative that comes before
_PARTICLES = words("up down out off back on over away")
_CLASS_ENDINGS = ("al", "ic", "ary", "ory", "ive", "ar")
_LEAST_COUNT = 3  # in the training text, for a word not to be rare
_GRADING_WORDS = words("most more least less even very too so how as quite extremely")
# The neighbours beside which a word has a sense that none of its entries has.
_BARRED_AFTER = {"many": _GRADING_WORDS | {"to"}}
_BARRED_BEFORE = {
    "wrong": words("with"),
    "necessary": words("to"),
    "but": words("also rather"),
    "may": words("not i we"),
}


class _Entry(NamedTuple):
    old: tuple[str, ...]
    new: tuple[str, ...]
    cues: frozenset[str]
    penalty: float


def listed_synonyms(sentence: Sentence) -> list[Edit]:
    """An edit for each listed wording that fits the sentence's grammar."""
    matches = [
        (node, kind, entry)
        for node in range(sentence.size)
        for kind, key in _keys(sentence, node)
        for entry in _entries().get((kind, key), ())
    ]
    phrases = [
        range(node, node + len(entry.old))
        for node, kind, entry in matches
        if kind == "PHRASE" and tuple(sentence.lower[node : node + len(entry.old)]) == entry.old
    ]
    edits = [edit for match in matches for edit in _edits(sentence, *match)]
    # "Because" is no word of its own in "because of".
    return [
        edit for edit in edits if not any(cuts(range(edit.start, edit.end), p) for p in phrases)
    ]


@functools.cache
def _entries() -> dict[tuple[str, str], list[_Entry]]:
    """By kind, and by the word that inflects: the last of a noun, or else the first."""
    entries = defaultdict(list)
    for penalty, by_kind in _LISTS_BY_PENALTY.items():
        for kind, text in by_kind.items():
            for entry in _parsed(text, penalty):
                entries[kind, entry.old[-1 if kind == "NOUN" else 0]].append(entry)
    return dict(entries)


def _parsed(text: str, penalty: float) -> Iterator[_Entry]:
    for line in text.split(","):
        wordings, _, cues = line.partition(":")
        if ">" in wordings:
            old, alternatives = wordings.split(">")
            choices = {old: alternatives.split("/")}
        else:
            equals = wordings.split("=")
            choices = {old: [new for new in equals if new != old] for old in equals}
        for old, others in choices.items():
            for rank, new in enumerate(others):
                its_penalty = penalty + _LATER_PENALTY * rank
                yield _Entry(tuple(old.split()), tuple(new.split()), words(cues), its_penalty)


def _keys(sentence: Sentence, node: int) -> list[tuple[str, str]]:
    """Where in the lists to look for a word. The first part of a compound is nowhere."""
    word = sentence.lower[node]
    upos = sentence.upos[node]
    if sentence.roles[node] == "compound" or (upos == "VERB" and sentence.roles[node] == "amod"):
        return []
    if upos not in ("NOUN", "VERB"):
        return [("PHRASE", word), (upos, word)]
    stem = lemma(word, upos, sentence.tags[node]) or ""  # none, if the parser's tag is wrong
    kinds = [upos, upos + _complement(sentence, node)] if upos == "VERB" else [upos]
    return [("PHRASE", word), *((kind, stem) for kind in kinds)]


def _complement(sentence: Sentence, verb: int) -> str:
    """The mark of what completes a verb, as in the lists, or "?" for what none of them takes."""
    is_passive = sentence.tags[verb] == "VBN" and (
        sentence.roles[verb] == "acl"
        or any(sentence.relations[node].endswith(":pass") for node in sentence.children[verb])
    )
    has_object = is_passive or sentence.has_child(verb, "obj", "iobj")
    completion = sentence.child(verb, "xcomp")
    if completion is not None:
        if not sentence.has_word(sentence.dependents(completion, "mark"), ["to"]):
            return "?"
        if has_object:
            return "+>"
        return ">" if sentence.word(verb + 1) == "to" else "?"
    if sentence.has_child(verb, "ccomp"):
        return "?" if has_object else "&"
    if sentence.has_child(verb, "iobj") or (is_passive and sentence.word(verb + 1) == "to"):
        return "?"
    thing = sentence.child(verb, "obj")
    if thing is not None and sentence.word(thing + 1) == "to" and sentence.pos(thing + 2) == "VERB":
        return "?"  # as in "causes blood to flow", which parsers read in several ways
    return "+" if has_object else "-"


def _edits(sentence: Sentence, node: int, kind: str, entry: _Entry) -> Iterator[Edit]:
    start = node + 1 - len(entry.old) if kind == "NOUN" else node
    span = range(start, start + len(entry.old))
    pairs = zip(span, entry.old, strict=True)
    if any(place != node and sentence.word(place) != word for place, word in pairs):
        yield from _around_object(sentence, node, entry)
        return
    if entry.cues and entry.cues.isdisjoint(cues_of(sentence, span)):
        return
    new = _inflected(sentence, node, kind, entry.new)
    if not new or _is_in_use(sentence, span, new):
        return
    if _fits(sentence, span, kind, entry) and may_reword(sentence, span, new):
        yield from sentence.reword("synonym", entry.penalty, span, new)


def _is_in_use(sentence: Sentence, span: range, new: list[str]) -> bool:
    """Words that the sentence already has name something else there, unless they are small."""
    content = [node for node in range(sentence.size) if sentence.upos[node] in CONTENT]
    if len(new) > 1:
        return any(sentence.lower[start : start + len(new)] == new for start in content)
    stems = {new[0], lemma(new[0], "NOUN"), lemma(new[0], "VERB")}
    return any(stem_at(sentence, node) in stems for node in content if node not in span)


def _around_object(sentence: Sentence, verb: int, entry: _Entry) -> Iterator[Edit]:
    """ "Turn the light off" as "switch the light off"."""
    particles = [sentence.lower[node] for node in sentence.dependents(verb, "compound")]
    if not entry.cues and list(entry.old[1:]) == list(entry.new[1:]) == particles:
        new = _inflected(sentence, verb, "VERB", entry.new[:1])
        if new:
            yield from sentence.reword("synonym", entry.penalty, range(verb, verb + 1), new)


def _inflected(sentence: Sentence, node: int, kind: str, new: tuple[str, ...]) -> list[str]:
    """With the tag of the word at `node`. Empty if there is no such form."""
    tag = sentence.tags[node]
    if kind.startswith("VERB"):
        form = inflect(new[0], tag, "VB")
        return [form, *new[1:]] if form and form != "gotten" else []  # which is American alone
    if kind == "NOUN" and tag == "NNS":
        plural = "people" if new[-1] == "person" else plural_of(new[-1])
        return [*new[:-1], plural] if plural else []
    return list(new)


def _fits(sentence: Sentence, span: range, kind: str, entry: _Entry) -> bool:
    """Whether the grammar around the phrase suits the entry."""
    if sentence.lower[span.start] in (sentence.word(span.start - 2), sentence.word(span.stop + 1)):
        return False  # as in "from doctor to doctor"
    if sentence.word(span.start - 1) in _BARRED_AFTER.get(entry.old[0], ()):
        return False
    if sentence.word(span.stop) in _BARRED_BEFORE.get(entry.old[-1], ()):
        return False
    if kind == "NOUN":
        return not _may_end_term(sentence, span, has_cue=bool(entry.cues))
    if kind == "ADJ":
        is_graded = sentence.word(span.start - 1) in _GRADING_WORDS
        return not (is_graded and len(entry.new) > 1) and not _may_open_term(sentence, span.start)
    if kind.startswith("VERB") and len(entry.new) > 1:
        return _fits_phrasal_verb(sentence, span, last=entry.new[-1])
    return True


def _fits_phrasal_verb(sentence: Sentence, verb: range, last: str) -> bool:
    """Nobody says "turn down it", or "it was led to by rain"."""
    is_object = sentence.pos(verb.stop) == "PRON" and sentence.tags[verb.stop] != "PRP$"
    if is_object and last in _PARTICLES:
        return False
    is_passive = sentence.tags[verb.start] == "VBN" and not sentence.has_child(verb.start, "obj")
    return not is_passive or last in _PARTICLES


def _may_end_term(sentence: Sentence, noun: range, has_cue: bool) -> bool:
    """As do those of "Crohn's disease", "developmental disorder" and "exchange rate"."""
    before = noun.start - 1
    if sentence.pos(before) == "PART" and sentence.pos(before - 1) == "PROPN":
        return True
    is_classed = sentence.pos(before) == "ADJ" and sentence.lower[before].endswith(_CLASS_ENDINGS)
    is_compound = sentence.pos(before) in ("NOUN", "PROPN") and sentence.heads[before] in noun
    return is_classed or (is_compound and not has_cue)


def _may_open_term(sentence: Sentence, adjective: int) -> bool:
    """As does that of "primary sclerosing cholangitis", whose next word is rare."""
    if not sentence.has_capitals and sentence.pos(adjective + 1) == "ADJ":
        return True  # as in "grateful dead"
    if sentence.roles[adjective] != "amod":
        return False
    rest = range(adjective + 1, sentence.heads[adjective] + 1)
    following = [sentence.lower[node] for node in rest if sentence.lower[node].isalpha()]
    return any(sentence.statistics.is_rare(word, _LEAST_COUNT) for word in following)
