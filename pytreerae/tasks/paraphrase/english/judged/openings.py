"""Other ways to open a question, a request or a wish: "How do I" as "How can I".

The lists were written by a language model. An opening that makes a question ends in "?".
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pytreerae.tasks.paraphrase.edits.edit import Edit, NewWord
from pytreerae.tasks.paraphrase.edits.sentence import Part, Sentence
from pytreerae.tasks.paraphrase.english.words import QUESTION_WORDS, words

# By what must follow, which `_FOLLOWERS` tests.
_OPENINGS = {
    "verb": """
        how do i? > how can i? / what do i need to do to?,
        how can i? > how do i? / what can i do to?, remind me to > give me a reminder to,
        how to? > how do i? / how can i?, how would i? > how can i? / how do i?,
        how should i? > what is the best way to?, how do we? > how can we?,
        how can we? > what can we do to?, what do i do to? > how do i? / how can i?,
        what can i do to? > how can i?, what do i need to do to? > how do i? / what must i do to?,
        what do i have to do to? > how do i? / what do i need to do to?,
        what should i do to? > how should i?, what is the best way to? > how can i best?,
        where can i? > where do i? / where am i able to?,
        where do i? > where can i? / where should i?, when can i? > when will i be able to?,
        when will i be able to? > when can i? / how soon can i?,
        can i? > is it possible for me to? / am i able to?,
        could i? > would it be possible for me to?, may i? > am i allowed to?,
        can we? > is it possible for us to? / are we able to?,
        am i able to? > is it possible for me to? / can i?, am i allowed to? > am i permitted to?,
        will i be able to? > will it be possible for me to?,
        is it possible to? > is there a way to?, is it possible for me to? > am i able to? / can i?,
        would it be possible to? > is there a way to?, is there a way to? > is it possible to?,
        is there any way to? > is it possible to?,
        is there a way i can? > is it possible for me to?,
        is there any way i can? > is it possible for me to?,
        is there a way for me to? > is it possible for me to?,
        do i need to? > do i have to? / is it necessary for me to?,
        do i have to? > do i need to? / am i required to?, will i have to? > will i need to?,
        will i need to? > will i have to?, is it necessary to? > is there a need to?,
        what do i need to? > what do i have to?, why do i have to? > why do i need to?,
        why do i need to? > why do i have to?, why can not i? > why am i not able to?,
        how long does it take to? > how much time does it take to?,
        how long will it take to? > how much time will it take to?,
        how much does it cost to? > what does it cost to? / what is the cost to?,
        do you know how to? > can you tell me how to?, i want to > i would like to,
        i would like to > i want to, i wish to > i would like to, i wan na > i would like to,
        we want to > we would like to, we would like to > we want to, i need to > i have to,
        i have to > i need to, i must > i have to, i have got to > i have to,
        i can not > i am not able to, i could not > i was not able to, i am not able to > i can not,
        i was not able to > i could not, i am trying to > i am attempting to,
        i want you to > i would like you to, i need you to > i would like you to,
        i would like you to > i want you to, be sure to > make sure to, make sure to > be sure to,
        it is important to > it is essential to, you need to > you have to,
        you have to > you need to, you may want to > you might wish to,
        do not forget to > do not fail to
    """,
    "favour": """
        can you? > could you? / would you be able to? / are you able to?,
        could you? > would you? / can you?, would you? > could you?,
        will you? > could you? / would you?,
        can you please? > could you please? / would you kindly?,
        could you please? > would you kindly? / can you please?,
        would you please? > could you please?, will you please? > could you please?,
        please can you? > could you please?, please could you? > would you please?
    """,
    "question": """
        tell me > let me know / i would like to know, please tell me > please let me know,
        let me know > tell me, please let me know > please tell me,
        can you tell me? > could you let me know? / i would like to know,
        could you tell me? > can you let me know? / i would like to know,
        can you please tell me? > could you please let me know?, do you know? > can you tell me?,
        i want to know > i would like to know / can you tell me?,
        i would like to know > can you tell me? / i want to know, i need to know > please tell me,
        i wonder > i would like to know, i was wondering > i would like to know,
        i am wondering > i would like to know, i do not know > i am not sure,
        i am not sure > i do not know, can you explain? > could you tell me?,
        i do not understand > i do not get
    """,
    "thing": """
        what is? > can you tell me?, what are? > can you tell me?,
        tell me > let me know / i would like to know, please tell me > please let me know,
        can you tell me? > could you let me know? / i would like to know,
        do you know? > can you tell me?, i want to know > can you tell me?
    """,
    "noun": """
        tell me about > give me information about / i would like to know about,
        can you tell me about? > could you give me information about?,
        show me > let me see / i would like to see, give me > i would like / let me have,
        i want > i would like, i would like > i want, can i have? > could i get?,
        where can i find? > where do i find?, what is the meaning of? > what is meant by?,
        what is the definition of? > what is the meaning of?, define > give me the definition of,
        what is the cost of? > what is the price of?, what is the price of? > what is the cost of?,
        what is the reason for? > what is the explanation for?,
        what causes? > what is the cause of?, what is the cause of? > what causes?,
        what are the causes of? > what causes?, what are the treatments for? > how do you treat?,
        what happened to? > what has become of?, what is wrong with? > what is the matter with?,
        how about? > what about?, i need help with > i need assistance with,
        i have a question about > i would like to ask about
    """,
    "clause": """
        i think > i believe, i believe > i think, i feel like > i feel that, i guess > i suppose,
        it seems > it appears, it appears > it seems, it looks like > it seems,
        it seems like > it looks like, i noticed > i saw, i am afraid > i fear,
        how come? > why is it that?
    """,
    "anything": """
        what should i do? > what do i do? / what am i supposed to do?,
        what do i do? > what should i do?, what can i do? > what are my options?,
        what is going on? > what is happening?, what is happening? > what is going on?,
        what happens if? > what will happen if?, what will happen if? > what happens if?,
        how long does it take for? > how much time does it take for?,
        how long will it take for? > how much time will it take for?,
        how long until? > how long will it be before?, how much will? > what will?,
        what kind of? > what type of? / what sort of?, what type of? > what kind of?,
        what kinds of? > what types of?, what types of? > what kinds of?,
        how often? > how frequently?, at what time? > when?
    """,
}
_PENALTY = 0.3
_LATER_PENALTY = 0.2  # for each alternative that comes before
_IN_FULL = {"'d": "would", "'m": "am", "'s": "is", "'re": "are", "'ve": "have", "'ll": "will"}
_IN_FULL |= {"n't": "not", "nt": "not", "ca": "can", "s": "is", "m": "am"}
FIRST_PERSON = words("me my us our please")
_LINKS = words("and but so also then")
_FACTS = words("the my our today tomorrow")  # what is asked for is known, and needs no defining
_IDIOMATIC_VERBS = words("have be know help believe say seem tell")  # as in "How do I know?"
NO_FAVOURS = words(
    "let be have do thank love like see note imagine suppose say got know need want hope can will"
)


class _Opening(NamedTuple):
    words: tuple[str, ...]
    asks: bool


class _Entry(NamedTuple):
    old: _Opening
    new: _Opening
    follower: str
    penalty: float


def in_full(sentence: Sentence) -> list[str]:
    """The words in lower case, with contractions written out."""
    plain = (word.replace("’", "'") for word in sentence.lower)
    return [_IN_FULL.get(word, word) for word in plain]


def openings(sentence: Sentence) -> Iterator[Edit]:
    """An edit for each listed opening, at the start of any clause."""
    lower = in_full(sentence)
    for start in filter(functools.partial(_opens_clause, sentence), range(sentence.size)):
        for entry in _entries().get(lower[start], ()):
            end = start + len(entry.old.words)
            if tuple(lower[start:end]) != entry.old.words:
                continue
            changes_mood = entry.old.asks != entry.new.asks
            if entry.old.words == ("how", "to") and (start or sentence.finite_verbs):
                continue  # it is a part of a longer sentence
            if changes_mood and not (start == 0 and is_one_clause(sentence)):
                continue
            if "please" in lower[end:] and entry.follower == "verb" and entry.old.asks:
                continue
            if _FOLLOWERS[entry.follower](sentence, end):
                yield _edit_of(sentence, entry, range(start, end))


def is_one_clause(sentence: Sentence, start: int = 0) -> bool:
    """Whether nothing is joined to the main clause, so that all of it may become a question."""
    if sentence.limit < sentence.size - 1 or sentence.has_child(sentence.root, "parataxis"):
        return False
    joined = sentence.dependents(sentence.root, "conj")
    commas = sentence.commas(range(start, sentence.limit))
    return not joined and all(sentence.word(comma + 1) == "please" for comma in commas)


def is_typed(sentence: Sentence) -> bool:
    """Whether it has neither a capital nor a stop, as what is said to a machine."""
    return sentence.limit == sentence.size and not sentence.is_capitalised


def new_words(sentence: Sentence, texts: Sequence[str]) -> list[Part]:
    """Words to add, with "I" in the case that the sentence would give it."""
    has_capital_i = "I" in sentence.words or (sentence.is_capitalised and "i" not in sentence.words)
    forms = ["I" if text == "i" and has_capital_i else text for text in texts]
    return [NewWord(form, "X", "dep", sentence.root) for form in forms]


def final_stop(sentence: Sentence, asks: bool) -> dict[int, str]:
    """The new form of the sentence's stop, if it has one, by its position."""
    last = sentence.size - 1
    return {last: "?" if asks else "."} if sentence.words[last] in (".", "?", "!") else {}


def _edit_of(sentence: Sentence, entry: _Entry, span: range) -> Edit:
    texts = " ".join(entry.new.words).replace("can not", "cannot").split()
    parts = new_words(sentence, texts)
    forms = final_stop(sentence, entry.new.asks) if entry.new.asks != entry.old.asks else {}
    return sentence.edit("opening", entry.penalty, span.start, span.stop, *parts, forms=forms)


@functools.cache
def _entries() -> dict[str, list[_Entry]]:
    """By their first word."""
    entries = defaultdict(list)
    for follower, text in _OPENINGS.items():
        for line in text.split(","):
            old, alternatives = line.split(">")
            for rank, new in enumerate(alternatives.split("/")):
                penalty = _PENALTY + _LATER_PENALTY * rank
                entry = _Entry(_opening_of(old), _opening_of(new), follower, penalty)
                entries[entry.old.words[0]].append(entry)
    return dict(entries)


def _opening_of(text: str) -> _Opening:
    return _Opening(tuple(text.replace("?", "").split()), asks="?" in text)


def _opens_clause(sentence: Sentence, position: int) -> bool:
    before = position - 1
    if before < 0:
        return True
    is_link = sentence.lower[before] in _LINKS or sentence.upos[before] == "INTJ"
    is_link = is_link and sentence.lower[before] != "please"
    return not sentence.enclosed[position] and (is_link or sentence.words[before] == ",")


def _is_verb(sentence: Sentence, position: int) -> bool:
    """Whether a bare verb comes here with its plain sense."""
    verb = position + (sentence.pos(position) == "ADV")
    if sentence.pos(verb) not in ("VERB", "AUX") or sentence.tags[verb] not in ("VB", "VBP"):
        return False
    return sentence.lower[verb] not in _IDIOMATIC_VERBS and sentence.word(verb + 1) != "about"


def _is_favour(sentence: Sentence, position: int) -> bool:
    """In "Can you catch it from a dog?", nobody is asked to."""
    is_asked = is_typed(sentence) or sentence.has_word(range(sentence.size), FIRST_PERSON)
    is_verb = sentence.pos(position) == "VERB" and sentence.lower[position] not in NO_FAVOURS
    return is_asked and is_verb


def _is_question(sentence: Sentence, position: int) -> bool:
    return sentence.word(position) in QUESTION_WORDS


def _is_noun(sentence: Sentence, position: int) -> bool:
    """Whether all the rest is one noun phrase, with no verb in it."""
    rest = range(position, sentence.limit)
    opens_noun = sentence.pos(position) in ("DET", "NOUN", "PROPN", "ADJ", "NUM") or (
        position < sentence.size and sentence.tags[position] == "PRP$"
    )
    return opens_noun and not sentence.has_verb(rest) and sentence.pos(rest.stop - 1) != "ADP"


def _is_thing(sentence: Sentence, position: int) -> bool:
    """Whether the rest names something that can be told, as "the time" does and "a noun" not."""
    if sentence.has(range(position), "CCONJ"):
        return False
    is_described = "like" in sentence.lower
    is_idiom = sentence.word(position + 1) in ("deal", "matter", "point", "problem", "use")
    is_fact = sentence.word(position) in _FACTS and not (is_described or is_idiom)
    return is_fact and _is_noun(sentence, position)


def _is_clause(sentence: Sentence, position: int) -> bool:
    rest = range(position, sentence.limit)
    has_subject = any(sentence.roles[node] in ("nsubj", "expl") for node in rest[:4])
    return (
        has_subject and sentence.has_finite(rest) and sentence.pos(position) not in ("ADP", "PART")
    )


def _is_anything(sentence: Sentence, position: int) -> bool:
    return sentence.word(position) not in ("to", "with", "about", "for")


_FOLLOWERS: dict[str, Callable[[Sentence, int], bool]] = {
    "verb": _is_verb,
    "favour": _is_favour,
    "question": _is_question,
    "thing": _is_thing,
    "noun": _is_noun,
    "clause": _is_clause,
    "anything": _is_anything,
}
