"""Words that stand for each other in nearly all their uses, for models that have had no pairs.

The lists were written by a language model, not by annotators. They only nominate: the fluency
model decides whether a word fits where it would go. `=` holds both ways, and `>` one way only.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import inflect, lemma, plural_of
from pytreerae.tasks.paraphrase.english.substitution import may_reword

# By part of speech and lemma. A verb under VERB+ must have an object, or be passive.
_SYNONYMS = {
    "SCONJ": "although = though = even though, whilst > while",
    "ADP": "despite > in spite of, amongst > among, towards = toward, beneath = underneath",
    "ADV": """approximately = roughly, nearly = almost, often = frequently, usually = typically,
        mostly = mainly = primarily, partly = partially, eventually = ultimately, thus = therefore,
        subsequently > later, formerly = previously, initially = originally, rarely = seldom,
        nevertheless = nonetheless, furthermore = moreover, especially = particularly,
        entirely = completely, quickly = rapidly""",
    "VERB": """begin = start, commence > begin, occur = happen, attempt = try, reside > live,
        shout = yell, vanish = disappear, perish > die, assist > help""",
    "VERB+": """purchase = buy, acquire > obtain, construct = build, defeat > beat, repair = fix,
        utilize > use, require > need, select = choose, permit > allow, retain > keep,
        modify = alter, rescue > save, calculate = compute, conceal = hide""",
    "NOUN": """film = movie, nation > country, type = kind, photo = photograph, kid > child,
        error = mistake, technique = method, illness = disease, inhabitant > resident,
        physician > doctor, attorney > lawyer, notion > idea, objective > goal""",
    "ADJ": """large = big, huge = enormous, famous = renowned, entire = whole, wealthy > rich,
        consecutive = successive, rapid > fast, difficult > hard, numerous > many""",
}


@functools.cache
def _table() -> dict[tuple[str, str], list[str]]:
    table: dict[tuple[str, str], list[str]] = {}
    for kind, entries in _SYNONYMS.items():
        for entry in entries.split(","):
            texts = [text.strip() for text in entry.replace(">", "=").split("=")]
            for old, new in [texts] if ">" in entry else itertools.permutations(texts, 2):
                table.setdefault((old, kind), []).append(new)
    return table


def synonyms(s: Sentence) -> Iterator[Edit]:
    for node, (word, upos, tag) in enumerate(zip(s.words, s.upos, s.tags, strict=True)):
        if (
            s.roles[node] == "compound"
            or s.has_child(node, "compound")
            or s.word(node - 1) in ("most", "more", "even")
        ):
            continue
        stem = lemma(word, upos, tag) if upos in ("NOUN", "VERB") else word
        is_transitive = upos == "VERB" and (tag == "VBN" or s.has_child(node, "obj"))
        for kind in (upos, *["VERB+"] * is_transitive):
            for other in _table().get((stem or word, kind), ()):
                form = (
                    inflect(other, tag, "VB")
                    if upos == "VERB"
                    else plural_of(other)
                    if tag == "NNS"
                    else other
                )
                span = range(node, node + 1)
                if form and form not in s.lower and may_reword(s, span, form.split()):
                    yield from s.reword("synonym", 0.9, span, form.split())
