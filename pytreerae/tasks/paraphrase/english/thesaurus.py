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


def synonyms(sentence: Sentence) -> Iterator[Edit]:
    """An edit for each synonym of each word, but for parts of compounds and graded words."""
    for node in range(sentence.size):
        in_compound = sentence.roles[node] == "compound" or sentence.has_child(node, "compound")
        if in_compound or sentence.word(node - 1) in ("most", "more", "even"):
            continue
        span = range(node, node + 1)
        for form in _synonyms_of(sentence, node):
            if form and form not in sentence.lower and may_reword(sentence, span, form.split()):
                yield from sentence.reword("synonym", 0.9, span, form.split())


def _synonyms_of(sentence: Sentence, node: int) -> Iterator[str | None]:
    """Inflected as the word is. None or blank stands for one that has no such form."""
    word = sentence.words[node]
    upos = sentence.upos[node]
    tag = sentence.tags[node]
    stem = lemma(word, upos, tag) if upos in ("NOUN", "VERB") else None
    kinds = [upos]
    if upos == "VERB" and (tag == "VBN" or sentence.has_child(node, "obj")):
        kinds.append("VERB+")
    for kind in kinds:
        for synonym in _table().get((stem or word, kind), ()):
            if upos == "VERB":
                yield inflect(synonym, tag, "VB")
            else:
                yield plural_of(synonym) if tag == "NNS" else synonym
