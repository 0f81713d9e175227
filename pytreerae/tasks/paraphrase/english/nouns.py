"""The possessive and "of"."""

from __future__ import annotations

from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit, NewWord
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import is_plural
from pytreerae.tasks.paraphrase.english.words import NOT_OWNED

_CLITICS = ("'s", "’s", "'", "’")
_LONGEST_OWNER = 4


def possessives(sentence: Sentence) -> Iterator[Edit]:
    for owner, thing in enumerate(sentence.heads):
        if sentence.roles[owner] != "nmod" or sentence.upos[owner] not in ("NOUN", "PROPN"):
            continue
        if (
            sentence.upos[thing] == "NOUN"
            and sentence.words[thing].islower()
            and (span := sentence.span(owner))
        ):
            if owner < thing and sentence.word(span.stop - 1) in _CLITICS:
                yield from _with_of(sentence, owner, span, thing)
            elif span.start == thing + 1 and sentence.word(span.start) == "of":
                yield from _with_clitic(sentence, owner, span, thing)


def _with_of(sentence: Sentence, owner: int, span: range, thing: int) -> Iterator[Edit]:
    name, owned = range(span.start, span.stop - 1), sentence.cut(span.stop, thing + 1)
    is_generic = sentence.upos[owner] == "NOUN" and (
        not sentence.has_child(owner, "det", "nmod") or is_plural(sentence, owner)
    )
    if (
        not owned
        or is_generic
        or sentence.has(owned, "CCONJ", "PUNCT")
        or sentence.has_word(owned, ["own"])
    ):
        return
    following = sentence.pos(thing + 1)
    if following in ("NOUN", "PROPN", "CCONJ", "NUM") or sentence.word(thing + 1) in (
        "of",
        "(",
        "“",
        '"',
        *_CLITICS,
    ):
        return
    if sentence.pos(span.start - 1) in ("NOUN", "PROPN", "ADJ", "DET") or not sentence.cut(
        span.start, thing + 1
    ):
        return
    is_last = all(
        child < thing or sentence.roles[child] == "punct" for child in sentence.children[thing]
    )
    penalty = 0.5 + 1.8 * (not is_last or following == "ADP") + 0.25 * (len(owned) - 1)
    penalty += sentence.statistics.penalty_of_use(sentence.words[thing], "nmod")
    the, of = NewWord("the", "DET", "det", thing, "DT"), NewWord("of", "ADP", "case", owner, "IN")
    links = {owner: (thing, "nmod")}
    yield sentence.edit(
        "of-phrase", penalty, span.start, thing + 1, the, owned, of, name, links=links
    )


def _with_clitic(sentence: Sentence, owner: int, span: range, thing: int) -> Iterator[Edit]:
    article, name = sentence.child(thing, "det"), sentence.cut(span.start + 1, span.stop)
    if (
        article is None
        or sentence.lower[article] != "the"
        or not name
        or sentence.lower[thing] in NOT_OWNED
    ):
        return
    is_definite = sentence.upos[owner] == "PROPN" or sentence.word(name.start) in (
        "the",
        "this",
        "his",
        "her",
        "its",
    )
    if not is_definite or len(name) > _LONGEST_OWNER or not sentence.cut(article, span.stop):
        return
    if sentence.has(range(article, span.stop), "PUNCT", "CCONJ", "NUM") or sentence.has(
        name, "ADP", "VERB"
    ):
        return
    if is_plural(sentence, owner) or sentence.pos(span.stop) in (
        "NOUN",
        "PROPN",
        "CCONJ",
        "PRON",
        "NUM",
        "PART",
    ):
        return
    # Whatever comes next may belong to the owner, and would go to the thing.
    is_safe = span.stop >= sentence.limit or (
        sentence.roles[thing] == "nsubj" and sentence.is_finite(span.stop)
    )
    penalty = (
        0.5
        + 2.0 * (not is_safe)
        + sentence.statistics.penalty_of_use(sentence.words[thing], "nmod:poss")
    )
    is_curly = any("’" in word or "“" in word for word in sentence.words)
    parts = (
        name,
        NewWord(_CLITICS[is_curly], "PART", "case", owner, "POS"),
        range(article + 1, thing + 1),
    )
    yield sentence.edit(
        "possessive", penalty, article, span.stop, *parts, links={owner: (thing, "nmod:poss")}
    )
