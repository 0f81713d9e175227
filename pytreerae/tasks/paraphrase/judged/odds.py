"""The chance that an edit leaves a sentence natural and true.

    log odds = bias - trust * penalty + fluency * gain + usual * old - meaning * sqrt(distance)

`penalty` comes from the edit's rule or list. `old` is T5's log-probability of the old words in
their gap. `gain` is what the new words have over that, with a credit if they are rarer anyway, and
is at most 0. `distance` is one less the teacher's cosine between the two with their neighbours.

The slopes for synonyms and wordings are a logistic regression's, on 1,400 model-labelled edits of
dev sets. The other factors were set by hand, from the share of sound edits of each kind there.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from pytreerae.tasks.paraphrase.edits.edit import Edit
from pytreerae.tasks.paraphrase.request import WEIGHTS

_RARITY_CREDIT = 0.5
_LEAST_OLD = -15.0  # below this, T5 knows nothing of the place
_MOST_LOG_ODDS = 30.0


class Signs(NamedTuple):
    """What the judges found of an edit. The defaults are the best that they can find."""

    old: float = 0.0
    gain: float = 0.0
    rarity: float = 0.0
    distance: float = 0.0


class _Factors(NamedTuple):
    bias: float
    trust: float
    fluency: float = 0.0
    usual: float = 0.0
    meaning: float = 0.0


_USERS = _Factors(bias=5.0, trust=1.0)
# For any rule that is not named below. Neither judge tells a good move from a poor one.
_RULE = _Factors(bias=3.8, trust=1.5)
_CLUMSY_RULE = _Factors(bias=0.8, trust=1.0)
_BY_NAME = {
    "synonym": _Factors(bias=5.2, trust=0.95, fluency=0.45, usual=0.12, meaning=1.4),
    "wording": _Factors(bias=3.6, trust=0.86, fluency=0.55, usual=0.1, meaning=2.8),
    "opening": _Factors(bias=4.2, trust=1.0, fluency=0.08),
    "pattern": _Factors(bias=3.2, trust=1.0, fluency=0.15),
    "filler": _USERS._replace(fluency=0.3),
    **dict.fromkeys(("proposer", "like"), _USERS),
    **dict.fromkeys(("passive", "possessive", "of-phrase"), _CLUMSY_RULE),
    **dict.fromkeys(("move-inside", "predicate-first"), _CLUMSY_RULE),
    "reduce-relative": _RULE._replace(bias=2.2),
}


def is_users(edit: Edit) -> bool:
    """Whether the user's own function or example made the edit."""
    return edit.name in ("filler", "proposer", "like")


def needs_judges(edit: Edit) -> bool:
    """Whether its `Signs` count."""
    return bool(_BY_NAME.get(edit.name, _RULE).fluency)


def cost_of(edit: Edit, signs: Signs, weights: Mapping[str, float]) -> float:
    """Minus the natural log of the chance that an edit is sound.

    Args:
        edit: Its name chooses the factors.
        signs: What the judges found.
        weights: `trust`, `fluency` and `meaning` scale their terms, if they are not the defaults.
    """
    factors = _BY_NAME.get(edit.name, _RULE)
    gain = min(0, signs.gain + _RARITY_CREDIT * max(0, signs.rarity))
    terms = {
        "trust": -factors.trust * edit.penalty,
        "fluency": factors.fluency * gain + factors.usual * max(signs.old, _LEAST_OLD),
        "meaning": -factors.meaning * math.sqrt(signs.distance),
    }
    log_odds = factors.bias + sum(weights[name] / WEIGHTS[name] * terms[name] for name in terms)
    return math.log1p(math.exp(min(-log_odds, _MOST_LOG_ODDS)))
