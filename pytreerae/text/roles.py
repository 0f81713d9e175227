"""Who does what to whom, read from a tree's edges, or else from the order of the words."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytreerae.text.numerals import is_number
from pytreerae.text.terms import stem_of, stems
from pytreerae.text.tree import Tree

AGENT = "agent"
PATIENT = "patient"
# A passive's arguments have the roles that they have in its active.
ROLE_OF_RELATION = {"nsubj": AGENT, "obl:agent": AGENT, "obj": PATIENT, "nsubj:pass": PATIENT}
_NAME_PARTS = ("compound", "flat", "amod", "nummod")
_LONGEST_PHRASE = 4  # content words
_MOST_ROLES = 24  # of one term in a comparison, which keeps the time linear in a long text

_PREPOSITIONS = stems(
    "from to into onto toward towards in on at by for with without of than over under above below "
    "before after behind against about through via per near as"
)
_SAME_PREPOSITION = {"into": "to", "onto": "to", "toward": "to"}
# These stand inside a phrase, and have no role.
_FILLERS = stems(
    "the an be have do will would shall should can could may might must need not never this "
    "these those my your his its our their some any very just also still already now then "
    "today tonight yesterday tomorrow here there please again often always sometimes ever even yet"
)
_CONJUNCTIONS = stems("and or but nor that which who when while if because although versus vs")
_NUMBER_JOINERS = ("-", "/", ":", "⁄", ".", ",")
# Either side of these may come first.
_SYMMETRIC = stems("marry meet equal resemble match border times plus say")


class Role(NamedTuple):
    """A word's place in a sentence, such as the agent of "chase"."""

    name: str
    head: str = ""  # blank for the role in general, whichever word it is played towards


Roles = dict[str, set[Role]]  # by term


def is_content(term: str) -> bool:
    """Whether a term can have a role, as articles, prepositions and punctuation cannot."""
    if term in _FILLERS or term in _PREPOSITIONS or term in _CONJUNCTIONS or _is_adverb(term):
        return False
    return term != "a" and term != "'s" and term[-1].isalnum()


def _is_adverb(term: str) -> bool:
    return len(term) > 5 and term.endswith("ly")


def roles_in_tree(tree: Tree) -> Roles:
    """The roles that a tree's edges give. A tree with no labelled edges gives none."""
    terms = [stem_of(word.lower()) for word in tree.words]
    prepositions = {}
    passives = set()
    copulas = set()
    for term, head, relation in zip(terms, tree.heads, tree.relations, strict=True):
        if relation == "case":
            prepositions[head - 1] = _SAME_PREPOSITION.get(term, term)
        elif relation in ("aux:pass", "nsubj:pass"):
            passives.add(head - 1)
        elif relation == "cop":
            copulas.add(head - 1)

    def role_name(word: int) -> str | None:
        relation = tree.relations[word]
        head = tree.heads[word] - 1
        if relation == "nsubj" and head in copulas:
            return "subject"
        if relation == "nsubj" and head in passives:
            return PATIENT
        if prepositions.get(word) == "by" and head in passives:
            return AGENT
        if relation == "iobj":
            return "to"
        if relation == "nmod:poss":
            return "of"
        return ROLE_OF_RELATION.get(relation) or prepositions.get(word)

    roles: Roles = defaultdict(set)
    for word, term in enumerate(terms):
        phrase = word
        if tree.relations[word] in _NAME_PARTS and tree.heads[word]:
            phrase = tree.heads[word] - 1
            roles[term].add(Role("modifier", terms[phrase]))
        if tree.relations[phrase] == "conj" and tree.heads[phrase] and phrase not in prepositions:
            phrase = tree.heads[phrase] - 1
        name = role_name(phrase)
        governor = terms[tree.heads[phrase] - 1] if tree.heads[phrase] else ""
        if name and governor not in _SYMMETRIC:
            roles[term] |= {Role(name), Role(name, governor)}
    return dict(roles)


def roles_in_order(terms: Sequence[str]) -> Roles:
    """The roles that word order gives: which preposition a word follows, and on which side of
    its neighbours it stands."""
    roles: Roles = defaultdict(set)
    for position, term in enumerate(terms):
        if term in _PREPOSITIONS:
            role = Role(_SAME_PREPOSITION.get(term, term))
            for word in _phrase(terms, position + 1, step=1, ends_at_article=True):
                roles[word].add(role)
        elif _joins_numbers(terms, position):
            roles[terms[position - 1]].add(Role("before", term))
            roles[terms[position + 1]].add(Role("after", term))
        if term in _SYMMETRIC or not (is_content(term) or term in ("to", "than", "'s")):
            continue
        for word, role in _neighbours(terms, position):
            roles[word].add(role)
    return dict(roles)


def _joins_numbers(terms: Sequence[str], position: int) -> bool:
    """Whether this is a mark within a date, a time or a score."""
    if terms[position] not in _NUMBER_JOINERS or not 0 < position < len(terms) - 1:
        return False
    return is_number(terms[position - 1]) and is_number(terms[position + 1])


def _neighbours(terms: Sequence[str], position: int) -> Iterator[tuple[str, Role]]:
    """The words on each side of one. Those of "was seen by" change sides, as in the active."""
    head = terms[position]
    following = terms[position + 1] if position + 1 < len(terms) else ""
    left = _phrase(terms, position - 1, step=-1)
    right = _phrase(terms, position + 1 + (following in _PREPOSITIONS), step=1)
    if following == "by" and "be" in terms[max(0, position - 3) : position]:
        left, right = right, left
    elif following in _PREPOSITIONS:
        head = f"{head} {following}"
    for word in left:
        yield word, Role("before", head)
    for word in right:
        yield word, Role("after", head)


def _phrase(
    terms: Sequence[str], start: int, step: int, ends_at_article: bool = False
) -> list[str]:
    """The content words from `start` on, as far as a preposition, conjunction or punctuation."""
    words: list[str] = []
    for position in range(start, start + step * 2 * _LONGEST_PHRASE, step):
        if not 0 <= position < len(terms) or len(words) == _LONGEST_PHRASE:
            break
        term = terms[position]
        is_article = term in ("the", "a", "an")
        if is_content(term) or _is_letter_name(terms, position):
            words.append(term)
        elif is_article and words and ends_at_article:  # as in "to open the door"
            break
        else:
            is_skipped = is_article or term in _FILLERS or _is_adverb(term)
            if not is_skipped:
                break
    return words


def _is_letter_name(terms: Sequence[str], position: int) -> bool:
    """Whether this is the "A" of "from A to B", which is no article."""
    return terms[position] == "a" and "b" in terms[max(0, position - 8) : position + 8]


def roles_differ(first: Roles, second: Roles) -> bool:
    """Whether two words have changed places, or one has gone between "from" and "to"."""
    moves: set[tuple[Role, Role]] = set()
    for term in first.keys() & second.keys():
        if first[term] != second[term]:
            lost = sorted(first[term] - second[term])[:_MOST_ROLES]
            gained = sorted(second[term] - first[term])[:_MOST_ROLES]
            moves.update(itertools.product(lost, gained))
    if (Role("from"), Role("to")) in moves or (Role("to"), Role("from")) in moves:
        return True
    return any((new, old) in moves for old, new in moves)
