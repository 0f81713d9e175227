"""Possessive and "of", appositions, and the two sides of "is"."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import ROOT, Edit, New
from pytreerae.tasks.paraphrase.edits.phrases import start_of, subject_span
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import has_pronoun, is_plural, plural_of
from pytreerae.tasks.paraphrase.english.words import BE, INDEFINITES, NOT_OWNED, SYMMETRIC

_CLITICS = ("'s", "’s", "'", "’")
_DEFINITE = ("the", "this", "these", "that")
_ONE_OF = ("a", "an", "one", "another")
_LONGEST_OWNER = 4


def possessives(s: Sentence) -> Iterator[Edit]:
    for owner in range(s.size):
        thing = s.heads[owner]
        if s.roles[owner] != "nmod" or s.upos[owner] not in ("NOUN", "PROPN"):
            continue
        if s.upos[thing] == "NOUN" and s.words[thing].islower() and (span := s.span(owner)):
            if owner < thing and s.word(span.stop - 1) in _CLITICS:
                yield from _with_of(s, owner, span, thing)
            elif span.start == thing + 1 and s.word(span.start) == "of":
                yield from _with_clitic(s, owner, span, thing)


def _with_of(s: Sentence, owner: int, span: range, thing: int) -> Iterator[Edit]:
    name, owned = range(span.start, span.stop - 1), s.cut(span.stop, thing + 1)
    is_generic = s.upos[owner] == "NOUN" and (
        not s.has_child(owner, "det", "nmod") or is_plural(s, owner)
    )
    if (
        not owned
        or is_generic
        or s.has(owned, "CCONJ", "PUNCT")
        or "own" in s.lower[owned.start : thing]
    ):
        return
    following = s.pos(thing + 1)
    is_last = all(child < thing or s.roles[child] == "punct" for child in s.children[thing])
    if following in ("NOUN", "PROPN", "CCONJ", "NUM") or s.word(thing + 1) in ("of", *_CLITICS):
        return
    if (
        thing + 1 < s.size
        and not s.words[thing + 1].islower()
        and s.words[thing + 1] not in ",.;:?!"
    ):
        return
    if s.pos(span.start - 1) in ("NOUN", "PROPN", "ADJ", "DET") or not s.cut(span.start, thing + 1):
        return
    penalty = 0.5 + 1.8 * (not is_last or following == "ADP") + 0.25 * (len(owned) - 1)
    penalty += s.habits.penalty_of_use(s.words[thing], "nmod")
    the, of = New("the", "DET", "det", thing, "DT"), New("of", "ADP", "case", owner, "IN")
    links = {owner: (thing, "nmod")}
    yield s.edit("of-phrase", penalty, span.start, thing + 1, the, owned, of, name, links=links)


def _with_clitic(s: Sentence, owner: int, span: range, thing: int) -> Iterator[Edit]:
    article, name = s.child(thing, "det"), s.cut(span.start + 1, span.stop)
    if article is None or s.lower[article] != "the" or not name or s.lower[thing] in NOT_OWNED:
        return
    owned = range(article + 1, thing + 1)
    is_definite = s.upos[owner] == "PROPN" or s.word(name.start) in (
        "the",
        "this",
        "his",
        "her",
        "its",
    )
    if not is_definite or len(name) > _LONGEST_OWNER or not s.cut(article, span.stop):
        return
    if s.has(range(article, span.stop), "PUNCT", "CCONJ", "NUM") or s.has(name, "ADP", "VERB"):
        return
    follows = s.pos(span.stop)
    if (
        is_plural(s, owner)
        or follows in ("NOUN", "PROPN", "CCONJ", "PRON", "NUM", "PART")
        or s.word(span.stop) == "of"
    ):
        return
    # Whatever comes next may belong to the owner, and would go to the thing.
    is_safe = span.stop >= s.limit or (
        s.roles[thing] == "nsubj" and s.tags[span.stop] in s.language.finite_tags
    )
    penalty = 0.5 + 2.0 * (not is_safe) + s.habits.penalty_of_use(s.words[thing], "nmod:poss")
    links = {owner: (thing, "nmod:poss")}
    yield s.edit(
        "possessive", penalty, article, span.stop, name, _clitic(s, owner), owned, links=links
    )


def works(s: Sentence) -> Iterator[Edit]:
    """ "A novel by this author" as "one of this author's novels"."""
    for work in range(1, s.size - 2):
        if s.tags[work] != "NN" or s.lower[work + 1] != "by" or s.word(work - 1) not in _ONE_OF:
            continue
        owner, plural = s.heads[work + 1], plural_of(s.words[work])
        name = s.cut(work + 2, owner + 1)
        if not name or not plural or len(name) > _LONGEST_OWNER or is_plural(s, owner):
            continue
        is_whole = s.ends_phrase(name.stop) or s.is_finite(name.stop)
        if is_whole and s.word(name.start) in ("this", "that") and s.cut(work - 1, name.stop):
            forms = {work: plural, work + 1: "of"} | (
                {} if s.lower[work - 1] in _ONE_OF[2:] else {work - 1: "one"}
            )
            parts = (work - 1, work + 1, name, _clitic(s, owner), work)
            links = {owner: (work, "nmod:poss"), work + 1: (work, "case")}
            penalty = 0.7 + 1.5 * (s.word(name.stop) == "," and s.word(work - 2) != "in")
            yield s.edit(
                "possessive", penalty, work - 1, name.stop, *parts, forms=forms, links=links
            )


def settings(s: Sentence) -> Iterator[Edit]:
    """ "A character in this novel sings" as "In this novel, a character sings"."""
    verb = min(s.finite_verbs, default=0)
    marker = next((node for node in range(verb) if s.upos[node] == "ADP"), 0)
    if not marker or s.lower[marker] != "in" or s.pos(marker - 1) != "NOUN" or not s.is_statement:
        return
    place = s.cut(marker, verb - (s.pos(verb - 1) == "ADV"))
    if not place or s.word(marker + 1) not in ("this", "that", "these", "one", "another"):
        return
    if not s.has(range(verb), "VERB", "CCONJ", "PUNCT") and not s.negations:
        penalty = (
            0.7
            + 1.0 * (s.word(0) not in (*_ONE_OF, *INDEFINITES))
            + 1.5 * (s.lower[verb] in ("is", "was"))
        )
        links = {s.heads[marker]: (s.root, "obl")}
        yield s.edit(
            "move-forward", penalty, 0, place.stop, place, s.comma(), range(marker), links=links
        )


def _clitic(s: Sentence, owner: int) -> New:
    is_curly = any("’" in word or "“" in word for word in s.words)
    return New("’s" if is_curly else "'s", "PART", "case", owner, "POS")


def _is_name(s: Sentence, span: range) -> bool:
    return all(s.upos[node] == "PROPN" for node in span)


def appositions(s: Sentence) -> Iterator[Edit]:
    """ "Ada, the baker," and "the baker, Ada,"."""
    for second in range(s.size):
        first, aside = s.heads[second], s.span(second)
        if s.roles[second] != "appos" or not aside or s.word(aside.start - 1) != ",":
            continue
        start = start_of(s, first, "det", "amod", "compound", "nmod")
        named = None if start is None else s.cut(start, aside.start - 1)
        if not named or s.has_comma(range(named.start, aside.start - 1)) or s.has_comma(aside):
            continue
        description = aside if _is_name(s, named) else named if _is_name(s, aside) else None
        noun = second if description is aside else first
        if not description or s.upos[noun] != "NOUN" or s.has_verb(description):
            continue
        is_closed = aside.stop >= s.limit or (
            s.words[aside.stop] == "," and s.has_verb([aside.stop + 1])
        )
        if is_closed and s.word(description.start) in (
            "the",
            "a",
            "an",
            "his",
            "her",
            "its",
            "their",
        ):
            links = {second: (s.heads[first], s.relations[first]), first: (second, "appos")}
            links |= {n: (second, s.relations[n]) for n in s.children[first] if n < named.start}
            penalty = 0.7 + 1.3 * (s.roles[first] == "nmod")
            yield s.swap("apposition", penalty, named, aside, links)


def identities(s: Sentence) -> Iterator[Edit]:
    """ "X is the Y" and "The Y is X"."""
    subject, noun, verb = subject_span(s), s.child(s.root, "nsubj"), s.child(s.root, "cop")
    if not subject or noun is None or verb != subject.stop or not s.is_statement or s.negations:
        return
    is_symmetric = (
        s.lower[s.root] in SYMMETRIC and s.root == verb + 1 and s.word(s.root + 1) == "to"
    )
    other = s.cut(s.root + 2 if is_symmetric else verb + 1, s.limit)
    if not other or s.lower[verb] not in BE or s.upos[noun] == "PRON":
        return
    if len(s.commas(other)) > 1 or s.has_comma(subject) or s.has(other, "SCONJ"):
        return
    if any(s.upos[n] == "CCONJ" and s.has_verb([n + 1, s.heads[n]]) for n in other[:-1]):
        return
    if has_pronoun(s, other):
        return
    penalty = 0.5 + 0.04 * len(other) + 0.7 * s.has_verb(other) + 0.5 * s.has(other, "CCONJ")
    penalty += 1.5 * s.has_comma(other)
    links = {}
    if is_symmetric:
        if s.lower[verb] != "is" or s.word(other.start) not in _DEFINITE:
            return
    elif _are_one_thing(s, (subject, noun), (other, s.root)):
        links = {noun: (ROOT, "root"), s.root: (noun, "nsubj"), verb: (noun, "cop")}
    else:
        return
    yield s.swap("swap-sides", penalty, subject, other, links, s.comma(s.has_comma(other)))


def _are_one_thing(s: Sentence, subject: tuple[range, int], predicate: tuple[range, int]) -> bool:
    (_, noun), (other, head) = subject, predicate
    if s.lower[other.start : other.start + 3] == ["one", "of", "the"]:
        return not is_plural(s, noun)
    if s.upos[head] not in ("NOUN", "PROPN") or s.has_child(head, "case"):
        return False
    are_definite = (
        s.word(span.start) in _DEFINITE
        or _is_name(s, range(span.start, top + 1))
        or (s.has_child(top, "nmod") and s.relations[s.children[top][0]] == "nmod:poss")
        for span, top in (subject, predicate)
    )
    return is_plural(s, noun) == is_plural(s, head) and (
        s.word(other.start) == "the" or all(are_definite)
    )
