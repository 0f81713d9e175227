"""The word lists behind the rules. They were written by a language model, not by annotators."""

from __future__ import annotations


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SUBORDINATORS = words("after before when whenever while because although though if unless")
_SETTINGS = words("in during since until despite once following due according upon throughout")
_PLACES = words("with on at near under outside inside beside behind next along within amid by")
# In nats: how freely the phrases that each word opens move about their clause. Others get -1.
MOBILITY = {
    **dict.fromkeys(SUBORDINATORS | _SETTINGS | words("unlike prior except"), 0.0),
    **dict.fromkeys(_PLACES, -0.3),
    **dict.fromkeys(words("to from as through over across around down up off against"), -1.8),
    **dict.fromkeys(
        words("of than into onto about such that so toward towards out including like"), -5.0
    ),
}
TIMES = words(
    "after before during following since until upon january february march april may june july "
    "august september october november december monday tuesday wednesday thursday friday saturday "
    "sunday morning afternoon evening night day week month year century season"
)
NO_PASSIVE = words(
    "be have get become include cost resemble mean lack equal fit suit total number remain weigh "
    "last measure let want like need do go come turn stay seem feature consist involve concern "
    "marry meet reach enter leave join finish rank average span undergo suffer begin start end "
    "spend strike look sit stand lie walk run jump climb cross face take make give"
)
REPORTING = words(
    "say state claim argue write report note suggest announce explain conclude insist add"
)
# Nouns whose "of" does not say who owns them.
NOT_OWNED = words(
    "one type kind sort form number amount group set series pair piece part rest most majority end "
    "middle beginning start top bottom front back side edge center centre city town state island "
    "county province title age time year day night course case result use lot half process concept "
    "idea presence absence site home north south east west cost expense help sake remainder"
)
# Adverbs that can open a sentence, or stand before its verb.
SENTENCE_ADVERBS = words(
    "however currently originally initially eventually subsequently previously later finally "
    "recently typically usually traditionally historically ultimately consequently therefore "
    "nevertheless generally occasionally sometimes formerly now then suddenly accidentally"
)
SUBJECT_TO_OBJECT = {"i": "me", "he": "him", "she": "her", "we": "us", "they": "them"}
OBJECT_TO_SUBJECT = {them: "I" if they == "i" else they for they, them in SUBJECT_TO_OBJECT.items()}
BE = ("is", "are", "was", "were")
RELATIVES = ("who", "that", "which")
QUESTION_WORDS = words("if whether how why what when where who which")
