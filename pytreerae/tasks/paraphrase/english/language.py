"""English as the search sees it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.language import Language
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english import expressions, scope, substitution
from pytreerae.tasks.paraphrase.english.clauses import adverbs, asides, relatives, reports
from pytreerae.tasks.paraphrase.english.judged.adverbials import adverbials
from pytreerae.tasks.paraphrase.english.judged.commands import commands
from pytreerae.tasks.paraphrase.english.judged.natural_moves import penalty_of_move
from pytreerae.tasks.paraphrase.english.judged.objects import objects
from pytreerae.tasks.paraphrase.english.judged.openings import openings
from pytreerae.tasks.paraphrase.english.judged.predicates import predicates
from pytreerae.tasks.paraphrase.english.judged.questions import indirect_questions
from pytreerae.tasks.paraphrase.english.judged.speech import speech
from pytreerae.tasks.paraphrase.english.judged.synonyms import listed_synonyms
from pytreerae.tasks.paraphrase.english.morphology import guess_tag
from pytreerae.tasks.paraphrase.english.nouns import possessives
from pytreerae.tasks.paraphrase.english.thesaurus import synonyms
from pytreerae.tasks.paraphrase.english.voice import actives, passives
from pytreerae.tasks.paraphrase.english.words import MOBILITY, SUBORDINATORS, TIMES, words
from pytreerae.text.vocabulary import Vocabulary

_TELLTALES = words("the a of and is to in you it")
_TELLTALE_SHARE = 0.08
_VOWEL_SOUND = re.compile(
    r"(?!uni[^mn]|u[bfkrst][aeiou]|eu|ew|on[c]?e\b)[aeiou]|hour|hon[eo]|heir|8|1[18]\b", re.I
)


class English(Language[Sentence]):
    has_fixed_order = True
    negations = words("not n't n’t no never nor without neither cannot none nobody nothing")
    offensive_words = words(
        "oriental colored coloured negro gypsy midget retarded crippled fat chick chicks"
    )
    subordinators, time_words = SUBORDINATORS, TIMES
    anaphors = words("it its he his him she her they them their those there both other another")
    finite_tags = words("VBZ VBP VBD MD")

    def fill_tags(self, sentence: Sentence) -> None:
        sentence.tags = [guess_tag(sentence, node) for node in range(sentence.size)]

    def mobility(self, marker: str) -> float:
        return MOBILITY.get(marker, -1.0)

    def governs(self, sentence: Sentence, verb: int, preposition: int) -> bool:
        return expressions.governs(sentence, verb, preposition)

    def narrows(self, sentence: Sentence, span: range) -> bool:
        return scope.has_narrowing_word(sentence, span)

    def may_reword(self, sentence: Sentence, span: range, words: Sequence[str]) -> bool:
        return substitution.may_reword(sentence, span, words)

    def keeps_quantities(self, old: Sequence[str], new: Sequence[str]) -> bool:
        return scope.keeps_quantities(old, new)

    def edits(self, sentence: Sentence) -> Iterator[Edit]:
        for propose in (
            passives,
            actives,
            relatives,
            asides,
            reports,
            possessives,
            adverbs,
            synonyms,
        ):
            yield from propose(sentence)

    def edits_to_judge(self, sentence: Sentence) -> Iterator[Edit]:
        yield from filter(sentence.allows, listed_synonyms(sentence))
        for propose in (
            openings,
            commands,
            indirect_questions,
            objects,
            predicates,
            adverbials,
            speech,
        ):
            # These may spell a negation anew, as "not able to" for "can't", but never drop one.
            yield from (edit for edit in propose(sentence) if edit.carries(sentence.kept))

    def judged_penalty(self, sentence: Sentence, edit: Edit) -> float:
        return penalty_of_move(sentence, edit)

    def fix_joins(self, words: list[str], joins: list[int]) -> None:
        for at in joins:
            if words[at] in ("a", "an") and words[at + 1][0].isalnum():
                words[at] = "an" if _VOWEL_SOUND.match(words[at + 1]) else "a"


def language_of(vocabulary: Vocabulary) -> Language[Sentence]:
    """English, if its commonest words are common here; else the language with no rules."""
    ids, counts = vocabulary.ids(sorted(_TELLTALES)), vocabulary._counts
    return English() if counts[ids[ids > 0]].sum() > _TELLTALE_SHARE * counts.sum() else Language()
