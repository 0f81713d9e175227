"""The possessive and "of"."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit, New
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import is_plural
from pytreerae.tasks.paraphrase.english.words import NOT_OWNED

_CLITICS = ("'s", "’s", "'", "’")
_LONGEST_OWNER = 4


def possessives(s: Sentence) -> Iterator[Edit]:
    for owner, thing in enumerate(s.heads):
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
    if not owned or is_generic or s.has(owned, "CCONJ", "PUNCT") or s.has_word(owned, ["own"]):
        return
    following = s.pos(thing + 1)
    if following in ("NOUN", "PROPN", "CCONJ", "NUM") or s.word(thing + 1) in (
        "of",
        "(",
        "“",
        '"',
        *_CLITICS,
    ):
        return
    if s.pos(span.start - 1) in ("NOUN", "PROPN", "ADJ", "DET") or not s.cut(span.start, thing + 1):
        return
    is_last = all(child < thing or s.roles[child] == "punct" for child in s.children[thing])
    penalty = 0.5 + 1.8 * (not is_last or following == "ADP") + 0.25 * (len(owned) - 1)
    penalty += s.habits.penalty_of_use(s.words[thing], "nmod")
    the, of = New("the", "DET", "det", thing, "DT"), New("of", "ADP", "case", owner, "IN")
    links = {owner: (thing, "nmod")}
    yield s.edit("of-phrase", penalty, span.start, thing + 1, the, owned, of, name, links=links)


def _with_clitic(s: Sentence, owner: int, span: range, thing: int) -> Iterator[Edit]:
    article, name = s.child(thing, "det"), s.cut(span.start + 1, span.stop)
    if article is None or s.lower[article] != "the" or not name or s.lower[thing] in NOT_OWNED:
        return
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
    if is_plural(s, owner) or s.pos(span.stop) in ("NOUN", "PROPN", "CCONJ", "PRON", "NUM", "PART"):
        return
    # Whatever comes next may belong to the owner, and would go to the thing.
    is_safe = span.stop >= s.limit or (s.roles[thing] == "nsubj" and s.is_finite(span.stop))
    penalty = 0.5 + 2.0 * (not is_safe) + s.habits.penalty_of_use(s.words[thing], "nmod:poss")
    is_curly = any("’" in word or "“" in word for word in s.words)
    parts = (
        name,
        New(_CLITICS[is_curly], "PART", "case", owner, "POS"),
        range(article + 1, thing + 1),
    )
    yield s.edit(
        "possessive", penalty, article, span.stop, *parts, links={owner: (thing, "nmod:poss")}
    )
