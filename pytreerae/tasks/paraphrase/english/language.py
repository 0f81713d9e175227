"""English as the search sees it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.edits.language import Language
from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english import (
    asides,
    clauses,
    dative,
    nouns,
    scenes,
    small_words,
    synonyms,
    voice,
)
from pytreerae.tasks.paraphrase.english.morphology import guess_tag, is_hidden_verb, lemma
from pytreerae.tasks.paraphrase.english.words import CONTROL, MOBILITY, STATES, words
from pytreerae.text.vocabulary import Vocabulary

_TELLTALES = words("the a of and is to in you it")
_TELLTALE_SHARE = 0.08
_VOWEL_SOUND = re.compile(
    r"(?!uni[^mn]|u[bfkrst][aeiou]|eu|ew|on[c]?e\b)[aeiou]|hour|hon[eo]|heir|8|1[18]\b", re.I
)
_EDITS = (
    voice.passives,
    voice.actives,
    dative.datives,
    clauses.existentials,
    clauses.relatives,
    clauses.participles,
    scenes.aspects,
    scenes.actions,
    asides.asides,
    asides.first_predicates,
    asides.relative_predicates,
    asides.reports,
    asides.definitions,
    nouns.settings,
    nouns.works,
    nouns.possessives,
    nouns.appositions,
    nouns.identities,
    small_words.adverbs,
    small_words.particles,
    synonyms.connectives,
    synonyms.synonyms,
)


class English(Language[Sentence]):
    has_fixed_order = True
    negations = words("not n't n’t no never nor without neither cannot none nobody nothing")
    shunned = words(
        "oriental colored coloured negro gypsy midget retarded crippled fat chick chicks"
    )
    coordinators = words("and or")
    order_words = words(
        "other others another more then later also so such latter former etc. etc same similar "
        "subsequently eventually finally thus again even which who whose where"
    )
    subordinators = words("after before when whenever while because although though if unless")
    relatives = words("who which whose whom where")
    agent_markers = words("by")
    tool_verbs = words("used employed needed")
    rank_words = words("first second third last only sole main")
    anaphors = words("it its them their those these that there him her one ones both")
    finite_tags = words("VBZ VBP VBD MD")
    time_markers = words("after before during following since until when upon")

    def mend_tags(self, sentence: Sentence) -> None:
        s = sentence
        s.tags = [guess_tag(s, node) for node in range(s.size)]
        if self.finite_tags.isdisjoint(s.tags):
            verb = next((node for node in range(1, s.size) if is_hidden_verb(s, node)), None)
            if verb is not None:
                s.upos[verb], s.tags[verb] = "VERB", "VBZ" if s.tags[verb] == "NNS" else "VBP"

    def mobility(self, marker: str) -> float:
        return MOBILITY.get(marker, -1.0)

    def takes_infinitive(self, verb: str) -> bool:
        return lemma(verb, "VERB") in CONTROL

    def is_singular_only(self, determiner: str) -> bool:
        return (
            determiner in ("a", "an", "one", "this", "that", "each", "another")
            or determiner.isdigit()
        )

    def penalty_of_order(self, sentence: Sentence, first: int, second: int) -> float:
        s, both = sentence, (first, second)
        is_event = [
            s.upos[n] == "VERB" or (s.tags[n] == "VBD" and s.roles[n] == "aux") for n in both
        ]
        if not all(is_event) or any(lemma(s.lower[n], "VERB") in STATES for n in both):
            return 0.6
        if any(
            s.word(s.child(n, "aux") or -1) in ("is", "are", "can", "has", "have") for n in both
        ):
            return 0.7
        return {"VBG": 0.6, "VBZ": 1.5, "VBP": 1.5}.get(s.tags[first], 2.0)

    def edits(self, sentence: Sentence) -> Iterator[Edit]:
        for propose in _EDITS:
            yield from propose(sentence)

    def mend(self, words: list[str], joins: list[int]) -> None:
        for at in joins:
            if words[at] in ("a", "an") and words[at + 1][0].isalnum():
                words[at] = "an" if _VOWEL_SOUND.match(words[at + 1]) else "a"


def language_of(vocabulary: Vocabulary) -> Language[Sentence]:
    """English, if its commonest words are common here; else the language with no rules."""
    ids, counts = vocabulary.ids(sorted(_TELLTALES)), vocabulary._counts
    return English() if counts[ids[ids > 0]].sum() > _TELLTALE_SHARE * counts.sum() else Language()
