"""Verbs that make one expression with another word: "look after", "give up", "kick the bucket".

The lists were written by a language model.
"""

from __future__ import annotations

from pytreerae.tasks.paraphrase.edits.sentence import Sentence
from pytreerae.tasks.paraphrase.english.morphology import lemma


def _pairs(table: str) -> frozenset[tuple[str, str]]:
    """From entries of a word, a colon and the words that go with it."""
    pairs = set()
    for entry in table.split(","):
        word, _, partners = entry.partition(":")
        pairs |= {(word.strip(), partner) for partner in partners.split()}
    return frozenset(pairs)


# By preposition: the verbs that mean something else with it.
_PHRASAL_VERBS = _pairs(
    """
    after: look take go come run chase ask inquire enquire see get seek hanker lust yearn,
    across: come run stumble, against: go, around: get, at: get, by: come stand abide go swear,
    for: account call stand fall go look care make, in: take give turn hand fill bring,
    into: look run bump break get turn, on: count bank pick turn take call dawn hit touch carry,
    over: get go look take run, through: go get see, to: see take stick amount,
    under: come go fall, upon: come call hit chance stumble frown, with: do go deal part toy,
    without: do go
    """
)
# By preposition: the verbs that need it, though they keep their meaning.
_GOVERNING_VERBS = _pairs(
    """
    after: name call model pattern style fashion christen title,
    at: look stare glance laugh aim point hint excel,
    in: believe result specialise specialize participate invest engage consist succeed involve
        confide indulge persist delight,
    on: depend rely base focus concentrate insist comment dwell embark impose blame spend agree
        decide reflect prey feed thrive congratulate,
    upon: depend rely base insist embark impose agree decide reflect,
    with: cope comply agree disagree interfere associate compare confuse provide replace equip
        charge coincide collide fill
    """
)
# By verb: the objects with which it is an idiom.
_IDIOMS = _pairs(
    """
    bear: fruit brunt grudge witness, beat: clock rap retreat, bite: bullet dust,
    blow: whistle fuse gasket, break: ice bank leg news mould mold sweat even, bury: hatchet,
    call: shots tune bluff, catch: fire cold sight breath eye drift flu, change: hands tack gear,
    chew: fat, clear: air, cut: corners mustard cord, do: trick, draw: line blank breath,
    drop: ball, face: music, fit: bill, fly: coop nest, foot: bill, give: way rise birth,
    hit: road sack hay roof ceiling books jackpot spot nail brakes headlines wall, hold: fort water,
    jump: gun ship queue, keep: track pace tabs, kick: bucket habit, kill: time, lend: hand ear,
    lose: face heart track sight touch count ground temper plot weight, make: sense way ends,
    miss: boat point mark, pass: buck muster, pay: price piper, play: ball field fool,
    pop: question, pull: plug strings leg rank punches, push: envelope luck, raise: roof eyebrows,
    ring: bell, rock: boat, save: face day, see: light, set: sail foot fire, shoot: breeze,
    spill: beans, steal: show thunder, stand: chance ground trial, take: place part care,
    test: waters, throw: towel fit tantrum, tie: knot, toe: line, turn: tables corner,
    weather: storm
    """
)


def _lemma_of_verb(sentence: Sentence, verb: int) -> str:
    return lemma(sentence.lower[verb], "VERB") or ""


def governs(sentence: Sentence, verb: int, preposition: int) -> bool:
    """Whether a preposition belongs to the verb, so that its phrase cannot leave."""
    pair = sentence.lower[preposition], _lemma_of_verb(sentence, verb)
    return pair in _GOVERNING_VERBS or (
        pair in _PHRASAL_VERBS and _adjoins(sentence, verb, preposition)
    )


def _adjoins(sentence: Sentence, verb: int, word: int) -> bool:
    """Whether a word follows the verb, with no more than adverbs between."""
    return verb < word and all(sentence.upos[node] == "ADV" for node in range(verb + 1, word))


def is_idiom(sentence: Sentence, verb: int, noun: int) -> bool:
    """Whether a verb and its object mean something else together."""
    return (_lemma_of_verb(sentence, verb), sentence.lower[noun]) in _IDIOMS


def splits_expression(sentence: Sentence, span: range) -> bool:
    """Whether these words hold a part of an expression, but not all of it."""
    for verb in {span.start - 1, *span, *(sentence.heads[node] for node in span)}:
        if sentence.pos(verb) != "VERB":
            continue
        partners = [
            node for node in sentence.children[verb] if sentence.relations[node] == "compound:prt"
        ]
        partners += [
            node for node in sentence.dependents(verb, "obj") if is_idiom(sentence, verb, node)
        ]
        if (sentence.word(verb + 1), _lemma_of_verb(sentence, verb)) in _PHRASAL_VERBS:
            partners.append(verb + 1)
        if any((verb in span) != (partner in span) for partner in partners):
            return True
    return False
