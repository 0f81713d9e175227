"""Whether two near sentences say different things: in their numbers, negation or roles.

A cosine hardly notices a sign, a "not", or two words that have changed places. These checks are
for pairs that are already near, and say nothing of whether two sentences are. Numbers in digits
and a tree's roles are read in any language, and the word lists are English.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytreerae.text.numerals import is_number
from pytreerae.text.opposites import opposites_of
from pytreerae.text.roles import Roles, is_content, roles_differ, roles_in_order, roles_in_tree
from pytreerae.text.terms import stem_of, stems, terms_of
from pytreerae.text.tree import Tree

_NEGATORS = stems(
    "not never no none nobody nothing nowhere neither nor without unless except hardly scarcely "
    "barely rarely seldom lack"
)
_NEGATORS_BEFORE = {"to": stems("fail refuse")}
_CLAUSE_NEGATORS = ("not", "never")
_SUBJECTS = stems("i you he she it we they there")
_LONGEST_SCOPE = 6  # terms between a negator and the word that it denies


class Claims(NamedTuple):
    """What a sentence says, as far as `contradict` compares it."""

    terms: Counter[str]
    numbers: frozenset[str]
    negations: int
    denied: frozenset[str]  # the first content word after each "not" or "never"
    tree_roles: Roles
    order_roles: Roles


def claims_of(tree: Tree) -> Claims:
    """Read a sentence once, for any number of comparisons.

    Args:
        tree: It needs no tags. One with no edges is read as its text.

    Returns:
        What `contradict` takes.
    """
    negators = {
        stem_of(word.lower())
        for word, features in zip(tree.words, tree.features, strict=True)
        if "Polarity=Neg" in features
    }
    return _claims(tree.text, negators=_NEGATORS | negators, tree_roles=roles_in_tree(tree))


def claims_of_text(text: str) -> Claims:
    """Read a sentence that has no parse. Its roles come from word order alone.

    Args:
        text: Raw or tokenised.

    Returns:
        What `contradict` takes.
    """
    return _claims(text, negators=_NEGATORS, tree_roles={})


def contradict(first: Claims, second: Claims) -> bool:
    """Tell whether two near sentences differ in their numbers, negation or roles.

    Args:
        first: The claims of one sentence.
        second: Those of the other. Their order does not matter.

    Returns:
        True for "-20" and "20", "safe" and "unsafe", or "from Oslo" and "to Oslo". False for
        another spelling, a passive for its active, or a phrase that has moved.
    """
    return (
        _numbers_differ(first, second)
        or _polarities_differ(first, second)
        or roles_differ(first.tree_roles, second.tree_roles)
        or roles_differ(first.order_roles, second.order_roles)
    )


def _claims(text: str, negators: frozenset[str], tree_roles: Roles) -> Claims:
    terms = terms_of(text)
    negations = list(_negations(terms, negators))
    denied = set()
    for position in negations:
        if terms[position] in _CLAUSE_NEGATORS:
            scope = terms[position + 1 : position + 1 + _LONGEST_SCOPE]
            content = [term for term in scope if is_content(term) and term not in _SUBJECTS]
            denied.update(content[:1])
    return Claims(
        terms=Counter(terms),
        numbers=frozenset(filter(is_number, terms)),
        negations=len(negations),
        denied=frozenset(denied),
        tree_roles=tree_roles,
        order_roles=roles_in_order(terms),
    )


def _negations(terms: Sequence[str], negators: frozenset[str]) -> Iterator[int]:
    """The positions of the terms that negate something."""
    padded = ["", "", *terms, "", ""]
    is_negated = False
    for position, term in enumerate(terms):
        second_last, last, _, following, second_next = padded[position : position + 5]
        if term not in negators and term not in _NEGATORS_BEFORE.get(following, ()):
            continue
        is_idle = (
            (term == "nor" and is_negated)  # "neither A nor B" is "not A or B"
            or (term == "no" and following in (",", "matter"))
            or (term == "not" and following == "only")
            or (term == "not" and last == "or")
            or (second_last == "," and following in _SUBJECTS and second_next == "?")  # a tag
        )
        if not is_idle:
            is_negated = True
            yield position


def _numbers_differ(first: Claims, second: Claims) -> bool:
    # "One" may stand for "a", or for a noun, so it need not be in both.
    return not first.numbers ^ second.numbers <= {"1"}


def _polarities_differ(first: Claims, second: Claims) -> bool:
    """Whether one denies what the other says. "Not safe" and "unsafe" agree."""
    excess = first.negations - second.negations
    for in_first, in_second in _opposed_terms(first, second):
        if excess > 0 and in_first in first.denied:
            excess -= 1
        elif excess < 0 and in_second in second.denied:
            excess += 1
        else:
            return True
    if excess:
        return True
    # The "not" may have gone to another word that both have.
    freed = (first.denied - second.denied) & second.terms.keys()
    newly_denied = (second.denied - first.denied) & first.terms.keys()
    return bool(freed and newly_denied)


def _opposed_terms(first: Claims, second: Claims) -> set[tuple[str, str]]:
    """Each term that the first has more of, with any opposite that the second has more of."""
    more_in_first = set(first.terms - second.terms)
    more_in_second = set(second.terms - first.terms)
    pairs = set()
    for term in more_in_first:
        pairs |= {(term, opposite) for opposite in opposites_of(term) & more_in_second}
    for term in more_in_second:
        pairs |= {(opposite, term) for opposite in opposites_of(term) & more_in_first}
    return pairs
