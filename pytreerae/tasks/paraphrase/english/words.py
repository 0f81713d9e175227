"""The word lists behind the rules. They were written by a language model, not by annotators."""

from __future__ import annotations


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# In nats: how freely the phrases that each word opens move about their clause. Others get -1.
MOBILITY = {
    **dict.fromkeys(
        words(
            "in during after before since until when while because although though despite if "
            "unless whenever once following due according upon throughout unlike prior beginning "
            "starting except"
        ),
        0.0,
    ),
    **dict.fromkeys(
        words(
            "with on at near under outside inside beside behind next along within amid amidst by"
        ),
        -0.3,
    ),
    **dict.fromkeys(words("to from as through over across around down up off against"), -1.8),
    "like": -3.5,
    **dict.fromkeys(
        words("of than into onto about such that so toward towards out including"), -5.0
    ),
}

# Verbs that name a state: they have no progressive, and joined ones hold at the same time.
STATES = words(
    "be have contain include feature consist involve lie exist belong own resemble know "
    "mean depict show border house lack need want like love seem appear"
)
NO_PASSIVE = words(
    "be have get become include cost resemble mean lack equal fit suit total number "
    "remain weigh last measure let want like need do go come turn stay seem feature "
    "consist involve concern marry meet reach enter leave join finish rank average span "
    "undergo suffer begin start end spend strike look sit stand lie walk run jump climb "
    "cross face"
)
# Objects that make one verb with theirs.
IDIOMS = words(
    "place part advantage care office effect charge control use sense way fun debut time "
    "look break rest nap seat"
)
REPORTING = words(
    "say state claim argue write report note suggest announce explain conclude insist "
    "assert add recall"
)
CONTROL = words(
    "advise ask tell force allow order urge want cause lead persuade encourage require "
    "help enable invite convince expect teach get inspire prompt permit have give make "
    "take find challenge command"
)
GIVING = words(
    "give send offer show hand award sell teach lend pass grant bring throw feed serve read tell"
)
SYMMETRIC = words(
    "equal equivalent proportional similar identical analogous adjacent perpendicular parallel"
)
RESULTS = words(
    "including according named called making giving leaving meaning forcing causing "
    "becoming leading resulting allowing prompting ending"
)
PARTICLES = words("up out off down away back")
# Nouns whose "of" does not say who owns them.
NOT_OWNED = words(
    "one type kind sort form number amount group set series pair piece part rest most "
    "majority end middle beginning start top bottom front back side edge center centre "
    "city town state island county province title age time year day night course case "
    "result use lot half process concept idea presence absence sum product square inverse "
    "negative site home left right north south east west cost expense help sake remainder "
    "first last"
)

SUBJECT_TO_OBJECT = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them"}
OBJECT_TO_SUBJECT = {them: "I" if they == "i" else they for they, them in SUBJECT_TO_OBJECT.items()}
BE = ("is", "are", "was", "were")
POSTURES = words(
    "sitting standing lying laying leaning resting kneeling hanging floating sleeping "
    "walking running swimming"
)
RELATIVES = ("who", "that", "which")
INDEFINITES = words("a an some several many few two three four five six seven eight nine ten")

# Adverbs that can open a sentence, or stand before its verb.
SENTENCE_ADVERBS = words(
    "however currently originally initially eventually subsequently previously later "
    "finally recently typically usually traditionally historically ultimately "
    "consequently therefore nevertheless generally occasionally sometimes formerly now "
    "then suddenly slowly quietly carefully gladly"
)
